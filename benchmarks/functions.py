"""Time the public Python functions in one process, on the small and large inputs of scaling.py."""

import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated

from paraphrase_quality import Data, positive_pairs
from processes import measure
from scaling import RANDOM_VECTORS, repeated, repeated_novel
from typer import Argument

import embedding
from embedding import WordVectors
from gaixie.console import run_script
from paraphrase import Paraphraser

Calls = Iterator[tuple[str, str, Callable[[], object]]]  # a function, its input's size, and a call of it


def paraphrase_functions(data: Path, model: Path, large: bool) -> Calls:
    paraphraser, count = Paraphraser.load(model), 20_000 if large else 200
    texts = [row[0] for row in repeated(positive_pairs(data / "lcqmc/dev.tsv"), count)]
    yield "Paraphraser.load", "", lambda: Paraphraser.load(model)
    yield "Paraphraser.generate, fast", f"{count:,} sentences", lambda: paraphraser.generate(texts, fast=True)
    few = texts[: count // 100]
    yield "Paraphraser.generate", f"{len(few):,} sentences", lambda: paraphraser.generate(few)
    pairs = list(pairwise(texts))[: count // 10]
    yield "Paraphraser.score", f"{len(pairs):,} pairs", lambda: paraphraser.score(pairs)


def embedding_functions(data: Path, folder: Path, large: bool) -> Calls:
    count, copies = (1_000_000, 10) if large else (10_000, 1)
    measure("-c", RANDOM_VECTORS, folder / "vectors", str(count))
    vectors, words = WordVectors.load(folder / "vectors"), f"{count:,} words"
    novel, megabytes = repeated_novel(data, folder, copies), f"{1.8 * copies:.1f} MB"
    more = repeated_novel(data, folder / "more", copies, backwards=True)
    yield "embedding.train", megabytes, lambda: embedding.train(novel, folder / "trained")
    yield "embedding.update", megabytes, lambda: embedding.update(folder / "trained", more, folder / "new")
    yield "embedding.convert, to .vec", words, lambda: embedding.convert(folder / "vectors", folder / "vectors.vec")
    yield (
        "embedding.extract, 5,000 from .vec",
        words,
        lambda: embedding.extract(vectors.words[:5000], folder / "vectors.vec"),
    )
    yield "WordVectors.load, of .vec", words, lambda: WordVectors.load(folder / "vectors.vec")
    yield "WordVectors.load, of a directory", words, lambda: WordVectors.load(folder / "vectors")
    yield "WordVectors.save, to .bin", words, lambda: vectors.save(folder / "vectors.bin")
    yield "WordVectors.neighbors, of 100 words", words, lambda: vectors.neighbors(vectors.words[:100])
    yield "WordVectors.analogy", words, lambda: vectors.analogy("中国", "北京", "日本")
    yield "WordVectors.similarity", words, lambda: vectors.similarity("中国", "北京")


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main(data: Data, model: Annotated[Path, Argument(help="A trained paraphrase model.")]) -> None:
    """Print a Markdown table of times."""
    columns = []
    for large in (False, False, True):  # the first round only loads kernels and dictionaries
        with tempfile.TemporaryDirectory() as name:
            calls = chain(paraphrase_functions(data, model, large), embedding_functions(data, Path(name), large))
            columns.append([(function, size, seconds(call)) for function, size, call in calls])
    print("| Function | Small input | Time | Large input | Time |\n" + "|---" * 5 + "|")
    for (function, small, quick), (_, big, slow) in zip(*columns[1:], strict=True):
        print(f"| `{function}` | {small} | {quick:.3f} s | {big} | {slow:.3f} s |")


if __name__ == "__main__":
    run_script(main)
