"""Sentences with a token and its BIO tag on each line, and a blank line after each. BIOES and BMES are read too."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

import rjieba

from gaixie.errors import UserError
from gaixie.files import suffix
from gaixie.tables.rows import Changes, Format, Row, has_han, with_insertions

TAG = re.compile(r"O|[BIESMLU](?:[-_]\S+)?")
_TOKEN = re.compile(rf"(\S+|\s)([ \t]+)({TAG.pattern})\s*")
_INTENT = re.compile(r"#\s*(?:intent|意图)\s*[:=：]\s*(.+)")


class _Sentence(NamedTuple):
    row: Row  # its text, intent and entities, at its last line
    heading: list[str]  # the comment that names its intent
    entity_lines: list[list[str]]
    gap: str  # between a token and its tag


class Tagged(Format):
    has_schema = True

    def __init__(self, lines: list[str], path: Path) -> None:
        self._lines, self._path, self.keys = lines, path, ["text", "intent", "entities"]
        self.suffixes = (suffix(path) or ".txt", ".txt")
        self._has_words = any(
            len(token[1]) > 1 and has_han(token[1]) for token in map(_TOKEN.fullmatch, lines) if token
        )
        blocks = groupby(enumerate(lines, 1), lambda numbered: bool(numbered[1].strip()))
        self._sentences = [self._sentence(list(block)) for is_filled, block in blocks if is_filled]

    def rows(self) -> Iterator[Row]:
        return (sentence.row for sentence in self._sentences)

    def rewrite(self, changes: Changes) -> bytes:
        insertions: dict[int, list[str]] = {}
        for sentence in self._sentences:
            for cells in changes.copies.get(sentence.row.line, ()):
                lines = self._tagged(sentence, cells[0], cells.get(2, sentence.row.cell(2)))
                insertions.setdefault(sentence.row.line, []).extend(["", *sentence.heading, *lines])
        return with_insertions(self._lines, insertions)

    def _sentence(self, block: list[tuple[int, str]]) -> _Sentence:
        tokens, heading = [], []
        for number, line in block:
            if token := _TOKEN.fullmatch(line):
                tokens.append(token)
            elif _INTENT.fullmatch(line):
                heading = [line]
            elif not line.startswith(("#", "-DOCSTART-")):
                raise UserError("is not one token and its BIO tag; keep only those two columns", self._path, number)
        starts = [0, *accumulate(len(token[1]) for token in tokens)]
        spans = tagged_spans([token[3] for token in tokens])
        entities = [{"start": starts[a], "end": starts[b], "entity": tokens[a][3][2:]} for a, b in spans]
        intent = _INTENT.sub(r"\1", heading[0]) if heading else None
        row = Row(block[-1][0], ["".join(token[1] for token in tokens), intent, entities] if tokens else [])
        return _Sentence(
            row, heading, [[t.string for t in tokens[a:b]] for a, b in spans], tokens[0][2] if tokens else ""
        )

    def _tagged(self, source: _Sentence, text: str, entities: list[dict[str, Any]]) -> Iterator[str]:
        """Each entity keeps its own lines, and the rest is outside."""

        def outside(part: str) -> Iterator[str]:
            return (
                f"{token}{source.gap}O" for token in (rjieba.cut(part) if self._has_words else part) if token.strip()
            )

        done = 0
        for entity, lines in sorted(zip(entities, source.entity_lines, strict=True), key=lambda one: one[0]["start"]):
            yield from outside(text[done : entity["start"]])
            yield from lines
            done = entity["end"]
        yield from outside(text[done:])


def is_tagged(sample: list[str]) -> bool:
    """Whether most lines end in a tag, and some in `O` or a `B-` tag, as no list of labelled sentences does."""
    tags = [cells[-1] for line in sample if len(cells := line.split()) > 1 and TAG.fullmatch(cells[-1])]
    lines = sum(not line.startswith("#") for line in sample)
    return 2 * len(tags) > lines and any(tag == "O" or tag[:2] in ("B-", "B_") for tag in tags)


def tagged_spans(tags: Sequence[str]) -> list[tuple[int, int]]:
    """The entities among tags: `O B-CITY I-CITY` gives `[(1, 3)]`."""
    spans: list[tuple[int, int]] = []
    for at, tag in enumerate(tags):
        if tag[0] in "IMEL" and spans and spans[-1][1] == at and tags[at - 1][1:] == tag[1:]:
            spans[-1] = (spans[-1][0], at + 1)
        elif tag != "O":
            spans.append((at, at + 1))
    return spans
