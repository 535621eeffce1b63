"""Cutting Chinese text into words, with the user's own terms kept whole."""

import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, get_args

from gaixie.errors import UserError
from gaixie.files import StrPath, csv_as_tabs, read_lines

SegmenterName = Literal["jieba-rs", "jieba", "char", "none"]

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HAN = re.compile(f"[{HAN}]")
_HAN_AT_WORD_END = re.compile(f"[{HAN}][ \t]+(?=[^ \t\n])")
_CHARACTERS = re.compile(r"[A-Za-z]+|[0-9]+(?:\.[0-9]+)?|.", re.DOTALL)
_FREQUENCY_AND_TAG = re.compile(r" +(?:[0-9]+(?: +[a-z]+)?|[a-z]{1,2}|nrt|nrfg|eng)$")
_BOTH = re.compile(r" [0-9]+ +[a-z]{1,4}$")
_BLANKS = " \t\n"


def is_segmented(sentences: Iterable[str]) -> bool:
    """Whether spaces already part the words: `怎么 申请 退款`, but not `你好 怎么申请退款`."""
    text = "\n".join(sentence.strip() for sentence in sentences)
    return len(_HAN_AT_WORD_END.findall(text)) >= 0.25 * len(_HAN.findall(text))


def read_terms(path: StrPath, encoding: str | None = None) -> list[str]:
    """The terms of a jieba dictionary: one a line, perhaps with a frequency, a tag or both (`花呗Plus 500 nz`).

    What follows a tab is ignored. A list with no other sign of that format keeps a line like `iPhone 15` whole.
    """
    lines = _term_lines(path, encoding)
    entries = [line for line in lines if "\t" not in line and _FREQUENCY_AND_TAG.search(line)]
    if any(_HAN.search(line) or _BOTH.search(line) for line in entries):
        lines = [line if "\t" in line else _FREQUENCY_AND_TAG.sub("", line) for line in lines]
    return _distinct(lines)


def read_kept_terms(path: StrPath, encoding: str | None = None) -> list[str]:
    """One term a line, taken whole (`小米 14`). What follows a tab is ignored."""
    return _distinct(_term_lines(path, encoding))


def _term_lines(path: StrPath, encoding: str | None) -> list[str]:
    return csv_as_tabs([line.lstrip().rstrip(" \u3000\xa0") for line in read_lines(path, encoding) if line.strip()])


def _distinct(lines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (line.partition("\t")[0].strip() for line in lines))))


class Segmenter:
    """A way of cutting text: `Segmenter(terms=["Apple Pay"]).cut("怎么用Apple Pay")` gives 怎么, 用, Apple Pay."""

    def __init__(self, name: SegmenterName = "jieba-rs", terms: Iterable[str] = ()) -> None:
        if name not in get_args(SegmenterName):
            raise UserError(f"there is no segmenter {name!r}; choose from {', '.join(get_args(SegmenterName))}")
        self.name = name
        self.terms = tuple(dict.fromkeys(filter(None, terms)))
        self._split = _splitter(name)
        if self.terms:
            from ahocorasick_rs import AhoCorasick

            self._finder = AhoCorasick(self.terms)

    def cut(self, text: str) -> list[str]:
        """The words of a text."""
        if self.name == "none":  # U+3000 and U+00A0 can be words of a segmented text
            return [piece for piece in self.pieces(text) if piece not in _BLANKS]
        return [piece for piece in self.pieces(text) if not piece.isspace()]

    def pieces(self, text: str) -> list[str]:
        """The words among blank pieces, each line end being one. Faster than `cut` for a long text."""
        if not self.terms:
            return self._split(text)
        pieces, done = [], 0
        for start, end in self._term_spans(text):
            pieces += self._split(text[done:start])
            pieces.append(text[start:end])
            done = end
        return pieces + self._split(text[done:])

    def _term_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where terms stand, the leftmost and then the longest winning."""
        done = 0
        matches = self._finder.find_matches_as_indexes(text, overlapping=True)
        for _, start, end in sorted(matches, key=lambda match: (match[1], -match[2])):
            if start >= done and self._can_cut(text, start) and self._can_cut(text, end):
                yield start, end
                done = end

    def _can_cut(self, text: str, at: int) -> bool:
        if at in (0, len(text)):
            return True
        around = text[at - 1 : at + 1]
        if self.name == "none":
            return any(character in _BLANKS for character in around)
        return not (around.isascii() and around.isalnum())  # `Pay` is not a term inside `Payment`


def _splitter(name: SegmenterName) -> Callable[[str], list[str]]:
    """Each library is imported only when chosen, since it loads its dictionary."""
    if name == "jieba-rs":
        import rjieba

        return rjieba.cut
    if name == "jieba":
        with warnings.catch_warnings(action="ignore"):
            import jieba

        jieba.setLogLevel(logging.ERROR)
        return jieba.lcut
    if name == "char":
        return _CHARACTERS.findall
    return lambda text: text.replace("\t", " ").replace("\n", " \n ").split(" ")
