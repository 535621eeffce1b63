"""What the decoder knows about its copying so far. Training and search share these kernels.

A sentence is written as actions: below the size of the output vocabulary, an action says that word;
from there on, it copies a source position.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

Pieces = Sequence[int | str]  # a rewrite: the source positions that it copies, and the words that it says

# A source position is marked if it is: not yet copied, the one just copied, the next open one after the
# last copy, the first open one, behind the last copy, or the second open one after it.
MARKS = 6
OPEN, JUST_COPIED, NEXT_OPEN, FIRST_OPEN, BEHIND, SECOND_OPEN = range(MARKS)


class Progress(NamedTuple):
    """Where each of R partial sentences stands in its source of up to S words."""

    open: np.ndarray  # [R, S] bool: words not yet copied
    last: np.ndarray  # [R]: the position copied last, or -1
    just_copied: np.ndarray  # [R] bool: whether the latest action was that copy


@njit(cache=True, nogil=True)
def mark(is_open: np.ndarray, last: np.ndarray, just_copied: np.ndarray) -> np.ndarray:
    """The marks [R, MARKS, S] for a `Progress`."""
    rows, width = is_open.shape
    marks = np.zeros((rows, MARKS, width), np.float32)
    for row in range(rows):
        seen = ahead = 0
        for position in range(width):
            if is_open[row, position]:
                seen += 1
                ahead += position > last[row]
                marks[row, OPEN, position] = 1
                marks[row, FIRST_OPEN, position] = seen == 1
                marks[row, NEXT_OPEN, position] = ahead == 1
                marks[row, SECOND_OPEN, position] = ahead == 2
                marks[row, BEHIND, position] = ahead == 0
        if just_copied[row]:
            marks[row, JUST_COPIED, last[row]] = 1
    return marks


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


def pieces(source: Sequence[str], result: Sequence[str]) -> Pieces:
    """`align` for one pair of word lists: 怎么 退款 and 退款 如何 give 1, 如何."""
    ids = {word: number for number, word in enumerate([*source, *result])}
    copies = align(np.array([[ids[word] for word in source]]), np.array([[*map(ids.get, result), -1]]))[0][0]
    return [word if at < 0 else at for word, at in zip(result, copies.tolist(), strict=False)]
