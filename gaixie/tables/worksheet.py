"""Changing cells and inserting rows in a worksheet's XML.

openpyxl would drop a workbook's charts, shapes and computed values, and it moves no merge or link with a row.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from copy import deepcopy
from itertools import accumulate
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl.utils import get_column_letter
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange

from gaixie.errors import UserError
from gaixie.tables.rows import Cells, Changes

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
# Formulas, pictures, notes and table objects, and rules that name a cell: all would point astray if rows moved.
_BY_POSITION = re.compile(rb'<(?:\w+:)?(?:(?:f|drawing|legacyDrawing|tablePart)[ />]|formula\d?>[^<"]*[A-Z]\$?\d)')
_RANGE = re.compile(r"([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?")
_RANGES = "*[local-name() != 'sheetData' and local-name() != 'sheetViews']/descendant-or-self::*[@ref or @sqref]"
_Element = Any


class Worksheet:
    def __init__(self, xml: bytes, path: Path) -> None:
        self._root, self._path = etree.fromstring(xml), path
        self._merges, self._is_pinned = vertical_merges(xml), _BY_POSITION.search(xml) is not None
        self._rows: dict[int, _Element] = {}
        line = 0
        for row in self._root.find("{*}sheetData"):
            line = int(row.get("r", line + 1))
            self._rows[line] = row

    def changed(self, changes: Changes, *, pinned: bool) -> bytes:
        """Copies go below their rows. Where a row cannot move without harm, they all go below the last one."""
        for line, cells in changes.cells.items():
            self._fill(line, cells)
        written = {column for copies in changes.copies.values() for cells in copies for column in cells}
        last = max(line for line, row in self._rows.items() if any(map(len, row)))
        last = max([last, *(merge.max_row for merge in self._merges if merge.min_row <= last)])
        merged = self._merged_cells(sorted(changes.copies))
        pinned |= self._is_pinned or any(written & columns.keys() for columns in merged.values())
        below: dict[int, list[tuple[int, _Element]]] = defaultdict(list)
        for line, copies in sorted(changes.copies.items()):
            below[last if pinned else line] += [(line, self._copy(line, merged[line], cells)) for cells in copies]
        self._insert(below, stretch=not pinned)
        return bytes(etree.tostring(self._root, xml_declaration=True, encoding="UTF-8", standalone=True))

    def _fill(self, line: int, values: Cells) -> None:
        cells = _cells(self._rows[line])
        if any(column in cells and cells[column].find("{*}f") is not None for column in values):
            raise UserError(f"row {line} has a formula where results would go; paste it as a value", self._path)
        self._store(self._rows[line], cells, values)

    def _merged_cells(self, lines: list[int]) -> dict[int, dict[int, _Element]]:
        """For each of these rows, by column, the first cell of each merge that covers it."""
        covering: dict[int, dict[int, _Element]] = defaultdict(dict)
        for merge in self._merges:
            first = _cells(self._rows.get(merge.min_row, ())).get(merge.min_col - 1)
            for line in lines[bisect_left(lines, merge.min_row) : bisect_left(lines, merge.max_row + 1)]:
                if first is not None:
                    covering[line][merge.min_col - 1] = first
        return covering

    def _copy(self, line: int, merged: dict[int, _Element], values: Cells) -> _Element:
        """A row with its formats, and with the values of its formulas and merged cells."""
        row = deepcopy(self._rows[line])
        self._store(row, _cells(row) | {column: deepcopy(cell) for column, cell in merged.items()}, values)
        etree.strip_elements(row, "{*}f")
        etree.strip_attributes(row, "cm")  # marks an array formula
        return row

    def _store(self, row: _Element, cells: dict[int, _Element], values: Cells) -> None:
        namespace = row.tag.removesuffix("row")
        for column, value in values.items():
            if column >= MAX_COLUMNS or len(str(value)) > MAX_CHARACTERS:
                raise UserError("would outgrow Excel's limit on columns or on a cell; write .csv", self._path)
            style = cells[column].get("s") if column in cells else None
            cell = cells[column] = etree.Element(f"{namespace}c", {"s": style} if style else {})
            if isinstance(value, str):  # stored as text, so that it is never run as a formula
                cell.set("t", "inlineStr")
                text = etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t")
                text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
                text.text = escaped(value)
            elif value is not None:
                etree.SubElement(cell, f"{namespace}v").text = str(value)
        for column, cell in cells.items():
            cell.set("r", f"{get_column_letter(column + 1)}1")  # `_insert` numbers the rows
        row[:] = [cells[column] for column in sorted(cells)]

    def _insert(self, below: dict[int, list[tuple[int, _Element]]], *, stretch: bool) -> None:
        """Puts copies, each beside its source's line, below rows. With `stretch`, ranges grow over them."""
        anchors = sorted(below)
        totals = [0, *accumulate(len(below[line]) for line in anchors)]

        def moved(line: int) -> int:
            return line + totals[bisect_left(anchors, line)]

        def moved_range(match: re.Match[str]) -> str:
            first, last = int(match[2]), int(match[4] or match[2])
            start, end = moved(first), min(moved(last + 1) - 1 if stretch else moved(last), MAX_ROWS)
            return f"{match[1]}{start}:{match[3] or match[1]}{end}" if match[3] or end > start else f"{match[1]}{start}"

        placed, copied_to = {moved(line): row for line, row in self._rows.items()}, defaultdict(list)
        for anchor, copies in below.items():
            for line, (source, row) in enumerate(copies, moved(anchor) + 1):
                placed[line] = row
                copied_to[source].append(line)
        if max(placed) > MAX_ROWS:
            raise UserError(f"would outgrow a worksheet's {MAX_ROWS:,} rows; lower -n, or write .csv", self._path)

        for element in self._root.xpath(_RANGES):
            name = "ref" if element.get("ref") else "sqref"
            lines = {int(line) for line in re.findall(r"\d+", element.get(name))}
            if etree.QName(element).localname in ("hyperlink", "mergeCell") and len(lines) == 1:
                for line in copied_to[min(lines)]:  # each copy gets its own
                    element.addnext(twin := deepcopy(element))
                    twin.set(name, re.sub(r"\d+", str(line), element.get(name)))
                element.set(name, re.sub(r"\d+", str(moved(min(lines))), element.get(name)))
            else:
                element.set(name, _RANGE.sub(moved_range, element.get(name)))
        self._number(placed)

    def _number(self, placed: dict[int, _Element]) -> None:
        width = 1
        for line, row in placed.items():
            row.set("r", str(line))
            row.attrib.pop("spans", None)
            for column, cell in _cells(row).items():
                cell.set("r", f"{get_column_letter(column + 1)}{line}")
                width = max(width, column + 1)
        self._root.find("{*}sheetData")[:] = [placed[line] for line in sorted(placed)]
        for size in self._root.iterfind("{*}dimension"):
            size.set("ref", f"A1:{get_column_letter(width)}{max(placed)}")
        for merges in self._root.iterfind("{*}mergeCells"):
            merges.set("count", str(len(merges)))


def vertical_merges(xml: bytes) -> list[CellRange]:
    ranges = (CellRange(reference.decode()) for reference in _MERGE.findall(xml))
    return [merge for merge in ranges if merge.max_row > merge.min_row]


def escaped(text: str) -> str:
    """With Excel's `_x000B_` for each character that XML cannot hold."""
    return _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _cells(row: _Element) -> dict[int, _Element]:
    """By column, from 0. A cell that does not say where it is follows the one before."""
    cells, column = {}, -1
    for cell in row:
        column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
        cells[column] = cell
    return cells
