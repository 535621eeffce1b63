"""The command that expands a FAQ."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gaixie.console import Encoding, Overwrite
from gaixie.errors import UserError, check_range
from gaixie.files import real_path
from gaixie.storage import atomic_file, check_output
from paraphrase.cli.options import (
    Count,
    Fast,
    GuardsFlag,
    Keep,
    KeepFile,
    LabelColumn,
    ModelPath,
    Sheet,
    SynonymsFile,
    TextColumn,
    VectorsPath,
    kept_terms,
    load_paraphraser,
)
from paraphrase.limits import MAX_RESULTS

_GAP_LINES = 3


def augment(
    file: Annotated[Path, Argument(help="Questions: a table, JSON, Rasa's data, BIO tags or plain lines.")],
    output: Annotated[Path, Option("-o", "--output", help="In the same format, or .csv, .tsv, .xlsx, .jsonl, .txt.")],
    model: ModelPath = None,
    n: Count = 5,
    sheet: Sheet = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    logs: Annotated[Path | None, Option(help="Real messages. Those that reword a question are added too.")] = None,
    log_column: Annotated[str | None, Option(help="The column of messages, if the logs are a table.")] = None,
    exclude: Annotated[
        list[Path] | None, Option(help="A test set, whose sentences are never added. Repeat for more.")
    ] = None,
    dropped: Annotated[Path | None, Option(help="Write a table of the dropped results and the reasons.")] = None,
    keep: Keep = None,
    keep_file: KeepFile = None,
    synonyms: SynonymsFile = None,
    vectors: VectorsPath = None,
    fast: Fast = False,
    guards: GuardsFlag = "strict",
    overwrite: Overwrite = False,
    encoding: Encoding = None,
) -> None:
    """Add paraphrases to a FAQ, in its own layout, and count them for each label."""
    from paraphrase.faq import job
    from paraphrase.faq.document import open_faq
    from paraphrase.faq.logs import read_log
    from paraphrase.generators.synonyms import Synonyms
    from paraphrase.options import Options

    check_range("-n", n, 1, MAX_RESULTS)
    for path in filter(None, [output, dropped]):
        check_output(path, overwrite=overwrite, inputs=[file, logs, keep_file, synonyms, vectors, *(exclude or ())])
    if dropped and real_path(dropped) == real_path(output):
        raise UserError("is named by both -o and --dropped; name two files", dropped)
    write_dropped = job.dropped_writer(dropped) if dropped else None

    faq = open_faq(file, sheet=sheet, text_column=text_column, label_column=label_column, encoding=encoding)
    faq.check_writable(output, n)
    job.describe(faq)
    job.warn_of_losses(faq, output)
    excluded = [text for path in exclude or () for text in job.read_sentences(path, encoding)]
    lines = list(read_log(logs, log_column, encoding)) if logs else None
    terms, listed = kept_terms(keep, keep_file, encoding), Synonyms.of(synonyms, encoding)
    options = Options.of(n, keep=terms, guards=guards, fast=fast, synonyms=listed)

    with atomic_file(output) as target:  # opened first, so that a bad place or a second writer is refused at once
        expansion, gaps = job.expand(faq, load_paraphraser(model, vectors).pipeline, options, excluded, lines)
        target.write(faq.write(expansion.added, output))
    if write_dropped:
        write_dropped(expansion)
    print(expansion.summary())
    if gaps:
        print("\nThe commonest lines that match no question:")
        print("\n".join(f"{gap.times:>10}  {' | '.join(gap.lines[:_GAP_LINES])}" for gap in gaps))
