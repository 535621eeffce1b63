"""The questions of a FAQ in any layout, each with its intent, its slots and its known wordings."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from gaixie.tables import Row, Table
from paraphrase.corpus.annotations import Annotations
from paraphrase.corpus.columns import Columns
from paraphrase.corpus.slots import Slot, unmarked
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

    A row of 相似问 that leaves its question blank adds them to the one above. So does one that repeats its question,
    in a table with one 相似问 a row. The question then has the last such row's line.
    """
    wordings, annotations = Wordings(table, columns.similar), Annotations(table, columns.text)
    questions: list[Question] = []
    places: dict[tuple[str, str], int] = {}  # by text and intent
    current = None
    for row in _regular(table, rows, columns):
        listed = [text for column in columns.similar for text in wordings.split(row.cell(column))]
        if columns.text in columns.similar:
            given, *listed = listed or [""]
        elif isinstance(row.cell(columns.text), list | dict):
            raise table.error("has several values where its sentence should be; give each a row", row)
        else:
            given = row.text(columns.text)
        text, slots = unmarked(given)
        known = tuple(unmarked(one)[0] for one in listed)
        intent = ("" if columns.label is None else row.text(columns.label)) or text * bool(columns.similar)
        if text:
            current = places.get((text, intent)) if known and wordings.has_one_a_row else None
        if current is not None and known:
            questions[current] = replace(
                questions[current], wordings=questions[current].wordings + known, line=row.line
            )
        elif text:
            slots += [] if columns.similar else annotations.slots(row, has_markup=bool(slots))
            current = places[text, intent] = len(questions)
            questions.append(Question(text, intent, tuple(slots), known, row.line))
    return questions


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
