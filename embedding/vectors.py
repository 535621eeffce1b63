"""`WordVectors`: a table of words and vectors, and the questions that it answers."""

import io
import logging
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, overload

import numpy as np

from embedding import formats
from embedding.formats import fasttext, native
from embedding.formats.blocks import check_finite
from embedding.geometry import inverse_lengths, unit
from gaixie.errors import UserError
from gaixie.files import StrPath

if TYPE_CHECKING:
    from embedding.composition import Composer

log = logging.getLogger(__name__)

_SCORES_AT_ONCE = 1 << 24


class Neighbor(NamedTuple):
    """A word and its cosine with the query."""

    word: str
    score: float


class UnknownWordError(UserError, KeyError):
    """A word that has no row, or for a query no composed vector either."""

    __str__ = UserError.__str__  # KeyError would put the message in quotes


class WordVectors:
    """Distinct words and their [V, D] float32 matrix: `WordVectors.load().neighbors("退款")`."""

    def __init__(self, words: Sequence[str], matrix: np.ndarray) -> None:
        self.words = list(words)
        self.matrix = np.asarray(matrix, np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or not self.matrix.size:
            raise UserError(f"{len(self.words):,} words need one row each, but the matrix is {self.matrix.shape}")
        self.index = {word: row for row, word in enumerate(self.words)}
        self._trained_ngrams: Callable[[Sequence[str]], np.ndarray] | None = None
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
        path = native.locate(path)
        if native.KIND.holds(path) and dictionary is None and limit is None:
            return cls(*native.read_arrays(path))
        rows = io.BytesIO()
        words, dim = formats.read_into(rows, path, dictionary, limit, encoding)
        vectors = cls(words, np.frombuffer(rows.getbuffer(), np.float32).reshape(-1, dim))
        if formats.identify(path, encoding) is formats.Format.FASTTEXT:
            model = cache(lambda: fasttext.Model(path))  # opened again only if a word is unknown
            vectors._trained_ngrams = lambda unknown: model().unknown(unknown)
        return vectors

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the format that the name asks for. What is there already is replaced only with `overwrite`."""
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
        if unknown := [word for word in words if word not in self.index]:
            raise UnknownWordError(_unknown(unknown))
        return np.array([self.index[word] for word in words], np.int64)

    def unit(self, rows: np.ndarray) -> np.ndarray:
        """The vectors of rows [...] at unit length, [..., D]. A zero vector stays zero."""
        return unit(self.matrix[rows])

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, D]: a known word's row, else a vector composed from the text's characters and words, else zeros."""
        rows = self._rows_or_none(texts)
        vectors = self.matrix[rows]
        if unknown := [text for text in texts if text not in self.index]:
            vectors[rows < 0] = self._composer.compose(unknown)
        return vectors

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words or sentences."""
        a, b = self.queries([first, second])
        return float(a @ b)

    @overload
    def neighbors(self, words: str, n: int = 10) -> list[Neighbor]: ...
    @overload
    def neighbors(self, words: list[str] | tuple[str, ...], n: int = 10) -> list[list[Neighbor]]: ...
    def neighbors(self, words: str | Sequence[str], n: int = 10) -> list[Neighbor] | list[list[Neighbor]]:
        """The n nearest other words by cosine, best first; for a list of words, one such list each.

        A word that cannot even be composed is refused when alone. In a list it gets no neighbours, and a warning.
        """
        if isinstance(words, str):
            return self._nearest(self.queries([words]), self._rows_or_none([words])[:, None], n)[0]
        queries, rows = self.queries(words, required=False), self._rows_or_none(words)
        answers, answerable = self._nearest(queries, rows[:, None], n), (rows >= 0) | queries.any(axis=1)
        return [answer if wanted else [] for answer, wanted in zip(answers, answerable, strict=True)]

    def analogy(self, a: str, b: str, c: str, n: int = 10) -> list[Neighbor]:
        """a is to b as c is to what? `analogy("男人", "国王", "女人")` looks near 国王 - 男人 + 女人."""
        return self.analogies([(a, b, c)], n)[0]

    def analogies(self, questions: Sequence[Sequence[str]], n: int = 10) -> list[list[Neighbor]]:
        """`analogy` for many triples at once."""
        words = [word for question in questions for word in question]
        a, b, c = self.queries(words).reshape(-1, 3, self.dim).swapaxes(0, 1)  # [Q, D] each
        return self._nearest(unit(b - a + c), self._rows_or_none(words).reshape(-1, 3), n)

    def queries(self, texts: Sequence[str], *, required: bool = True) -> np.ndarray:
        """`embed` at unit length. It logs what was composed, and refuses what could not be if that is `required`."""
        vectors = self.embed(texts)
        unknown = {text: vector.any() for text, vector in zip(texts, vectors, strict=True) if text not in self.index}
        if failed := [text for text, is_composed in unknown.items() if not is_composed]:
            if required:
                raise UnknownWordError(_unknown(failed))
            log.warning(_unknown(failed))
        if composed := [text for text, is_composed in unknown.items() if is_composed]:
            log.info("not in the vectors, so composed from characters and known words: %s", _listed(composed))
        return unit(vectors)

    def _rows_or_none(self, texts: Sequence[str]) -> np.ndarray:
        """Row numbers, with -1 for an unknown text."""
        return np.array([self.index.get(text, -1) for text in texts], np.int64)

    @cached_property
    def _composer(self) -> "Composer":
        from embedding.composition import Composer  # SciPy and OpenCC take a while to import

        return Composer(self.index, self.matrix, self._trained_ngrams)

    @cached_property
    def _inverse_lengths(self) -> np.ndarray:
        """Kept in place of a normalised copy of the matrix, which would double the memory."""
        return inverse_lengths(self.matrix)

    def _nearest(self, queries: np.ndarray, excluded: np.ndarray, n: int) -> list[list[Neighbor]]:
        """The best words for unit queries [Q, D], without the rows `excluded` [Q, k], where -1 is none."""
        if n < 1:
            raise UserError(f"-n is {n}; give 1 or more")
        n, step = min(n, len(self)), max(16, _SCORES_AT_ONCE // len(self))
        answers = []
        for start in range(0, len(queries), step):
            scores = queries[start : start + step] @ self.matrix.T  # [step, V]
            scores *= self._inverse_lengths
            for row, left_out in zip(scores, excluded[start : start + step], strict=True):
                row[left_out[left_out >= 0]] = -np.inf
                best = np.flatnonzero(row >= (row.max() if n == 1 else np.partition(row, -n)[-n]))
                best = best[np.argsort(-row[best], kind="stable")[:n]]  # ties go to the earlier word
                answers.append([Neighbor(self.words[i], float(row[i])) for i in best if row[i] > -np.inf])
        return answers


def _unknown(words: Sequence[str]) -> str:
    return f"unknown word: {_listed(words)}; try another spelling, a shorter word or other vectors"


def _listed(texts: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return ", ".join(map(repr, distinct[:10])) + ", ..." * (len(distinct) > 10)
