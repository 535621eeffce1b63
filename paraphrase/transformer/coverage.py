"""Coverage features: what a partial rewrite has used of its source, and what could come next.

The network weighs each feature anew at every step, and adds the result to a token's logit. It could learn to count
for itself, but only from far more data; without these it drops and repeats words.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

FEATURES = 9
UNUSED, USED_UP, FOLLOWS_ONE, FOLLOWS_TWO, REPEATS_PAIR, FIRST_UNUSED, RESUMES, OWED, LENGTH = range(FEATURES)


def features(source: Sequence[int], written: Sequence[int], end: int) -> Iterator[tuple[int, int, float]]:
    """(token, feature, value) for the step after `written`, where `end` is the token that ends a rewrite."""
    left = Counter(source)
    left.subtract(written)
    yield from ((token, UNUSED if count > 0 else USED_UP, 1) for token, count in left.items())
    yield from ((token, REPEATS_PAIR, 1) for before, token in pairwise(written) if before == written[-1])
    for at, (before, token) in enumerate(pairwise([*source, end])):
        if written and before == written[-1]:
            yield token, FOLLOWS_TWO if at and [source[at - 1]] == list(written[-2:-1]) else FOLLOWS_ONE, 1
    unused = [at for at, token in enumerate(source) if left[token] > 0]
    copied = next((source.index(token) for token in reversed(written) if token in source), -1)
    yield from ((source[at], FIRST_UNUSED, 1) for at in unused[:1])
    yield from ((source[at], RESUMES, 1) for at in [at for at in unused if at > copied][:3])
    yield end, OWED, min(len(unused), 8) / 4
    yield end, LENGTH, len(written) / len(source) - 1
