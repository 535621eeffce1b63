"""A sentence's forms: its key and core for comparing, its script, and its words."""

import re
import unicodedata
from functools import cache
from typing import Any

from gaixie.segmenting import Segmenter
from paraphrase.language.words import entry, listed, pattern

FINAL_PARTICLES = "".join(sorted(listed("particles.final")))
PARTICLES = FINAL_PARTICLES + "".join(sorted(listed("particles.other")))

_NOT_IN_KEY = re.compile(r"[\W_]+")
_NOT_IN_CORE = re.compile(rf"[\W_{PARTICLES}]+")
_FUNCTION_CHARACTERS = frozenset(entry("function_words.characters"))
_A_NOT_A, _PADDING = re.compile(r"(\w)[不没]\1"), pattern("function_words.padding")


def key(text: str) -> str:
    """Only letters and digits, in one width and case: `ＱＱ的密码？` gives `qq的密码`."""
    return _NOT_IN_KEY.sub("", unicodedata.normalize("NFKC", text).lower())


def core(text: str) -> str:
    """The key without particles. Two sentences with one core are copies of each other."""
    return _NOT_IN_CORE.sub("", unicodedata.normalize("NFKC", text).lower())


def content_characters(text: str) -> set[str]:
    """The key's characters, less those of function words. A result is new if it has one that its source lacks."""
    return set(key(text)) - _FUNCTION_CHARACTERS


def unpadded(text: str) -> str:
    """A sentence without the 请问 or 我想知道 that leads it in."""
    return _PADDING.sub("", text)


def simplified(text: str) -> str:
    """A traditional sentence in simplified characters, one for one. Any other is returned as it is."""
    if len(text.encode("gb2312", "replace")) == len(text.encode("gbk", "replace")):
        return text  # GB2312 has no traditional characters, so this settles most sentences at once
    converted = _converter("t2s").convert(text)
    is_traditional = len(converted) == len(text) and _changes(text, converted) > _changes(text, traditional(text))
    return converted if is_traditional else text


def traditional(text: str) -> str:
    return str(_converter("s2tw").convert(text))


def split_words(text: str, segmenter: Segmenter) -> list[str]:
    """The segmenter's words, with questions such as 能不能 kept whole, since their 不 negates nothing."""
    if segmenter.name == "none" or not _A_NOT_A.search(text):
        return segmenter.cut(text)
    words: list[str] = []
    for piece in segmenter.pieces(text):
        words.append(piece)
        for count in (2, 3):
            tail = words[-count:]
            if len(tail) == count and len(tail[0]) == 1 and _A_NOT_A.match("".join(tail)):
                words[-count:] = ["".join(tail)]
    return [word for word in words if not word.isspace()]


def _changes(before: str, after: str) -> int:
    return sum(a != b for a, b in zip(before, after, strict=False))


@cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)
