"""The commands that use a model on sentences: `generate` and `evaluate`."""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gaixie.console import AsJson, Encoding, Overwrite
from gaixie.errors import UserError
from gaixie.storage import check_output
from paraphrase.cli.options import (
    Count,
    Fast,
    GuardsFlag,
    Keep,
    KeepFile,
    ModelPath,
    Sheet,
    SynonymsFile,
    TextColumn,
    VectorsPath,
    kept_terms,
    load_paraphraser,
)
from paraphrase.limits import MAX_CHARACTERS, is_too_long
from paraphrase.results import Format, render, render_explained, results_among

log = logging.getLogger(__name__)


def generate(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="Sentences to reword.")] = None,
    file: Annotated[Path | None, Option("-i", "--input", help="Lines, or a table; - is standard input.")] = None,
    model: ModelPath = None,
    n: Count = 5,
    beam_size: Annotated[
        int | None, Option(help="Partial results kept at each step; enough for -n by default.")
    ] = None,
    keep: Keep = None,
    keep_file: KeepFile = None,
    synonyms: SynonymsFile = None,
    vectors: VectorsPath = None,
    fast: Fast = False,
    guards: GuardsFlag = "strict",
    explain: Annotated[bool, Option("--explain", help="Show each result's origin, and what was refused.")] = False,
    form: Annotated[Format, Option("--format", help="`paddle` is the demo's result file.")] = "text",
    attention: Annotated[
        Path | None, Option(help="Draw one sentence's attention into this .png, .svg or .pdf file.")
    ] = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Reword sentences, best first. Where few rewordings can be trusted, few are given."""
    from paraphrase.cli.inputs import Inputs

    inputs = Inputs(texts or [], file, text_column, sheet, encoding)
    terms = kept_terms(keep, keep_file, encoding)
    if attention and (len(texts or ()) != 1 or file or terms or beam_size or guards != "strict"):
        raise UserError("--attention draws one sentence; give exactly one, without -i or flags for the search")
    if attention:
        check_output(attention, overwrite=overwrite)
    if explain and form not in ("text", "jsonl"):
        raise UserError(f"--format {form} has no place for what --explain says; use text or jsonl")
    from paraphrase.generators.synonyms import Synonyms
    from paraphrase.options import Options

    listed = Synonyms.of(synonyms, encoding)
    options = Options.of(n, keep=terms, beam_size=beam_size, guards=guards, fast=fast, synonyms=listed)
    paraphraser, index = load_paraphraser(model, vectors), 0
    for lines, slots in inputs.batches():
        for number, line in enumerate(lines, index + 1):
            if is_too_long(line):
                log.warning("line %d is over %d characters, so it gets no results; split it", number, MAX_CHARACTERS)
        sentences = ["" if is_too_long(line) else line.strip() for line in lines]
        answers = paraphraser.pipeline.stream(sentences, options, slots)
        for line, candidates in zip(lines, answers, strict=True):
            if explain:
                print(render_explained(line, candidates, form))
            else:
                results = results_among(candidates)
                print(render(index, line, results, form, paraphraser.model.segmenter, greedy=beam_size == 1))
            index += 1
        sys.stdout.flush()
    if attention and texts:
        from paraphrase.evaluation.attention import draw_attention

        draw_attention(paraphraser.attention(sentences[0]), attention)


def evaluate(
    file: Annotated[Path, Option("-i", "--input", help="Rows of a source and its human paraphrases.")],
    model: ModelPath = None,
    outputs: Annotated[Path | None, Option(help="Score this `--format tsv` file instead of a model.")] = None,
    synonyms: SynonymsFile = None,
    fast: Fast = False,
    guards: GuardsFlag = "strict",
    as_json: AsJson = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Score paraphrases against human ones, beside the baseline of echoing the input."""
    from paraphrase.evaluation import report as evaluation

    def paraphrase(sources: list[str]) -> list[list[str]]:
        if outputs:
            return evaluation.read_outputs(outputs, len(sources), encoding)
        from paraphrase.generators.synonyms import Synonyms

        listed = Synonyms.of(synonyms, encoding)
        answers = load_paraphraser(model).generate(sources, guards=guards, fast=fast, synonyms=listed)
        return [[result.text for result in results] for results in answers]

    scores = evaluation.evaluate(file, paraphrase, encoding, sheet)
    if as_json:
        print(json.dumps(scores))
        return
    print(f"{'':<14}{'model':>7}{'echo':>7}")
    for name, value in scores["model"].items():
        print(f"{name:<14}{value:7.1f}{scores['echo'][name]:7.1f}")


def score(
    file: Annotated[Path, Option("-i", "--input", help="Rows of two sentences.")],
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Print, for each pair, the probability that the second sentence rewords the first well."""
    from paraphrase.evaluation.report import read_scored_pairs
    from paraphrase.ranking.scorer import score_pairs

    for chance in score_pairs(read_scored_pairs(file, encoding, sheet)):
        print(f"{chance:.4f}")


def bleu(
    results: Annotated[Path, Argument(help="A result file in the demo's format, at any beam size.")],
    references: Annotated[Path, Argument(help="A line for each input, ending in its reference.")],
    encoding: Encoding = None,
) -> None:
    """Score one of the demo's result files, as its eval_bleu.sh did."""
    from paraphrase.evaluation.report import paddle_bleu

    print(f"BLEU = {paddle_bleu(results, references, encoding):.2f}")
