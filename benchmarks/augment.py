"""Time `augment --fast` beside `generate --fast` on the same questions, as whole processes.

The table holds LCQMC's training questions, each labelled with its cluster of paraphrases.
"""

import csv
import tempfile
from pathlib import Path
from typing import Annotated

import numpy as np
from processes import paraphrase
from typer import Argument, Option

from gaixie.console import run_script
from paraphrase.corpus.clusters import find_clusters
from paraphrase.corpus.pairs import read_examples
from paraphrase.corpus.recipe import Recipe


def clusters_in(path: Path) -> dict[str, int]:
    """Each sentence of a file's positive pairs, and the number of its cluster."""
    numbers: dict[str, int] = {}
    pairs = [example.sentences for example in read_examples(path, Recipe(path)) if example.same]
    ends = np.array([[numbers.setdefault(text, len(numbers)) for text in pair] for pair in pairs if len(pair) == 2])
    texts = list(numbers)
    return {texts[end]: int(cluster) for pair, cluster in zip(ends, find_clusters(ends), strict=True) for end in pair}


def main(
    data: Annotated[Path, Argument(help="The folder that holds lcqmc/train.tsv.xz.")],
    rows: int = 100_000,
    formats: Annotated[str, Option(help="Output formats to time, parted by commas.")] = "csv",
) -> None:
    """Time both commands, and print a Markdown table."""
    questions = list(clusters_in(data / "lcqmc/train.tsv.xz").items())[:rows]
    with tempfile.TemporaryDirectory() as scratch:
        lines, table, small = (Path(scratch, name) for name in ("lines.txt", "table.csv", "small.csv"))
        lines.write_text("".join(f"{text}\n" for text, _ in questions), "utf-8")
        for path, part in ((table, questions), (small, questions[:20])):
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("question", "intent"), *part])
        paraphrase("augment", small, "-o", Path(scratch, "warm.csv"), "--fast")  # warms the caches

        results = {"generate": paraphrase("generate", "-i", lines, "--format", "tsv", "--fast")}
        for ending in formats.split(","):
            output = Path(scratch, f"out.{ending}")
            results[f"augment to .{ending}"] = paraphrase("augment", table, "-o", output, "--fast")
    print(f"| {len(questions):,} rows | Time | Rows a second | Peak memory | Speed against generate |\n{'|---' * 5}|")
    for name, (seconds, megabytes, _) in results.items():
        share = results["generate"][0] / seconds
        print(f"| {name} | {seconds:.1f} s | {len(questions) / seconds:,.0f} | {megabytes:,.0f} MB | {share:.0%} |")


if __name__ == "__main__":
    run_script(main)
