"""Time and score `embedding train` beside fastText and gensim; then the twin test, and a small corpus.

The data folder holds text/modern.txt.xz, similarity/, analogy/ and intents/shop/logs.txt. Times are for the whole
process, saving included, with Numba's kernels compiled.
"""

import random
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Annotated

from processes import embedding
from typer import Option
from updates import train_on_the_start, twin_test
from vector_peers import Data, Threads, load_gensim, prepare, similarity, train_fasttext, train_gensim

from embedding import WordVectors, train
from embedding.evaluation import evaluate
from gaixie.console import run_script
from gaixie.files import read_lines
from gaixie.segmenting import Segmenter

VARIANTS = {"gaixie": [], "gaixie --no-subwords": ["--no-subwords"]}
CBOW_VARIANTS = {"gaixie --cbow": ["--cbow"], "gaixie --cbow --no-subwords": ["--cbow", "--no-subwords"]}
RENAMED_WORDS, RENAMED_LINES = 20, 30


def scores(vectors: WordVectors, data: Path) -> str:
    """The cells for similarity on covered pairs and on all pairs, and for CA8's two halves."""
    analogies = [
        evaluate(vectors, data / f"analogy/CA8_{kind}.txt").value or 0 for kind in ("morphological", "semantic")
    ]
    figures = [similarity(vectors, data), similarity(vectors, data, compose=True), *analogies]
    return " | ".join(f"{figure:.1f}" for figure in figures)


def compare(corpus: Path, folder: Path, data: Path, threads: int, peers: bool, variants: dict[str, list]) -> None:
    """Print a row for each trainer. fastText's unknown words get its own n-grams, and gaixie composes the others'."""
    times = " | ".join(["Time", *["Times fastText's speed", "Times gensim's"] * peers])
    print(f"| | {times} | Covered pairs | All pairs | CA8 morphological | CA8 semantic |")
    print("|---" * (6 + 2 * peers) + "|")
    peer_seconds: list[float] = []

    def row(name: str, seconds: float, vectors: WordVectors) -> None:
        ratios = "".join(f" | {peer / seconds:.1f}×" for peer in peer_seconds)
        print(f"| {name} | {seconds:.1f} s{ratios} | {scores(vectors, data)} |", flush=True)

    if peers:
        fasttext, gensim = folder / "fasttext.bin", folder / "gensim"
        peer_seconds += [train_fasttext(corpus, fasttext, threads), train_gensim(corpus, gensim, threads)]
        row("fastText", peer_seconds[0], WordVectors.load(fasttext))
        row("gensim", peer_seconds[1], load_gensim(gensim))
    for name, flags in variants.items():
        seconds = embedding("train", corpus, "-o", folder / "ours", "--overwrite", "--threads", threads, *flags)[0]
        row(name, seconds, WordVectors.load(folder / "ours"))
    print()


def small_corpus(file: Path, folder: Path, threads: int) -> None:
    """Rename a word in 30 lines, train under the defaults, and rank the original among the new name's neighbours."""
    chooser, lines = random.Random(0), list(map(Segmenter().cut, read_lines(file)))
    counts = Counter(word for line in lines for word in dict.fromkeys(line))
    eligible = [word for word, count in counts.items() if len(word) > 1 and count >= 2 * RENAMED_LINES]
    ranks = []
    for original in chooser.sample(eligible, RENAMED_WORDS):
        text = [list(line) for line in lines]
        for line in chooser.sample([line for line in text if original in line], RENAMED_LINES):
            line[:] = ["twin" if word == original else word for word in line]
        vectors = train(text, folder / "renamed", threads=threads, overwrite=True)
        ranks.append(1 + [word for word, _ in vectors.neighbors("twin", len(vectors))].index(original))
    print(f"Small corpus: the original's median rank is {median(ranks):g}, of {sorted(ranks)}.")


def main(
    data: Data,
    peers: Annotated[bool, Option(help="Run fastText and gensim, which take most of the time.")] = True,
    cbow: Annotated[bool, Option(help="Add rows for CBOW.")] = False,
    threads: Threads = 2,
) -> None:
    """Print Markdown tables of times and scores."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        corpus = prepare(data, folder)
        compare(corpus, folder, data, threads, peers, VARIANTS | (CBOW_VARIANTS if cbow else {}))
        twin_test(folder, *train_on_the_start(corpus, folder, threads), threads, seed=0, peer=False)
        small_corpus(data / "intents/shop/logs.txt", folder, threads)


if __name__ == "__main__":
    run_script(main)
