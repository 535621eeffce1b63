"""Clusters of sentences that are linked by paraphrase, and a held-out split that keeps each one whole."""

import numpy as np

_HELD_OUT_SHARE = 0.04
_MAX_HELD_OUT_PAIRS = 2000


def find_clusters(pairs: np.ndarray) -> np.ndarray:
    """For each pair of sentence numbers [N, 2], the lowest number that it is linked to."""
    root = np.arange(pairs.max(initial=0) + 1)
    while (ends := root[pairs]).size and (ends[:, 0] != ends[:, 1]).any():
        np.minimum.at(root, ends.max(axis=1), ends.min(axis=1))
        while (root[root] != root).any():
            root = root[root]
    return root[pairs[:, 0]]


def hold_out(clusters: np.ndarray) -> np.ndarray:
    """Which pairs to validate on. None if they all form one cluster."""
    names, sizes = np.unique(clusters, return_counts=True)
    wanted = min(_HELD_OUT_SHARE * len(clusters), _MAX_HELD_OUT_PAIRS)
    order = np.random.default_rng(0).permutation(len(names))
    order = order[sizes[order] <= max(wanted / 10, np.median(sizes))]  # a giant cluster would be the whole split
    count = min(int(np.searchsorted(sizes[order].cumsum(), wanted)) + 1, len(names) - 1)
    return np.isin(clusters, names[order[:count]])
