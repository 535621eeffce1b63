"""What the decoder knows about its copying so far. Training and search share these kernels.

A sentence is written as actions: below the size of the output vocabulary, an action generates that word;
from there on, it copies a source position.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

Tokens = Sequence[int | str]  # a rewrite: the source positions that it copies, and the words that it generates

# A source position's coverage features say whether it is: not yet copied, the one just copied, the next open one after
# the last copy, the first open one, behind the last copy, or the second open one after it.
FEATURES = 6
OPEN, JUST_COPIED, NEXT_OPEN, FIRST_OPEN, BEHIND, SECOND_OPEN = range(FEATURES)


class Progress(NamedTuple):
    """Where each of R partial sentences stands in its source of up to S words."""

    open: np.ndarray  # [R, S] bool: words not yet copied
    last: np.ndarray  # [R]: the position copied last, or -1
    just_copied: np.ndarray  # [R] bool: whether the latest action was that copy


@njit(cache=True, nogil=True)
def coverage(is_open: np.ndarray, last: np.ndarray, just_copied: np.ndarray) -> np.ndarray:
    """The coverage features [R, FEATURES, S] for a `Progress`."""
    rows, width = is_open.shape
    features = np.zeros((rows, FEATURES, width), np.float32)
    for row in range(rows):
        seen = ahead = 0
        for position in range(width):
            if is_open[row, position]:
                seen += 1
                ahead += position > last[row]
                features[row, OPEN, position] = 1
                features[row, FIRST_OPEN, position] = seen == 1
                features[row, NEXT_OPEN, position] = ahead == 1
                features[row, SECOND_OPEN, position] = ahead == 2
                features[row, BEHIND, position] = ahead == 0
        if just_copied[row]:
            features[row, JUST_COPIED, last[row]] = 1
    return features


@njit(cache=True, nogil=True)
def align(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For sources [B, S] and targets [B, T], both padded with -1: the position [B, T] that each target word
    copies, or -1, and the `Progress` before each of the B × T steps."""
    (size, width), steps = source.shape, target.shape[1]
    copies = np.full((size, steps), -1)
    is_open = np.zeros((size * steps, width), np.bool_)
    last, just_copied = np.full(size * steps, -1), np.zeros(size * steps, np.bool_)
    for pair in range(size):
        is_open[pair * steps] = source[pair] >= 0
        for step in range(steps - 1):
            row, best = pair * steps + step, -1
            for position in range(width):
                if is_open[row, position] and source[pair, position] == target[pair, step]:
                    # Of repeated words, take the one whose neighbours agree with the target's.
                    continues = position + 1 < width and source[pair, position + 1] == target[pair, step + 1]
                    fit = 2 * (position == last[row] + 1) + 3 * continues + (position > last[row])
                    if fit > best:
                        copies[pair, step], best = position, fit
            is_open[row + 1], last[row + 1] = is_open[row], last[row]
            if best >= 0:
                is_open[row + 1, copies[pair, step]] = False
                last[row + 1], just_copied[row + 1] = copies[pair, step], True
    return copies, is_open, last, just_copied


def align_words(source: Sequence[str], result: Sequence[str]) -> Tokens:
    """`align` for one pair of word lists: 怎么 退款 and 退款 如何 give 1, 如何."""
    ids = {word: number for number, word in enumerate([*source, *result])}
    copies = align(np.array([[ids[word] for word in source]]), np.array([[*map(ids.get, result), -1]]))[0][0]
    return [word if at < 0 else at for word, at in zip(result, copies.tolist(), strict=False)]
