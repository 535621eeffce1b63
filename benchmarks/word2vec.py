"""Time and score `embedding train` beside gensim in `corpus_file` mode, its fastest.

The data folder holds text/modern.txt.xz, similarity/ and analogy/CA8_semantic.txt. Times are for the whole process,
saving included, with Numba's kernels compiled.
"""

import os
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Annotated

from processes import embedding, measure
from typer import Argument, Option

from embedding.evaluation import evaluate
from embedding.vectors import WordVectors
from gaixie.console import run_script

Data = Annotated[Path, Argument(help="The folder of benchmark data.")]
Threads = Annotated[int, Option(help="Threads for each side.")]

CASES = [f"{method}-{dim}" for method in ("skipgram", "cbow") for dim in (100, 128, 300)]
SEGMENT = """
import importlib, lzma, sys
cut = importlib.import_module(sys.argv[1]).cut
with lzma.open(sys.argv[2], "rt", encoding="utf-8") as lines, open(sys.argv[3], "w", encoding="utf-8") as output:
    output.writelines(" ".join(word for word in cut(line) if not word.isspace()) + "\\n" for line in lines)
"""
GENSIM = """
import sys
from gensim.models import Word2Vec
corpus, output, dim, skip_gram, threads = sys.argv[1:3] + list(map(int, sys.argv[3:]))
Word2Vec(corpus_file=corpus, vector_size=dim, sg=skip_gram, workers=threads,
         window=5, negative=5, min_count=5, sample=1e-3, epochs=5).save(output)
"""


def prepare(data: Path, folder: Path) -> Path:
    """Segment the corpus, compile the kernels, and let OpenBLAS choose its own code for both sides."""
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    corpus, small = folder / "segmented.txt", folder / "small.txt"
    measure("-c", SEGMENT, "rjieba", data / "text/modern.txt.xz", corpus)
    small.write_text("a b c d e\n" * 1000)
    embedding("train", small, "-o", folder / "small")
    small.write_text("a b new d e\n" * 1000)
    embedding("update", folder / "small", small, "-o", folder / "small")
    return corpus


def train_gensim(corpus: Path, output: Path, dim: int, cbow: bool, threads: int) -> float:
    """The seconds that gensim takes."""
    return measure("-c", GENSIM, corpus, output, *map(str, (dim, int(not cbow), threads)))[0]


def load_gensim(path: Path) -> WordVectors:
    """The vectors of a model that this run has just saved."""
    from gensim.models import Word2Vec

    vectors = Word2Vec.load(str(path)).wv
    return WordVectors(vectors.index_to_key, vectors.vectors)


def similarity(vectors: WordVectors, data: Path) -> float:
    """The mean score on the similarity sets."""
    return fmean(evaluate(vectors, file).value or 0 for file in sorted((data / "similarity").iterdir()))


def quality(vectors: WordVectors, data: Path) -> tuple[float, float]:
    """Mean similarity and CA8."""
    return similarity(vectors, data), evaluate(vectors, data / "analogy/CA8_semantic.txt").value or 0


def compare_memory(corpus: Path, folder: Path, threads: int) -> None:
    """Peak memory on the corpus and on ten copies of it, at the same vocabulary."""
    flags = ["-o", folder / "ours", "--overwrite", "--cbow", "--epochs", 1, "--threads", threads]
    once, tenfold = (embedding("train", *[corpus] * n, "--min-count", 5 * n, *flags)[1] for n in (1, 10))
    print(f"Peak memory: {once:.0f} MB on the corpus, {tenfold:.0f} MB on ten copies ({tenfold / once - 1:+.1%}).\n")


def main(
    data: Data,
    case: Annotated[list[str] | None, Option(help=f"Any of {', '.join(CASES)}, or none; all by default.")] = None,
    raw: Annotated[bool, Option(help="Add skipgram-128 from raw text: jieba's time plus gensim's.")] = True,
    memory: Annotated[bool, Option(help="Measure peak memory on the corpus and on ten copies.")] = True,
    threads: Threads = 2,
) -> None:
    """Print a Markdown table of times and scores."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, raw_corpus = Path(temporary), data / "text/modern.txt.xz"
        corpus = prepare(data, folder)
        if memory:  # first, since a child's peak starts from its parent's
            compare_memory(corpus, folder, threads)

        def row(name: str, text: Path, flags: list[object], peer_seconds: float) -> None:
            seconds = embedding("train", text, "-o", folder / "ours", "--overwrite", "--threads", threads, *flags)[0]
            ours, peer = quality(WordVectors.load(folder / "ours"), data), quality(load_gensim(folder / "peer"), data)
            times = f"{seconds:.1f} s | {peer_seconds:.1f} s | {peer_seconds / seconds:.1f}×"
            print(f"| {name} | {times} | {ours[0]:.1f} | {peer[0]:.1f} | {ours[1]:.1f} | {peer[1]:.1f} |", flush=True)

        print("| Case | gaixie | gensim | Ratio | Similarity | gensim's | CA8 | gensim's |\n" + "|---" * 8 + "|")
        for name in filter(CASES.__contains__, case or CASES):
            dim, cbow = int(name.split("-")[1]), name.startswith("cbow")
            peer_seconds = train_gensim(corpus, folder / "peer", dim, cbow, threads)
            row(name, corpus, ["--dim", dim, *["--cbow"] * cbow], peer_seconds)
            if raw and name == "skipgram-128":
                cutting = measure("-c", SEGMENT, "jieba", raw_corpus, folder / "jieba.txt")[0]
                row(
                    f"from raw text (jieba's {cutting:.1f} s added to gensim's)", raw_corpus, [], cutting + peer_seconds
                )


if __name__ == "__main__":
    run_script(main)
