"""Scoring files of results against files of references."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gaixie.errors import UserError
from gaixie.files import read_lines
from paraphrase.corpus.pairs import read_examples
from paraphrase.corpus.recipe import Recipe
from paraphrase.evaluation.metrics import Bleu, Scorer
from paraphrase.limits import MAX_CHARACTERS, is_too_long
from paraphrase.results import read_paddle_results


def evaluate(
    path: Path,
    paraphrase: Callable[[list[str]], Sequence[Sequence[str]]],
    encoding: str | None = None,
    sheet: str | None = None,
) -> dict[str, dict[str, float]]:
    """The scores of `paraphrase`, and of echoing the input, on rows of a source and its human paraphrases."""
    rows = [row.sentences for row in read_examples(path, Recipe(encoding=encoding, sheet=sheet)) if row.same]
    if not rows or min(map(len, rows)) < 2:
        raise UserError("needs a source and at least one paraphrase of it in every row; add them", path)
    sources = [row[0] for row in rows]
    outputs, score = paraphrase(sources), Scorer(sources, [row[1:] for row in rows])
    return {"model": score(outputs), "echo": score([[source] for source in sources])}


def read_outputs(path: Path, count: int, encoding: str | None = None) -> list[list[str]]:
    """The results in a `--format tsv` file, which must answer `count` sources."""
    lines = list(read_lines(path, encoding))
    if len(lines) < count or any(line.strip() for line in lines[count:]):
        raise UserError(f"has {len(lines)} lines for {count} sources; give one line, even if empty, for each", path)
    return [[text for text in line.split("\t") if text.strip()] for line in lines[:count]]


def paddle_bleu(results: Path, references: Path, encoding: str | None = None) -> float:
    """BLEU of a demo-format result file against references, which are the last field of each line."""
    best = read_paddle_results(results, encoding)
    humans = [line.split("\t")[-1] for line in read_lines(references, encoding)]
    if len(best) != len(humans) or not best:
        raise UserError(f"answers {len(best)} inputs, but {references} has {len(humans)} lines; check both", results)
    return Bleu([[text] for text in humans])(best)


def read_scored_pairs(path: Path, encoding: str | None = None, sheet: str | None = None) -> list[tuple[str, str]]:
    """The two sentences of each row, whatever label stands beside them."""
    rows = [row.sentences for row in read_examples(path, Recipe(encoding=encoding, sheet=sheet))]
    for number, row in enumerate(rows, 1):
        if len(row) != 2 or any(map(is_too_long, row)):
            raise UserError(f"needs two sentences of up to {MAX_CHARACTERS} characters in its pair {number}", path)
    return [(first, second) for first, second in rows]
