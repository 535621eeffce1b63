"""What every file format shares: its source, its rows, and the changes that it can be written back with."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gaixie.charsets import detect_encoding
from gaixie.errors import UserError
from gaixie.files import open_bytes, read_lines
from gaixie.segmenting import HAN

HEAD_ROWS = 1000  # a table's shape is judged from this many rows
BLANKS = " \t\r\n\u3000\u00a0"
_HAN = re.compile(f"[{HAN}]")


@dataclass(frozen=True)
class Source:
    """A file on disk or, with `data`, an upload that only has that name."""

    path: Path
    encoding: str | None = None
    data: bytes | None = None

    def open(self) -> AbstractContextManager[io.BufferedReader]:
        return open_bytes(self.path) if self.data is None else io.BufferedReader(io.BytesIO(self.data))

    def lines(self) -> Iterator[str]:
        if self.data is None:
            return read_lines(self.path, self.encoding)
        try:
            text = self.data.decode(self.encoding or detect_encoding(self.data, self.path))
        except (UnicodeError, LookupError) as error:
            raise UserError(f"is not all {self.encoding} text; save it as UTF-8", self.path) from error
        return (line.removesuffix("\n").removeprefix("\ufeff") for line in io.StringIO(text, newline=None))


class Row(NamedTuple):
    line: int  # in a JSON document, the record's number
    cells: list[Any]  # text, or a value of any type from a spreadsheet or JSON

    def cell(self, column: int) -> Any:
        return self.cells[column] if column < len(self.cells) else None

    def text(self, column: int) -> str:
        """A cell as text; empty where the row has none."""
        cell = self.cell(column)
        return "" if cell is None else str(cell).strip(BLANKS)

    def filled(self) -> list[str]:
        return texts(self.cells)

    def width(self) -> int:
        """Without the empty cells that spreadsheets leave at the end."""
        return next((column + 1 for column in reversed(range(len(self.cells))) if self.text(column)), 0)


Cells = dict[int, Any]  # values by column


@dataclass
class Changes:
    """Changes to a table, by the line of the row that they concern."""

    names: list[str]  # of all columns, the new ones included
    cells: dict[int, Cells] = field(default_factory=dict)  # new values in a row
    copies: dict[int, list[Cells]] = field(default_factory=dict)  # new rows below it, and how each differs from it


class Format:
    """A file of one format, opened for reading."""

    suffixes: tuple[str, ...] = ()  # the output names that `rewrite` serves, the usual one first
    keys: list[str] | None = None  # the columns' names, in a format that has no header row
    has_schema = False  # if so, other programs expect no columns but its own
    unit = "line"  # what a row's number counts

    def rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def rewrite(self, changes: Changes) -> bytes:
        """The whole file with these changes, and all else as it was."""
        raise NotImplementedError


class SeveralSheets(UserError):
    """The user must choose among `titles`."""

    def __init__(self, titles: list[str], path: Path) -> None:
        super().__init__(f"has data on several sheets ({', '.join(titles)}); choose one with --sheet", path)
        self.titles = titles


def texts(cells: Iterable[Any]) -> list[str]:
    """The cells that are not empty, as text."""
    return [text for cell in cells if cell is not None and (text := str(cell).strip(BLANKS))]


def has_han(text: str) -> bool:
    return _HAN.search(text) is not None


def with_insertions(lines: Iterable[str], insertions: dict[int, list[str]]) -> bytes:
    """A text file with new lines below the numbered ones."""
    pieces = (piece for number, line in enumerate(lines, 1) for piece in [line, *insertions.get(number, ())])
    return "".join(f"{piece}\n" for piece in pieces).encode()
