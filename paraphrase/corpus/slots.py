"""Slots: the spans of a question that are annotated as entities, by markup, offsets, tags or value."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from gaixie.errors import UserError
from gaixie.tables.tagged import TAG, tagged_spans
from paraphrase.corpus.wordings import as_json

_MARKUP = re.compile(r"\[([^\[\]]+)\](\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\}\s*\])")
_OFFSET = re.compile(r"(?i)(?:char_?)?(?:(start|begin|offset)|(end|stop)|(length))_?(?:pos|offset|idx|index|char)?")


class Slot(NamedTuple):
    """`markup` is what follows the value's brackets in the text, such as `(city)`."""

    start: int
    end: int
    markup: str = ""


def unmarked(marked: str) -> tuple[str, list[Slot]]:
    """`订[杭州](city)的酒店` gives `订杭州的酒店` and its slot."""
    text, slots, done = "", [], 0
    for match in _MARKUP.finditer(marked):
        text += marked[done : match.start()] + match[1]
        slots.append(Slot(len(text) - len(match[1]), len(text), match[2]))
        done = match.end()
    return text + marked[done:], slots


def marked(text: str, slots: Sequence[Slot]) -> str:
    for start, end, markup in sorted(slots, reverse=True):
        if markup:
            text = f"{text[:start]}[{text[start:end]}]{markup}{text[end:]}"
    return text


def place(source: str, slots: Sequence[Slot], text: str) -> list[Slot] | None:
    """Where a source's slots stand in its rewrite. None if a value is lost, or if it is unclear which is which."""
    placed = []
    for slot in slots:
        before, after = (_occurrences(source[slot.start : slot.end], one) for one in (source, text))
        if len(before) != len(after):
            return None
        start = after[before.index(slot.start)]
        placed.append(slot._replace(start=start, end=start + slot.end - slot.start))
    pairs = zip(combinations(slots, 2), combinations(placed, 2), strict=True)
    return placed if all(_overlap(*old) == _overlap(*new) for old, new in pairs) else None


def annotated(cell: Any, text: str, *, by_value: bool) -> list[Slot]:
    """The slots that another cell of a row gives its text. With `by_value`, any word that both hold is one."""
    if tags := _tags(cell, text):
        return [Slot(*span) for span in tagged_spans(tags)]
    slots = []

    def note(slot: Slot) -> int:
        slots.append(slot)
        return 0

    _shifted(as_json(cell), text, note)
    if slots or not by_value:
        return slots
    values = {value for value in _words(as_json(cell)) if value}
    return [Slot(start, start + len(value)) for value in sorted(values) for start in _occurrences(value, text)]


def moved(cell: Any, source: str, text: str, starts: dict[Slot, int]) -> Any:
    """A cell of annotations for a rewrite `text`, in which each slot of `source` has a new start."""
    if tags := _tags(cell, source):
        new = ["O"] * len(text)
        for start, end in tagged_spans(tags):
            at = starts[Slot(start, end)]
            new[at : at + end - start] = tags[start:end]
        value: Any = new if isinstance(as_json(cell), list) else " ".join(new)
    else:
        value = _shifted(as_json(cell), source, lambda slot: starts[slot] - slot.start)
    if value == as_json(cell):
        return cell
    return json.dumps(value, ensure_ascii=False) if isinstance(cell, str) and not isinstance(value, str) else value


def _tags(cell: Any, text: str) -> list[str] | None:
    """A cell's BIO tags, if it holds some."""
    tags = value.split() if isinstance(value := as_json(cell), str) else value
    if not isinstance(tags, list) or len(tags) < 2 or not all(isinstance(t, str) and TAG.fullmatch(t) for t in tags):
        return None
    if "O" not in tags and all(len(tag) == 1 for tag in tags):
        return None  # sizes, such as S M L
    if len(tags) != len(text):
        raise UserError(f"has {len(tags)} BIO tags for {len(text)} characters; give one tag for each character")
    return tags


def _shifted(value: Any, text: str, shift: Callable[[Slot], int], name: Any = None) -> Any:
    """A copy of JSON in which each pair of offsets is moved by `shift`. `name` is the key above it."""
    if isinstance(value, dict):
        keys = {match.lastindex: key for key in value if (match := _OFFSET.fullmatch(str(key)))}
        numbers = {kind: int(value[key]) for kind, key in keys.items() if str(value[key]).isdecimal()}
        if 1 not in numbers or len(numbers) < 2:
            return {key: _shifted(one, text, shift, key) for key, one in value.items()}
        end = numbers[2] if 2 in numbers else numbers[1] + numbers[3]
        by = shift(_span(text, numbers[1], end, list(value.values())))
        return value | {keys[kind]: type(value[keys[kind]])(numbers[kind] + by) for kind in numbers if kind != 3}
    if not isinstance(value, list | tuple):
        return value
    places = [at for at, one in enumerate(value) if type(one) is int]
    if len(places) == 2 and name is not None and value[places[0]] <= value[places[1]]:
        by = shift(_span(text, value[places[0]], value[places[1]], [name, *value]))
        return type(value)(one + by if at in places else one for at, one in enumerate(value))
    return type(value)(_shifted(one, text, shift, "" if name is None else name) for one in value)


def _span(text: str, start: int, end: int, values: list[Any]) -> Slot:
    """An end offset names the last character, not the next, where the annotation's own value shows that."""
    end += start == end or (text[start:end] not in values and text[start : end + 1] in values)
    if not 0 <= start < end <= len(text):
        raise UserError(f"has the offsets {start} to {end}, outside its {len(text)} characters; mend them")
    return Slot(start, end)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _words(one)
    elif value is not None:
        yield from re.split(r"\s*[,，;；:：=|\n]\s*", str(value))


def _occurrences(value: str, text: str) -> list[int]:
    return [at for at in range(len(text)) if text.startswith(value, at)]


def _overlap(one: Slot, other: Slot) -> int | None:
    """How far apart two slots start, if they overlap."""
    return other.start - one.start if one.start < other.end and other.start < one.end else None
