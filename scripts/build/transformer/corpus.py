"""Reading the model-written groups and the model-labelled candidates in `data/`."""

import random
import re
from collections.abc import Iterable
from pathlib import Path

from paraphrase.language.retrieval import Index

DATA = Path(__file__).parents[3] / "data"
HELD_OUT = "held-out"  # a folder's subfolder, whose files are only validated on
_SURELY_OTHER = 0.4  # a cosine
_LITERAL = re.compile("[0-9A-Za-z]+")

Line = tuple[str, ...]


def read_lines(folder: str, *, held_out: bool = False) -> list[Line]:
    files = sorted((DATA / folder / (HELD_OUT if held_out else "")).glob("*.tsv"))
    lines = (line.strip().split("\t") for file in files for line in file.read_text("utf-8", "ignore").splitlines())
    return [tuple(filter(None, fields)) for fields in lines if len(fields) > 1]


def labelled_pairs(lines: Iterable[Line]) -> list[Line]:
    """(source, candidate, + or -) from lines of a source and its candidates, each behind its mark."""
    return [(line[0], marked[1:], marked[0]) for line in lines for marked in line[1:] if marked[0] in "+-"]


def with_other_literals(pairs: Iterable[Line]) -> list[Line]:
    """Wrong pairs made from right ones by altering a number or a code, which no labelled candidate does."""
    right = [pair for pair in pairs if pair[2] == "+" and _LITERAL.search(pair[0]) and _LITERAL.search(pair[1])]
    return [(source, _LITERAL.sub(r"1\g<0>", candidate, 1), "-") for source, candidate, _ in right[::3]]


def strangers(lines: list[Line]) -> list[Line]:
    """Wrong pairs of a sentence and a rewording of another that is spelt somewhat alike, as a FAQ's entries are."""
    sources, generator = [line[0] for line in lines], random.Random(0)
    pairs: list[Line] = []
    for source, near in zip(sources, Index(sources).nearest(sources, 15), strict=True):
        others = [lines[at] for at, cosine in near if cosine < _SURELY_OTHER]
        for other in others[:12:3]:
            pairs.append((source, generator.choice([other[0], *(one[1:] for one in other[1:] if one[0] == "+")]), "-"))
    return pairs


def fed_back(lines: Iterable[Line]) -> list[Line]:
    """Groups of a source and those of its candidates that were labelled right."""
    groups = ((line[0], *(marked[1:] for marked in line[1:] if marked[0] == "+")) for line in lines)
    return [group for group in groups if len(group) > 2]
