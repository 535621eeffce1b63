"""Telling the encodings of Chinese text apart, even from a single word."""

import codecs
import re
from contextlib import suppress
from functools import cache
from os import PathLike

from gaixie.errors import UserError

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)

_FEW_CHARACTERS = 12  # more characters of GBK than this are never all valid UTF-8 by chance
_JUDGED_CHARACTERS = 2000
_ASCII = re.compile(r"[\0-\x7f]+")
_BEYOND_AN_ACCENT = re.compile(r"[\u0100-\u07ff]|[\x80-\xff]{2}")


def detect_encoding(sample: bytes, path: str | PathLike[str]) -> str:
    """The encoding of `sample`, which holds whole characters from the file at `path`."""
    if sample.startswith(WIDE_MARKS):
        return "utf_32" if sample.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)) else "utf_16"
    if b"\0" not in sample:
        if (text := _decoded(sample, "utf_8")) is not None:
            if not _may_be_gbk(text):
                return "utf_8"
            if _known_words(sample.decode("gb18030")):
                return "gb18030"
            raise UserError("is too short to tell UTF-8 from GB18030; name its encoding with --encoding", path)
        readings = {name: text for name in ("gb18030", "cp950") if (text := _decoded(sample, name))}
        shares = {name: _commonness(text) for name, text in readings.items()}
        plausible = [name for name, share in shares.items() if share >= max(0.5, 0.7 * max(shares.values()))]
        if len(plausible) > 1:
            return max(plausible, key=lambda name: (_known_words(readings[name]), shares[name]))
        if plausible:
            return plausible[0]
    raise UserError("is not text in UTF-8, UTF-16, GB18030 or Big5; name its encoding with --encoding", path)


def _decoded(data: bytes, encoding: str) -> str | None:
    with suppress(UnicodeError):
        return data.decode(encoding)
    return None


def _may_be_gbk(text: str) -> bool:
    """Some words of GBK are valid UTF-8 too: 目前 reads as Ŀǰ."""
    others = _ASCII.sub("", text)
    is_odd = 0 < len(others) <= _FEW_CHARACTERS and max(others) < "\u0800" and _BEYOND_AN_ACCENT.search(text)
    return bool(is_odd and _decoded(text.encode(), "gb2312"))


def _commonness(text: str) -> float:
    """The share of everyday characters among those outside ASCII. A wrong encoding gives many rare ones."""
    others = _ASCII.sub("", text)[:_JUDGED_CHARACTERS]
    return sum(map(_weight, others)) / len(others)


@cache
def _weight(character: str) -> float:
    """GB2312 and Big5 each list punctuation and the everyday characters before the rarer ones."""
    gb, big5 = character.encode("gb2312", "ignore"), character.encode("big5", "ignore")
    if b"\xa1" < gb < b"\xa4" or b"\xb0" < gb < b"\xd8" or b"\xa4\x40" <= big5 <= b"\xc6\x7e":
        return 1
    return 0.5 * (gb > b"\xd8")


def _known_words(text: str) -> int:
    """How many Chinese words of two characters or more jieba's dictionary finds."""
    import opencc
    import rjieba

    simplified = opencc.OpenCC("t2s").convert(_ASCII.sub(" ", text)[:_JUDGED_CHARACTERS])
    return sum(len(word) > 1 and word.isalpha() for word in rjieba.cut(simplified, False))
