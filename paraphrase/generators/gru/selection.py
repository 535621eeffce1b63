"""Scoring the search's proposals with the critic, and keeping those that pass it and the rule filter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from paraphrase.generators.gru.critic import critic
from paraphrase.generators.gru.critic.packing import pack
from paraphrase.generators.gru.decoding import Proposal
from paraphrase.generators.gru.rule_filter import RuleFilter
from paraphrase.generators.gru.source import Source
from paraphrase.generators.gru.substitutions import Substitutions
from paraphrase.language import grammar
from paraphrase.language.normal_forms import PARTICLES
from paraphrase.results import Paraphrase

_SAMENESS = 1.0  # comes off a score for each better rewrite with the same outline
_NO_PARTICLES = str.maketrans("", "", PARTICLES + "，")


class Selector:
    """Chooses among proposals, under strict or loose guards. Loose ones do without the critic."""

    def __init__(self, substitutions: Substitutions, *, strict: bool) -> None:
        self._substitutions, self._strict, self._critic = substitutions, strict, critic.shipped()

    def __call__(self, sources: Sequence[Source], proposals: list[list[Proposal]]) -> list[Iterator[Paraphrase]]:
        """For each source its distinct paraphrases, best first. Each is checked only when it is asked for."""
        filters = [RuleFilter(source, self._substitutions, strict=self._strict) for source in sources]
        if self._strict:
            scored = self._scored(sources, list(map(_distinct, sources, proposals)))
            proposals = list(map(_varied, sources, scored))
        return list(map(_accepted, filters, proposals))

    def _scored(self, sources: Sequence[Source], proposals: list[list[Proposal]]) -> list[list[Proposal]]:
        """The proposals that the critic accepts, each with its penalty taken off."""
        totals = np.array([total for some in proposals for _, total in some])
        if not len(totals):
            return proposals
        packed = pack([source.words for source in sources], [[tokens for tokens, _ in some] for some in proposals])
        scores = iter((totals - _penalties(self._critic.logits(packed), totals, self._critic.config)).tolist())
        return [
            [Proposal(tokens, left) for tokens, _ in some if (left := next(scores)) > -np.inf] for some in proposals
        ]


def _penalties(logits: np.ndarray, totals: np.ndarray, config: critic.CriticConfig) -> np.ndarray:
    """What the critic takes off each log-probability: little for a surely good rewrite, and inf for a refused one."""
    logits = logits + config.log_probability_weight * totals + config.probability_weight * np.exp(totals) + config.bias
    return np.where(logits >= config.threshold, np.logaddexp(0, -logits), np.inf)


def _distinct(source: Source, proposals: list[Proposal]) -> list[Proposal]:
    """Drop the proposals that differ only in particles from the source, or from an earlier one."""
    likeliest: dict[str, Proposal] = {}
    for proposal in proposals:
        likeliest.setdefault("".join(source.words_of(proposal.tokens)).translate(_NO_PARTICLES), proposal)
    likeliest.pop("".join(source.words).translate(_NO_PARTICLES), None)
    return list(likeliest.values())


def _varied(source: Source, proposals: list[Proposal]) -> list[Proposal]:
    """Penalise proposals that share a word order."""
    earlier: dict[tuple[str, ...], count[int]] = defaultdict(count)
    return [
        Proposal(tokens, total - _SAMENESS * next(earlier[grammar.outline(source.words_of(tokens))]))
        for tokens, total in _best_first(proposals)
    ]


def _best_first(proposals: list[Proposal]) -> list[Proposal]:
    return sorted(proposals, key=lambda proposal: -proposal.total)


def _accepted(rule_filter: RuleFilter, proposals: list[Proposal]) -> Iterator[Paraphrase]:
    cores = set()
    for tokens, score in _best_first(proposals):
        if (verdict := rule_filter(tokens)) and verdict[1] not in cores:
            cores.add(verdict[1])
            yield Paraphrase(verdict[0], round(score, 2))
