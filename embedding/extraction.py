"""Taking the rows for a user's dictionary out of pretrained vectors, however large those are."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from embedding.formats import check_distinct, paddle, read_blocks
from embedding.vectors import DEFAULT
from embedding.vocabulary import read_dictionary
from gaixie.errors import UserError
from gaixie.files import StrPath

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extraction:
    """One row for each word asked for."""

    matrix: np.ndarray  # [words, D] float32
    found: np.ndarray  # [words] bool: False where the row is a seeded stand-in


def extract(
    words: Sequence[str],
    source: StrPath | None = None,
    *,
    dictionary: StrPath | None = None,
    dim: int | None = None,
    encoding: str | None = None,
) -> Extraction:
    """The words' rows in `source`, by default the embedded vectors. `dim` must be its width, if given.

    The embedded vectors are principal components, so they alone can be cut to fewer dimensions.
    """
    source = DEFAULT if source is None else source
    wanted = set(words)
    blocks = read_blocks(source, dictionary, encoding, wanted)
    first = next(blocks)
    width = first[1].shape[1]
    dim = width if dim is None else dim
    if Path(source).resolve() == DEFAULT.resolve():
        if not 1 <= dim <= width:
            raise UserError(f"the embedded vectors have 1 to {width} dimensions, not {dim}; name other vectors")
    elif dim != width:
        raise UserError(f"has {width} values a word, not {dim}; ask for {width}, or name other vectors", source)

    known: dict[str, np.ndarray] = {}
    for names, rows in chain([first], blocks):
        for row, word in enumerate(names):
            if word in wanted and word not in known:
                known[word] = rows[row, :dim].copy()  # a view would keep its whole block alive

    # Taken from the table, not from the rows found, so that a stand-in is the same for every dictionary.
    scale = float(np.sqrt(np.square(first[1][:, :dim], dtype=np.float64).mean()))
    matrix = np.array([known[word] if word in known else scale * _seeded(word, dim) for word in words], np.float32)
    found = np.array([word in known for word in words], bool)
    _report(words, found, "the embedded vectors" if source == DEFAULT else source)
    return Extraction(matrix.reshape(len(words), dim), found)


def extract_table(
    user_dictionary: StrPath,
    output: StrPath,
    source: StrPath | None = None,
    *,
    dictionary: StrPath | None = None,
    dim: int | None = None,
    encoding: str | None = None,
) -> None:
    """Write the Paddle binary table whose row i belongs to word i of `user_dictionary`."""
    check_distinct(output, user_dictionary, source, dictionary)
    beside = paddle.dictionary_beside(output)
    check_distinct(beside, dictionary)
    words = read_dictionary(user_dictionary, encoding)
    matrix = extract(words, source, dictionary=dictionary, dim=dim, encoding=encoding).matrix
    if beside.resolve() == Path(user_dictionary).resolve():  # `usr` from `usr.dict`: the words are there already
        paddle.write_parameter(output, matrix)
    else:
        paddle.write_table(output, words, matrix)
    log.info("wrote %s rows of %d values to %s", f"{len(words):,}", matrix.shape[1], output)


def _seeded(word: str, dim: int) -> np.ndarray:
    seed = int.from_bytes(hashlib.sha256(word.encode()).digest()[:8])
    return np.random.default_rng(seed).standard_normal(dim)


def _report(words: Sequence[str], found: np.ndarray, source: StrPath) -> None:
    message = f"found {found.sum():,} of {len(words):,} words ({found.sum() / max(len(words), 1):.1%}) in {source}"
    if missing := [words[row] for row in np.flatnonzero(~found)[:6]]:
        message += f"; the rest, such as {' '.join(missing)}, get seeded random vectors"
    log.log(logging.INFO if found.any() else logging.WARNING, message)
