"""Does expansion help an intent classifier that has one or two examples of each intent?

The intents are clusters of paraphrases in the BQ corpus (bank questions). Each seed draws the examples anew; the
rest of each cluster is the test set, which is also given as `--exclude`. The classifier is a linear SVM on TF-IDF of
character 1- to 3-grams, with scikit-learn's defaults. Repeating each example shows what more rows alone do.
"""

import random
import warnings
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev
from typing import Annotated

from augment import clusters_in
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from typer import Argument

from gaixie.console import run_script
from paraphrase import Paraphraser
from paraphrase.faq.expansion import expand
from paraphrase.language.normal_forms import core, key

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
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), preprocessor=key)
    classifier = make_pipeline(features, LinearSVC(random_state=0)).fit(*zip(*train, strict=True))
    return 100 * float(classifier.score(*zip(*test, strict=True)))


def trial(paraphraser: Paraphraser, train: Rows, test: Rows) -> tuple[float, float, float, float]:
    """Paraphrases added for each example; accuracy as it is, with repeats in their place, and with them."""
    texts, labels = zip(*train, strict=True)
    added = expand(texts, labels, paraphraser.generate, [text for text, _ in test]).added
    new = [(result.text, label) for results, label in zip(added, labels, strict=True) for result in results]
    repeats = [row for results, row in zip(added, train, strict=True) for _ in results]
    return len(new) / len(train), accuracy(train, test), accuracy(train + repeats, test), accuracy(train + new, test)


def main(
    model: Annotated[Path, Argument(help="A trained model's directory.")],
    data: Annotated[Path, Argument(help="The folder that holds tables/bq_dev.csv.")],
    seeds: int = 5,
) -> None:
    """Print a Markdown table of accuracies: the mean and standard deviation over the seeds."""
    warnings.filterwarnings("ignore", "The number of unique classes")  # one example of each is the point
    paraphraser, intents = Paraphraser.load(model), read_intents(data / "tables/bq_dev.csv")
    print(f"| Examples ({len(intents)} intents) | Test rows | Added each | As it is | Repeated | Expanded | Gain |")
    print(f"{'|---' * 7}|")
    for examples in (1, 2):
        splits = [split(intents, examples, seed) for seed in range(seeds)]
        added, plain, repeated, expanded = zip(*(trial(paraphraser, *rows) for rows in splits), strict=True)
        gains = [after - before for before, after in zip(plain, expanded, strict=True)]
        scores = " | ".join(f"{mean(runs):.1f} ± {stdev(runs):.1f}" for runs in (plain, repeated, expanded, gains))
        print(f"| {examples} | {len(splits[0][1]):,} | {mean(added):.1f} | {scores} |")


if __name__ == "__main__":
    run_script(main)
