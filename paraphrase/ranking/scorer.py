"""The scorer: how likely one sentence is to reword another fluently and with the same meaning."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gaixie.cores import CORES
from gaixie.progress import progress
from paraphrase.language.normal_forms import simplified
from paraphrase.ranking.selection import IDLE, SURPLUS, Coverage
from paraphrase.results import Candidate
from paraphrase.transformer.runtime import Transformer, bundled
from paraphrase.transformer.tokens import Tokenizer, Tokens

_TOKENS_AT_ONCE = 128  # pairs lie end to end, and attention costs the square of this
_PAIRS_TO_A_CORE = 20
_ROUND = 4  # candidates scored between two looks at what is still needed


class Scorer:
    """Reads both sentences together, in simplified characters."""

    def __init__(self, transformer: Transformer) -> None:
        self._transformer = transformer

    def sift(self, source: str, candidates: list[Candidate], n: int) -> list[Candidate]:
        """Scores candidates, those that would add most first, until more than `n` pass. Refuses the doubtful ones.

        A sentence that would get nothing keeps its best candidate under a lower threshold.
        """
        thresholds, coverage = self._transformer.thresholds, Coverage(source)
        waiting, chances = [one for one in candidates if not one.refusal], dict[str, float]()
        while sum(chance >= thresholds["result"] for chance in chances.values()) <= n:
            gains = {one.text: gain for one in waiting if one.text not in chances and (gain := coverage.gain(one.text))}
            if not (texts := sorted(gains, key=lambda text: -min(gains[text], 2))[:_ROUND]):
                break
            for text, chance in zip(texts, self.probabilities([(source, text) for text in texts]), strict=True):
                chances[text] = chance
                if chance >= thresholds["result"]:
                    coverage.add(text)
        least = np.clip(max(chances.values(), default=0), thresholds["only_result"], thresholds["result"])

        def judged(one: Candidate) -> Candidate:
            if one.text not in chances:
                return one.refused(one.refusal or (SURPLUS if coverage.gain(one.text) else IDLE))
            score = round(math.log(chances[one.text]), 2) + 0.0
            return one._replace(score=score).refused(None if chances[one.text] >= least else "the scorer doubts it")

        return list(map(judged, candidates))

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        slope, intercept = self._transformer.calibration
        return list((1 / (1 + np.exp(-slope * self.logits(pairs) - intercept))).tolist())

    def logits(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """The network's own log-odds, before calibration."""
        logits = [np.zeros(0)]
        for batch in self._batches(pairs):
            owners = np.repeat(np.arange(len(batch)), [len(pair.ids) for pair in batch])
            joined = Tokens(*([value for values in column for value in values] for column in zip(*batch, strict=True)))
            verdicts = self._transformer.read(joined, owners[:, None] == owners).verdicts
            logits.append(np.bincount(owners, verdicts) / np.bincount(owners))
        return np.concatenate(logits)

    def _batches(self, pairs: Sequence[tuple[str, str]]) -> Iterator[list[Tokens]]:
        vocabulary, batch = self._transformer.vocabulary, list[Tokens]()
        for first, second in pairs:
            tokenizer = Tokenizer(vocabulary)
            batch.append(vocabulary.pair(tokenizer.cut(first), tokenizer.cut(second)))
            if sum(len(pair.ids) for pair in batch) >= _TOKENS_AT_ONCE:
                yield batch
                batch = []
        if batch:
            yield batch


def score_pairs(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """For each pair, the probability that the second text rewords the first well. Uses all cores."""
    plain, chances = [(simplified(first), simplified(second)) for first, second in pairs], list[float]()
    parts = [plain[start : start + _PAIRS_TO_A_CORE] for start in range(0, len(plain), _PAIRS_TO_A_CORE)]
    with ThreadPoolExecutor(CORES) as workers, progress("scoring", len(pairs)) as report:
        for part in workers.map(Scorer(bundled()).probabilities, parts):
            chances += part
            report(len(chances))
    return chances
