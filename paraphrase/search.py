"""Batched beam search over a step function. It knows nothing of networks or of Chinese."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

from paraphrase.dictionary import END


class Paraphrase(NamedTuple):
    """A rewrite, and its score: a natural log-probability, less any penalty. Nearer to 0 is better."""

    text: str
    score: float


class Steps(Protocol):
    """The state of a search: one row for each partial result, at first one for each sentence."""

    def scores(self) -> np.ndarray:
        """[rows, actions]: each next action's log-probability, or -inf where it is forbidden."""

    def advance(self, parents: np.ndarray, actions: np.ndarray) -> None:
        """Replace the rows by these parents, each extended by its action."""

    def penalties(self, sentences: np.ndarray, paths: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """What to take off each finished path's total: 0 or more, and inf to refuse it."""

    def finish(self, sentence: int, path: list[int]) -> tuple[str, Hashable] | None:
        """A finished path's text, and what it shares with its duplicates; None to refuse it."""


def beam_search(
    steps: Steps, floors: np.ndarray, max_steps: np.ndarray, *, width: int, n: int, margin: float = np.inf
) -> list[list[Paraphrase]]:
    """For each sentence its `n` best results, above its floor and within `margin` of its best.

    Scores only fall as a result grows, so a row that drops below those bounds is given up at once.
    """
    floors = floors.astype(np.float64)
    found: list[dict[Hashable, Paraphrase]] = [{} for _ in floors]
    sentences, totals = np.arange(len(floors)), np.zeros(len(floors))
    history = np.zeros((len(floors), 0), np.int64)
    while len(sentences):
        parents, actions, totals = _best_extensions(steps.scores(), sentences, totals, floors, width)
        sentences, history = sentences[parents], history[parents]
        ended = actions == END
        final = totals[ended] - steps.penalties(sentences[ended], history[ended], totals[ended])
        for sentence, path, score in zip(
            sentences[ended].tolist(), history[ended].tolist(), final.tolist(), strict=True
        ):
            if score >= floors[sentence] and score > -np.inf and (result := steps.finish(sentence, path)):
                (text, identity), results = result, found[sentence]
                if identity not in results or results[identity].score < score:
                    results[identity] = Paraphrase(text, score)
                    scores = sorted((result.score for result in results.values()), reverse=True)
                    floors[sentence] = max(floors[sentence], scores[0] - margin, *scores[n - 1 : n])
        live = ~ended & (totals >= floors[sentences]) & (history.shape[1] < max_steps[sentences])
        sentences, totals, history = sentences[live], totals[live], np.column_stack([history[live], actions[live]])
        if len(sentences):
            steps.advance(parents[live], actions[live])
    return [
        sorted((result for result in results.values() if result.score >= floor), key=lambda result: -result.score)[:n]
        for results, floor in zip(found, floors, strict=True)
    ]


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
