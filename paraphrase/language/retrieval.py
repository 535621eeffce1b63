"""Finding the texts that are spelt most like another, by the cosine of their characters and character pairs."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from paraphrase.language.normal_forms import key

_FEATURE_BITS = 20
_CELLS_AT_ONCE = 10_000_000  # queries times indexed texts


class Index:
    """An inverted index of TF-IDF weights. `Index(["怎么退款", "查物流"]).nearest(["如何退款"], 1)` finds the first."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = _features(texts)
        frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
        self._rarity = np.log((len(texts) + 2) / (frequencies + 1)).astype(np.float32)
        self._postings = self._weighted(counts).T.tocsr()

    def nearest(self, queries: Sequence[str], count: int, least: float = 0.0) -> list[list[tuple[int, float]]]:
        """For each query, up to `count` texts whose cosine is above `least`, as (position, cosine), nearest first."""
        weights, found = self._weighted(_features(queries)), []
        step = max(1, _CELLS_AT_ONCE // max(1, self._postings.shape[1]))
        for start in range(0, len(queries), step):
            cosines = weights[start : start + step] @ self._postings
            for left, right in zip(cosines.indptr, cosines.indptr[1:], strict=False):
                values = cosines.data[left:right]
                cutoff = np.partition(values, -count)[-count] if len(values) > count else 0
                near = np.flatnonzero((values >= cutoff) & (values > least))
                positions, values = cosines.indices[left + near], values[near]
                best = np.lexsort((positions, -values))[:count]
                found.append(list(zip(positions[best].tolist(), values[best].tolist(), strict=True)))
        return found

    def _weighted(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.data = self._rarity[counts.indices]
        lengths = np.sqrt(counts.power(2).sum(axis=1))
        counts.data /= np.repeat(lengths, np.diff(counts.indptr))
        return counts


def grams(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Every character and pair of neighbours of some texts: the position of its text, and a code for it."""
    points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in texts])
    paired = rows[1:] == rows[:-1]
    pairs = points[:-1] * np.uint32(65_599) + points[1:]
    return np.concatenate([rows, rows[1:][paired]]), np.concatenate([points, pairs[paired]])


def _features(texts: Sequence[str]) -> sparse.csr_array:
    """Which hashed characters and pairs each text's key holds."""
    rows, codes = grams([key(text) for text in texts])
    columns = ((codes * np.uint32(2_654_435_761)) >> (32 - _FEATURE_BITS)).astype(np.int32)
    return sparse.csr_array((np.ones(len(codes), np.float32), (rows, columns)), (len(texts), 1 << _FEATURE_BITS))
