"""Choosing a set of results in which each is right and adds something."""

import heapq
import math
from itertools import pairwise

from paraphrase.language.normal_forms import content_characters, core, unpadded
from paraphrase.results import Candidate

SURPLUS, IDLE, DOUBTED = "enough others were chosen", "it adds nothing", "the scorer doubts it"

_LEAST_NEW_PAIRS = 2  # of neighbouring characters; one comes with any particle
_ENOUGH = 4  # new characters or pairs; more are worth no more
_PAIR_WORTH, _SCORE_WORTH = 0.25, 15.0  # in new characters


class Coverage:
    """The characters, and pairs of characters, that a sentence and its results so far hold."""

    def __init__(self, *texts: str) -> None:
        self._characters: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        self._characters |= content_characters(text)
        self._pairs.update(pairwise(core(text)))

    def gain(self, text: str) -> float:
        """What a text would add, new words counting for more than a new order. 0 if it is not worth a place."""
        text = unpadded(text)
        characters = len(content_characters(text) - self._characters)
        pairs = len(set(pairwise(core(text))) - self._pairs)
        if not characters and pairs < _LEAST_NEW_PAIRS:
            return 0.0
        return min(characters, _ENOUGH) + _PAIR_WORTH * min(pairs, _ENOUGH)


def varied(
    source: str, trusted: list[Candidate], found: list[Candidate], n: int, thresholds: tuple[float, float]
) -> list[Candidate]:
    """All the candidates, with a refusal on each that is not among the `n` chosen.

    Those that pass the first threshold are taken in turn, for their score and for what they add.
    A sentence that would get nothing keeps its best candidate under the second.
    """
    coverage, chosen = Coverage(source, *(one.text for one in trusted)), list[Candidate]()
    useful = [one for one in found if not one.refusal and coverage.gain(one.text)]
    least, fair = map(math.log, thresholds)
    passing = [one for one in useful if _score(one) >= least]
    passing = passing or heapq.nlargest(1, (one for one in useful if _score(one) >= fair), _score)
    while len(chosen) < n and (gains := {one: gain for one in passing if (gain := coverage.gain(one.text))}):
        chosen.append(max(gains, key=lambda one: gains[one] + _SCORE_WORTH * _score(one)))
        coverage.add(chosen[-1].text)

    def refusal(one: Candidate) -> str:
        return one.refusal or (DOUBTED if _score(one) < least else SURPLUS if coverage.gain(one.text) else IDLE)

    return first(trusted, chosen + [one.refused(refusal(one)) for one in found if one not in chosen], n)


def first(trusted: list[Candidate], found: list[Candidate], n: int) -> list[Candidate]:
    """All the candidates, with a refusal on each beyond the first `n` that had none.

    The user's own come first. They leave half of the places to the others, if those can fill them.
    """
    share, passing = (n + 1) // 2, [one for one in found if not one.refusal]
    chosen = [*trusted[:share], *passing, *trusted[share:]][:n]
    return chosen + [one.refused(one.refusal or SURPLUS) for one in (*trusted, *found) if one not in chosen]


def _score(candidate: Candidate) -> float:
    return candidate.score or 0.0
