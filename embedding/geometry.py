"""Lengths and directions of vectors."""

import numpy as np


def inverse_lengths(vectors: np.ndarray) -> np.ndarray:
    """1 / length along the last axis, as float32."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))
    return (1 / np.maximum(lengths, 1e-30)).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1. A zero vector stays zero."""
    return vectors * inverse_lengths(vectors)[..., None]
