"""Are the paraphrases right and new, and do they help a classifier? docs/benchmarks.md defines the measures.

"Right" needs labels. Results that have none yet are written to WORK/unlabelled-*.tsv. Have a model label them with
scripts/build/transformer/labelling.py, put the labels into WORK/labels/, and run this again. WORK keeps the results,
so give new weights a new WORK or delete its `results` folder.
"""

import json
import random
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Annotated

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from typer import Argument

from gaixie.console import run_script
from gaixie.files import read_lines
from paraphrase import Paraphraser
from paraphrase.language.normal_forms import content_characters, key

OURS = Path(__file__).with_name("sentences")
INTENTS, SENTENCES = ("shop", "smp", "massive"), ("standard", "colloquial", "tricky")
# Release 0.1 by the same measures: answered, new a question, lift.
RELEASED = {"shop": (85, 0.3, 2.0), "smp": (69, 0.4, 1.0), "massive": (71, 0.3, -0.3)}

Rows = list[list[str]]
paraphraser = cache(Paraphraser.load)


def read_rows(path: Path) -> Rows:
    return [line.split("\t") for line in read_lines(path) if line]


def results_for(sources: list[str], kept: Path, *, fast: bool) -> Rows:
    if not kept.exists():
        answers = [[one.text for one in some] for some in paraphraser().generate(sources, 10, fast=fast)]
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(answers, ensure_ascii=False), "utf-8")
    return list(json.loads(kept.read_bytes()))


def accuracy(train: Iterable[list[str]], test: Rows) -> float:
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True, preprocessor=key)
    classifier = make_pipeline(features, LinearSVC(class_weight="balanced", random_state=0))
    return float(100 * classifier.fit(*zip(*train, strict=True)).score(*zip(*test, strict=True)))


def lift(seeds: Rows, results: Rows, test: Rows) -> float:
    added = [[text, intent] for (_, intent), some in zip(seeds, results, strict=True) for text in some]
    return accuracy(seeds + added, test) - accuracy(seeds, test)


class Report:
    """Prints a row for each system, and gathers the results that lack a label."""

    def __init__(self, work: Path) -> None:
        self._work, self._unlabelled = work, dict[tuple[str, str], set[str]]()
        rows = [row for folder in (OURS, work / "labels") for file in folder.glob("*.tsv") for row in read_rows(file)]
        self._right = {(source, marked[1:]): marked[0] == "+" for source, *some in rows for marked in some}
        self.row("set", "system", "answered", "results", "new", "right", "right, new", "lift")

    def add(self, name: str, system: str, sources: list[str], results: Rows, gain: float | None = None) -> None:
        pairs = [(source, text) for source, some in zip(sources, results, strict=True) for text in some]
        new = [pair for pair in pairs if content_characters(pair[1]) - content_characters(pair[0])]
        right: list[float | str] = ["", ""]
        if all(pair in self._right for pair in pairs):
            right = [
                100 * mean(self._right[pair] for pair in pairs),
                sum(map(self._right.__getitem__, new)) / len(sources),
            ]
        elif system == "default" or name == "tricky":
            for source, text in set(pairs) - self._right.keys():
                self._unlabelled.setdefault((name, source), set()).add(text)
        counts = 100 * mean(map(bool, results)), len(pairs) / len(sources), len(new) / len(sources)
        self.row(name, system, *counts, *right, "" if gain is None else f"{gain:+.1f}")

    def row(self, *cells: float | str) -> None:
        print("".join(f"{cell:>12}" if isinstance(cell, str) else f"{cell:12.1f}" for cell in cells))

    def write_unlabelled(self) -> None:
        for file in self._work.glob("unlabelled-*.tsv"):
            file.unlink()
        for (name, source), texts in sorted(self._unlabelled.items()):
            with (self._work / f"unlabelled-{name}.tsv").open("a", encoding="utf-8") as output:
                print(source, *random.Random(source).sample(sorted(texts), len(texts)), sep="\t", file=output)


def main(
    data: Annotated[Path, Argument(help="The folder that holds intents/.")],
    work: Annotated[Path, Argument(help="A folder for results and labels.")],
) -> None:
    report, systems = Report(work), {"default": False, "--fast": True}
    for name in SENTENCES:
        sources = list(read_lines(OURS / f"{name}.txt"))
        for system, fast in systems.items():
            report.add(name, system, sources, results_for(sources, work / f"results/{name}.{system}.json", fast=fast))
    for name in INTENTS:
        seeds, test, large = (read_rows(data / "intents" / name / f"{part}.tsv") for part in ("seed", "test", "llm"))
        sources = [text for text, _ in seeds]
        for system, fast in systems.items():
            results = results_for(sources, work / f"results/{name}.{system}.json", fast=fast)
            report.add(name, system, sources, results, lift(seeds, results, test))
        answered, new, gain = RELEASED[name]
        report.row(name, "0.1", answered, "", new, "", "", f"{gain:+.1f}")
        report.add(name, "large model", sources, large, lift(seeds, large, test))
    report.write_unlabelled()
    rows = read_rows(data / "intents/shop/rewrites.tsv")
    area = roc_auc_score([row[2] == "1" for row in rows], paraphraser().score(row[:2] for row in rows))
    print(f"the scorer's AUC on shop/rewrites.tsv: {area:.3f}")


if __name__ == "__main__":
    run_script(main)
