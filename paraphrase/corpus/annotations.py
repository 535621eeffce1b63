"""Slots that stand beside their sentence, in other cells of its row: as offsets, as BIO tags, or by value."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import rjieba

from gaixie.errors import UserError
from gaixie.tables import Row, Table
from gaixie.tables.rows import Cells
from gaixie.tables.tagged import TAG, tagged_spans
from paraphrase.corpus.slots import Slot, occurrences
from paraphrase.corpus.wordings import as_json

_START, _END, _LENGTH = 1, 2, 3  # the groups of this pattern for a key
_OFFSET = re.compile(
    r"(?i)(?:char|entity|实体)?_?(?:(start|begin|offset|起始|开始)|(end|stop|结束)|(length))"
    r"_?(?:pos|offset|idx|index|char|位置)?"
)

Shift = Callable[[Slot], int]  # how far a slot moves


class Annotations:
    """Reads the annotations of a table's column of sentences, and makes those of a rewrite."""

    def __init__(self, table: Table, text: int) -> None:
        self._table, self._text, self._named = table, text, table.named("slots")
        names = enumerate(map(str, table.header or ()))
        self._offsets = {name: column for column, name in names if _OFFSET.fullmatch(name)}

    def slots(self, row: Row, *, has_markup: bool) -> list[Slot]:
        """Counted from the first character that is not blank."""
        source, found = str(row.cell(self._text)), list[Slot]()

        def note(slot: Slot) -> int:
            found.append(slot)
            return 0

        try:
            self._shifted(row, source, note)
        except UserError as error:
            raise self._table.error(str(error), row) from None
        if not found and not has_markup:
            values = {value for column in self._named for value in _words(as_json(row.cell(column))) if value}
            found = [Slot(at, at + len(value)) for value in sorted(values) for at in occurrences(value, source)]
        skipped, length = source.index(row.text(self._text)), len(row.text(self._text))
        if any(has_markup or start < skipped or end > skipped + length for start, end, _ in found):
            raise self._table.error("has offsets beside markup, or over the blanks around its text; mend them", row)
        return [Slot(start - skipped, end - skipped) for start, end, _ in found]

    def moved(self, row: Row, text: str, old: Sequence[Slot], new: Sequence[Slot]) -> Cells:
        """The cells that change for a rewrite `text`, in which the `old` slots stand at the `new` places."""
        skipped = str(row.cell(self._text)).index(row.text(self._text))
        starts = {(one.start + skipped, one.end + skipped): to.start for one, to in zip(old, new, strict=True)}
        return self._shifted(row, text, lambda slot: starts[slot.start, slot.end] - slot.start)

    def _shifted(self, row: Row, text: str, shift: Shift) -> Cells:
        source, cells = str(row.cell(self._text)), Cells()
        for column, cell in enumerate(row.cells):
            if column == self._text:
                continue
            value = as_json(cell)
            if tags := _tags(value, source):
                new: Any = ["O"] * len(text)
                for start, end in tagged_spans(tags):
                    by = shift(Slot(start, end))
                    new[start + by : end + by] = tags[start:end]
                new = " ".join(new) if isinstance(value, str) else new
            elif isinstance(value, list) and len(value) > 1 and "".join(map(str, value)) == source:  # its tokens
                new = list(text) if len(value) == len(source) else rjieba.cut(text)
            else:
                new = _with_offsets(value, source, shift, is_span=column in self._named)
            if new != value:
                cells[column] = new if value is cell else json.dumps(new, ensure_ascii=False)
        if self._offsets:  # a slot that is spread over columns
            flat = {name: row.cell(column) for name, column in self._offsets.items()}
            flat = _with_offsets(flat | {"": row.filled()}, source, shift, is_span=False)
            cells |= {column: flat[name] for name, column in self._offsets.items()}
        return cells


def _tags(value: Any, text: str) -> list[str] | None:
    """A cell's BIO tags, if it holds some."""
    tags = value.split() if isinstance(value, str) else value
    if not isinstance(tags, list) or len(tags) < 2 or not all(isinstance(t, str) and TAG.fullmatch(t) for t in tags):
        return None
    if "O" not in tags and all(len(tag) == 1 for tag in tags):
        return None  # sizes, such as S M L
    if len(tags) != len(text):
        raise UserError(f"has {len(tags)} BIO tags for {len(text)} characters; give one tag for each character")
    return tags


def _with_offsets(value: Any, text: str, shift: Shift, *, is_span: bool, above: Any = None) -> Any:
    """A copy of JSON with each pair of offsets moved: `{"start": 4, "end": 6}`, or `[4, 6, "city"]`.

    Two bare numbers are offsets if `is_span`, or if the key `above` them is a piece of the text.
    """
    if isinstance(value, dict):
        keys = {match.lastindex: key for key in value if (match := _OFFSET.fullmatch(str(key)))}
        numbers = {kind: int(value[key]) for kind, key in keys.items() if str(value[key]).isdecimal()}
        if _START not in numbers or len(numbers) < 2:
            return {key: _with_offsets(one, text, shift, is_span=is_span, above=key) for key, one in value.items()}
        end = numbers[_END] if _END in numbers else numbers[_START] + numbers[_LENGTH]
        span = _span(text, numbers[_START], end, list(_words(value)))
        stated, found = str(value.get("value", value.get("text", ""))), text[span.start : span.end]
        if stated != found and len(stated) == len(found) and stated in text:  # any other value may be a synonym
            raise UserError(f"has offsets that give {found}, not {stated}; mend them")
        by = shift(span)
        ends = {keys[kind]: number + by for kind, number in numbers.items() if kind != _LENGTH}
        return value | {key: type(value[key])(number) for key, number in ends.items()}
    if not isinstance(value, list | tuple):
        return value
    places = [at for at, one in enumerate(value) if type(one) is int]
    if len(places) == 2 and (is_span or len(value) > 2 or (above and str(above) in text)):
        by = shift(_span(text, value[places[0]], value[places[1]], [above, *value]))
        return type(value)(one + by if at in places else one for at, one in enumerate(value))
    return type(value)(_with_offsets(one, text, shift, is_span=is_span, above=above) for one in value)


def _span(text: str, start: int, end: int, values: list[Any]) -> Slot:
    """An end offset names the last character, not the next, where the annotation's own value shows that."""
    end += start == end or (text[start:end] not in values and text[start : end + 1] in values)
    if not 0 <= start < end <= len(text):
        raise UserError(f"has the offsets {start} to {end}, outside its {len(text)} characters; mend them")
    return Slot(start, end)


def _words(value: Any) -> Iterator[str]:
    """Each string in JSON, whole and in the pieces of a list such as `city=杭州;date=周五`."""
    if isinstance(value, list | dict):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _words(one)
    elif isinstance(value, str):
        yield from (value, *re.split(r"\s*[,，;；:：=|\n]\s*", value))
