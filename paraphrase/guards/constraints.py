"""The guards that act inside the search, so that the beam holds only rewrites that can still be faithful.

Every content word is copied exactly once or makes way for a learned substitute; nothing else but light words is said.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from paraphrase.dictionary import END, Dictionary
from paraphrase.guards import grammar
from paraphrase.guards.source import Source
from paraphrase.guards.substitutions import Substitutions

_ANYWHERE = -1


class Constraints(NamedTuple):
    """What the rewrites of B sources, of up to S words, may do."""

    needed: np.ndarray  # [B, S] bool: must be copied, unless a substitute was said
    glued: np.ndarray  # [B, S] bool: must be followed by the next position
    after: np.ndarray  # [B, S]: a position that must be copied before this one, or -1
    said_as: np.ndarray  # [B, S]: the output word that is spelt the same, or -1
    offers: np.ndarray  # [all offers, 2]: an output word, and the position that it may stand for or _ANYWHERE
    starts: np.ndarray  # [B + 1]: each source's range of offers


class Constrainer:
    """Derives constraints from a model's output words and substitutions."""

    def __init__(self, outputs: Dictionary, substitutions: Substitutions) -> None:
        self._ids = {word: action for action, word in enumerate(outputs.words)}
        self._substitutions = substitutions
        self._offers_of = lru_cache(1 << 14)(self._offers)
        light = grammar.LIGHT | grammar.WEAK
        self._free = [
            [(self._ids[word], _ANYWHERE) for word in sorted(words) if word in self._ids]
            for words in (light, light | grammar.MODALS)
        ]

    def __call__(self, sources: Sequence[Source]) -> Constraints:
        shape = len(sources), max(len(source.words) for source in sources)
        needed, glued = np.zeros(shape, bool), np.zeros(shape, bool)
        after, said_as = np.full(shape, -1), np.full(shape, -1)
        offers, starts = [], [0]
        for row, source in enumerate(sources):
            present = set(source.words)
            offers += self._free[source.is_open_question]
            latest: dict[str, int] = {}
            for at, word in enumerate(source.words):
                needed[row, at] = source.fixed[at] or not (source.is_light(word) or word in grammar.DROPPABLE)
                said_as[row, at] = self._ids.get(word, -1)
                if not source.fixed[at]:
                    offers += [(action, at) for removed, action in self._offers_of(word) if removed <= present]
                elif (
                    kind := "literal" if grammar.is_literal(word) else source.tags[at] if grammar.is_name(word) else ""
                ):
                    # Two numbers, or two names of one kind, would trade roles if they traded places.
                    after[row, at], latest[kind] = latest.get(kind, -1), at
            glued[row, : len(source.words)] = source.glued
            starts.append(len(offers))
        return Constraints(needed, glued, after, said_as, np.array(offers, np.int64).reshape(-1, 2), np.array(starts))

    def _offers(self, word: str) -> list[tuple[frozenset[str], int]]:
        edits = self._substitutions.removing(word)
        return [(frozenset(removed), self._ids[new]) for removed, added in edits for new in added if new in self._ids]


@njit(cache=True, nogil=True)
def permitted(
    rules: Constraints,
    sentences: np.ndarray,
    is_open: np.ndarray,
    last: np.ndarray,
    just_copied: np.ndarray,
    excused: np.ndarray,
    outputs: int,
) -> np.ndarray:
    """The actions [R, V + S] open to each of R partial rewrites. `excused` [R, S] marks words with a substitute."""
    rows, width = is_open.shape
    allowed = np.zeros((rows, outputs + width), np.bool_)
    for row in range(rows):
        source = sentences[row]
        if just_copied[row] and rules.glued[source, last[row]]:
            allowed[row, outputs + last[row] + 1] = True
            continue
        for word, position in rules.offers[rules.starts[source] : rules.starts[source + 1]]:
            allowed[row, word] |= position == _ANYWHERE or is_open[row, position]
        allowed[row, END] = True
        for position in range(width):
            if is_open[row, position]:
                after = rules.after[source, position]
                inside = position > 0 and rules.glued[source, position - 1]
                allowed[row, outputs + position] = not inside and (after < 0 or not is_open[row, after])
                if rules.said_as[source, position] >= 0:
                    allowed[row, rules.said_as[source, position]] = False  # one way to write a word, not two
                if rules.needed[source, position] and not excused[row, position]:
                    allowed[row, END] = False
    return allowed


@njit(cache=True, nogil=True)
def excuse(rules: Constraints, sentences: np.ndarray, actions: np.ndarray, excused: np.ndarray) -> None:
    """Mark the positions that each row's latest action can stand for."""
    for row, source in enumerate(sentences):
        for word, position in rules.offers[rules.starts[source] : rules.starts[source + 1]]:
            if word == actions[row] and position != _ANYWHERE:
                excused[row, position] = True
