"""The command that expands a table of questions."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gaixie.console import Encoding
from gaixie.errors import check_range
from paraphrase.cli.options import (
    Count,
    Keep,
    KeepFile,
    LabelColumn,
    ModelPath,
    TextColumn,
    kept_terms,
    load_paraphraser,
)
from paraphrase.limits import MAX_RESULTS


def augment(
    file: Annotated[Path, Argument(help="Questions: CSV, TSV, JSON Lines, xlsx or plain lines.")],
    output: Annotated[Path, Option("-o", "--output", help="A .csv, .tsv, .xlsx, .jsonl or .txt file.")],
    model: ModelPath = None,
    n: Count = 5,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    exclude: Annotated[
        list[Path] | None, Option(help="A test set, whose sentences are never added. Repeat for more.")
    ] = None,
    keep: Keep = None,
    keep_file: KeepFile = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file that augment did not write.")] = False,
    encoding: Encoding = None,
) -> None:
    """Add paraphrases to a table of questions, and count them for each label."""
    from paraphrase.faq import job
    from paraphrase.faq.questions import read_questions

    check_range("-n", n, 1, MAX_RESULTS)
    job.check_output(output, [file, keep_file, *(exclude or ())], overwrite=overwrite)
    questions = read_questions(file, text_column, label_column, encoding)
    excluded = [text for path in exclude or () for text in job.read_sentences(path, encoding)]
    terms = kept_terms(keep, keep_file, encoding)
    reword = partial(load_paraphraser(model).generate, n=n, keep=terms)
    print(job.augment(questions, output, reword, n, excluded).summary())
