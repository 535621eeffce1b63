"""Slots: the spans of a question that are entities, their markup, and where they stand in a rewrite."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

_MARKUP = re.compile(r"\[([^\[\]]+)\](\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\}\s*\])")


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
        before, after = (occurrences(source[slot.start : slot.end], one) for one in (source, text))
        if len(before) != len(after):
            return None
        start = after[before.index(slot.start)]
        placed.append(slot._replace(start=start, end=start + slot.end - slot.start))
    pairs = zip(combinations(slots, 2), combinations(placed, 2), strict=True)
    return placed if all(_overlap(*old) == _overlap(*new) for old, new in pairs) else None


def occurrences(value: str, text: str) -> list[int]:
    return [at for at in range(len(text)) if text.startswith(value, at)]


def _overlap(one: Slot, other: Slot) -> int | None:
    """How far apart two slots start, if they overlap."""
    return other.start - one.start if one.start < other.end and other.start < one.end else None
