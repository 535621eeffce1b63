"""Clusters of sentences that are linked by paraphrase, and a held-out split that keeps each one whole."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_HELD_OUT_SHARE = 0.04
_MAX_HELD_OUT_PAIRS = 2000


def find_clusters(pairs: np.ndarray) -> np.ndarray:
    """For each pair of sentence numbers [N, 2], the lowest number that it is linked to."""
    size = pairs.max(initial=0) + 1
    _, labels = connected_components(coo_array((np.ones(len(pairs), bool), pairs.T), (size, size)), directed=False)
    _, lowest = np.unique(labels, return_index=True)
    return lowest[labels[pairs[:, 0]]]


def hold_out(clusters: np.ndarray) -> np.ndarray:
    """Which pairs to validate on. None if they all form one cluster."""
    names, sizes = np.unique(clusters, return_counts=True)
    wanted = min(_HELD_OUT_SHARE * len(clusters), _MAX_HELD_OUT_PAIRS)
    order = np.random.default_rng(0).permutation(len(names))
    order = order[sizes[order] <= max(wanted / 10, np.median(sizes))]  # a giant cluster would be the whole split
    count = min(int(np.searchsorted(sizes[order].cumsum(), wanted)) + 1, len(names) - 1)
    return np.isin(clusters, names[order[:count]])
