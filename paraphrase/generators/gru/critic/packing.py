"""Sources and their rewrites as the critic reads them: end to end, with what each rewrite copied, moved and dropped."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from paraphrase.generators.gru.pointer import Pieces

EDGE = "<e>"  # closes each sentence

# How a word is joined to its neighbour in a rewrite
JOINTS = 6
_AS_BEFORE, _FROM_SAID, _TO_SAID, _SKIPS_ONE, _SKIPS_MORE, _GOES_BACK = range(JOINTS)


class Layout(NamedTuple):
    """N rewrites and their sources, in U distinct words at L places. The sources come first."""

    words: list[str]  # [U], EDGE first
    ids: np.ndarray  # [L]: the word at each place
    sources: np.ndarray  # [source places]: the sentence that each belongs to
    rewrites: np.ndarray  # [rewrite places]: likewise
    origins: np.ndarray  # [rewrite places]: the source place that each copies, or -1
    joints: np.ndarray  # [rewrite places]: how each is joined to the one before it and the one after it
    dropped: np.ndarray  # [dropped words, 2]: a rewrite, and a source place that it lacks
    owners: np.ndarray  # [N]: each rewrite's source


def lay_out(sources: Sequence[Sequence[str]], rewrites: Sequence[Sequence[Pieces]]) -> Layout:
    """Each source has any number of rewrites."""
    numbers = {EDGE: 0}
    read = [numbers.setdefault(word, len(numbers)) for words in sources for word in (*words, EDGE)]
    owners = np.repeat(np.arange(len(sources)), list(map(len, rewrites)))
    sizes = np.array([len(words) + 1 for words in sources])
    # A said word is coded as minus its number.
    codes = np.array(
        [
            piece if isinstance(piece, int) else -numbers.setdefault(piece, len(numbers))
            for words, some in zip(sources, rewrites, strict=True)
            for pieces in some
            for piece in (*pieces, len(words))
        ]
    )
    which = np.repeat(np.arange(len(owners)), [len(pieces) + 1 for pieces in chain(*rewrites)])
    starts = (np.cumsum(sizes) - sizes)[owners]
    origins = np.where(codes < 0, -1, starts[which] + codes)
    ids = np.concatenate([read, np.where(codes < 0, -codes, np.take(read, origins))])

    is_first = np.diff(which, prepend=-1) > 0
    before = np.where(is_first, -1, np.roll(codes, 1))
    step = codes - before
    kinds = [codes < 0, (before < 0) & ~is_first, step == 1, step == 2, step > 2]
    joints = np.select(kinds, [_TO_SAID, _FROM_SAID, _AS_BEFORE, _SKIPS_ONE, _SKIPS_MORE], _GOES_BACK)
    after = np.roll(np.where(is_first, _AS_BEFORE, joints), -1)

    is_dropped = np.arange(sizes.max()) < sizes[owners, None]
    is_dropped[which[codes >= 0], codes[codes >= 0]] = False
    lacking, position = np.nonzero(is_dropped)
    dropped = np.column_stack([lacking, starts[lacking] + position])
    sentences = np.repeat(np.arange(len(sources)), sizes)
    return Layout(list(numbers), ids, sentences, which, origins, joints * JOINTS + after, dropped, owners)
