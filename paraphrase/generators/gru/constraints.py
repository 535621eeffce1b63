"""Constraints inside the search, so that the beam holds only rewrites that can still be faithful.

Numbers, names, kept terms and negation always survive. Under strict guards every other content word too is copied
exactly once or replaced by a learned substitute, and only function words and optional words are added.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from paraphrase.corpus.dictionary import END, SPECIAL
from paraphrase.generators.gru.optional_words import may_add, may_drop
from paraphrase.generators.gru.source import Source
from paraphrase.generators.gru.substitutions import Substitutions
from paraphrase.language import grammar


class Constraints(NamedTuple):
    """What the rewrites of B sources, of up to S words, may do with V output words."""

    needed: np.ndarray  # [B, S] bool: must be copied, unless a substitute was generated
    glued: np.ndarray  # [B, S] bool: must be followed by the next position
    after: np.ndarray  # [B, S]: a position that must be copied before this one, or -1
    spelt_as: np.ndarray  # [B, S]: the output word that is spelt the same, or -1
    free: np.ndarray  # [B, V] bool: may be generated anywhere
    offers: np.ndarray  # [all offers, 2]: an output word, and a position that it may stand for
    starts: np.ndarray  # [B + 1]: each source's range of offers


class Constrainer:
    """Derives constraints from the words that a network can generate and from its substitutions."""

    def __init__(self, outputs: Sequence[str], substitutions: Substitutions, *, strict: bool) -> None:
        self._ids = {word: action for action, word in reversed(list(enumerate(outputs)))}
        self._substitutions, self._strict = substitutions, strict
        self._offers_of = lru_cache(1 << 14)(self._offers)
        self._among = cache(lambda words: np.array([word in words for word in outputs]))
        self._harmless = frozenset() if strict else frozenset(filter(_is_harmless, outputs))

    def __call__(self, sources: Sequence[Source]) -> Constraints:
        shape = len(sources), max(len(source.words) for source in sources)
        needed, glued = np.zeros(shape, bool), np.zeros(shape, bool)
        after, spelt_as = np.full(shape, -1), np.full(shape, -1)
        offers, starts = [], [0]
        for row, source in enumerate(sources):
            size, present = len(source.words), set(source.words)
            needed[row, :size] = [self._needs(source, at) for at in range(size)]
            glued[row, :size], after[row, :size] = source.glued, _keeping_order(source)
            spelt_as[row, :size] = [self._ids.get(word, -1) for word in source.words]
            for at, word in enumerate(source.words):
                if not source.fixed[at]:
                    offers += [(action, at) for removed, action in self._offers_of(word) if removed <= present]
            starts.append(len(offers))
        free = np.array([self._among(may_add(source) if self._strict else self._harmless) for source in sources])
        return Constraints(needed, glued, after, spelt_as, free, np.array(offers, int).reshape(-1, 2), np.array(starts))

    def _needs(self, source: Source, at: int) -> bool:
        word = source.words[at]
        if self._strict:
            return not may_drop(source, at)
        return grammar.is_negative(word) or (source.fixed[at] and (source.tags[at] != "x" or source.is_bound(at)))

    def _offers(self, word: str) -> list[tuple[frozenset[str], int]]:
        edits = self._substitutions.removing(word)
        return [(frozenset(removed), self._ids[new]) for removed, added in edits for new in added if new in self._ids]


def _is_harmless(word: str) -> bool:
    """Whether a loose rewrite may generate a word anywhere."""
    is_fact = grammar.is_literal(word) or grammar.is_negative(word) or grammar.is_name(word)
    return not is_fact and word not in SPECIAL and grammar.tag(word) != "x"


def _keeping_order(source: Source) -> list[int]:
    """Two numbers, or two names of one kind, would trade roles if they traded places."""
    after = []
    latest: dict[str, int] = {}
    for at, word in enumerate(source.words):
        kind = "literal" if grammar.is_literal(word) else source.tags[at]
        after.append(latest.get(kind, -1))
        if kind == "literal" or kind in grammar.NAMES:
            latest[kind] = at
    return after


@njit(cache=True, nogil=True)
def permitted(
    rules: Constraints,
    sentences: np.ndarray,
    is_open: np.ndarray,
    last: np.ndarray,
    just_copied: np.ndarray,
    excused: np.ndarray,
) -> np.ndarray:
    """The actions [R, V + S] open to each of R partial rewrites. `excused` [R, S] marks words with a substitute."""
    (rows, width), outputs = is_open.shape, rules.free.shape[1]
    allowed = np.zeros((rows, outputs + width), np.bool_)
    for row in range(rows):
        source = sentences[row]
        if just_copied[row] and rules.glued[source, last[row]]:
            allowed[row, outputs + last[row] + 1] = True
            continue
        for word in range(outputs):
            allowed[row, word] = rules.free[source, word]
        for word, position in rules.offers[rules.starts[source] : rules.starts[source + 1]]:
            allowed[row, word] |= is_open[row, position]
        allowed[row, END] = True
        for position in range(width):
            if is_open[row, position]:
                after = rules.after[source, position]
                inside = position > 0 and rules.glued[source, position - 1]
                allowed[row, outputs + position] = not inside and (after < 0 or not is_open[row, after])
                if rules.spelt_as[source, position] >= 0:
                    allowed[row, rules.spelt_as[source, position]] = False  # one way to write a word, not two
                if rules.needed[source, position] and not excused[row, position]:
                    allowed[row, END] = False
    return allowed


@njit(cache=True, nogil=True)
def excuse(rules: Constraints, sentences: np.ndarray, actions: np.ndarray, excused: np.ndarray) -> None:
    """Mark the positions that each row's latest action can stand for."""
    for row, source in enumerate(sentences):
        for word, position in rules.offers[rules.starts[source] : rules.starts[source + 1]]:
            if word == actions[row]:
                excused[row, position] = True
