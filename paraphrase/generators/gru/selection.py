"""From a network's proposals to the paraphrases that the critic believes and the judge accepts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from paraphrase.generators.gru.critic import critic
from paraphrase.generators.gru.critic.packing import lay_out
from paraphrase.generators.gru.decoding import Proposal
from paraphrase.generators.gru.rule_filter import Judge
from paraphrase.generators.gru.source import Source
from paraphrase.generators.gru.substitutions import Substitutions
from paraphrase.language import grammar
from paraphrase.language.normal_forms import PARTICLES
from paraphrase.results import Paraphrase

# The belief in a rewrite, as log-odds, blends the critic's verdict with the network's log-probability and probability.
# docs/benchmarks.md says how many results are right at these values.
_NETWORK, _SURE, _BIAS = 0.5, 5.0, 1.4
_MIN_BELIEF = 1.0
_SAMENESS = 1.0  # comes off a score for each better rewrite with the same outline
_NO_PARTICLES = str.maketrans("", "", PARTICLES + "，")


class Selector:
    """Chooses among proposals, under strict or loose guards. Loose ones do without the critic."""

    def __init__(self, substitutions: Substitutions, *, strict: bool) -> None:
        self._substitutions, self._strict, self._critic = substitutions, strict, critic.shipped()

    def __call__(self, sources: Sequence[Source], proposals: list[list[Proposal]]) -> list[Iterator[Paraphrase]]:
        """For each source its distinct paraphrases, best first. Each is checked only when it is asked for."""
        judges = [Judge(source, self._substitutions, strict=self._strict) for source in sources]
        if self._strict:
            believed = self._believed(sources, list(map(_distinct, sources, proposals)))
            proposals = list(map(_varied, sources, believed))
        return list(map(_accepted, judges, proposals))

    def _believed(self, sources: Sequence[Source], proposals: list[list[Proposal]]) -> list[list[Proposal]]:
        """The proposals that are not in doubt, each with its penalty taken off."""
        totals = np.array([total for some in proposals for _, total in some])
        if not len(totals):
            return proposals
        layout = lay_out([source.words for source in sources], [[pieces for pieces, _ in some] for some in proposals])
        scores = iter((totals - _penalties(self._critic.log_odds(layout), totals)).tolist())
        return [
            [Proposal(pieces, left) for pieces, _ in some if (left := next(scores)) > -np.inf] for some in proposals
        ]


def _penalties(odds: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What each verdict takes off a rewrite's log-probability: little if it is surely good, and inf if in doubt."""
    belief = odds + _NETWORK * totals + _SURE * np.exp(totals) + _BIAS
    return np.where(belief >= _MIN_BELIEF, np.logaddexp(0, -belief), np.inf)


def _distinct(source: Source, proposals: list[Proposal]) -> list[Proposal]:
    """Spares the critic the many that differ only in particles from the source, or from an earlier one."""
    likeliest: dict[str, Proposal] = {}
    for proposal in proposals:
        likeliest.setdefault("".join(source.words_of(proposal.pieces)).translate(_NO_PARTICLES), proposal)
    likeliest.pop("".join(source.words).translate(_NO_PARTICLES), None)
    return list(likeliest.values())


def _varied(source: Source, proposals: list[Proposal]) -> list[Proposal]:
    """Lets a new order of words overtake the third way to say 怎么."""
    earlier: dict[tuple[str, ...], count[int]] = defaultdict(count)
    return [
        Proposal(pieces, total - _SAMENESS * next(earlier[grammar.outline(source.words_of(pieces))]))
        for pieces, total in _best_first(proposals)
    ]


def _best_first(proposals: list[Proposal]) -> list[Proposal]:
    return sorted(proposals, key=lambda proposal: -proposal.total)


def _accepted(judge: Judge, proposals: list[Proposal]) -> Iterator[Paraphrase]:
    cores = set()
    for pieces, score in _best_first(proposals):
        if (verdict := judge(pieces)) and verdict[1] not in cores:
            cores.add(verdict[1])
            yield Paraphrase(verdict[0], round(score, 2))
