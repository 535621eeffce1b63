"""Whether two real sentences mean the same: cheap checks of their facts first, and then the scorer."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from embedding.geometry import unit
from paraphrase.language import encoder, grammar
from paraphrase.language.normal_forms import core, key, simplified
from paraphrase.ranking import scorer

Pair = tuple[str, str]
_NUMBER, _LATIN = re.compile(r"\d+"), re.compile(r"[a-z]+")
_LEAST_COSINE, _EVEN_COSINE, _COSINE_WEIGHT = 0.4, 0.6, 6.0
_ONE_WORD = 4  # characters that only one of two sentences has, if a word of two took another's place


@dataclass
class Judge:
    """`score` gives the probability that each pair means the same, which must reach `least`."""

    score: Callable[[Sequence[Pair]], list[float]]
    least: float
    spent: int = 0  # pairs scored so far

    @classmethod
    def bundled(cls, threshold: str = "same") -> "Judge":
        """With a stored threshold: `same`, or the lower `conflict`, whose findings a person reads."""
        return cls(sameness, scorer.thresholds()[threshold])

    def agreements(self, pairs: Sequence[Pair]) -> dict[Pair, float]:
        """The pairs that mean the same, each with its probability."""
        pairs = [pair for pair in dict.fromkeys(pairs) if may_agree(*pair)]
        self.spent += len(pairs)
        return {pair: chance for pair, chance in zip(pairs, self.score(pairs), strict=True) if chance >= self.least}


def sameness(pairs: Sequence[Pair]) -> list[float]:
    """The scorer's log-odds, averaged over both directions and shifted by the encoder's cosine.

    The scorer alone doubts any distant wording, since most of the distant candidates that it learned from are wrong.
    """
    firsts, seconds = (unit(encoder.bundled().sentences([simplified(pair[at]) for pair in pairs])) for at in (0, 1))
    cosines, chances = np.vecdot(firsts, seconds), np.zeros(len(pairs))
    near = np.flatnonzero(cosines >= _LEAST_COSINE)
    forward = [pairs[at] for at in near.tolist()]
    logits = logit(scorer.score_pairs([*forward, *((second, first) for first, second in forward)])).reshape(2, -1)
    chances[near] = expit(logits.mean(0) + _COSINE_WEIGHT * (cosines[near] - _EVEN_COSINE))
    return list(chances.tolist())


def identity(text: str) -> tuple[str, bool]:
    """What copies share: the core, and whether they ask why, as 怎么停机了 does and 怎么停机 does not."""
    plain = simplified(text)
    return core(plain), plain.rstrip("?？。.!！").endswith("了") and grammar.asks_why(plain)


def may_agree(one: str, other: str) -> bool:
    """False where the facts differ: numbers, Latin words, asking why, or an opposite in the place of one word."""
    one, other = (unicodedata.normalize("NFKC", simplified(text)).lower() for text in (one, other))
    for pattern in (_NUMBER, _LATIN):
        first, second = set(pattern.findall(one)), set(pattern.findall(other))
        if first and second and first != second:
            return False
    is_opposite = len(set(key(one)) ^ set(key(other))) <= _ONE_WORD and grammar.are_opposed(one, other)
    return not is_opposite and grammar.asks_why(one) == grammar.asks_why(other)
