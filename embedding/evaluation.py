"""Scoring vectors against people's judgements: word similarity and analogies, always with coverage."""

import csv
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr

from embedding.geometry import unit
from embedding.vectors import WordVectors
from gaixie.errors import UserError
from gaixie.files import StrPath, read_lines

log = logging.getLogger(__name__)

Pair = tuple[str, str, float]
Question = tuple[str, str, str, str]

_SCORE = re.compile(r"[-+]?(?:\d{1,30}(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?")
_FAULTY_SCORE = re.compile(r"nan|-?inf(?:inity)?|n/?a|#.*|.*\d\W\d+\W*", re.IGNORECASE)
_MAX_TITLE_LINES = 5
_MAX_ROW = 10_000  # characters


@dataclass(frozen=True)
class Score:
    """A result over the `covered` items, those whose words all have vectors."""

    metric: str
    value: float | None  # out of 100; None where too little is covered to say
    covered: int
    total: int


def evaluate(vectors: WordVectors, path: StrPath, encoding: str | None = None, *, compose: bool = False) -> Score:
    """The score on a file of rated pairs (`词 词 4.5`) or of analogies (`a b c d`), whichever it holds."""
    pairs, questions = read_items(path, encoding)
    return score_similarity(vectors, pairs, compose=compose) if pairs else score_analogies(vectors, questions)


def score_similarity(vectors: WordVectors, pairs: Sequence[Pair], *, compose: bool = False) -> Score:
    """Spearman's correlation between the cosines and the ratings. With `compose`, unknown words count too."""
    covered = [(a, b, rating) for a, b, rating in pairs if compose or (a in vectors and b in vectors)]
    first, second = unit(vectors.embed([a for a, _, _ in covered])), unit(vectors.embed([b for _, b, _ in covered]))
    cosines = np.einsum("pd,pd->p", first, second).round(6)  # rounded, so that equal ones tie
    ratings = [rating for _, _, rating in covered]
    varied = len(set(cosines)) > 1 and len(set(ratings)) > 1
    return Score("spearman", 100 * float(spearmanr(cosines, ratings)[0]) if varied else None, len(covered), len(pairs))


def score_analogies(vectors: WordVectors, questions: Sequence[Question]) -> Score:
    """How often d is the word nearest to b - a + c, among all words but those three."""
    covered = [question for question in questions if all(word in vectors for word in question)]
    answers = vectors.analogies([question[:3] for question in covered], n=1)
    right = sum(best.word == question[3] for question, answer in zip(covered, answers, strict=True) for best in answer)
    return Score("accuracy", 100 * right / len(covered) if covered else None, len(covered), len(questions))


def read_items(path: StrPath, encoding: str | None = None) -> tuple[list[Pair], list[Question]]:
    """A file's rated pairs or its analogies; the other list is empty. A title, a header and comments are skipped."""
    lines = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        if len(line) > _MAX_ROW:
            raise UserError(f"is longer than {_MAX_ROW:,} characters; put one item on each line", path, number)
        if line.strip(' \t,;|"') and not line.lstrip(' "').startswith(("#", ":")):
            lines[number] = line
    sample = list(lines.values())[:100]
    separator = max("\t;|, ", key=lambda mark: sum(_item(line, mark) is not None for line in sample))
    items = {number: _item(line, separator) for number, line in lines.items()}
    pairs = [item for item in items.values() if item and len(item) == 3]
    questions = [item for item in items.values() if item and len(item) == 4]
    if not pairs and not questions:
        raise UserError("holds no items; write two words and a score, or four words, on each line", path)

    size, shape = (3, "two words and a score") if len(pairs) >= len(questions) else (4, "four words")
    started = False
    for position, (number, item) in enumerate(items.items()):
        if item and len(item) == size:
            started = True
        elif not started and position < _MAX_TITLE_LINES and not _has_faulty_score(lines[number], separator):
            log.info("%s, line %d: skipped %r as a title or header", path, number, lines[number][:60])
        else:
            raise UserError(f"expected {shape}, found {lines[number][:60]!r}; correct the line", path, number)
    return (pairs, []) if size == 3 else ([], questions)


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells if cell.strip()]


def _has_faulty_score(line: str, separator: str) -> bool:
    """Whether a line is a pair whose score is spoilt, as opposed to a header."""
    return any(map(_FAULTY_SCORE.fullmatch, _cells(line, separator)[2:3]))


def _item(line: str, separator: str) -> Pair | Question | None:
    cells = _cells(line, separator)
    numeric = [bool(_SCORE.fullmatch(cell)) for cell in cells[:4]]
    if numeric == [True, False, False, True]:  # a column of row numbers
        return cells[1], cells[2], float(cells[3].replace(",", "."))
    if numeric[2:3] == [True]:  # any further columns are single raters' scores or notes
        return cells[0], cells[1], float(cells[2].replace(",", "."))
    return (cells[0], cells[1], cells[2], cells[3]) if len(cells) == 4 else None
