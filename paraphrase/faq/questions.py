"""A table of questions, and which of its columns hold the sentences and their labels."""

import logging
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from statistics import mean

from gaixie.errors import UserError
from gaixie.tables import Row, Table, has_han, read_table

log = logging.getLogger(__name__)

MAX_ROWS = 1_000_000
NO_LABELS = "none"  # as the name of the label column


@dataclass
class Questions:
    """A whole table. Every row is as wide as `names`, which are distinct."""

    path: Path
    titles: list[Row]
    names: list[str]
    rows: list[Row]
    text: int
    label: int | None

    def texts(self) -> list[str]:
        return [row.text(self.text) for row in self.rows]

    def labels(self) -> list[str]:
        """Empty where a row has none."""
        return ["" if self.label is None else row.text(self.label) for row in self.rows]


def read_questions(
    path: Path, text_column: str | None = None, label_column: str | None = None, encoding: str | None = None
) -> Questions:
    """Read a table. A column that is not named is found only where no other could be meant."""
    table = read_table(path, encoding, (text_column, label_column))
    if not table.head:
        raise UserError("has a header and no rows; add some questions", path)
    label = table.column(label_column) if label_column not in (None, NO_LABELS) else None
    text = table.column(text_column) if text_column else _find_text(table, label)
    if label_column is None:
        label = _find_label(table, text)
    if label == text:
        raise UserError("--text-column and --label-column name one column; name two", path)

    rows = list(islice(table.rows, MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise UserError(f"has over {MAX_ROWS:,} rows; split it", path)
    header = table.header or []  # JSON records may have added keys to it since the first rows
    width = max(text + 1, (label or 0) + 1, *map(_width, [Row(0, header), *rows]))
    for row in rows:
        row.cells[width:] = [None] * (width - len(row.cells))
        if isinstance(row.cells[text], list | dict):
            raise UserError("has several values where its sentence should be; give each a row", path, row.line)

    usual = {text: "text", label: "label"}
    given = [*header, *[""] * width][:width]
    names = distinct([name or usual.get(column, f"column{column + 1}") for column, name in enumerate(given)])
    if table.header is None and width > 1:
        log.info("%s seems to have no header; if it has one, name its column with --text-column", path)
    log.info("sentences: column %s; labels: %s", names[text], "none" if label is None else f"column {names[label]}")
    return Questions(path, table.titles, names, rows, text, label)


def distinct(names: list[str]) -> list[str]:
    """Names with a number added where they repeat: `score, score` gives `score, score_2`."""
    result: dict[str, None] = {}
    for name in names:
        numbered = (f"{name}_{number}" for number in count(2))
        result[next(new for new in numbered if new not in result) if name in result else name] = None
    return list(result)


def _width(row: Row) -> int:
    """Without the empty cells that spreadsheets leave at the end."""
    return next((column + 1 for column in reversed(range(len(row.cells))) if row.text(column)), 0)


def _find_text(table: Table, label: int | None) -> int:
    filled = [column for column in range(table.width) if column != label and table.values(column)]
    chinese = [column for column in filled if any(map(has_han, table.values(column)))]
    columns = [column for column in chinese if column in table.named("sentence")]
    if not columns:
        described = [column for role in ("label", "intent", "other") for column in table.named(role)]
        columns = [column for column in chinese or filled if column not in described]
        if len(columns) > 1:
            longest = max(columns, key=lambda column: _mean_length(table, column))
            columns = [column for column in columns if not _are_labels(table, column, longest)]
    if len(columns) != 1:
        choices = _listed(table, columns or filled)
        raise UserError(f"does not show which column to reword; name one of {choices} with --text-column", table.path)
    return columns[0]


def _find_label(table: Table, text: int) -> int | None:
    filled = [column for column in range(table.width) if column != text and table.values(column)]
    columns = [column for column in filled if column in table.named("intent") + table.named("label")]
    if not columns:
        unknown = [column for column in filled if column not in table.named("other") + table.named("grade")]
        columns = [column for column in unknown if _repeats(table, column)]
        if len(filled) == 1:
            columns = [column for column in unknown if column in columns or _are_labels(table, column, text)]
    if len(columns) > 1:
        remedy = f"name one of {_listed(table, columns)} with --label-column, or say --label-column {NO_LABELS}"
        raise UserError(f"does not show which column holds the labels; {remedy}", table.path)
    return columns[0] if columns else None


def _are_labels(table: Table, column: int, text: int) -> bool:
    """Labels are no sentences: they are not Chinese, or are short beside the text.

    A column that repeats need not be as short. Yet questions can repeat too, beside their far longer answers.
    """
    values = table.values(column)
    if column == text or all(value.isdecimal() for value in values):
        return False
    if not any(map(has_han, values)):
        return True
    share = 0.8 if _repeats(table, column) else 0.5
    return _mean_length(table, column) <= min(share * _mean_length(table, text), 5)


def _repeats(table: Table, column: int) -> bool:
    return len(set(table.values(column))) < 0.9 * len(table.values(column))


def _mean_length(table: Table, column: int) -> float:
    return mean(map(len, table.values(column)))


def _listed(table: Table, columns: list[int]) -> str:
    names = dict(enumerate(table.header or ()))
    return ", ".join(names.get(column) or f"{column + 1} ({table.values(column)[0][:12]})" for column in columns)
