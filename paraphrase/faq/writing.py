"""Writing a new table in any format, so that a spreadsheet shows its text as text."""

import csv
import errno
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from lxml.etree import SerialisationError
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from gaixie.errors import UserError
from gaixie.tables.worksheet import MAX_CHARACTERS, MAX_COLUMNS, MAX_ROWS, escaped

_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?\Z)\s*[-+=@＝＋－＠]")


@dataclass
class Sheet:
    names: Sequence[str]
    rows: Sequence[Sequence[Any]]
    titles: Sequence[Sequence[Any]] = ()
    text: int = 0  # the column that a file of plain lines holds

    def lines(self) -> "chain[Sequence[Any]]":
        return chain(self.titles, [self.names], self.rows)


def writer_for(path: Path) -> Callable[[Sheet, IO[bytes]], None]:
    """What writes the format that a file's name asks for."""
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"names no table format; end it in one of {', '.join(_WRITERS)}", path)
    return _WRITERS[path.suffix.lower()]


def check_fits(sheet: Sheet, most_rows: int, path: Path) -> None:
    """Refuse a workbook that Excel would cut short, once the sheet has grown to `most_rows`."""
    if writer_for(path) is not write_workbook:
        return
    if len(sheet.titles) + 1 + most_rows > MAX_ROWS or len(sheet.names) > MAX_COLUMNS:
        limit = f"{MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns"
        raise UserError(f"could outgrow a worksheet's {limit}; lower -n, or write .csv", path)
    if any(len(_as_text(cell)) > MAX_CHARACTERS for cells in sheet.lines() for cell in cells):
        raise UserError(f"cannot hold a cell of over {MAX_CHARACTERS:,} characters; write .csv or .jsonl", path)


def write_delimited(sheet: Sheet, file: IO[bytes], delimiter: str = ",") -> None:
    """UTF-8 with the mark that Excel needs. A tab, which readers strip as a blank, keeps a formula from running."""
    lines = [
        [f"\t{text}" if _FORMULA.match(text) else text for text in map(_as_text, cells)] for cells in sheet.lines()
    ]
    # The tab must be quoted, and a TSV file must show from its first line that it quotes.
    special = re.compile(r'[\t\r\n"]' if delimiter == "\t" else r"\t")
    quoted = any(special.search("".join(cells)) for cells in lines)
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerows(lines)
    text.detach()


def write_records(sheet: Sheet, file: IO[bytes]) -> None:
    file.writelines(f"{record}\n".encode() for record in _records(sheet))


def write_array(sheet: Sheet, file: IO[bytes]) -> None:
    file.write(("[\n" + ",\n".join(_records(sheet)) + "\n]\n").encode())


def write_lines(sheet: Sheet, file: IO[bytes]) -> None:
    texts = (re.sub(r"[\t\r\n]+", " ", _as_text(cells[sheet.text]).strip()) for cells in sheet.rows)
    file.writelines(f"{text}\n".encode() for text in texts)


def write_workbook(sheet: Sheet, file: IO[bytes]) -> None:

    workbook = Workbook(write_only=True)
    worksheet = workbook.create_sheet()
    for column in range(len(sheet.names)):
        longest = max(len(_as_text(cells[column])) for cells in [sheet.names, *sheet.rows[:100]])
        worksheet.column_dimensions[get_column_letter(column + 1)].width = min(2 * longest + 2, 60)

    def stored(value: Any) -> Any:
        if isinstance(value, int | float) and abs(value) < 1e15:  # Excel would round a longer number, such as an id
            return value
        if not isinstance(value, str | int | float | list | dict):  # nothing, or a date or time
            return value
        text = escaped(_as_text(value))
        if not text.startswith("#") and not _FORMULA.match(text):
            return text or None
        cell = WriteOnlyCell(worksheet, text)
        cell.data_type, cell.quotePrefix = "s", True  # or openpyxl would store a formula, or the error #N/A
        return cell

    packed = io.BytesIO()  # a half-written archive would complain as it is collected
    try:
        for cells in sheet.lines():
            worksheet.append([stored(value) for value in cells])
        workbook.save(packed)
    except SerialisationError as error:  # lxml's name for a failed write
        raise OSError(errno.EIO, f"cannot draft the worksheet ({error})", tempfile.gettempdir()) from error
    finally:
        with suppress(Exception):  # so would an open worksheet
            worksheet.close()
    file.write(packed.getbuffer())


def _records(sheet: Sheet) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for cells in sheet.rows:
        values = [_as_text(cell) if isinstance(cell, str) else cell for cell in cells]
        yield encode(dict(zip(sheet.names, values, strict=True)))


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell[1:] if cell.startswith("\t") and _FORMULA.match(cell) else cell  # as `write_delimited` left it
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return "" if cell is None else str(cell)


_WRITERS: dict[str, Callable[[Sheet, IO[bytes]], None]] = {
    ".csv": write_delimited,
    ".tsv": lambda sheet, file: write_delimited(sheet, file, "\t"),
    ".xlsx": write_workbook,
    ".jsonl": write_records,
    ".json": write_array,
    ".txt": write_lines,
}
