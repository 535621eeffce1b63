"""A FAQ file: its questions, and the same file with more wordings of them."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from gaixie.errors import UserError
from gaixie.files import StrPath, suffix
from gaixie.tables import Row, Table, read_table
from gaixie.tables.rows import Cells, Changes
from gaixie.tables.workbook import Workbook
from paraphrase.corpus import slots
from paraphrase.corpus.annotations import Annotations
from paraphrase.corpus.columns import faq_columns
from paraphrase.corpus.questions import Question, read_questions
from paraphrase.corpus.wordings import Wordings
from paraphrase.faq.writing import Sheet, check_fits, writer_for

MAX_ROWS = 1_000_000
LOG = "log"  # the origin of a real line


class Addition(NamedTuple):
    """A new wording of a question, as plain text."""

    text: str
    score: float | None = None
    origin: str = ""


Additions = Mapping[int, Sequence[Addition]]  # by the question's position


def open_faq(
    path: StrPath,
    *,
    data: bytes | None = None,
    sheet: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
) -> "Faq":
    """Read a file or, given its `data`, an upload of that name."""
    table = read_table(path, encoding, (text_column, label_column), sheet=sheet, data=data)
    return Faq(table, text_column, label_column)


class Faq:
    """Where a table has answers and no labels, the questions with one answer are one intent."""

    def __init__(self, table: Table, text_column: str | None = None, label_column: str | None = None) -> None:
        self.table, self.columns = table, faq_columns(table, text_column, label_column)
        self.rows = {row.line: row for row in islice(table.rows, MAX_ROWS + 1)}
        if len(self.rows) > MAX_ROWS:
            raise UserError(f"has over {MAX_ROWS:,} rows; split it", table.path)
        text, label, similar = self.columns
        if label is None and label_column is None and not similar:
            label = next(iter(table.named("answer")), None)
        self.label, self.names = label, self._names()
        self.questions = read_questions(table, self.rows.values(), self.columns._replace(label=label))
        if not self.questions:
            raise UserError(
                f"has no questions in column {self.names[text]}; name another with --text-column", table.path
            )
        self._wordings, self._annotations = Wordings(table, similar), Annotations(table, text)
        self._marks, self._is_workbook = self._find_added(), isinstance(table.format, Workbook)
        # In a table with one 相似问 a row, and the standard question repeated, new ones get rows too.
        has_repeats = any(len(question.wordings) > 1 for question in self.questions)
        self.adds_rows = not similar or (self._wordings.has_one_a_row and has_repeats)

    @property
    def suffix(self) -> str:
        """For the name of a file in the same form."""
        own = suffix(self.table.path)
        usual = self.table.format.suffixes or (".csv" if own == ".csv" else ".tsv" if len(self.names) > 1 else ".txt",)
        return own if own in usual else usual[0]

    def refusal(self, number: int, text: str) -> str | None:
        """Why a text cannot be written as a wording of the question at this position, if it cannot."""
        question = self.questions[number]
        if not text.strip() or not text.replace("\u3000", " ").isprintable():
            return "it is empty, or holds a line break or a control character"
        if slots.unmarked(text)[1]:
            return "it holds the markup of a slot"
        if slots.place(question.text, question.slots, text) is None:
            return f"it does not hold each slot as the question does: {', '.join(question.values)}"
        if self.columns.similar and self._wordings.would_split(text):
            return "it holds the separator of the wordings"
        return None

    def write(self, additions: Additions, name: StrPath | None = None) -> bytes:
        """The file with additions. An output's `name` with another suffix asks for that format."""
        name, changes = Path(name or f"output{self.suffix}"), self.changes(additions)
        if self.keeps_format(name):
            return self.table.format.rewrite(changes)
        sheet, file = self._sheet(changes), io.BytesIO()
        check_fits(sheet, len(sheet.rows), name)
        writer_for(name)(sheet, file)
        return file.getvalue()

    def keeps_format(self, name: Path) -> bool:
        """Whether an output of this name is the input edited, and not a new table of its cells."""
        return name.suffix.lower() in self.table.format.suffixes

    def check_writable(self, name: Path, n: int) -> None:
        """Refuse, before any work, an output that could not take `n` additions to each question."""
        if not self.keeps_format(name):
            check_fits(
                self._sheet(Changes(self.names)), len(self.rows) + n * len(self.questions) * self.adds_rows, name
            )

    def changes(self, additions: Additions) -> Changes:
        """Additions as new rows or longer cells."""
        changes = Changes(list(self.names))
        origins = {one.origin for added in additions.values() for one in added}
        marks = self._mark_columns(changes, has_logs=LOG in origins)
        for number, added in sorted(additions.items()):
            for one in added:
                if refusal := self.refusal(number, one.text):
                    raise UserError(f"cannot add {one.text[:50]!r} to {self.questions[number].text[:50]!r}: {refusal}")
            question = self.questions[number]
            row = self.rows[question.line]
            if self.adds_rows:
                changes.copies[row.line] = [self._new_row(question, row, one, marks) for one in added]
            elif added:
                changes.cells[row.line] = self._longer_row(question, row, added, marks, changes)
        if self.table.header_line and len(changes.names) > len(self.names):
            changes.cells[self.table.header_line] = dict(islice(enumerate(changes.names), len(self.names), None))
        return changes

    def _names(self) -> list[str]:
        """A distinct name for each column."""
        header, (text, label, similar) = self.table.header or [], self.columns
        width = max(Row(0, header).width(), text + 1, (label or 0) + 1, *(column + 1 for column in similar))
        width = max([width, *(row.width() for row in self.rows.values() if len(row.cells) > width)])
        usual, names = {text: "text", label: "label"}, list[str]()
        for column, name in enumerate([*header, *[""] * width][:width]):
            _add_name(names, usual.get(column, f"column{column + 1}") if name == "" else name)
        return names

    def _find_added(self) -> dict[str, int]:
        """Notes which questions an earlier `augment` added, and gives the columns of its marks."""
        columns = {str(name).rstrip("_0123456789"): column for column, name in enumerate(self.names)}
        if "source_text" not in columns or columns.get("score") != columns["source_text"] + 1:
            return {name: column for name, column in columns.items() if name == "from_logs"}
        texts = {question.text for question in self.questions}
        for number, question in enumerate(self.questions):
            source = self.rows[question.line].text(columns["source_text"])
            if source in texts and source != question.text:
                self.questions[number] = replace(question, is_added=True)
        sources = {row.text(columns["source_text"]) for row in self.rows.values()} - {""}
        if sources and not sources & texts:
            return {}  # the user's own columns of those names
        ours = range(columns["source_text"], columns["score"] + 2)
        return {name: columns[name] for name in ("source_text", "score", "origin") if columns.get(name) in ours}

    def _mark_columns(self, changes: Changes, *, has_logs: bool) -> dict[str, int]:
        """Files that other programs import get no column but the one that marks real lines."""
        is_headless_sheet = self.table.header is None and self._is_workbook
        is_plain = not (self.columns.similar or self.table.format.has_schema or is_headless_sheet)
        wanted = ["source_text", "score"] * is_plain + ["origin" if self.adds_rows else "from_logs"] * has_logs
        return self._marks | {name: _add_name(changes.names, name) for name in wanted if name not in self._marks}

    def _new_row(self, question: Question, row: Row, addition: Addition, marks: dict[str, int]) -> Cells:
        placed = _placed(question, addition.text)
        cells: Cells = {next(iter(self.columns.similar), self.columns.text): slots.marked(addition.text, placed)}
        if not self.columns.similar:
            cells |= self._annotations.moved(row, addition.text, question.slots, placed)
        elif not row.text(self.columns.text):  # the new row may not come to stand below its question
            cells[self.columns.text] = slots.marked(question.text, question.slots)
            cells |= {} if self.label is None else {self.label: question.intent}
        values = {"source_text": question.text, "score": addition.score, "origin": addition.origin}
        if "source_text" not in marks:
            values = {"origin": LOG} if addition.origin == LOG else {}
        return cells | {column: values[name] for name, column in marks.items() if name in values}

    def _longer_row(
        self, question: Question, row: Row, added: Sequence[Addition], marks: dict[str, int], changes: Changes
    ) -> Cells:
        texts = [slots.marked(one.text, _placed(question, one.text)) for one in added]
        default = "\n" if self._is_workbook else "|"
        similar = list(self.columns.similar)
        if len(similar) == 1:
            cells = {similar[0]: self._wordings.extended(row.cell(similar[0]), texts, default)}
        else:
            similar += [column for column in range(len(self.names), len(changes.names)) if column not in marks.values()]
            stem = str(self.names[similar[0]]).rstrip("0123456789")
            while len(free := [column for column in similar if not row.text(column)]) < len(texts):
                similar.append(_add_name(changes.names, f"{stem}{len(similar) + 1}"))
            cells = dict(zip(free, texts, strict=False))
        if real := [one.text for one in added if one.origin == LOG]:
            cells[marks["from_logs"]] = self._wordings.extended(row.cell(marks["from_logs"]), real, default)
        return cells

    def _sheet(self, changes: Changes) -> Sheet:
        rows = [
            [cells[column] if column in cells else row.cell(column) for column in range(len(changes.names))]
            for line, row in self.rows.items()
            for cells in [changes.cells.get(line, {}), *changes.copies.get(line, ())]
        ]
        return Sheet(changes.names, rows, [row.cells for row in self.table.titles], self.columns.text)


def _placed(question: Question, text: str) -> list[slots.Slot]:
    return slots.place(question.text, question.slots, text) or []


def _add_name(names: list[str], name: str) -> int:
    """Appends a name, with a number if it is taken, as in `score_2`. Gives its column."""
    numbered = (f"{name}_{number}" for number in count(2))
    names.append(next(new for new in numbered if new not in names) if name in names else name)
    return len(names) - 1
