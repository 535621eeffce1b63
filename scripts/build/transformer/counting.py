"""Counting the corpus's changes and n-grams, for `paraphrase.ranking.evidence`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, combinations_with_replacement, permutations, starmap

import numpy as np
from corpus import Line
from scipy import sparse

from embedding import WordVectors
from embedding.geometry import unit
from paraphrase.ranking import evidence
from paraphrase.ranking.evidence import Changes, Evidence, Partners

_LEAST_AFFINITY, _LEAST_COSINE = 0.025, 0.6
_NEIGHBOURS = 16
_PRIOR_GROUPS, _PRIOR_KEPT = 1.5, 0.8  # a rare unit's survival is drawn towards this share


def count(groups: Sequence[Line], sentences: Sequence[str]) -> Evidence:
    """`sentences` are further fluent text, for the n-grams."""
    counts, sentences = np.zeros(evidence.NGRAM_BUCKETS, np.float32), list({*sentences, *chain(*groups)})
    pairs = (pair for text in sentences for pair in combinations_with_replacement(evidence.words(text), 2))
    company = {name: times for name, times in Counter(starmap(evidence.together, pairs)).items() if times > 1}
    company[evidence.together("", "")] = len(sentences)
    np.add.at(counts, list(map(evidence.bucket, company)), list(company.values()))
    texts = list(map(evidence.framed, sentences))
    for size in range(1, evidence.LONGEST_NGRAM + 1):
        grams = Counter(gram for text in texts for gram in evidence.ngrams(text, size))
        np.add.at(counts, list(map(evidence.bucket, grams)), list(grams.values()))
    counts[evidence.bucket("")] = sum(map(len, texts))
    vectors = WordVectors.load()
    words = _changes(groups, evidence.words, vectors.words)
    words.partners.append(_neighbours(words.ids, vectors))
    changes = {"words": words, "characters": _changes(groups, evidence.UNITS["characters"])}
    return Evidence(changes, np.rint(evidence.COUNT_STEPS * np.log1p(counts)).astype(np.uint8))


def _changes(groups: Sequence[Line], cut: Callable[[str], frozenset[str]], others: Iterable[str] = ()) -> Changes:
    """Here the affinity of two units is the cosine of the one's going and the other's coming."""
    ids = {one: number for number, one in enumerate(dict.fromkeys(["", *others]))}
    rows = [[ids.setdefault(one, len(ids)) for one in sorted(cut(text))] for group in groups for text in group]
    starts, columns = np.cumsum([0, *map(len, rows)]), np.concatenate(rows).astype(np.int32)
    holds = sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(rows), len(ids))
    )  # [wordings, units]
    sizes = np.array(list(map(len, groups)))
    firsts = np.cumsum(sizes) - sizes
    pairs = np.array(
        [
            pair
            for first, size in zip(firsts, sizes, strict=True)
            for pair in permutations(range(first, first + size), 2)
        ]
    )
    before, after = holds[pairs[:, 0]], holds[pairs[:, 1]]
    both = before.multiply(after)
    dropped, added, wordings = before - both, after - both, sizes.mean()

    prior = _PRIOR_GROUPS * wordings * 2
    kept = (both.sum(0) + prior * _PRIOR_KEPT) / (before.sum(0) + prior)
    together, changing = (dropped.T @ added).tocoo(), dropped.sum(0) + prior
    affinities = together.data / np.sqrt(changing[together.row] * changing[together.col])
    partners = _partners(len(ids), together.row, together.col, affinities)
    return Changes(ids, kept.astype(np.float32), holds.sum(0), [partners])


def _neighbours(ids: dict[str, int], vectors: WordVectors) -> Partners:
    """Each word's nearest among the embedded vectors."""
    rows, numbers = unit(vectors.matrix - vectors.matrix.mean(0)), np.array([ids[word] for word in vectors.words])
    found = []
    for start in range(0, len(rows), 1000):
        cosines = rows[start : start + 1000] @ rows.T
        firsts, seconds = np.nonzero(cosines > _LEAST_COSINE + _LEAST_AFFINITY)
        order = np.lexsort((-cosines[firsts, seconds], firsts))
        nearest = order[np.arange(len(firsts)) - firsts.searchsorted(firsts) <= _NEIGHBOURS]
        firsts, seconds = firsts[nearest], seconds[nearest]
        found.append((numbers[start + firsts], numbers[seconds], cosines[firsts, seconds] - _LEAST_COSINE))
    return _partners(len(ids), *map(np.concatenate, zip(*found, strict=True)))


def _partners(size: int, firsts: np.ndarray, seconds: np.ndarray, affinities: np.ndarray) -> Partners:
    strong = (affinities >= _LEAST_AFFINITY) & (firsts != seconds)
    codes = firsts[strong].astype(np.int64) * size + seconds[strong]
    order = np.argsort(codes)
    return Partners(codes[order], affinities[strong][order].astype(np.float16))
