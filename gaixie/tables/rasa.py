"""Rasa's training data in YAML or Markdown. New examples are put between its lines, so comments and order stay."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from gaixie.errors import UserError
from gaixie.tables.rows import Changes, Format, Row, with_insertions

_ITEM = re.compile(r"(\s*[-*+]\s*)(.*)")
_SECTION = re.compile(r"##\s*(\w+)\s*:(.*)")


class _Example(NamedTuple):
    text: str
    intent: str
    line: int  # its last
    prefix: str  # what stands before the text of a new example below it


class Rasa(Format):
    """The examples of each intent. Synonyms, lookup tables, responses and stories are passed over."""

    has_schema = True

    def __init__(self, lines: list[str], path: Path) -> None:
        self._lines, self._path, self.keys = lines, path, ["text", "intent"]
        self._is_markdown = is_markdown(lines)
        self.suffixes = (".md",) if self._is_markdown else (".yml", ".yaml")
        self._examples = list(self._from_markdown() if self._is_markdown else self._from_yaml())
        if not self._examples:
            raise UserError("is YAML without Rasa's `nlu:` intents and examples; give those, or a table", path)

    def rows(self) -> Iterator[Row]:
        return (Row(example.line, [example.text, example.intent]) for example in self._examples)

    def rewrite(self, changes: Changes) -> bytes:
        """Values in new columns have no place among the examples, and become comments at the end."""
        insertions, comments = {}, []
        for _, _, line, prefix in self._examples:
            copies = changes.copies.get(line, [])
            quoted = prefix.endswith("text: ")
            insertions[line] = [prefix + (json.dumps(c[0], ensure_ascii=False) if quoted else c[0]) for c in copies]
            comments += [f"{changes.names[at]} {value}: {c[0]}" for c in copies for at, value in c.items() if at > 1]
        form = "<!-- {} -->" if self._is_markdown else "# {}"
        return with_insertions([*self._lines, *map(form.format, comments)], insertions)

    def _from_markdown(self) -> Iterator[_Example]:
        intent = None
        for number, line in enumerate(self._lines, 1):
            if section := _SECTION.match(line):
                intent = section[2].strip() if section[1] == "intent" else None
            elif intent and (item := _ITEM.fullmatch(line)):
                yield _Example(re.sub("<!--.*?-->", "", item[2]), intent, number, item[1])

    def _from_yaml(self) -> Iterator[_Example]:
        # YAML would end a line at these three, and so count lines otherwise.
        text = re.sub("[\x85\u2028\u2029]", " ", "\n".join(self._lines)) + "\n"
        try:
            entries = _field(yaml.compose(text, yaml.SafeLoader), "nlu")
        except (yaml.YAMLError, RecursionError) as error:
            line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else None
            raise UserError(f"is not YAML ({getattr(error, 'problem', error)}); mend it", self._path, line) from None
        for entry in entries.value if isinstance(entries, yaml.SequenceNode) else ():
            intent, examples = _field(entry, "intent"), _field(entry, "examples")
            if isinstance(intent, yaml.ScalarNode) and examples and examples.value:
                yield from self._listed(examples, intent.value)

    def _listed(self, examples: yaml.Node, intent: str) -> Iterator[_Example]:
        first = examples.start_mark.line + 1
        problem = "lists examples in a way that Rasa does not define; write `examples: |`, then `- ` before each"
        if isinstance(examples, yaml.ScalarNode) and examples.style == "|":
            for number, line in enumerate(examples.value.split("\n"), first + 1):
                if line.strip().startswith("-") and (item := _ITEM.fullmatch(self._lines[number - 1])):
                    yield _Example(item[2], intent, number, item[1])
                elif line.strip() and not line.strip().startswith("#"):
                    raise UserError(problem, self._path, number)
        elif isinstance(examples, yaml.SequenceNode) and not examples.flow_style:
            for node in examples.value:
                if not isinstance(text := _field(node, "text"), yaml.ScalarNode):
                    raise UserError(problem, self._path, node.start_mark.line + 1)
                yield _Example(text.value, intent, _last_line(node), " " * examples.start_mark.column + "- text: ")
        else:
            raise UserError(problem, self._path, first)


def is_markdown(lines: list[str]) -> bool:
    return any(re.match(r"##\s*intent\s*:", line) for line in lines)


def _field(node: yaml.Node | None, name: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for key, value in pairs if key.value == name), None)


def _last_line(node: yaml.Node) -> int:
    """A block's own end mark lies at the next entry, past any comments, so this takes its last value's."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        if last.start_mark.index < node.start_mark.index or last is node:  # an alias
            return int(node.end_mark.line)
        node = last
    return int(node.end_mark.line + (node.end_mark.column > 0))
