"""Whether a sentence is nearer to another label's rows than to its own label's.

Nearness is the cosine between sets of characters and character pairs, each weighted by its rarity (IDF). An inverted
index finds the nearest row without meeting the rest: the L2 prefix bound of all-pairs similarity search.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

_TIE = 1e-5
_MAX_CANDIDATES = 300  # rows tried for each feature; only a table of near-identical rows has more within reach


class _Lists(NamedTuple):
    """Lists of numbers, end to end: list i is `items[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, owners: np.ndarray, items: np.ndarray, count: int) -> "_Lists":
        """From items that are sorted by the list that owns them."""
        return cls(np.searchsorted(owners, np.arange(count + 1)), items.astype(np.int32))


class LabelledRows:
    """An index of rows, given as keys or cores. Rows with an empty label take no part."""

    def __init__(self, texts: Sequence[str], labels: Sequence[str]) -> None:
        self._labels = np.unique(np.array(labels, object), return_inverse=True)[1]  # [rows]
        texts = [text if label else "" for text, label in zip(texts, labels, strict=True)]
        self._grams, counts = np.unique(_grams(texts)[1], return_counts=True)
        self._ranks = counts.argsort(kind="stable").argsort()  # features are numbered from the rarest
        owners, features = self._features(texts)
        holders = np.bincount(features, minlength=len(counts))
        self._squares = (1 + np.log((1 + len(texts)) / (1 + holders))) ** 2  # [features]: weights, squared
        self._rows = _Lists.of(owners, features, len(texts))

        totals = np.concatenate([[0], self._squares[features].cumsum()])
        self._norms = np.sqrt(np.diff(totals[self._rows.starts])).clip(1e-9)  # [rows]
        # The share of a row's length that lies in this feature and its commoner ones.
        reach = np.sqrt(totals[self._rows.starts[owners + 1]] - totals[:-1]) / self._norms[owners]
        order = np.lexsort((-reach, features))
        self._holders, self._reach = _Lists.of(features[order], owners[order], len(counts)), reach[order]

    def strays(self, texts: Sequence[str], sources: Sequence[int]) -> np.ndarray:
        """For each text, whether a row of another label is nearer than every row with its source row's label."""
        queries = _Lists.of(*self._features(texts), len(texts))
        index = (self._rows, self._norms, self._labels, self._holders, self._reach, self._squares)
        return _strays(queries, np.array(sources, np.int64), *index)

    def _features(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's number beside its distinct features, rarest first. Those of no row sway no comparison."""
        owners, grams = _grams(texts)
        at = np.searchsorted(self._grams, grams)
        known = np.append(self._grams, -1)[at] == grams
        pairs = np.sort(owners[known] << 32 | self._ranks[at[known]])
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return pairs >> 32, pairs & 0xFFFFFFFF


def _grams(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number beside its characters and pairs of characters, as integers."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4").astype(np.int64)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    inner = np.flatnonzero(owners[1:] == owners[:-1])
    return np.concatenate([owners, owners[inner]]), np.concatenate([codes, codes[inner] << 21 | codes[inner + 1]])


@njit(cache=True)
def _strays(
    queries: _Lists,
    sources: np.ndarray,
    rows: _Lists,
    norms: np.ndarray,
    labels: np.ndarray,
    holders: _Lists,
    reach: np.ndarray,
    squares: np.ndarray,
) -> np.ndarray:
    result = np.zeros(len(sources), np.bool_)
    query = np.zeros(len(squares))  # the squared weights of the features that the current text has
    for number, source in enumerate(sources):
        features = queries.items[queries.starts[number] : queries.starts[number + 1]]
        query[features] = squares[features]
        remaining = query[features].sum()
        own, other = _product(query, rows, source) / norms[source], 0.0
        for feature in features:
            length, start = np.sqrt(max(remaining, 0.0)), holders.starts[feature]
            for at in range(start, min(holders.starts[feature + 1], start + _MAX_CANDIDATES)):
                # A row that shares no rarer feature can score at most this (Cauchy-Schwarz), and later ones less.
                if length * reach[at] < max(own, other - 2 * _TIE):
                    break
                row = holders.items[at]
                if labels[row] == labels[source]:
                    own = max(own, _product(query, rows, row) / norms[row])
                else:
                    other = max(other, _product(query, rows, row) / norms[row])
            remaining -= query[feature]
        result[number] = other > own + _TIE
        query[features] = 0
    return result


@njit(cache=True, inline="always")
def _product(query: np.ndarray, rows: _Lists, row: int) -> float:
    total = 0.0
    for at in range(rows.starts[row], rows.starts[row + 1]):
        total += query[rows.items[at]]
    return total
