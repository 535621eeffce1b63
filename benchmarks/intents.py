"""Does expansion help an intent classifier that has one or two examples of each intent?

The intents are clusters of paraphrases in the BQ corpus (bank questions). Each seed draws the examples anew; the
rest of each cluster is the test set, which is also given as `--exclude`. The classifier is that of
`check --test`. Repeating each example shows what more rows alone do.
"""

import random
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev
from typing import Annotated

from augment import clusters_in
from typer import Argument

from gaixie.console import run_script
from paraphrase import Paraphraser
from paraphrase.faq.accuracy import is_right
from paraphrase.language.normal_forms import core

SMALLEST_INTENT = 4  # distinct sentences, so that at least two are left to test on
Rows = list[tuple[str, str]]  # a text and its label


def read_intents(path: Path) -> list[list[str]]:
    """Clusters, in which no two sentences share a core."""
    clusters = defaultdict(list)
    for text, cluster in {core(text): (text, cluster) for text, cluster in clusters_in(path).items()}.values():
        clusters[cluster].append(text)
    return [texts for texts in clusters.values() if len(texts) >= SMALLEST_INTENT]


def split(intents: list[list[str]], examples: int, seed: int) -> tuple[Rows, Rows]:
    rng = random.Random(seed)
    shuffled = [[(text, str(label)) for text in rng.sample(texts, len(texts))] for label, texts in enumerate(intents)]
    return [row for rows in shuffled for row in rows[:examples]], [row for rows in shuffled for row in rows[examples:]]


def accuracy(train: Rows, test: Rows) -> float:
    return 100 * float(is_right(train, test).mean())


def trial(paraphraser: Paraphraser, train: Rows, test: Rows, *, fast: bool) -> tuple[float, float, float, float]:
    """Paraphrases added for each example; accuracy as it is, with repeats in their place, and with them."""
    rows = [{"text": text, "intent": label} for text, label in train]
    added = [
        row for row in paraphraser.augment(rows, exclude=[text for text, _ in test], fast=fast) if row["source_text"]
    ]
    new, repeats = ([(row[column], row["intent"]) for row in added] for column in ("text", "source_text"))
    return len(new) / len(train), accuracy(train, test), accuracy(train + repeats, test), accuracy(train + new, test)


def main(
    data: Annotated[Path, Argument(help="The folder that holds tables/bq_dev.csv.")],
    seeds: int = 5,
    fast: bool = False,
) -> None:
    """Print a Markdown table of accuracies: the mean and standard deviation over the seeds."""
    paraphraser, intents = Paraphraser.load(), read_intents(data / "tables/bq_dev.csv")
    print(f"| Examples ({len(intents)} intents) | Test rows | Added each | As it is | Repeated | Expanded | Gain |")
    print(f"{'|---' * 7}|")
    for examples in (1, 2):
        splits = [split(intents, examples, seed) for seed in range(seeds)]
        added, plain, repeated, expanded = zip(*(trial(paraphraser, *rows, fast=fast) for rows in splits), strict=True)
        gains = [after - before for before, after in zip(plain, expanded, strict=True)]
        scores = " | ".join(f"{mean(runs):.1f} ± {stdev(runs):.1f}" for runs in (plain, repeated, expanded, gains))
        print(f"| {examples} | {len(splits[0][1]):,} | {mean(added):.1f} | {scores} |")


if __name__ == "__main__":
    run_script(main)
