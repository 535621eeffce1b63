"""The scorer: how likely one sentence is to reword another fluently and with the same meaning."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.special import expit

from gaixie.cores import CORES
from gaixie.progress import progress
from paraphrase.language.normal_forms import simplified
from paraphrase.ranking import screen
from paraphrase.ranking.facts import COPY
from paraphrase.ranking.screen import Screen
from paraphrase.ranking.selection import IDLE, SURPLUS, Coverage
from paraphrase.results import Candidate
from paraphrase.transformer import runtime
from paraphrase.transformer.runtime import Transformer
from paraphrase.transformer.tokens import Tokenizer, Tokens

_TOKENS_AT_ONCE = 128  # pairs lie end to end, and attention costs the square of this
_PAIRS_TO_A_CORE = 20
_ROUND = 4  # candidates scored between two looks at what is still needed
_GAIN_WORTH = 0.4  # in log-odds, of a new character
_HOPELESS = 0.3  # the transformer seldom lifts a pair from this share of a probability to all of it
_DOUBTED = "the scorer doubts it"


class Scorer:
    """Blends two opinions of a pair in simplified characters: the screen's, and the transformer's.

    The transformer is slow, so it reads only the pairs that the screen gives a chance.
    """

    def __init__(self, transformer: Transformer, screen: Screen) -> None:
        self._transformer, self._screen = transformer, screen

    @classmethod
    def bundled(cls) -> "Scorer":
        return cls(runtime.bundled(), screen.bundled())

    def sift(self, source: str, candidates: list[Candidate], n: int) -> list[Candidate]:
        """Scores candidates, the most promising first, until more than `n` pass. Refuses the doubtful ones.

        A sentence that would get nothing keeps its best candidate under a lower threshold.
        """
        thresholds, coverage, chances = self._transformer.thresholds, Coverage(source), dict[str, float]()
        texts = [one.text for one in candidates if not one.refusal]
        screened = dict(zip(texts, self._screen.logits([(source, text) for text in texts]).tolist(), strict=True))
        screened |= {text: screened[text] + thresholds["vouching"] for text in self._vouched(source, candidates)}
        hopeful = [text for text in texts if screened[text] >= thresholds["screen"]]
        while sum(chance >= thresholds["result"] for chance in chances.values()) <= n:
            gains = {text: gain for text in hopeful if text not in chances and (gain := coverage.gain(text))}
            if not (texts := sorted(gains, key=lambda text: -screened[text] - _GAIN_WORTH * gains[text])[:_ROUND]):
                break
            found = self._blended([(source, text) for text in texts], np.array([screened[text] for text in texts]))
            for text, chance in zip(texts, found.tolist(), strict=True):
                chances[text] = chance
                if chance >= thresholds["result"]:
                    coverage.add(text)
        least = np.clip(max(chances.values(), default=0), thresholds["only_result"], thresholds["result"])

        def judged(one: Candidate) -> Candidate:
            if one.text in chances:
                score = round(math.log(chances[one.text]), 2) + 0.0
                return one._replace(score=score).refused(None if chances[one.text] >= least else _DOUBTED)
            unneeded = SURPLUS if coverage.gain(one.text) else IDLE
            return one.refused(one.refusal or (unneeded if one.text in hopeful else _DOUBTED))

        return list(map(judged, candidates))

    def probabilities(self, pairs: Sequence[tuple[str, str]], least: float = 0.0) -> list[float]:
        """A caller who needs only the pairs above `least` lets the screen alone answer for those that are far below."""
        screened = self._screen.logits(pairs)
        chances = expit(screened)
        hopeful = np.flatnonzero(chances >= _HOPELESS * least)
        chances[hopeful] = self._blended([pairs[at] for at in hopeful.tolist()], screened[hopeful])
        return list(chances.tolist())

    def logits(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """The transformer's own log-odds."""
        logits = [np.zeros(0)]
        for batch in self._batches(pairs):
            owners = np.repeat(np.arange(len(batch)), [len(pair.ids) for pair in batch])
            joined = Tokens(*([value for values in column for value in values] for column in zip(*batch, strict=True)))
            verdicts = self._transformer.read(joined, owners[:, None] == owners).verdicts
            logits.append(np.bincount(owners, verdicts) / np.bincount(owners))
        return np.concatenate(logits)

    def _vouched(self, source: str, candidates: list[Candidate]) -> list[str]:
        """The phrasebook's other wordings, if its nearest one means the same as the source.

        They are then nearly always right, though too far from the source for the scorer to be sure by itself.
        """
        group = [one for one in candidates if one.origin == "phrasebook"]
        if not group or group[0].refusal not in (None, COPY):
            return []
        least = self._transformer.thresholds["result"]
        is_same = group[0].refusal == COPY or self.probabilities([(source, group[0].text)], least)[0] >= least
        return [one.text for one in group[1:] if is_same and not one.refusal]

    def _blended(self, pairs: Sequence[tuple[str, str]], screened: np.ndarray) -> np.ndarray:
        own_weight, screen_weight, intercept = self._transformer.calibration
        return np.asarray(expit(own_weight * self.logits(pairs) + screen_weight * screened + intercept))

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


def score_pairs(pairs: Sequence[tuple[str, str]], least: float = 0.0) -> list[float]:
    """For each pair, the probability that the second text rewords the first well. Uses all cores."""
    plain, chances = [(simplified(first), simplified(second)) for first, second in pairs], list[float]()
    parts = [plain[start : start + _PAIRS_TO_A_CORE] for start in range(0, len(plain), _PAIRS_TO_A_CORE)]
    with ThreadPoolExecutor(CORES) as workers, progress("scoring", len(pairs)) as report:
        for part in workers.map(partial(Scorer.bundled().probabilities, least=least), parts):
            chances += part
            report(len(chances))
    return chances
