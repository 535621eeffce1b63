"""What each training pair changes: the words, light ones aside, that only one of its sentences holds."""

import numpy as np
from numba import njit

from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.substitutions import Edit, Phrase
from paraphrase.language import grammar

MAX_CHANGED = 6  # words on one side; a pair that changes more is no close paraphrase


class Differ:
    """Finds the edits of a corpus's pairs."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._light = np.array([grammar.is_function_word(word) for word in corpus.words])

    def edits(self, pairs: np.ndarray) -> tuple[list[Edit], np.ndarray]:
        """The distinct edits, and for each pair the index of its own, or -1 where too much changes."""
        changed = _differences(self._corpus.tokens, self._corpus.offsets, pairs, self._light)
        close = changed[:, :, -1].max(axis=1, initial=-1) < 0
        rows = np.ascontiguousarray(changed[close])
        keys = rows.reshape(len(rows), 2 * (MAX_CHANGED + 1)).view(f"V{8 * (MAX_CHANGED + 1)}").ravel()
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        which = np.full(len(pairs), -1)
        which[close] = inverse
        return [(self._phrase(removed), self._phrase(added)) for removed, added in rows[first].tolist()], which

    def _phrase(self, ids: list[int]) -> Phrase:
        return tuple(sorted(self._corpus.words[word] for word in ids if word >= 0))


@njit(cache=True)
def _differences(tokens: np.ndarray, offsets: np.ndarray, pairs: np.ndarray, light: np.ndarray) -> np.ndarray:
    """[pairs, 2, MAX_CHANGED + 1]: the ids that each side has and the other lacks, then -1s."""
    changed = np.full((len(pairs), 2, MAX_CHANGED + 1), -1, np.int32)
    balance = np.zeros(len(light), np.int32)
    for row in range(len(pairs)):
        a, b = pairs[row, 0], pairs[row, 1]
        sides = tokens[offsets[a] : offsets[a + 1]], tokens[offsets[b] : offsets[b + 1]]
        for side in range(2):
            for word in sides[side]:
                if not light[word]:
                    balance[word] += 1 - 2 * side
        for side in range(2):
            sign, found = 1 - 2 * side, 0
            for word in sides[side]:
                if balance[word] * sign > 0:
                    balance[word] -= sign
                    changed[row, side, min(found, MAX_CHANGED)] = word
                    found += 1
    return changed
