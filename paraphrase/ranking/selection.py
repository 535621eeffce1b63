"""Choosing a set of results in which each adds something."""

from itertools import pairwise

from paraphrase.language.normal_forms import content_characters, core
from paraphrase.results import Candidate

SURPLUS, IDLE = "enough others were chosen", "it adds nothing"

_LEAST_NEW_PAIRS = 2  # of neighbouring characters; one comes with any particle
_ENOUGH = 4  # new characters or pairs; more are worth no more
_PAIR_WORTH, _SCORE_WORTH = 0.25, 6.0  # in new characters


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
        characters = len(content_characters(text) - self._characters)
        pairs = len(set(pairwise(core(text))) - self._pairs)
        if not characters and pairs < _LEAST_NEW_PAIRS:
            return 0.0
        return min(characters, _ENOUGH) + _PAIR_WORTH * min(pairs, _ENOUGH)


def choose(
    source: str, trusted: list[Candidate], found: list[Candidate], n: int, *, varied: bool = True
) -> list[Candidate]:
    """All the candidates, with a refusal on each that is not among the `n` chosen.

    The user's own come first. They leave half of the places to the others, if those can fill them.
    Unless `varied`, the others are taken in their order.
    """
    share = (n + 1) // 2
    chosen, left = trusted[:share], [one for one in found if not one.refusal]
    if not varied:
        chosen = (chosen + left + trusted[share:])[:n]
        return chosen + [one.refused(one.refusal or SURPLUS) for one in (*trusted, *found) if one not in chosen]
    coverage = Coverage(source, *(one.text for one in chosen))
    while len(chosen) < n and (useful := [one for one in left if coverage.gain(one.text)]):
        best = max(useful, key=lambda one: coverage.gain(one.text) + _SCORE_WORTH * (one.score or 0.0))
        chosen.append(best)
        left.remove(best)
        coverage.add(best.text)
    chosen += trusted[share:][: n - len(chosen)]
    left = [one for one in (*trusted, *found) if one not in chosen]
    return chosen + [one.refused(one.refusal or (SURPLUS if coverage.gain(one.text) else IDLE)) for one in left]
