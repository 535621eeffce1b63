"""`WordVectors`: a table of words and vectors, and the questions that it answers."""

import io
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self, overload

import numpy as np

from embedding import formats
from embedding.formats import native
from embedding.formats.blocks import check_finite
from gaixie.errors import UserError
from gaixie.files import StrPath, bundled

DEFAULT = bundled(__file__, "vectors")
_SCORES_AT_ONCE = 1 << 24


class Neighbor(NamedTuple):
    """A word and its cosine with the query."""

    word: str
    score: float


class UnknownWordError(UserError, KeyError):
    """A word that has no vector."""

    __str__ = UserError.__str__  # KeyError would put the message in quotes


class WordVectors:
    """Distinct words and their [V, D] float32 matrix: `WordVectors.load().neighbors("退款")`."""

    def __init__(self, words: Sequence[str], matrix: np.ndarray) -> None:
        self.words = list(words)
        self.matrix = np.asarray(matrix, np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or not self.matrix.size:
            raise UserError(f"{len(self.words):,} words need one row each, but the matrix is {self.matrix.shape}")
        self.index = {word: row for row, word in enumerate(self.words)}
        if len(self.index) < len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self.index[word] != row)
            raise UserError(f"{repeated!r} is listed twice; give each word once")

    @classmethod
    def load(
        cls,
        path: StrPath | None = None,
        *,
        dictionary: StrPath | None = None,
        limit: int | None = None,
        encoding: str | None = None,
    ) -> Self:
        """Vectors in any format, or the embedded default. `dictionary` names a Paddle table's rows."""
        path = DEFAULT if path is None else path
        if native.KIND.holds(path) and dictionary is None and limit is None:
            return cls(*native.read_arrays(path))
        rows = io.BytesIO()
        words, dim = formats.read_into(rows, path, dictionary, limit, encoding)
        return cls(words, np.frombuffer(rows.getbuffer(), np.float32).reshape(-1, dim))

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the format that the name asks for. A vector directory is replaced only with `overwrite`."""
        check_finite(self.matrix, 0, path)
        formats.writer(path, overwrite=overwrite)(self.words, self.matrix)

    @property
    def dim(self) -> int:
        """The number of values a word."""
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def __getitem__(self, word: str) -> np.ndarray:
        return self.matrix[self.rows([word])[0]]

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim} dimensions>"

    def rows(self, words: Sequence[str]) -> np.ndarray:
        """The words' row numbers. Unknown words are refused by name."""
        if unknown := [word for word in dict.fromkeys(words) if word not in self.index]:
            names = ", ".join(map(repr, unknown[:10])) + ", ..." * (len(unknown) > 10)
            raise UnknownWordError(f"unknown word: {names}; try another spelling, a shorter word or other vectors")
        return np.array([self.index[word] for word in words], np.int64)

    def unit(self, rows: np.ndarray) -> np.ndarray:
        """The vectors of rows [...] at unit length, [..., D]. A zero vector stays zero."""
        return _unit(self.matrix[rows])

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        a, b = self.unit(self.rows([first, second]))
        return float(a @ b)

    @overload
    def neighbors(self, words: str, n: int = 10) -> list[Neighbor]: ...
    @overload
    def neighbors(self, words: list[str] | tuple[str, ...], n: int = 10) -> list[list[Neighbor]]: ...
    def neighbors(self, words: str | Sequence[str], n: int = 10) -> list[Neighbor] | list[list[Neighbor]]:
        """The n nearest other words by cosine, best first; for a list of words, one such list each."""
        if isinstance(words, str):
            return self.neighbors([words], n)[0]
        rows = self.rows(words)
        return self._nearest(self.unit(rows), rows[:, None], n)

    def analogy(self, a: str, b: str, c: str, n: int = 10) -> list[Neighbor]:
        """a is to b as c is to what? `analogy("男人", "国王", "女人")` looks near 国王 - 男人 + 女人."""
        return self.analogies([(a, b, c)], n)[0]

    def analogies(self, questions: Sequence[Sequence[str]], n: int = 10) -> list[list[Neighbor]]:
        """`analogy` for many triples at once."""
        rows = self.rows([word for question in questions for word in question]).reshape(-1, 3)
        a, b, c = self.unit(rows.T)  # [Q, D] each
        return self._nearest(_unit(b - a + c), rows, n)

    @cached_property
    def _inverse_lengths(self) -> np.ndarray:
        """Kept in place of a normalised copy of the matrix, which would double the memory."""
        return _inverse_lengths(self.matrix)

    def _nearest(self, queries: np.ndarray, excluded: np.ndarray, n: int) -> list[list[Neighbor]]:
        """The best words for unit queries [Q, D], without the rows `excluded` [Q, k]."""
        if n < 1:
            raise UserError(f"-n is {n}; give 1 or more")
        n, step = min(n, len(self)), max(16, _SCORES_AT_ONCE // len(self))
        answers = []
        for start in range(0, len(queries), step):
            scores = queries[start : start + step] @ self.matrix.T  # [step, V]
            scores *= self._inverse_lengths
            np.put_along_axis(scores, excluded[start : start + step], -np.inf, axis=1)
            for row in scores:
                best = np.flatnonzero(row >= (row.max() if n == 1 else np.partition(row, -n)[-n]))
                best = best[np.argsort(-row[best], kind="stable")[:n]]  # ties go to the earlier word
                answers.append([Neighbor(self.words[i], float(row[i])) for i in best if row[i] > -np.inf])
        return answers


def _inverse_lengths(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))
    return (1 / np.maximum(lengths, 1e-30)).astype(np.float32)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors * _inverse_lengths(vectors)[..., None]
