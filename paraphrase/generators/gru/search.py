"""Batched beam search over a step function. It knows nothing of networks or of Chinese."""

from bisect import insort
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

from paraphrase.corpus.dictionary import END


class Finished(NamedTuple):
    """The actions of a whole result, without its end, and their log-probability."""

    actions: list[int]
    total: float


class Steps(Protocol):
    """The state of a search: one row for each partial result, at first one for each sentence."""

    def scores(self) -> np.ndarray:
        """[rows, actions]: each next action's log-probability, or -inf where it is forbidden."""

    def advance(self, parents: np.ndarray, actions: np.ndarray) -> None:
        """Replace the rows by these parents, each extended by its action."""


def beam_search(steps: Steps, floors: np.ndarray, max_steps: np.ndarray, *, width: int, n: int) -> list[list[Finished]]:
    """For each sentence its `n` likeliest results above its floor, best first.

    Totals only fall as a result grows, so a row is given up as soon as it cannot be among them.
    """
    floors = floors.astype(np.float64)
    found: list[list[Finished]] = [[] for _ in floors]
    sentences, totals = np.arange(len(floors)), np.zeros(len(floors))
    history = np.zeros((len(floors), 0), np.int64)
    while len(sentences):
        parents, actions, totals = _best_extensions(steps.scores(), sentences, totals, floors, width)
        sentences, history = sentences[parents], history[parents]
        ended = actions == END
        results = map(Finished, history[ended].tolist(), totals[ended].tolist())
        for sentence, result in zip(sentences[ended].tolist(), results, strict=True):
            insort(best := found[sentence], result, key=lambda result: -result.total)
            if len(best) >= n:
                del best[n:]
                floors[sentence] = best[-1].total
        live = ~ended & (totals >= floors[sentences]) & (history.shape[1] < max_steps[sentences])
        sentences, totals, history = sentences[live], totals[live], np.column_stack([history[live], actions[live]])
        if len(sentences):
            steps.advance(parents[live], actions[live])
    return found


@njit(cache=True, nogil=True)
def _best_extensions(
    scores: np.ndarray, sentences: np.ndarray, totals: np.ndarray, floors: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parents, actions and totals of each sentence's `width` best extensions. Its rows lie together."""
    parents, actions = np.zeros((len(floors), width), np.int64), np.zeros((len(floors), width), np.int64)
    best = np.full((len(floors), width), -np.inf)  # falling order
    for row, sentence in enumerate(sentences):
        for action in range(scores.shape[1]):
            total = totals[row] + scores[row, action]
            if total >= floors[sentence] and total > best[sentence, -1]:
                at = width - 1
                while at and best[sentence, at - 1] < total:
                    best[sentence, at] = best[sentence, at - 1]
                    parents[sentence, at], actions[sentence, at] = parents[sentence, at - 1], actions[sentence, at - 1]
                    at -= 1
                best[sentence, at], parents[sentence, at], actions[sentence, at] = total, row, action
    kept = np.flatnonzero(best.ravel() > -np.inf)
    return parents.ravel()[kept], actions.ravel()[kept], best.ravel()[kept]
