"""The sentences that `generate` is given: as arguments, piped in, or in a file of lines or a table."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gaixie.errors import UserError
from gaixie.files import open_bytes, read_arriving_lines, read_lines, suffix
from gaixie.tables import has_han, read_table
from paraphrase.corpus.columns import NO_LABELS

_TABLES = (".csv", ".xlsx", ".xlsm", ".xls", ".json", ".jsonl", ".ndjson", ".yml", ".yaml")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD_LINES = 100


@dataclass(frozen=True)
class Inputs:
    texts: list[str]
    file: Path | None = None
    text_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if not self.texts and self.file is None and sys.stdin.isatty():
            raise UserError("there is nothing to reword; give sentences, or a file with -i")
        if (self.text_column or self.sheet) and self.file in (None, Path("-")):
            raise UserError("--text-column and --sheet choose within a file; name it with -i")
        for text in self.texts:
            if suffix(text) and os.path.isfile(text):  # noqa: PTH113 - Path raises on a long sentence
                raise UserError("is a file, not a sentence; put -i before it, or expand a FAQ with `augment`", text)

    def batches(self) -> Iterator[tuple[list[str], list[list[str]] | None]]:
        """Sentences, and each one's slot values if a table gives any. Piped lines come as soon as they arrive."""
        yield [text.encode(errors="replace").decode() for text in self.texts], None
        if self.file == Path("-") or (self.file is None and not self.texts):
            for lines in read_arriving_lines(sys.stdin.buffer, self.encoding):
                yield _first_fields(lines), None
        elif self.file and (self.text_column or self.sheet or _is_table(self.file, self.encoding)):
            from paraphrase.faq.document import open_faq  # openpyxl is slow to import

            faq = open_faq(
                self.file,
                sheet=self.sheet,
                text_column=self.text_column,
                label_column=NO_LABELS,
                encoding=self.encoding,
            )
            yield [question.text for question in faq.questions], [question.values for question in faq.questions]
        elif self.file:
            yield _first_fields(read_lines(self.file, self.encoding)), None


def _first_fields(lines: Iterable[str]) -> list[str]:
    """Only what stands before a tab counts, as in the demo's `gen` file."""
    return [line.partition("\t")[0] for line in lines]


def _is_table(file: Path, encoding: str | None) -> bool:
    """A file with tabs is read by line, unless its sentences are not in the first column."""
    if not file.is_file():
        return False
    with open_bytes(file) as stream:
        if suffix(file) in _TABLES or stream.peek().startswith(_WORKBOOKS):
            return True
    head = [line for line in islice(read_lines(file, encoding), _HEAD_LINES) if line.strip()]
    if 2 * sum("\t" in line for line in head) <= len(head):
        return False
    table = read_table(file, encoding)
    chinese = [column for column in range(table.width) if any(map(has_han, table.values(column)))]
    return (table.named("sentence") or chinese or [0])[0] != 0
