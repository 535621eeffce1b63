"""Tables as people save them: TSV, CSV, JSON Lines, xlsx or plain lines, with or without a title and a header."""

import csv
import json
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from gaixie.errors import UserError
from gaixie.files import StrPath, open_bytes, read_lines, suffix
from gaixie.segmenting import HAN

SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson", ".xlsx", ".txt")
_HEAD_ROWS = 1000  # a table's shape is judged from this many rows
_TITLE_ROWS = 10
_BLANKS = " \t\r\n\u3000\u00a0"

# What a column's name says that it holds, once in lower case and without spaces or punctuation.
_ROLES = {
    "sentence": r"(sentences?|sent|texts?|query|questions?|utterances?|q|s|src|source|trg|tgt|target|paraphrases?"
    r"|(标准|相似|扩展|用户|原始?)?(问题|问句|问法|提问|句子|文本)|标准问|相似问|扩展问|原句|原文|改写句?|复述)"
    r"(\d*|[ab一二])",
    "label": r"labels?|gold(label)?|is(duplicate|paraphrase|similar)|similar|match|标签|是否(相似|相同|同义)",
    "grade": r"scores?|similarity|得分|分数|相似度",
    "intent": r"intents?|intent(name|id)|category|class|topic|意图(名称?)?|类别|分类",
    "other": r"\w{0,8}id\d?|index|no|answers?|reply|response|notes?|序号|编号|(标准)?(答案|回答|回复)|备注",
}


class Row(NamedTuple):
    line: int
    cells: list[Any]  # text, or a value of any type from a spreadsheet or JSON

    def text(self, column: int) -> str:
        """A cell as text; empty where the row has none."""
        cell = self.cells[column] if column < len(self.cells) else None
        return "" if cell is None else str(cell).strip(_BLANKS)

    def filled(self) -> list[str]:
        return texts(self.cells)


def texts(cells: Iterable[Any]) -> list[str]:
    """The cells that are not empty, as text."""
    return [text for cell in cells if cell is not None and (text := str(cell).strip(_BLANKS))]


@dataclass
class Table:
    """A table being read. `rows` streams every row of data once; `head` holds the first ones."""

    path: Path
    titles: list[Row]
    header: list[str] | None
    head: list[Row]
    rows: Iterator[Row]

    @property
    def width(self) -> int:
        return max([len(self.header or ()), *(len(row.cells) for row in self.head)])

    def values(self, column: int) -> list[str]:
        """The filled cells of a column, among the first rows."""
        return [text for row in self.head if (text := row.text(column))]

    def named(self, role: str) -> list[int]:
        """The columns whose names give them a role: `sentence`, `label`, `grade`, `intent` or `other`."""
        return [column for column, name in enumerate(self.header or ()) if _role(name) == role]

    def column(self, name: str) -> int:
        """The column with this name, in any letter case, or this number, counted from 1."""
        names = [_plain(title) for title in self.header or ()]
        if _plain(name) in names:
            return names.index(_plain(name))
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        choices = f"one of {', '.join(self.header)}, or " if self.header else ""
        raise UserError(f"has no column {name!r}; give {choices}a number from 1 to {self.width}", self.path)


def read_table(path: StrPath, encoding: str | None = None, names: Collection[str | None] = ()) -> Table:
    """Open a table. `names` are columns that the user asked for, which help to find the header."""
    path = Path(path)
    with open_bytes(path) as stream:
        start = stream.peek()
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("is an old or password-protected Excel file; save it as .xlsx or CSV", path)
    keys: list[str] = []
    rows = _sheet_rows(path) if start.startswith(b"PK\x03\x04") else _text_rows(path, encoding, keys)
    rows = (row for row in rows if row.filled())
    head = list(islice(rows, _HEAD_ROWS))
    if not head:
        raise UserError("is empty; add some rows", path)
    if keys:
        return Table(path, [], keys, head, chain(head, rows))
    titles, has_header = _find_header(head, {_plain(name) for name in names if name and not name.isdecimal()})
    header = [head[titles].text(column) for column in range(len(head[titles].cells))] if has_header else None
    data = head[titles + has_header :]
    return Table(path, head[:titles], header, data, chain(data, rows))


def has_han(text: str) -> bool:
    return re.search(f"[{HAN}]", text) is not None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).lower())


def _role(name: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, _plain(name))), None)


