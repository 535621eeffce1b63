"""What each training pair changes: the words, function words aside, that only one of its sentences holds."""

from typing import NamedTuple

import numpy as np
from numba import njit

from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.substitutions import Edit, Phrase
from paraphrase.language import grammar

MAX_CHANGED = 6  # words on one side; a pair that changes more is no close paraphrase


class PairEdits(NamedTuple):
    distinct: list[Edit]
    which: np.ndarray  # [pairs]: the index of each pair's edit, or -1 where too much changes


def find_edits(corpus: Corpus, pairs: np.ndarray) -> PairEdits:
    """The edits that turn the first sentence of each pair into the second."""

    def phrase(ids: list[int]) -> Phrase:
        return tuple(sorted(corpus.words[word] for word in ids if word >= 0))

    ignored = np.array([grammar.is_function_word(word) for word in corpus.words])
    changed = _differences(corpus.tokens, corpus.offsets, pairs, ignored)
    close = changed[:, :, -1].max(axis=1, initial=-1) < 0
    rows = np.ascontiguousarray(changed[close])
    keys = rows.reshape(len(rows), 2 * (MAX_CHANGED + 1)).view(f"V{8 * (MAX_CHANGED + 1)}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    which = np.full(len(pairs), -1)
    which[close] = inverse
    return PairEdits([(phrase(removed), phrase(added)) for removed, added in rows[first].tolist()], which)


@njit(cache=True)
def _differences(tokens: np.ndarray, offsets: np.ndarray, pairs: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """[pairs, 2, MAX_CHANGED + 1]: the ids that each side has and the other lacks, then -1s."""
    changed = np.full((len(pairs), 2, MAX_CHANGED + 1), -1, np.int32)
    balance = np.zeros(len(ignored), np.int32)
    for row in range(len(pairs)):
        a, b = pairs[row, 0], pairs[row, 1]
        sides = tokens[offsets[a] : offsets[a + 1]], tokens[offsets[b] : offsets[b + 1]]
        for side in range(2):
            for word in sides[side]:
                if not ignored[word]:
                    balance[word] += 1 - 2 * side
        for side in range(2):
            sign, found = 1 - 2 * side, 0
            for word in sides[side]:
                if balance[word] * sign > 0:
                    balance[word] -= sign
                    changed[row, side, min(found, MAX_CHANGED)] = word
                    found += 1
    return changed
