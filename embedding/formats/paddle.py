"""PaddlePaddle v1's parameter files, binary and text. Neither holds words or a width: a dictionary supplies both."""

import os
import re
import struct
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from embedding.formats import lines
from embedding.formats.blocks import MAX_DIM, Block, check_count, check_dim, check_finite, spans
from embedding.vocabulary import dictionary_bytes, read_dictionary
from gaixie.errors import UserError, check_range
from gaixie.files import StrPath, open_bytes
from gaixie.storage import atomic_file

_HEADER = struct.Struct("<iIQ")  # format version, bytes per value, value count
MAGIC = tuple(_HEADER.pack(0, size, 0)[:8] for size in (4, 8))
_TEXT_HEADER = re.compile(rb"\s*0[, \t]+[48][, \t]+(\d{1,30})[, \t\r]*(?:\n|\Z)")


def dictionary_beside(path: StrPath) -> Path:
    """Where `write_table` puts a table's words."""
    return Path(f"{os.fspath(path)}.dict")


def find_dictionary(path: StrPath) -> Path:
    """The dictionary of `NAME.emb`: `NAME.emb.dict`, `NAME.dict` or `baidu.dict` in the same folder."""
    for candidate in (dictionary_beside(path), Path(path).with_suffix(".dict"), Path(path).with_name("baidu.dict")):
        if candidate.is_file():
            return candidate
    raise UserError("is a Paddle table, which holds no words; name its dictionary with --dict (or --preDict)", path)


def read_parameter(path: StrPath) -> np.ndarray:
    """All the values of a binary file, flat, as float32."""
    dtype, count = _read_header(path)
    with Path(path).open("rb") as file:
        return _read_rows(file, dtype, 1, slice(0, count), "value").ravel()


def write_parameter(path: StrPath, values: np.ndarray) -> None:
    """Write a binary file, with no words beside it."""
    with atomic_file(path) as file:
        _write_binary(file, [values])


def read_binary(
    path: StrPath, dictionary: StrPath, encoding: str | None = None, wanted: Container[str] | None = None
) -> Iterator[Block]:
    """The blocks of a binary table. After the first, only the `wanted` words' rows are read, if any are named."""
    dtype, count = _read_header(path)
    words = read_dictionary(dictionary, encoding)
    dim, remainder = divmod(count, len(words))
    if remainder:
        mismatch = f"holds {count:,} values, which do not divide among the {len(words):,} words of {dictionary}"
        raise UserError(f"{mismatch}; name the dictionary that belongs to it", path)
    check_dim(dim, path)
    with Path(path).open("rb") as file:  # not mapped, since the system would count every page near a row as ours
        for span in spans(len(words), dim):
            if wanted is None or span.start == 0:
                yield words[span], _read_rows(file, dtype, dim, span)
            elif rows := [row for row in range(span.start, span.stop) if words[row] in wanted]:
                values = [_read_rows(file, dtype, dim, slice(row, row + 1)) for row in rows]
                yield [words[row] for row in rows], np.concatenate(values)


def read_text(path: StrPath, dictionary: StrPath, encoding: str | None = None) -> Iterator[Block]:
    """The blocks of a text table."""
    words, done = read_dictionary(dictionary, encoding), 0
    for rows in _text_rows(path, encoding):
        if done + len(rows) <= len(words):
            yield words[done : done + len(rows)], rows
        done += len(rows)
    if done != len(words):
        mismatch = f"holds {done:,} rows, but {dictionary} holds {len(words):,} words"
        raise UserError(f"{mismatch}; name the dictionary that belongs to it", path)


