"""Finding terms that the segmenter splits: runs of words that are frequent and rarely seen apart."""

import re
from collections.abc import Mapping
from math import sqrt

import numpy as np

from embedding.word2vec.corpus import Corpus
from gaixie.segmenting import HAN

_PART = re.compile(f"[{HAN}]{{1,4}}")
_MAX_PARTS, _MAX_CHARACTERS = 4, 6
_MIN_COHESION = 0.4
_MAX_IDS = 1 << 22  # a longer text is sampled

Run = tuple[int, ...]


def suggest_terms(corpus: Corpus, known: Mapping[str, int], min_count: int, limit: int = 20) -> dict[str, int]:
    """Likely missing terms with their occurrences, best first: `{"猫爪杯": 31}` where the text was cut as 猫爪, 杯.

    `known` holds the trained words and their occurrences in all text so far.
    """
    counts = _frequent_runs(corpus, max(min_count, 2)) if corpus.stretches else {}
    # A run that nearly always continues in one way is a piece of a longer term, or of a repeated sentence.
    pieces = {
        part for run, count in counts.items() for part in (run[1:], run[:-1]) if count >= 0.8 * counts.get(part, 0)
    }
    candidates = []
    for run, count in counts.items():
        term = "".join(corpus.words[word] for word in run)
        if 2 <= len(run) <= _MAX_PARTS and len(term) <= _MAX_CHARACTERS and run not in pieces and term not in known:
            cohesion = min(count / sqrt(counts[run[:at]] * counts[run[at:]]) for at in range(1, len(run)))
            # An unknown word is cut into single characters, while a common phrase is made of whole words.
            has_single = any(len(corpus.words[word]) == 1 for word in run)
            if cohesion >= _MIN_COHESION or (has_single and cohesion >= _MIN_COHESION / 2):
                novelty = max(counts[word,] / known.get(corpus.words[word], counts[word,]) for word in run)
                candidates.append((cohesion * sqrt(count * novelty) * (3 if has_single else 1), term, count))
    return {term: count for _, term, count in sorted(candidates, reverse=True)[:limit]}


def _frequent_runs(corpus: Corpus, min_count: int) -> dict[Run, int]:
    """The counts of runs of short Chinese words, up to one word longer than a term may be."""
    ids = np.concatenate([corpus.stretch(number) for number in corpus.sample(_MAX_IDS)])
    ids[-1] = 0  # a line end, which stops every run
    usable = np.array([bool(_PART.fullmatch(word)) for word in corpus.words]) & (corpus.counts >= min_count)
    starts = np.flatnonzero(usable[ids])
    prefixes, runs = np.zeros(len(starts), np.int64), [Run()]  # for each start, the run that begins there
    counts: dict[Run, int] = {}
    for length in range(_MAX_PARTS + 1):
        following = ids[starts + length]
        starts, keys = starts[usable[following]], (prefixes * len(usable) + following)[usable[following]]
        found, inverse, occurrences = np.unique(keys, return_inverse=True, return_counts=True)
        frequent = occurrences >= min_count
        runs = [(*runs[key // len(usable)], key % len(usable)) for key in found[frequent].tolist()]
        counts.update(zip(runs, occurrences[frequent].tolist(), strict=True))
        starts, prefixes = starts[frequent[inverse]], (np.cumsum(frequent) - 1)[inverse[frequent[inverse]]]
    return counts
