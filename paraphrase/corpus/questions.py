"""The questions of a FAQ in any layout, each with its intent, its slots and its known wordings."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from gaixie.errors import UserError
from gaixie.tables import Row, Table
from paraphrase.corpus.columns import Columns
from paraphrase.corpus.slots import Slot, annotated, unmarked
from paraphrase.corpus.wordings import Wordings

log = logging.getLogger(__name__)

_LINES_NAMED = 10


@dataclass(frozen=True)
class Question:
    text: str  # without markup
    intent: str = ""  # empty if it has none
    slots: tuple[Slot, ...] = ()
    wordings: tuple[str, ...] = ()  # its 相似问
    line: int = 0  # of its row
    is_added: bool = False  # by an earlier `augment`

    @property
    def values(self) -> list[str]:
        """Of its slots."""
        return [self.text[slot.start : slot.end] for slot in self.slots]

    @property
    def texts(self) -> list[str]:
        return [self.text, *self.wordings]


def read_questions(table: Table, rows: Iterable[Row], columns: Columns) -> list[Question]:
    """With no label column, a question that has a place for 相似问 is its own intent.

    Rows that repeat a standard question, or leave it blank, add their 相似问 to it, and it takes the last one's line.
    """
    wordings, questions = Wordings(table, columns.similar), dict[object, Question]()
    slot_columns, name = table.named("slots"), None
    for row in _regular(table, rows, columns):
        listed = [text for column in columns.similar for text in wordings.split(row.cell(column))]
        if columns.text in columns.similar:
            text, *listed = listed or [""]
        elif isinstance(row.cell(columns.text), list | dict):
            raise table.error("has several values where its sentence should be; give each a row", row)
        else:
            text = row.text(columns.text)
        known = tuple(unmarked(one)[0] for one in listed)
        label = "" if columns.label is None else row.text(columns.label)
        name = ((text, label) if text else name) if columns.similar else row.line
        if name in questions and (text or known):
            earlier = questions[name]
            questions[name] = replace(
                earlier, wordings=earlier.wordings + known, line=row.line if known else earlier.line
            )
        elif text:
            plain, slots = unmarked(text)
            if not columns.similar:
                slots += _annotations(table, row, columns, slot_columns, has_markup=bool(slots))
            intent = label or (plain if columns.similar else "")
            questions[name] = Question(plain, intent, tuple(slots), known, row.line)
    return list(questions.values())


def annotation_columns(row: Row, columns: Columns, slot_columns: Sequence[int]) -> Iterator[int]:
    """The cells of a row that may hold offsets or tags."""
    for column, cell in enumerate(row.cells):
        is_likely = isinstance(cell, list | dict) or (
            isinstance(cell, str) and cell.startswith(("[", "O ", "B-", "B_"))
        )
        if column != columns.text and (is_likely or column in slot_columns):
            yield column


def indentation(row: Row, column: int) -> int:
    """The blanks before a cell's text, which its offsets count."""
    return str(row.cell(column)).index(row.text(column))


def warn(table: Table, lines: Sequence[int], problem: str) -> None:
    if lines:
        named = ", ".join(map(str, lines[:_LINES_NAMED]))
        more = f" and {len(lines) - _LINES_NAMED:,} more" * (len(lines) > _LINES_NAMED)
        log.warning("%s, %s%s %s%s: %s", table.path, table.format.unit, "s" * (len(lines) > 1), named, more, problem)


def _regular(table: Table, rows: Iterable[Row], columns: Columns) -> Iterator[Row]:
    """Without a repeated header, and without the lines whose cells may have shifted."""
    ragged, header = [], dict(enumerate(table.header or ()))
    for row in rows:
        if table.is_ragged(row) and row.width() - 1 not in columns.similar:
            ragged.append(row.line)
        elif table.header_line is None or any(row.text(column) != name for column, name in header.items()):
            yield row
    warn(table, ragged, "more cells than the other rows, so not used; quote a sentence that holds the separator")


def _annotations(table: Table, row: Row, columns: Columns, named: Sequence[int], *, has_markup: bool) -> list[Slot]:
    slots = []
    for column in annotation_columns(row, columns, named):
        try:
            slots += annotated(
                row.cell(column), str(row.cell(columns.text)), by_value=column in named and not has_markup
            )
        except UserError as error:
            raise table.error(str(error), row) from None
    if not slots:
        return []
    skipped = indentation(row, columns.text)
    if has_markup or any(start < skipped or end > skipped + len(row.text(columns.text)) for start, end, _ in slots):
        raise table.error("has offsets beside markup, or over the blanks around its sentence; mend them", row)
    return [Slot(start - skipped, end - skipped) for start, end, _ in slots]
