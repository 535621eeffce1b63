"""Train GRU models, and score them alone (`--fast`). The data folder holds lcqmc/ and tables/bq_dev.csv."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

from augment import clusters_in
from processes import paraphrase
from typer import Argument, Option

from gaixie.console import application, run
from paraphrase.corpus.pairs import read_examples
from paraphrase.corpus.recipe import Recipe
from paraphrase.generators.gru.locations import MODEL

Data = Annotated[Path, Argument(help="The folder of benchmark data.")]
Work = Annotated[Path, Argument(help="A folder for models.")]

GUARDS = ("strict", "loose")
COLUMNS = ("hit@5", "BLEU", "iBLEU", "answered", "per source", "copies", "facts changed", "stutters")

app = application(__doc__)


def train(model: Path, *flags: object) -> float:
    return paraphrase("train", "--save_dir", model, "--overwrite", *flags)[0]


def scores(model: Path, references: Path, guards: str) -> dict[str, float]:
    flags = ["--model", model, "--guards", guards, "--fast", "--json"]
    return json.loads(paraphrase("evaluate", "-i", references, *flags)[2])["model"]


def print_scores(models: dict[str, Path], references: Path) -> None:
    print(f"| Model | Guards | {' | '.join(COLUMNS)} |\n" + "|---" * (len(COLUMNS) + 2) + "|")
    for name, model in models.items():
        for guards in GUARDS:
            result = scores(model, references, guards)
            print(f"| {name} | {guards} | {' | '.join(f'{result[column]:.1f}' for column in COLUMNS)} |", flush=True)


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return path


def positive_pairs(path: Path) -> list[list[str]]:
    return [example.sentences for example in read_examples(path, Recipe()) if example.same]


@app.command()
def lcqmc(data: Data, work: Work, minutes: Annotated[float, Option(help="The limit on training.")] = 15) -> None:
    """Train on LCQMC, and score on its test split."""
    model = work / f"lcqmc-{minutes:g}"
    seconds = train(model, "--data", data / "lcqmc/train.tsv.xz", "--max-minutes", minutes)
    print_scores({f"LCQMC, {seconds:.0f} s": model}, data / "lcqmc/test.tsv")


@app.command()
def sample(data: Data, work: Work) -> None:
    """Train on the bundled sample, and score on LCQMC's test split."""
    print_scores({f"The sample, {train(work / 'sample'):.0f} s": work / "sample"}, data / "lcqmc/test.tsv")


@app.command()
def vectors(
    data: Data,
    work: Work,
    pairs: Annotated[list[int] | None, Option(help="Sizes to try; 0 is all, for one pass.")] = None,
    seeds: int = 3,
) -> None:
    """Train with and without pretrained vectors, and score on LCQMC's dev split."""
    everything, dev = data / "lcqmc/train.tsv.xz", data / "lcqmc/dev.tsv"
    print("| Pairs | Vectors | Validation loss | hit@5, strict | hit@5, loose |\n" + "|---" * 5 + "|")
    for size in pairs or (1000, 10_000, 0):
        model, flags = work / f"vectors-{size}", ["--data", everything, "--num_passes", 1]
        if size:
            drawn = random.Random(0).sample(positive_pairs(everything), size)
            flags = ["--data", write_rows(work / f"pairs-{size}.tsv", drawn)]
        for name, choice in (("embedded", []), ("none", ["--vectors", "none"])):
            runs = []
            for seed in range(1, seeds + 1):
                train(model, *flags, *choice, "--seed", seed)
                loss = MODEL.read(model)["training"]["position"]["best_loss"]
                runs.append([loss, *(scores(model, dev, guards)["hit@5"] for guards in GUARDS)])
            cells = [
                f"{fmean(x):.{n}f} ± {stdev(x):.{n}f}" for x, n in zip(zip(*runs, strict=True), (3, 1, 1), strict=True)
            ]
            print(f"| {size or 'all'} | {name} | {' | '.join(cells)} |", flush=True)


@app.command()
def fine_tuning(data: Data, work: Work, model: Annotated[Path, Argument(help="A model trained on LCQMC.")]) -> None:
    """Fine-tune on 500 BQ pairs, and score on BQ clusters that share no sentence with them."""
    table, rng = data / "tables/bq_dev.csv", random.Random(0)
    cluster_of, members = clusters_in(table), defaultdict(list)
    for text, cluster in cluster_of.items():
        members[cluster].append(text)
    held_out = set(rng.sample(sorted(members), len(members) // 2))
    pairs = rng.sample([pair for pair in positive_pairs(table) if cluster_of[pair[0]] not in held_out], 500)
    groups = [texts for cluster, texts in members.items() if cluster in held_out and len(texts) > 1]
    references = write_rows(work / "bq-test.tsv", (g[at:] + g[:at] for g in groups for at in range(min(len(g), 5))))

    train(work / "bq-tuned", "--data", write_rows(work / "bq-500.tsv", pairs), "--init_model_path", model)
    train(work / "bq-alone", "--data", work / "bq-500.tsv")
    print_scores({"LCQMC": model, "BQ alone": work / "bq-alone", "Fine-tuned": work / "bq-tuned"}, references)
    print("\nWhat the model keeps, on LCQMC's dev split:\n")
    print_scores({"LCQMC": model, "Fine-tuned": work / "bq-tuned"}, data / "lcqmc/dev.tsv")


if __name__ == "__main__":
    run(app)
