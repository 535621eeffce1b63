"""Sources and their rewrites as the critic reads them: end to end, with what each rewrite copied, moved and dropped."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from paraphrase.generators.gru.pointer import Tokens

EDGE = "<e>"  # closes each sentence

# Alignment jumps: where a rewrite's word comes from, against the word before it
JUMPS = 6
_AS_BEFORE, _FROM_GENERATED, _TO_GENERATED, _SKIPS_ONE, _SKIPS_MORE, _GOES_BACK = range(JUMPS)


class PackedBatch(NamedTuple):
    """N rewrites and their sources, in U distinct words at L places. The sources come first."""

    words: list[str]  # [U], EDGE first
    ids: np.ndarray  # [L]: the word at each place
    sources: np.ndarray  # [source places]: the sentence that each belongs to
    rewrites: np.ndarray  # [rewrite places]: likewise
    origins: np.ndarray  # [rewrite places]: the source place that each copies, or -1
    jumps: np.ndarray  # [rewrite places]: the jump into each and the jump out of it
    dropped: np.ndarray  # [dropped words, 2]: a rewrite, and a source place that it lacks
    owners: np.ndarray  # [N]: each rewrite's source


def pack(sources: Sequence[Sequence[str]], rewrites: Sequence[Sequence[Tokens]]) -> PackedBatch:
    """Each source has any number of rewrites."""
    numbers = {EDGE: 0}
    read = [numbers.setdefault(word, len(numbers)) for words in sources for word in (*words, EDGE)]
    owners = np.repeat(np.arange(len(sources)), list(map(len, rewrites)))
    sizes = np.array([len(words) + 1 for words in sources])
    # A generated word is coded as minus its number.
    codes = np.array(
        [
            token if isinstance(token, int) else -numbers.setdefault(token, len(numbers))
            for words, some in zip(sources, rewrites, strict=True)
            for tokens in some
            for token in (*tokens, len(words))
        ]
    )
    which = np.repeat(np.arange(len(owners)), [len(tokens) + 1 for tokens in chain(*rewrites)])
    starts = (np.cumsum(sizes) - sizes)[owners]
    origins = np.where(codes < 0, -1, starts[which] + codes)
    ids = np.concatenate([read, np.where(codes < 0, -codes, np.take(read, origins))])

    is_first = np.diff(which, prepend=-1) > 0
    before = np.where(is_first, -1, np.roll(codes, 1))
    step = codes - before
    kinds = [codes < 0, (before < 0) & ~is_first, step == 1, step == 2, step > 2]
    jumps = np.select(kinds, [_TO_GENERATED, _FROM_GENERATED, _AS_BEFORE, _SKIPS_ONE, _SKIPS_MORE], _GOES_BACK)
    after = np.roll(np.where(is_first, _AS_BEFORE, jumps), -1)

    is_dropped = np.arange(sizes.max()) < sizes[owners, None]
    is_dropped[which[codes >= 0], codes[codes >= 0]] = False
    lacking, position = np.nonzero(is_dropped)
    dropped = np.column_stack([lacking, starts[lacking] + position])
    sentences = np.repeat(np.arange(len(sources)), sizes)
    return PackedBatch(list(numbers), ids, sentences, which, origins, jumps * JUMPS + after, dropped, owners)
