"""What `check` and `augment --logs` find, and what they cost. docs/check.md and docs/augment.md describe both."""

import csv
import json
import random
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from processes import paraphrase
from typer import Argument, Option

from gaixie.console import application, run
from gaixie.files import read_lines
from paraphrase.corpus.questions import Question
from paraphrase.faq import logs as mining
from paraphrase.faq.accuracy import compare
from paraphrase.faq.conflicts import find_conflicts
from paraphrase.faq.document import LOG, Addition
from paraphrase.faq.expansion import Expansion
from paraphrase.faq.meaning import Judge

CORPUS = Path(__file__).parents[1] / "data/corpus"
HELD_OUT = sorted(CORPUS.glob("held-out/*.tsv"))  # no weights were trained on them
PLANTED = 50

Data = Annotated[Path, Argument(help="The folder that holds intents/ and lcqmc/.")]
Least = Annotated[list[float] | None, Option(help="A threshold to try instead of the stored one. Repeat for more.")]
app = application(__doc__)


def rows_of(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in read_lines(path) if line]


def save(path: Path, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("question", "intent"), *rows])
    return path


def judges(thresholds: list[float] | None, stored: str = "same") -> list[Judge]:
    """A judge for each threshold. They score no pair twice."""
    bundled, chances = Judge.bundled(stored), dict[tuple[str, str], float]()

    def score(pairs: Sequence[tuple[str, str]]) -> list[float]:
        new = [pair for pair in pairs if pair not in chances]
        chances.update(zip(new, bundled.score(new), strict=True))
        return [chances[pair] for pair in pairs]

    return [Judge(score, least) for least in thresholds or [bundled.least]]


@app.command()
def conflicts(
    files: Annotated[
        list[Path] | None, Argument(help="Paraphrase groups, as in faqs/; the held-out ones by default.")
    ] = None,
    dev: Annotated[bool, Option("--dev", help="Use the other half of the groups, which is for tuning.")] = False,
    least: Least = None,
) -> None:
    """Each group's first wording is an intent. Fifty get another wording planted under an intent of its own."""
    rng, groups = random.Random(0), [group for file in files or HELD_OUT for group in rows_of(file)]
    rng.shuffle(groups)
    groups = groups[dev::2]
    planted = {(first, rng.choice(others)) for first, *others in groups[:PLANTED]}
    texts = [*(group[0] for group in groups), *sorted(second for _, second in planted)]
    for judge in judges(least, "conflict"):
        findings = find_conflicts([Question(text, str(number)) for number, text in enumerate(texts)], judge)
        reported = {(match.first.text, match.second.text) for match in findings.conflicts}
        false = reported - planted
        print(
            f"threshold {judge.least}: {len(texts)} questions, {judge.spent:,} pairs scored;",
            f"found {len(planted & reported)} of {len(planted)} ({len(planted & reported) / len(planted):.0%});",
            f"{len(false)} of {len(reported)} reported are false ({len(false) / max(len(reported), 1):.0%})",
        )
    for name, pairs in (("missed", planted - reported), ("false", false)):
        print("".join(f"{name}\t{first}\t{second}\n" for first, second in sorted(pairs)), end="")
    print("开通 against 取消 is a conflict:", bool(judge.agreements([("怎么开通会员", "怎么取消会员")])))


@app.command()
def logs(
    data: Data,
    work: Annotated[Path, Argument(help="Keeps the paraphrases, and gets mined.tsv. Labels go into labels.tsv.")],
    least: Least = None,
    fast: Annotated[bool, Option("--fast", help="Make the paraphrases with --fast.")] = False,
    lines: Annotated[int | None, Option(help="Use only the log's first lines.")] = None,
) -> None:
    """The lift on `shop` without and with the mined lines, and the share of them that is labelled right.

    A line of mined.tsv is a question and its lines. labels.tsv is the same, with + or - before each line.
    """
    shop, expanded = data / "intents/shop", work / "paraphrases.jsonl"
    seeds, test = ([(text, intent) for text, intent in rows_of(shop / f"{name}.tsv")] for name in ("seed", "test"))
    work.mkdir(parents=True, exist_ok=True)
    if not expanded.exists():
        paraphrase("augment", save(work / "seeds.csv", seeds), "-o", expanded, "-n", 10, *["--fast"] * fast)
    numbers = {text: number for number, (text, _) in enumerate(seeds)}
    results = [row for row in map(json.loads, read_lines(expanded)) if row["source_text"]]
    labelled = rows_of(work / "labels.tsv") if (work / "labels.tsv").exists() else []
    labels = {(question, marked[1:]): marked[0] == "+" for question, *some in labelled for marked in some}

    def lift(expansion: Expansion) -> float:
        added = [(one.text, seeds[at][1]) for at, some in expansion.added.items() for one in some]
        comparison = compare(seeds, seeds + added, test)
        return comparison.after - comparison.before

    for judge in judges(least):
        expansion = Expansion([Question(*row) for row in seeds], judge, [text for text, _ in test])
        expansion.offer([(numbers[row["source_text"]], Addition(row["question"])) for row in results])
        without = lift(expansion)
        mining.mine(expansion, judge, list(mining.read_log(shop / "logs.txt"))[:lines])
        with_logs = lift(expansion)
        mined = {seeds[at][0]: [one.text for one in some if one.origin == LOG] for at, some in expansion.added.items()}
        pairs = [(question, text) for question, texts in mined.items() for text in texts]
        known = [labels[pair] for pair in pairs if pair in labels]
        print(
            f"threshold {judge.least}: lift {without:+.1f}, and {with_logs:+.1f} with {len(pairs)} mined lines",
            f"({with_logs - without:+.1f}); {sum(known) / max(len(known), 1):.0%} right of the {len(known)} labelled",
        )
    rows = ("\t".join([question, *sorted(texts)]) + "\n" for question, texts in mined.items() if texts)
    (work / "mined.tsv").write_text("".join(rows), "utf-8")


@app.command()
def speed(data: Data, checked: int = 5000, questions: int = 300, lines: int = 100_000) -> None:
    """Time and peak memory of both commands, as whole processes, on LCQMC's training questions."""
    from augment import clusters_in

    rows = list(clusters_in(data / "lcqmc/train.tsv.xz").items())
    intents = list({cluster: (text, cluster) for text, cluster in rows}.values())
    with tempfile.TemporaryDirectory() as scratch:
        log, folder = Path(scratch, "log.txt"), Path(scratch)
        log.write_text("".join(f"{text}\n" for text, _ in rows[:lines]), "utf-8")
        large, small = save(folder / "large.csv", intents[:checked]), save(folder / "small.csv", intents[:questions])
        commands: dict[str, list[object]] = {
            f"check, {checked:,} questions": ["check", large],
            f"augment --logs, {questions} questions, {min(lines, len(rows)):,} lines": (
                ["augment", small, "-o", folder / "out.csv", "--logs", log]
            ),
        }
        print("| Command | Time | Peak memory |\n|---|---|---|")
        for name, command in commands.items():
            seconds, megabytes, _ = paraphrase(*command)
            print(f"| {name} | {seconds:.0f} s | {megabytes:,.0f} MB |")


if __name__ == "__main__":
    run(app)
