"""What the formats share. Tables are read and written a block at a time, so none has to fit in memory."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from gaixie.errors import UserError
from gaixie.files import StrPath

Block: TypeAlias = tuple[list[str], np.ndarray]  # n words and their [n, D] float32 rows

MAX_DIM = 8192
BLOCK_BYTES = 1 << 22


def spans(rows: int, dim: int) -> Iterator[slice]:
    """The row ranges of a table's blocks."""
    step = BLOCK_BYTES // (4 * dim)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def check_dim(dim: int, path: StrPath) -> None:
    """Refuse a width outside the stated limit, before anything of that size is allocated."""
    if not 1 <= dim <= MAX_DIM:
        raise UserError(f"gives {dim:,} values a word, and the limit is 1 to {MAX_DIM:,}; check the file", path)


def check_count(expected: int | None, found: int, unit: str, path: StrPath) -> None:
    """Refuse a file that is empty or disagrees with its header."""
    if expected not in (None, found):
        remedy = "fetch the file again, or correct the header"
        raise UserError(f"its header promises {expected:,} {unit}, but it holds {found:,}; {remedy}", path)
    if not found:
        raise UserError("holds no vectors; check the path", path)


def check_finite(rows: np.ndarray, first: int, path: StrPath, unit: str = "row") -> None:
    """Refuse NaN and infinity in rows that start at the zero-based row `first`."""
    if not (finite := np.isfinite(rows)).all():
        row, column = np.argwhere(~finite)[0]
        found = f"{unit} {first + row + 1:,} has {rows[row, column]} where a finite number is expected"
        raise UserError(f"{found}; fetch or make the vectors again", path)