def write_table(path: StrPath, words: Sequence[str], matrix: np.ndarray, *, text: bool = False) -> None:
    """Write a table, and its words beside it."""
    blocks = (matrix[span] for span in spans(*matrix.shape))
    listing, beside = dictionary_bytes(words), dictionary_beside(path)
    with atomic_file(beside) as dictionary, atomic_file(path) as table:
        dictionary.write(listing)
        if text:
            _write_text(table, blocks, matrix.size)
        else:
            _write_binary(table, blocks)
        for file in (dictionary, table):
            file.flush()
            os.fsync(file.fileno())
        # Two files cannot change in one step. A kill between the renames must not pair new rows with old words.
        if beside.is_file() and beside.read_bytes() != listing:
            beside.unlink()


def binary_to_text(source: StrPath, target: StrPath, dim: int) -> None:
    """Write a binary file as a header line and `dim` values a line, with no loss of float32 precision."""
    check_range("-d", dim, 1, MAX_DIM)
    dtype, count = _read_header(source)
    if count % dim:
        raise UserError(f"holds {count:,} values, which do not make rows of {dim}; check -d", source)
    with Path(source).open("rb") as file, atomic_file(target) as output:
        _write_text(output, (_read_rows(file, dtype, dim, span) for span in spans(count // dim, dim)), count)


def text_to_binary(source: StrPath, target: StrPath, encoding: str | None = None) -> None:
    """Write a text table, with or without its header line, as a binary file."""
    with atomic_file(target) as output:
        _write_binary(output, _text_rows(source, encoding))


def _read_header(path: StrPath) -> tuple[np.dtype, int]:
    """The type and number of a binary file's values, once its size is known to agree."""
    with open_bytes(path) as stream:
        head = stream.read(_HEADER.size)
    if len(head) < _HEADER.size or not head.startswith(MAGIC):
        raise UserError("is not a binary parameter file of PaddlePaddle v1; check the path", path)
    with Path(path).open("rb") as file:
        if file.read(_HEADER.size) != head:
            raise UserError("is a compressed Paddle table, whose rows cannot be sought; decompress it first", path)
    _, size, count = _HEADER.unpack(head)
    check_count(count, (Path(path).stat().st_size - _HEADER.size) // size, "values", path)
    return np.dtype(f"<f{size}"), count


def _read_rows(file: IO[bytes], dtype: np.dtype, dim: int, span: slice, unit: str = "row") -> np.ndarray:
    file.seek(_HEADER.size + span.start * dim * dtype.itemsize)
    data = file.read((span.stop - span.start) * dim * dtype.itemsize)
    with np.errstate(over="ignore", invalid="ignore"):  # such values are refused below
        rows = np.frombuffer(data, dtype).reshape(-1, dim).astype(np.float32)
    check_finite(rows, span.start, file.name, unit)
    return rows


def _text_rows(path: StrPath, encoding: str | None) -> Iterator[np.ndarray]:
    chunks = lines.read_chunks(path, encoding)
    header, first = lines.split_header(next(chunks, b""), _TEXT_HEADER)
    if first.startswith(MAGIC):
        raise UserError("is binary already; use --b2t to make it text", path)
    dim = next((len(line.replace(b",", b" ").split()) for line in lines.first_lines(first, 1)), 1)
    check_dim(dim, path)
    found = 0
    for run in lines.parse(chain([first], chunks), dim, b",", path):
        for line, head in zip(run.numbers, run.heads, strict=True):
            if extra := head.replace(b",", b" ").split():
                raise UserError(f"expected {dim} values, found {dim + len(extra)}; correct the line", path, line)
        found += run.rows.size
        yield run.rows
    check_count(header[0] if header else None, found, "values", path)


def _write_binary(file: IO[bytes], blocks: Iterable[np.ndarray]) -> None:
    file.seek(_HEADER.size)
    count = sum(file.write(rows.astype("<f4").tobytes()) for rows in blocks) // 4
    file.seek(0)
    file.write(_HEADER.pack(0, 4, count))


def _write_text(file: IO[bytes], blocks: Iterable[np.ndarray], count: int) -> None:
    file.write(b"0,4,%d\n" % count)
    file.writelines(row + b"\n" for rows in blocks for row in lines.format_rows(rows, b","))
