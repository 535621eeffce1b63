"""The whole of `augment`: its steps in order, what it says of its input, and the files around it."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from gaixie.storage import atomic_file
from gaixie.tables import Row, SeveralSheets, Table, read_table
from gaixie.tables.workbook import Workbook
from paraphrase.corpus.questions import warn
from paraphrase.corpus.slots import unmarked
from paraphrase.corpus.wordings import Wordings
from paraphrase.faq.document import Faq
from paraphrase.faq.expansion import Expansion
from paraphrase.faq.logs import Gap, mine
from paraphrase.faq.meaning import Judge
from paraphrase.faq.writing import Sheet, writer_for
from paraphrase.limits import MAX_CHARACTERS, is_too_long
from paraphrase.options import Options

if TYPE_CHECKING:
    from paraphrase.pipeline import Pipeline

log = logging.getLogger(__name__)


def expand(
    faq: Faq, pipeline: "Pipeline", options: Options, excluded: Iterable[str] = (), lines: Iterable[str] | None = None
) -> tuple[Expansion, list[Gap]]:
    """Rewords a FAQ, and then searches the `lines` of a log. That search needs the scorer, even with `fast`."""
    judge = Judge.bundled() if options.uses_transformer or lines is not None else None
    expansion = Expansion(faq.questions, judge, excluded, faq.refusal)
    expansion.reword(lambda texts, slots: pipeline.stream(texts, options, slots))
    return expansion, mine(expansion, judge, lines) if judge and lines is not None else []


def describe(faq: Faq) -> None:
    """Logs the columns in use, and the rows that get less than the others."""
    table, names, (text, label, similar) = faq.table, faq.names, faq.columns
    if table.header is None and len(names) > 1:
        log.info("%s seems to have no header; if it has one, name its column with --text-column", table.path)
    labels = f"column {names[faq.label]}" if faq.label is not None else "the sentences" if similar else "none"
    wordings = f"; wordings: {', '.join(str(names[column]) for column in similar)}" * bool(similar)
    sheet = f"sheet {table.format.title}; " if isinstance(table.format, Workbook) else ""
    log.info("%ssentences: column %s; labels: %s%s", sheet, names[text], labels, wordings)
    long = [one.line for one in faq.questions if is_too_long(one.text)]
    warn(table, long, f"over {MAX_CHARACTERS} characters, so kept but not used")
    if label is not None:
        warn(table, [one.line for one in faq.questions if not one.intent], "no label; fill in the blank cells")


def warn_of_losses(faq: Faq, output: Path) -> None:
    """Logs what an output in another format has no place for."""
    if faq.keeps_format(output):
        return
    if output.suffix.lower() == ".txt" and len(faq.names) > 1:
        log.warning("%s will hold the sentences alone; write .csv or .xlsx to keep the other columns", output)
    if output.suffix.lower() in (".txt", ".jsonl", ".json"):
        warn(
            faq.table,
            [row.line for row in faq.table.titles],
            f"a title above the table, for which {output} has no place",
        )


def read_sentences(path: Path, encoding: str | None = None) -> list[str]:
    """Every cell of every sheet, and each wording in one, so that a test set needs no particular columns."""
    try:
        tables = [read_table(path, encoding)]
    except SeveralSheets as error:
        tables = [read_table(path, sheet=title) for title in error.titles]
    return [unmarked(text)[0] for table in tables for text in _sentences(table)]


def dropped_writer(path: Path) -> Callable[[Expansion], None]:
    """What writes the table of dropped results. A name that gives no format is refused at once."""
    write = writer_for(path.with_suffix(".tsv") if path.suffix.lower() == ".txt" else path)

    def write_dropped(expansion: Expansion) -> None:
        rows = []
        for number, addition, kind, reason in expansion.dropped:
            question = expansion.questions[number]
            rows.append([addition.text, question.text, question.intent, addition.origin, kind, reason])
        with atomic_file(path) as file:
            write(Sheet(["text", "source_text", "intent", "origin", "dropped_as", "reason"], rows), file)

    return write_dropped


def _sentences(table: Table) -> Iterator[str]:
    wordings = Wordings(table, table.named("similar"))
    for row in chain(table.titles, [Row(0, table.header or [])], table.rows):
        yield from row.filled()
        yield from (text for cell in row.cells for text in wordings.split(cell))
