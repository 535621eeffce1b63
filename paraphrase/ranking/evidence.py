"""What counts from the whole corpus say about a rewrite: are its changes usual ones, and its new phrases attested?"""

import math
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import rjieba

from paraphrase.language.normal_forms import content_characters, key
from paraphrase.language.words import entry

NGRAM_BUCKETS, LONGEST_NGRAM, COUNT_STEPS = 1 << 26, 4, 8  # a count is stored as COUNT_STEPS * log(1 + count)
_CUES = [re.compile(cue) for cue in entry("questions.cues").values()]


@lru_cache(4096)
def words(text: str) -> frozenset[str]:
    return frozenset(filter(key, rjieba.cut(text)))


UNITS: dict[str, Callable[[str], frozenset[str]]] = {"words": words, "characters": lambda text: frozenset(key(text))}


class Partners(NamedTuple):
    """Which units can take one another's place, by one source of knowledge."""

    codes: np.ndarray  # [P], sorted: U * one unit + another
    affinities: np.ndarray  # [P], up to 1

    def between(self, codes: np.ndarray) -> np.ndarray:
        places = np.minimum(self.codes.searchsorted(codes), len(self.codes) - 1)
        return self.affinities[places].astype(np.float32) * (self.codes[places] == codes)


class Changes(NamedTuple):
    """How the wordings of one meaning differ, in U words or characters. Unit 0 stands for every unknown one."""

    ids: dict[str, int]
    kept: np.ndarray  # [U]: the share of rewordings in which a unit survives
    seen: np.ndarray  # [U]: the wordings that hold it
    partners: list[Partners]

    def features(self, first: frozenset[str], second: frozenset[str]) -> list[float]:
        """For the dropped units and the added ones: how seldom they change, and whether a partner explains each."""
        dropped, added = (
            np.array([self.ids.get(one, 0) for one in sorted(side)], np.int64)
            for side in (first - second, second - first)
        )
        codes = np.add.outer(dropped * len(self.ids), added)
        affinities = np.array([partners.between(codes) for partners in self.partners])
        features: list[float] = []
        for units, best in ((dropped, affinities.max(2, initial=0)), (added, affinities.max(1, initial=0))):
            best = np.vstack([best, best.max(0), 0 * best[0]])  # by each source, by any, and by none
            weights, seen = -np.log(1 - self.kept[units]), self.seen[units]
            risks = np.vstack([weights * np.exp(-6 * best), weights * np.exp(-20 * best) * np.log1p(seen)])
            features += [
                len(units),
                (seen == 0).sum(),
                *best[:-1].min(1, initial=1),
                *risks.sum(1),
                *risks.max(1, initial=0),
            ]
        return features


class Evidence(NamedTuple):
    changes: dict[str, Changes]  # for each of UNITS
    ngrams: np.ndarray  # [NGRAM_BUCKETS] uint8: counts of n-grams, and of words that go together

    def features(self, source: str, rewrite: str) -> list[float]:
        changed = [one for name, cut in UNITS.items() for one in self.changes[name].features(cut(source), cut(rewrite))]
        return [*changed, *self._fluency(source, rewrite), *self._company(source, rewrite), *_form(source, rewrite)]

    def _fluency(self, source: str, rewrite: str) -> Iterator[float]:
        """For the n-grams that the source lacks: how many the corpus lacks too, and how much rarer than expected."""
        source, rewrite = framed(source), framed(rewrite)
        for size in range(2, LONGEST_NGRAM + 1):
            grams = [gram for gram in ngrams(rewrite, size) if gram not in source]
            parts = [part for gram in grams for part in (gram, gram[:-1], gram[1:], gram[1:-1])]
            whole, left, right, middle = self._counts(parts).reshape(-1, 4).T
            deficits = np.log((left * right / (middle + 1) + 0.5) / (whole + 0.5))
            yield from (len(grams), (whole == 0).sum(), deficits.max(initial=-2), deficits.clip(0).sum())
            yield from (deficits.sum() / max(len(grams), 1), math.log1p(whole.min(initial=1000)))

    def _company(self, source: str, rewrite: str) -> Iterator[float]:
        """For the words that only one side has: how much more often than by chance each goes with those that stay."""
        kept = sorted(words(source) & words(rewrite))
        for side in (sorted(words(source) - words(rewrite)), sorted(words(rewrite) - words(source))):
            seen = self._counts([together(one, other) for one in side for other in kept]).reshape(len(side), len(kept))
            alone = self._counts([together(one, one) for one in (*side, *kept, "")])
            expected = np.outer(alone[: len(side)], alone[len(side) : -1]) / alone[-1]
            lifts = np.log((seen + 0.5) / (expected + 0.5))
            best = lifts.max(1, initial=-1)
            yield from (best.min(initial=5), best.max(initial=-1), lifts.min(initial=3), lifts.sum() / (seen.size + 1))

    def _counts(self, names: list[str]) -> np.ndarray:
        return np.asarray(np.expm1(self.ngrams[list(map(bucket, names))] / COUNT_STEPS))


@lru_cache(4096)
def framed(text: str) -> str:
    """A sentence between its edges, with commas as its only marks."""
    return "^" + "，".join(filter(None, map(key, re.split("[，,。？?！!；;]", text)))) + "$"


def ngrams(text: str, size: int) -> list[str]:
    return [text[at : at + size] for at in range(len(text) - size + 1)]


def together(word: str, other: str) -> str:
    """The name under which the sentences with both words are counted."""
    return f"{word} {other}" if word < other else f"{other} {word}"


def bucket(gram: str) -> int:
    return zlib.crc32(gram.encode()) % NGRAM_BUCKETS


def _form(source: str, rewrite: str) -> Sequence[float]:
    """Lengths, order, repetition, and the kinds of question that only one side shows."""
    first, second = key(source), key(rewrite)
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    in_order, shared = sum(block.size for block in blocks), (Counter(first) & Counter(second)).total()
    content, other = content_characters(source), content_characters(rewrite)
    doubled = Counter(second) - (Counter(first) | Counter(set(second)))
    form: list[float] = [math.log1p(len(first)), math.log((len(second) + 1) / (len(first) + 1)), len(blocks)]
    form += [shared - in_order, in_order / (len(first) + 1), len(set(pairwise(first)) - set(pairwise(second)))]
    form += [len(content - other), len(other - content), len(content & other) / (len(content) + 1)]
    form += [doubled.total(), sum(doubled[one] for one in other), rewrite.count("，") - source.count("，")]
    cues = [(bool(cue.search(source)), bool(cue.search(rewrite))) for cue in _CUES]
    return [*form, *(one and not two for one, two in cues), *(two and not one for one, two in cues)]
