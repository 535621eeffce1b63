"""Dictionaries: text files of one word a line, where line i names row i of a table."""

import logging
import re
from collections.abc import Sequence

from gaixie.errors import UserError
from gaixie.files import StrPath, csv_as_tabs, read_lines
from gaixie.storage import atomic_file

log = logging.getLogger(__name__)

_SAMPLE_LINES = 1000
# A word, then a tab and anything, or a count and perhaps a jieba tag.
_COUNTED = re.compile(r"(.+?)(?:\t.*|(?: +|[,;|] *)[0-9]+(?:\.[0-9]+)?(?: +[a-z]{1,4})?)")
_SPECIAL_TOKEN = re.compile(r"[A-Za-z_<>/\[\]]+")
_HEADER = re.compile(r"(?:words?|tokens?|词语?|单词)[ \t,;|]+(?:counts?|freq|frequency|词频|频次|次数)", re.IGNORECASE)
_UNWRITABLE = re.compile(r"[\0\t\n\r]|\A[ \ufeff]| \Z|\A\Z")


def read_dictionary(path: StrPath, encoding: str | None = None) -> list[str]:
    """The words in order, without blank lines or a column of counts. A word may hold spaces: `iPhone 15`."""
    words = [line for raw in read_lines(path, encoding) if (line := raw.strip(" \t"))]
    if words and _HEADER.fullmatch(words[0]):
        del words[0]
    if not words:
        raise UserError("holds no words; put one on each line", path)
    words = csv_as_tabs(words)
    counted = _has_counts(words)
    if counted and not _COUNTED.fullmatch(words[0]) and not _SPECIAL_TOKEN.fullmatch(words[0]):
        raise UserError(f"starts with {words[0][:40]!r}, which lacks the others' count; remove it, or add one", path)
    for row, line in enumerate(words):  # in place, since Baidu's has three million lines
        if "\t" in line:
            words[row] = line.partition("\t")[0].rstrip(" ")
        elif counted and (entry := _COUNTED.fullmatch(line)):
            words[row] = entry[1]
    return words


def write_dictionary(path: StrPath, words: Sequence[str]) -> None:
    """Write the words, one a line."""
    with atomic_file(path) as file:
        file.write(dictionary_bytes(words))


def dictionary_bytes(words: Sequence[str]) -> bytes:
    """The file that `read_dictionary` reads back as these words."""
    words = with_underscores(words, _UNWRITABLE)
    # A tab marks the end of words that would otherwise be read as a word and its count.
    end = "\t1\n" if words and (_has_counts(words) or _HEADER.fullmatch(words[0])) else "\n"
    return (end.join(words) + end).encode()


def with_underscores(words: Sequence[str], unwritable: re.Pattern[str]) -> list[str]:
    """The words with `_` for whatever a format cannot hold, which is logged."""
    written = [unwritable.sub("_", word) for word in words]
    if changed := [(old, new) for old, new in zip(words, written, strict=True) if old != new]:
        log.warning(
            "wrote _ for blanks that this format cannot hold, in %d words: %r is now %r", len(changed), *changed[0]
        )
    return written


def _has_counts(lines: Sequence[str]) -> bool:
    """Judged per file and by majority, because special tokens may come without a count."""
    sample = lines[:_SAMPLE_LINES]
    return 2 * sum(bool(_COUNTED.fullmatch(line[-100:])) for line in sample) > len(sample)
