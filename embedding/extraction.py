"""Taking the rows for a user's dictionary out of pretrained vectors, however large those are."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from embedding.composition import BASIS_WORDS
from embedding.formats import paddle, read_blocks
from embedding.formats.native import DEFAULT, locate
from embedding.ngrams import ngrams
from embedding.vectors import WordVectors
from embedding.vocabulary import read_dictionary
from gaixie.errors import UserError
from gaixie.files import StrPath
from gaixie.storage import check_output

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extraction:
    """One row for each word asked for."""

    matrix: np.ndarray  # [words, D] float32
    found: np.ndarray  # [words] bool: whether the source has the word
    composed: np.ndarray  # [words] bool: whether it was composed instead; the remaining rows are seeded random ones


def extract(
    words: Sequence[str],
    source: StrPath | None = None,
    *,
    dictionary: StrPath | None = None,
    dim: int | None = None,
    encoding: str | None = None,
) -> Extraction:
    """The words' rows in `source`, by default the embedded vectors. `dim` must be its width, if given."""
    source, wanted = locate(source), set(words)
    blocks = read_blocks(source, dictionary, encoding, wanted)
    first = next(blocks)
    dim = _checked_dim(source, first[1].shape[1], dim)

    known: dict[str, np.ndarray] = {}
    for names, rows in chain([first], blocks):
        for row, word in enumerate(names):
            if word in wanted and word not in known:
                known[word] = rows[row, :dim].copy()  # a view would keep its whole block alive

    found = np.array([word in known for word in words], bool)
    if missing := [word for word in dict.fromkeys(words) if word not in known and ngrams(word)]:
        basis = WordVectors.load(source, dictionary=dictionary, limit=BASIS_WORDS, encoding=encoding)
        known |= {word: row[:dim] for word, row in zip(missing, basis.embed(missing), strict=True) if row.any()}
    composed = np.array([word in known for word in words], bool) & ~found

    # Taken from the table, not from the rows found, so that a random row is the same for every dictionary.
    scale = float(np.sqrt(np.square(first[1][:, :dim], dtype=np.float64).mean()))
    matrix = np.array([known[word] if word in known else scale * _seeded(word, dim) for word in words], np.float32)
    extraction = Extraction(matrix.reshape(len(words), dim), found, composed)
    _report(words, extraction, "the embedded vectors" if source == DEFAULT else source)
    return extraction


def pretrained_dim(source: StrPath, dim: int | None) -> int:
    """The width of the rows that `extract` would give. A `dim` that it would refuse is refused now."""
    source = locate(source)
    return _checked_dim(source, next(read_blocks(source))[1].shape[1], dim)


def extract_table(
    user_dictionary: StrPath,
    output: StrPath,
    source: StrPath | None = None,
    *,
    dictionary: StrPath | None = None,
    dim: int | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write the Paddle binary table whose row i belongs to word i of `user_dictionary`."""
    beside, inputs = paddle.dictionary_beside(output), [user_dictionary, source, dictionary]
    has_words = beside.resolve() == Path(user_dictionary).resolve()  # `usr` from `usr.dict`
    for file in [output] if has_words else [output, beside]:
        check_output(file, overwrite=overwrite, inputs=inputs)
    words = read_dictionary(user_dictionary, encoding)
    matrix = extract(words, source, dictionary=dictionary, dim=dim, encoding=encoding).matrix
    if has_words:
        paddle.write_parameter(output, matrix)
    else:
        paddle.write_table(output, words, matrix)
    log.info("wrote %s rows of %d values to %s", f"{len(words):,}", matrix.shape[1], output)


def _checked_dim(source: StrPath, width: int, dim: int | None) -> int:
    """The embedded vectors are principal components, so they alone can be cut to fewer dimensions."""
    dim = width if dim is None else dim
    if Path(source).resolve() == DEFAULT.resolve():
        if not 1 <= dim <= width:
            raise UserError(f"the embedded vectors have 1 to {width} dimensions, not {dim}; name other vectors")
    elif dim != width:
        raise UserError(f"has {width} values a word, not {dim}; ask for {width}, or name other vectors", source)
    return dim


def _seeded(word: str, dim: int) -> np.ndarray:
    seed = int.from_bytes(hashlib.sha256(word.encode()).digest()[:8])
    return np.random.default_rng(seed).standard_normal(dim)


def _report(words: Sequence[str], extraction: Extraction, source: StrPath) -> None:
    found, composed = extraction.found, extraction.composed
    message = f"found {found.sum():,} of {len(words):,} words ({found.sum() / max(len(words), 1):.1%}) in {source}"
    for chosen, fate in ((composed, "composed from their characters"), (~found & ~composed, "seeded random vectors")):
        if examples := [words[row] for row in np.flatnonzero(chosen)[:6]]:
            message += f"; {chosen.sum():,}, such as {' '.join(examples)}, are {fate}"
    log.log(logging.INFO if found.any() else logging.WARNING, message)
