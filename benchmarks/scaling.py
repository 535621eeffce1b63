"""Time the commands on a small input and on a large one, ten times the usual size.

The data folder holds lcqmc/, text/, similarity/ and analogy/. Large tables repeat the real one, each copy with a
place name of its own in front. functions.py does the same for Python; augment.py and serve.py time the other commands.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from paraphrase_quality import Data, positive_pairs, write_rows
from processes import embedding, measure, paraphrase
from typer import Argument

from gaixie.console import run_script
from gaixie.files import read_lines

Timed = Iterator[tuple[str, str, tuple[float, float, str]]]  # a command, its input's size, and its measurements
PLACES = ("北京", "上海", "广州", "深圳", "杭州", "南京", "成都", "武汉", "西安", "重庆")
RANDOM_VECTORS = """
import sys, numpy, embedding
rows = numpy.random.default_rng(0).standard_normal((int(sys.argv[2]), 128), "float32")
words = embedding.WordVectors.load().words + [f"w{row}" for row in range(len(rows))]
embedding.WordVectors(words[: len(rows)], rows).save(sys.argv[1])
"""


def repeated(rows: list[list[str]], count: int) -> Iterator[list[str]]:
    return ([PLACES[at // len(rows) % len(PLACES)] + text for text in rows[at % len(rows)]] for at in range(count))


def repeated_novel(data: Path, folder: Path, copies: int, *, backwards: bool = False) -> Path:
    """With its lines `backwards`, an update takes it for a new text."""
    rows = [[line] for line in read_lines(data / "text/三国演义.txt")] * copies
    return write_rows(folder / "novel.txt", rows[::-1] if backwards else rows)


def paraphrase_commands(data: Path, model: Path, folder: Path, large: bool) -> Timed:
    pairs, lines = (1_340_000, 20_000) if large else (13_400, 200)
    raw = write_rows(folder / "pairs.tsv", repeated(positive_pairs(data / "lcqmc/train.tsv.xz"), pairs))
    rows = write_rows(folder / "rows.tsv", repeated(positive_pairs(data / "lcqmc/dev.tsv"), lines))
    flags = ["--data", folder / "pre-pairs", "--save_dir", folder / "model", "--overwrite", "--num_passes"]
    yield "paraphrase --help", "", paraphrase("--help")
    yield "paraphrase preprocess", f"{pairs:,} pairs", paraphrase("preprocess", "-i", raw, "--mergeDict")
    yield "paraphrase train, up to the first step", f"{pairs:,} pairs", paraphrase("train", *flags, 0)
    yield "paraphrase train, one pass", f"{pairs:,} pairs", paraphrase("train", *flags, 1)
    evaluation = paraphrase("evaluate", "-i", rows, "--model", model, "--fast")
    yield "paraphrase evaluate --fast", f"{lines:,} rows", evaluation


def embedding_commands(data: Path, folder: Path, large: bool) -> Timed:
    words, copies = (1_000_000, 10) if large else (10_000, 1)
    vectors, size = folder / "vectors", f"{words:,} words"
    measure("-c", RANDOM_VECTORS, vectors, str(words))
    novel, more = repeated_novel(data, folder, copies), repeated_novel(data, folder / "more", copies, backwards=True)
    yield "embedding --help", "", embedding("--help")
    yield "embedding train", f"{1.8 * copies:.1f} MB", embedding("train", novel, "-o", folder / "trained")
    yield (
        "embedding update",
        f"{1.8 * copies:.1f} MB",
        embedding("update", folder / "trained", more, "-o", folder / "new"),
    )
    yield "embedding convert, to .bin", size, embedding("convert", vectors, folder / "vectors.bin")
    yield "embedding info, of .bin", size, embedding("info", folder / "vectors.bin")
    yield "embedding neighbors", size, embedding("neighbors", "-v", vectors, "中国")
    yield "embedding analogy", size, embedding("analogy", "-v", vectors, "中国", "北京", "日本")
    yield "embedding evaluate", size, embedding("evaluate", "-v", vectors, data / "similarity/wordsim-297.txt")
    yield "embedding plot", size, embedding("plot", "-v", vectors, "中国", "学校", "-o", folder / "words.png")


def main(data: Data, model: Annotated[Path, Argument(help="A trained paraphrase model.")]) -> None:
    """Print a Markdown table of whole-process times. Run it twice, since a first run compiles the kernels."""
    columns = []
    for large in (False, True):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            columns.append([*paraphrase_commands(data, model, folder, large), *embedding_commands(data, folder, large)])
    print("| Command | Small input | Time | Large input | Time | Peak memory |\n" + "|---" * 6 + "|")
    for (command, small, (quick, _, _)), (_, big, (slow, megabytes, _)) in zip(*columns, strict=True):
        print(f"| `{command}` | {small} | {quick:.2f} s | {big} | {slow:.2f} s | {megabytes:,.0f} MB |")


if __name__ == "__main__":
    run_script(main)
