"""Tables as people save them, with or without a title and a header.

CSV, TSV, plain lines, xlsx, JSON, JSON Lines, Rasa's training data and BIO tags are all read as rows of cells.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from gaixie.errors import UserError
from gaixie.files import StrPath, suffix
from gaixie.tables.delimited import Delimited
from gaixie.tables.headers import Role, bare, find_header, plain, roles_of
from gaixie.tables.records import read_json
from gaixie.tables.rows import HEAD_ROWS, Format, Row, SeveralSheets, Source, has_han, texts
from gaixie.tables.tagged import Tagged, is_tagged

__all__ = ["SUFFIXES", "Row", "SeveralSheets", "Table", "has_han", "read_table", "table_of", "texts"]

SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson", ".xlsx", ".txt")  # the files that count as tables in a folder
_OTHER_FILES = {
    rb"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file",
    rb"%PDF-": "is a PDF document",
    rb"\{\\rtf": "is an RTF document",
}
_WEB_PAGE = re.compile(r"\s*(<(\?xml|!doctype|html|head|body|meta|table)\b|MIME-Version:)", re.IGNORECASE)


@dataclass
class Table:
    """A table being read. `rows` streams every row of data once; `head` holds the first ones."""

    path: Path
    format: Format
    titles: list[Row]
    header: list[str] | None
    head: list[Row]
    rows: Iterator[Row]
    header_line: int | None = None

    @property
    def width(self) -> int:
        return max([len(self.header or ()), *(len(row.cells) for row in self.head)])

    def values(self, column: int) -> list[str]:
        """The filled cells of a column, among the first rows."""
        return [text for row in self.head if (text := row.text(column))]

    def named(self, *roles: Role) -> list[int]:
        """The columns whose names give them one of these roles."""
        names = list(map(str, self.header or ()))
        return [column for column, its_roles in enumerate(roles_of(names)) if its_roles.intersection(roles)]

    def column(self, name: str) -> int:
        """The column with this name, in any letter case and with or without its remark, or this number from 1."""
        titles = list(map(str, self.header or ()))
        for form in (plain, bare):
            if form(name) in (names := list(map(form, titles))):
                return names.index(form(name))
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        choices = f"one of {', '.join(titles)}, or " if titles else ""
        raise UserError(f"has no column {name!r}; give {choices}a number from 1 to {self.width}", self.path)

    def is_ragged(self, row: Row) -> bool:
        """Whether a line has more cells than the header and most others, as when a sentence holds the separator."""
        width = self._usual_width
        if not isinstance(self.format, Delimited) or len(row.cells) <= width:
            return False
        return row.width() > width or (row.width() == width and self._may_end_blank)

    def error(self, message: str, row: Row) -> UserError:
        return UserError(message, f"{self.path}, {self.format.unit} {row.line}")

    @cached_property
    def _usual_width(self) -> int:
        ((usual, _),) = Counter(len(row.cells) for row in self.head).most_common(1)
        return max(usual, len(self.header or ()))

    @cached_property
    def _may_end_blank(self) -> bool:
        """If not, an empty cell after a full row is only a stray separator."""
        return any(len(row.cells) == self._usual_width > row.width() for row in self.head)


def read_table(
    path: StrPath,
    encoding: str | None = None,
    names: Collection[str | None] = (),
    *,
    sheet: str | None = None,
    data: bytes | None = None,
) -> Table:
    """Open a file or, given its `data`, an upload. `names` are columns that the user asked for."""
    return table_of(_open(Source(Path(path), encoding, data), sheet), Path(path), names)


def table_of(form: Format, path: Path, names: Collection[str | None] = ()) -> Table:
    rows = (row for row in form.rows() if row.filled())
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise UserError("is empty; add some rows", path)
    if form.keys:
        return Table(path, form, [], form.keys, head, chain(head, rows))
    titles, has_header = find_header(head, {bare(name) for name in names if name and not name.isdecimal()})
    header = [head[titles].text(column) for column in range(len(head[titles].cells))] if has_header else None
    data = head[titles + has_header :]
    return Table(path, form, head[:titles], header, data, chain(data, rows), head[titles].line if header else None)


def _open(source: Source, sheet: str | None) -> Format:
    """The format that a file's content shows, whatever its name says."""
    path = source.path
    with source.open() as stream:
        start = stream.peek()
        if start.startswith(b"PK\x03\x04"):
            from gaixie.tables.workbook import Workbook  # openpyxl is slow to import

            return Workbook(stream.read(), path, sheet)
    for signature, kind in _OTHER_FILES.items():
        if re.match(signature, start):
            raise UserError(f"{kind}; save it as .xlsx or CSV", path)
    if sheet is not None:
        raise UserError("is not a workbook, so it has no sheets; leave out --sheet", path)

    rest = source.lines()
    head = list(islice(rest, HEAD_ROWS))
    lines, sample = chain(head, rest), [line for line in head if line.strip()]
    start_text = "".join(sample[:3])
    if _WEB_PAGE.match(start_text):
        raise UserError("is HTML or XML, whatever its name says; open it in Excel, and save it as .xlsx or CSV", path)
    if sample and (suffix(path) in (".jsonl", ".ndjson", ".json") or re.match(r'(\s*[{[])+\s*"', start_text)):
        return read_json(list(lines), path)
    if suffix(path) in (".yml", ".yaml") or any(re.match(r"nlu:\s*$|##\s*intent\s*:", line) for line in sample):
        from gaixie.tables.rasa import Rasa

        return Rasa(list(lines), path)
    if suffix(path) == ".md":
        raise UserError("is Markdown without Rasa's `## intent:` headings; save its questions as a table", path)
    return Tagged(list(lines), path) if is_tagged(sample) else Delimited(lines, path, sample)
