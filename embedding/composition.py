"""Vectors for text that a table lacks: new, misspelt or traditional words, and whole sentences.

Nothing but the table is needed, so this works for any vectors. An n-gram's vector is the mean of the words that
contain it, and a text's is the sum over its n-grams and over the known words inside it.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from ahocorasick_rs import AhoCorasick
from opencc import OpenCC
from scipy.sparse import csr_array

from embedding.geometry import inverse_lengths, unit
from embedding.ngrams import BOUNDARY, MAX_WORD, ngrams

BASIS_WORDS = 200_000  # the first words of a table, from which n-grams get their vectors
_CHARACTER_WEIGHT = 0.3  # of a known word inside the text, for each character; an n-gram has weight 1
_HALF_WEIGHT_ROW = 100  # tables list their commonest words first, and those say little about a sentence
_SYMBOLS = re.compile(r"[A-Za-z]+|[0-9]+|.")


class Composer:
    """Composes vectors from a table. `trained` gives the vectors of a model's own n-grams, where it has any."""

    def __init__(
        self,
        index: Mapping[str, int],
        matrix: np.ndarray,
        trained: Callable[[Sequence[str]], np.ndarray] | None = None,
    ) -> None:
        self._index, self._matrix, self._trained = index, matrix, trained
        words = [word for word, _ in zip(index, range(BASIS_WORDS), strict=False)]
        self._joined = BOUNDARY.join(["", *words, ""])
        self._starts = np.cumsum([0, *(len(word) + 1 for word in words)])
        scales = inverse_lengths(matrix[: len(words)])
        self._centre = scales @ matrix[: len(words)] / len(words)
        self._length = 1 / np.median(scales)
        self._simplify = OpenCC("t2s").convert

    def compose(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, D]. A text that shares nothing with the table gets zeros."""
        spellings = [self._spellings(text) for text in texts]
        directions = self.directions(spellings)
        # Real words lie at some distance from the centre. A mean would lie close to it, and so to every rare word.
        radius = np.sqrt(max(1 - self._centre @ self._centre, 0))
        vectors = self._length * (self._centre + radius * directions) * directions.any(axis=1, keepdims=True)
        if self._trained:
            trained = self._trained(texts)
            is_word = np.array([len(text) <= MAX_WORD or text.encode().isalpha() for text in texts])
            usable = is_word & trained.any(axis=1)
            vectors[usable] = trained[usable]
        for at, forms in enumerate(spellings):
            if known := [self._index[form] for form in forms if form in self._index]:
                vectors[at] = self._matrix[known[0]]
        return vectors.astype(np.float32)

    def directions(self, spellings: Sequence[Sequence[str]]) -> np.ndarray:
        """For each text, given in one or more spellings, the unit direction from the table's centre."""
        grams = [list(dict.fromkeys(gram for form in forms for gram in ngrams(form))) for forms in spellings]
        columns = {gram: column for column, gram in enumerate(dict.fromkeys(g for each in grams for g in each))}
        uses = _sparse([{columns[gram]: 1.0 for gram in each} for each in grams], len(columns))
        inside = _sparse([self._known_words(forms) for forms in spellings], len(self._matrix))
        return unit(uses @ self._offsets(self._holders(list(columns))) + self._offsets(inside))

    def _spellings(self, text: str) -> list[str]:
        """`還款` gives 还款 and 還款; `ＡＰＰ` gives APP and app."""
        text = unicodedata.normalize("NFKC", text).strip()
        simplified = self._simplify(text)
        return list(dict.fromkeys([simplified, text, simplified.lower()]))

    def _holders(self, grams: list[str]) -> csr_array:
        """[grams, V]: each n-gram's mean over the words that contain it, shrunk where those are few."""
        matches = AhoCorasick(grams).find_matches_as_indexes(self._joined, overlapping=True)
        which, starts, _ = np.array(matches, np.int64).reshape(-1, 3).T
        rows = np.searchsorted(self._starts[:-1], starts, "right") - 1
        return csr_array((1 / (np.bincount(which)[which] + 1), (which, rows)), (len(grams), len(self._matrix)))

    def _known_words(self, forms: Sequence[str]) -> dict[int, float]:
        """The rows and weights of the known words in a text, under the spelling that has the longest ones."""
        words = max(map(self._longest_matches, forms), key=lambda found: sum(len(word) ** 2 for word in found))
        rows = {self._index[word]: min(len(word), 3) for word in words if any(map(str.isalnum, word))}
        return {row: _CHARACTER_WEIGHT * size * (row + 1) / (row + _HALF_WEIGHT_ROW) for row, size in rows.items()}

    def _longest_matches(self, text: str) -> list[str]:
        """Forward maximum matching, which unlike a segmenter knows the table's own terms."""
        symbols, found, at = _SYMBOLS.findall(text), [], 0
        while at < len(symbols):
            ends = range(min(at + MAX_WORD, len(symbols)), at, -1)
            end = next((end for end in ends if "".join(symbols[at:end]) in self._index), None)
            if end:
                found.append("".join(symbols[at:end]))
            at = end or at + 1
        return found

    def _offsets(self, weights: csr_array) -> np.ndarray:
        """Weighted sums of the words' unit vectors, each less the centre."""
        used = np.unique(weights.indices)
        return weights[:, used].astype(np.float32) @ (unit(self._matrix[used]) - self._centre)


def _sparse(rows: Sequence[Mapping[int, float]], width: int) -> csr_array:
    values = np.array([value for row in rows for value in row.values()], np.float32)
    columns = np.array([column for row in rows for column in row], np.int64)
    return csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), width))
