"""From a file of questions to a file that also holds their paraphrases."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from gaixie.errors import UserError
from gaixie.storage import atomic_file
from gaixie.tables import Row, read_table
from paraphrase.faq.expansion import Expansion, Reword, expand
from paraphrase.faq.questions import Questions, distinct
from paraphrase.faq.writing import Sheet, check_fits, write_lines, write_records, writer_for
from paraphrase.limits import MAX_CHARACTERS, is_too_long

log = logging.getLogger(__name__)

ADDED_COLUMNS = ["source_text", "score"]
_LINES_NAMED = 10


def check_output(output: Path, inputs: Iterable[Path | None], *, overwrite: bool) -> None:
    """Refuse an input under any name, and, unless asked, every other file that is not an earlier output."""
    writer_for(output)
    target = output.resolve()
    if not target.is_file():
        return
    if any(path and path.exists() and target.samefile(path) for path in inputs):
        raise UserError("is an input of this command, and is never replaced; name another file with -o", output)
    if not overwrite and target.stat().st_size and not _is_earlier_output(target):
        raise UserError("exists; name another file with -o, or add --overwrite", output)


def read_sentences(path: Path, encoding: str | None = None) -> list[str]:
    """Every cell of a table, so that a test set needs no particular columns."""
    table = read_table(path, encoding)
    cells = (cell for row in chain(table.titles, [Row(0, table.header or [])], table.rows) for cell in row.cells)
    return [text for cell in cells for text in Row(0, cell if isinstance(cell, list) else [cell]).filled()]


def augment(questions: Questions, output: Path, reword: Reword, n: int, excluded: Iterable[str] = ()) -> Expansion:
    """Write each row, and below it a row for each of its paraphrases, of which `reword` gives up to n."""
    write = writer_for(output)
    names, titles = distinct(questions.names + ADDED_COLUMNS), [row.cells for row in questions.titles]
    sheet = Sheet(names, [row.cells for row in questions.rows], titles, questions.text)
    check_fits(sheet, len(questions.rows) * (n + 1), output)
    if write is write_lines and len(questions.names) > 1:
        log.warning("%s will hold the sentences alone; write .csv or .xlsx to keep the other columns", output)
    if write in (write_lines, write_records):
        _warn(questions, questions.titles, f"a title above the table, for which {output} has no place")

    texts, labels = questions.texts(), questions.labels()
    long = [row for row, text in zip(questions.rows, texts, strict=True) if is_too_long(text)]
    _warn(questions, long, f"over {MAX_CHARACTERS} characters, so kept without paraphrases")
    if questions.label is not None:
        bare = [row for row, label in zip(questions.rows, labels, strict=True) if not label]
        _warn(questions, bare, "no label, so the added rows have none either; fill in blank or merged cells")

    with atomic_file(output) as file:  # opened first, so that a bad place or a second writer is refused at once
        expansion = expand(texts, labels, reword, excluded)
        sheet.rows = list(_rows(questions, expansion))
        log.info("writing %s rows to %s", f"{len(sheet.rows):,}", output)
        write(sheet, file)
    return expansion


def _rows(questions: Questions, expansion: Expansion) -> Iterator[list[Any]]:
    for row, results in zip(questions.rows, expansion.added, strict=True):
        yield [*row.cells, None, None]
        before, source, after = row.cells[: questions.text], row.text(questions.text), row.cells[questions.text + 1 :]
        for result in results:
            yield [*before, result.text, *after, source, result.score]


def _is_earlier_output(path: Path) -> bool:
    try:
        header = read_table(path, names=ADDED_COLUMNS).header or []
    except UserError:
        return False
    return len(header) > len(ADDED_COLUMNS) and all(map(str.startswith, header[-2:], ADDED_COLUMNS))


def _warn(questions: Questions, rows: list[Row], problem: str) -> None:
    if rows:
        lines = ", ".join(str(row.line) for row in rows[:_LINES_NAMED])
        more = f" and {len(rows) - _LINES_NAMED:,} more" * (len(rows) > _LINES_NAMED)
        log.warning("%s, line%s %s%s: %s", questions.path, "s" * (len(rows) > 1), lines, more, problem)
