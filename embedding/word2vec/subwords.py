"""Character n-grams in training, as in fastText (Bojanowski et al. 2017), and the vectors that they add up to."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy.sparse import csr_array

from embedding.geometry import unit
from embedding.ngrams import ngrams
from embedding.word2vec.kernels import Subwords
from embedding.word2vec.simd import padded

# These were chosen on every second item of the similarity and analogy sets.
_OWN_WEIGHT = 0.6  # of a word's own row against its n-grams; less helps morphology and costs semantic analogies
_OUTPUT_WEIGHT = 0.3  # of its output row, which knows its topic and nothing of its spelling
_WHITENING = 0.15  # 0.5 would give every axis the same variance
_MEAN_KEPT = 0.5


def shared_ngrams(words: Sequence[str], dim: int) -> tuple[Subwords, np.ndarray]:
    """Untrained rows for the n-grams that several words have, and each word's rate for its own row.

    A word is the mean of its own row and its n-grams. The n-grams that only one word has would all learn the same
    thing, so its own row stands in for them, at their joint rate.
    """
    ids: dict[object, int] = defaultdict(count().__next__)
    features = [[ids[feature] for feature in _features(word)] for word in words]
    sizes = np.array([len(each) for each in features], np.int64)
    columns = np.array([feature for each in features for feature in each], np.int64)
    shares = np.repeat(1 / (sizes + 1), sizes).astype(np.float32)
    table = csr_array((shares, columns, np.append(0, sizes.cumsum())), (len(words), len(ids)))
    table = table[:, np.flatnonzero(np.bincount(columns) > 1)]
    weights = padded(np.zeros((table.shape[1], dim), np.float32))
    subwords = Subwords(weights, table.indptr.astype(np.int32), table.indices.astype(np.int32), table.data)
    return subwords, (1 - table.sum(axis=1)).astype(np.float32)


def compose(inputs: np.ndarray, subwords: Subwords, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vectors to store, and the output weights that go with them. All are [V, D]."""
    table = csr_array((subwords.shares, subwords.rows, subwords.starts), (len(inputs), len(subwords.weights)))
    vectors = table @ subwords.weights[:, : inputs.shape[1]]
    vectors += np.where(np.diff(subwords.starts), np.float32(_OWN_WEIGHT), np.float32(1))[:, None] * inputs
    vectors += _OUTPUT_WEIGHT * (outputs - outputs.mean(axis=0))

    mean = vectors.mean(axis=0)
    directions = unit(vectors - mean)
    variances, axes = np.linalg.eigh(directions.T @ directions)
    scales = np.maximum(variances / (variances.mean() or 1), 0.1) ** -_WHITENING
    vectors -= (1 - _MEAN_KEPT) * mean
    return vectors @ ((axes * scales) @ axes.T), outputs @ ((axes / scales) @ axes.T)


def _features(word: str) -> list[object]:
    """A word's n-grams, and its pattern if it repeats a character: 高高兴兴 and 平平安安 share (0, 0, 2, 2)."""
    grams: list[object] = [*ngrams(word)]
    return [*grams, tuple(map(word.index, word))] if grams and len(set(word)) < len(word) else grams
