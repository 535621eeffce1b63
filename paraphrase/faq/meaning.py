"""Whether two real sentences mean the same: cheap checks of their facts first, and then the scorer."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from paraphrase.language import grammar
from paraphrase.language.normal_forms import core, key, simplified

Pair = tuple[str, str]
_NUMBER, _LATIN = re.compile(r"\d+"), re.compile(r"[a-z]+")
_ONE_WORD = 4  # characters that only one of two sentences has, if a word of two took another's place


@dataclass
class Judge:
    """`score` gives the probability that a pair's second text rewords its first. Both ways must reach `least`."""

    score: Callable[[Sequence[Pair]], list[float]]
    least: float
    spent: int = 0  # pairs scored so far

    @classmethod
    def bundled(cls, threshold: str = "same") -> "Judge":
        """With a stored threshold: `same`, or the lower `conflict`, whose findings a person reads."""
        from paraphrase.ranking.scorer import score_pairs
        from paraphrase.transformer import runtime

        least = runtime.bundled().thresholds[threshold]
        return cls(partial(score_pairs, least=least), least)

    def agreements(self, pairs: Sequence[Pair]) -> dict[Pair, float]:
        """The pairs that mean the same, each with the lower of its two probabilities."""
        forward = self._passing([pair for pair in dict.fromkeys(pairs) if may_agree(*pair)])
        backward = self._passing([(second, first) for first, second in forward])
        return {(first, second): min(chance, forward[first, second]) for (second, first), chance in backward.items()}

    def _passing(self, pairs: list[Pair]) -> dict[Pair, float]:
        self.spent += len(pairs)
        chances = self.score(pairs) if pairs else []
        return {pair: chance for pair, chance in zip(pairs, chances, strict=True) if chance >= self.least}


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