def _find_header(head: list[Row], wanted: set[str]) -> tuple[int, bool]:
    """How many title rows there are, and whether a header follows them."""
    is_wide = 2 * sum(len(row.filled()) > 1 for row in head) >= len(head)
    for at, row in enumerate(head[:_TITLE_ROWS]):
        if len(row.filled()) > is_wide and _is_header(row.filled(), wanted):
            return at, True
    titles = next((at for at, row in enumerate(head[:_TITLE_ROWS]) if len(row.filled()) > is_wide), 0)
    first, *rest = (has_han("".join(row.filled())) for row in head[titles:])
    return titles, is_wide and not first and 2 * sum(rest) > len(rest)


def _is_header(cells: list[str], wanted: set[str]) -> bool:
    """All its names are known. Or one names the sentences, and the others are mostly known, or too short to be data."""
    roles = ["sentence" if _plain(cell) in wanted else _role(cell) for cell in cells]
    holds_data = any(has_han(cell) and len(cell) > 5 for cell in cells)
    return all(roles) or ("sentence" in roles and (2 * roles.count(None) <= len(roles) or not holds_data))


def _sheet_rows(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs record a wrong size
            used = [s for s in sheets if s.sheet_state == "visible" and any(map(any, s.iter_rows(values_only=True)))]
            if len(used) > 1:
                titles = ", ".join(sheet.title for sheet in used)
                raise UserError(f"has data on several sheets ({titles}); save the one you want as its own file", path)
            for sheet in used:
                yield from (Row(line, list(cells)) for line, cells in enumerate(sheet.iter_rows(values_only=True), 1))
    except UserError:
        raise
    except Exception as error:  # damage surfaces as an error of zipfile, zlib, the XML parser or openpyxl
        raise UserError("is not a readable .xlsx workbook; unpack it, or save it again", path) from error


def _text_rows(path: Path, encoding: str | None, keys: list[str]) -> Iterator[Row]:
    lines = read_lines(path, encoding)
    head = list(islice(lines, _HEAD_ROWS))
    sample = [line for line in head if line.strip()]
    if suffix(path) in (".jsonl", ".ndjson", ".json") or (sample and re.match(r'\s*[{[]\s*"', sample[0])):
        return _json_rows(chain(head, lines), path, keys)
    return _delimited_rows(chain(head, lines), path, sample)


def _json_rows(lines: Iterable[str], path: Path, keys: list[str]) -> Iterator[Row]:
    """Objects' keys are added to `keys` as they appear."""
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
            json.dumps(record, ensure_ascii=False).encode()  # half of a surrogate pair is not text
        except (ValueError, RecursionError) as error:
            raise UserError(f"is not JSON ({error}); put one whole record on each line", path, line) from None
        if isinstance(record, dict):
            keys += [key for key in record if key not in keys]
            record = [record.get(key) for key in keys]
        yield Row(line, record if isinstance(record, list) else [record])


def _delimited_rows(lines: Iterable[str], path: Path, sample: list[str]) -> Iterator[Row]:
    delimiter = _delimiter(sample, path)
    # Most TSV files quote nothing, and there a quotation mark is text.
    quoted = suffix(path) == ".csv" or delimiter != "\t" or _has_quoted_cells(sample)
    ended = ("\n" if line.startswith("sep=") and len(line) == 5 else line + "\n" for line in lines)
    quote = '"' if quoted else None
    reader = csv.reader(ended, delimiter=delimiter, quotechar=quote, skipinitialspace=quoted, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"has an unclosed quotation mark or an over-long cell ({error}); mend it", path, line) from None


def _delimiter(sample: list[str], path: Path) -> str:
    """The separator that parts most rows. A list of plain sentences has none, and so gets the tab."""

    def parted(delimiter: str) -> float:
        try:
            rows = list(csv.reader(sample, delimiter=delimiter))
        except csv.Error:
            return 0
        return sum(len(cells) > 1 for cells in rows) / max(len(rows), 1)

    # A tab that opens a quoted cell only keeps a spreadsheet from reading the cell as a formula or a number.
    if 2 * sum("\t" in re.sub(r'(^|,)"\t', "", line.strip()) for line in sample) >= len(sample):
        return "\t"
    best = max(";|,", key=parted)
    return best if parted(best) >= (0.5 if suffix(path) in (".csv", ".tsv") else 0.9) else "\t"


def _has_quoted_cells(sample: list[str]) -> bool:
    try:
        return list(csv.reader(sample, delimiter="\t", strict=True)) != [line.split("\t") for line in sample]
    except csv.Error:
        return False
