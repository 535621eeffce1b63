"""Excel workbooks. Writing changes one worksheet's XML and copies every other part of the archive as it is."""

import io
import posixpath
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from gaixie.errors import UserError
from gaixie.files import suffix
from gaixie.tables.headers import roles_of
from gaixie.tables.rows import Changes, Format, Row, SeveralSheets
from gaixie.tables.worksheet import Worksheet, vertical_merges

MAX_UNPACKED = 500_000_000  # bytes
_TITLE_ROWS = 10


class Workbook(Format):
    """One sheet: the named one, else the only one with data, else the only one with a column of questions."""

    unit = "row"

    def __init__(self, data: bytes, path: Path, sheet: str | None) -> None:
        self._path, self.suffixes = path, (".xlsm" if suffix(path) == ".xlsm" else ".xlsx",)
        with _reading(path):
            self._archive = ZipFile(io.BytesIO(data))
            if sum(part.file_size for part in self._archive.infolist()) > MAX_UNPACKED:
                raise UserError(f"unpacks to over {MAX_UNPACKED // 10**6} MB; save the sheet as CSV", path)
            if b"purl.oclc.org/ooxml" in self._archive.read("xl/workbook.xml"):
                raise UserError("is a Strict Open XML workbook; save it as an ordinary Excel workbook (.xlsx)", path)
            self._sheet = self._choose(
                load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets, sheet
            )
            self.title: str = self._sheet.title
            self._part = self._part_of(self.title)

    def rows(self) -> Iterator[Row]:
        """A merged cell's value stands in each of its rows."""
        with _reading(self._path):
            waiting = sorted(vertical_merges(self._archive.read(self._part)), key=lambda merge: -merge.min_row)
            covering: dict[int, tuple[int, Any]] = {}  # by column, the last row of a merge and its value
            for row in _rows(self._sheet):
                while waiting and waiting[-1].min_row <= row.line:
                    merge = waiting.pop()
                    covering[merge.min_col - 1] = merge.max_row, row.cell(merge.min_col - 1)
                for column, (last, value) in covering.items() if row.filled() else ():
                    if row.line <= last:
                        row.cells.extend([None] * (column + 1 - len(row.cells)))
                        row.cells[column] = value
                yield row

    def rewrite(self, changes: Changes) -> bytes:
        packed = io.BytesIO()
        with _reading(self._path), ZipFile(packed, "w", ZIP_DEFLATED) as archive:
            parts = {name: self._archive.read(name) for name in self._archive.namelist()}
            # The range of a sheet's filter is stored as a name, which Excel makes anew from the sheet.
            others = (
                re.sub(rb"_FilterDatabase[^<]*", b"", xml) for name, xml in parts.items() if name.endswith(".xml")
            )
            title = escape(self.title, quote=False).replace("'", "''")
            reference = re.compile(re.escape(title) + "(?:'|&apos;)?!")
            is_referred_to = any(reference.search(_decoded(xml)) for xml in others)
            parts[self._part] = Worksheet(parts[self._part], self._path).changed(changes, pinned=is_referred_to)
            for name, content in parts.items():
                archive.writestr(name, content)
        return packed.getvalue()

    def _choose(self, sheets: list[Any], name: str | None) -> Any:
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs record a wrong size
        if name is not None:
            found = [sheet for sheet in sheets if sheet.title.strip().lower() == name.strip().lower()]
            if not (found := found or [sheet for number, sheet in enumerate(sheets, 1) if str(number) == name]):
                raise UserError(f"has no sheet {name!r}; give one of {', '.join(s.title for s in sheets)}", self._path)
            return found[0]
        heads = {s: list(islice(filter(None, map(Row.filled, _rows(s))), _TITLE_ROWS)) for s in sheets}
        used = [sheet for sheet, head in heads.items() if head and sheet.sheet_state == "visible"]
        found = [sheet for sheet in used if _has_questions(heads[sheet])] or used or sheets[:1]
        if len(found) > 1:
            raise SeveralSheets([sheet.title for sheet in found], self._path)
        return found[0]

    def _part_of(self, title: str) -> str:
        """The name of a sheet's XML in the archive."""
        book, links = (self._archive.read(f"xl/{name}") for name in ("workbook.xml", "_rels/workbook.xml.rels"))
        (link,) = etree.fromstring(book).xpath("//*[local-name()='sheet'][@name=$t]/@*[local-name()='id']", t=title)
        (target,) = etree.fromstring(links).xpath("*[@Id=$link]/@Target", link=link)
        return str(posixpath.normpath(posixpath.join("/xl", target))).lstrip("/")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UserError:
        raise
    except Exception as error:  # damage surfaces as an error of zipfile, zlib, the XML parser or openpyxl
        raise UserError("is not a readable .xlsx workbook; unpack it, or save it again", path) from error


def _decoded(xml: bytes) -> str:
    """XML as text, with characters that were written as numbers spelt out."""
    return re.sub(r"&#(\d+);", lambda match: chr(int(match[1])), xml.decode(errors="replace"))


def _has_questions(head: list[list[str]]) -> bool:
    """Whether a row near the top is a header of questions. Notes that describe one name it beside a longer text."""
    return any(
        "sentence" in role and all(other or len(cell) <= 8 for cell, other in zip(cells, roles_of(cells), strict=True))
        for cells in head[:-1]
        for role in roles_of(cells)
    )


def _rows(sheet: Any) -> Iterator[Row]:
    return (Row(line, list(map(_shown, cells))) for line, cells in enumerate(sheet.iter_rows(), 1))


def _shown(cell: Any) -> Any:
    """A cell's value; as text where its format adds leading zeros or makes it a percentage."""
    value = cell.value
    if isinstance(value, str):
        return re.sub(r"\r\n?", "\n", unescape(value)).encode(errors="replace").decode()
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if type(value) in (int, float) and re.fullmatch(r"0(\.0+)?%", cell.number_format):
        return f"{100 * value:.12g}%"
    return value
