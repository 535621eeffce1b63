"""What the vector benchmarks share: the segmented corpus, the peers and the scores."""

import lzma
from pathlib import Path
from statistics import fmean
from typing import Annotated

from processes import embedding, measure
from typer import Argument, Option

from embedding import WordVectors
from embedding.evaluation import evaluate
from gaixie.segmenting import Segmenter

Data = Annotated[Path, Argument(help="The folder of benchmark data.")]
Threads = Annotated[int, Option(help="Threads for each side.")]

GENSIM = """
import sys
from gensim.models import Word2Vec
corpus, output, threads = sys.argv[1:]
Word2Vec(corpus_file=corpus, vector_size=128, sg=1, workers=int(threads),
         window=5, negative=5, min_count=5, sample=1e-3, epochs=5).save(output)
"""
FASTTEXT = """
import sys, fasttext
corpus, output, threads = sys.argv[1:]
fasttext.train_unsupervised(corpus, model="skipgram", dim=128, thread=int(threads), minn=1, maxn=3,
                            ws=5, neg=5, minCount=5, t=1e-3, epoch=5, verbose=0).save_model(output)
"""


def prepare(data: Path, folder: Path) -> Path:
    """Segment the corpus, and compile the kernels."""
    corpus, small, cut = folder / "segmented.txt", folder / "small.txt", Segmenter().cut
    with lzma.open(data / "text/modern.txt.xz", "rt", encoding="utf-8") as lines, corpus.open("wb") as output:
        output.writelines(f"{' '.join(cut(line))}\n".encode() for line in lines)
    small.write_text("a b c d e\n" * 1000)
    embedding("train", small, "-o", folder / "small")
    small.write_text("a b new d e\n" * 1000)
    embedding("update", folder / "small", small, "-o", folder / "small")
    return corpus


def train_gensim(corpus: Path, output: Path, threads: int) -> float:
    """The seconds that gensim's skip-gram takes in `corpus_file` mode, its fastest."""
    return measure("-c", GENSIM, corpus, output, str(threads))[0]


def train_fasttext(corpus: Path, output: Path, threads: int) -> float:
    """The seconds that fastText's skip-gram takes with n-grams of 1 to 3 characters."""
    return measure("-c", FASTTEXT, corpus, output, str(threads))[0]


def load_gensim(path: Path) -> WordVectors:
    """The vectors of a model that this run has just saved."""
    from gensim.models import Word2Vec

    vectors = Word2Vec.load(str(path)).wv
    return WordVectors(vectors.index_to_key, vectors.vectors)


def similarity(vectors: WordVectors, data: Path, *, compose: bool = False) -> float:
    """The mean score on the similarity sets: of the covered pairs, or with `compose` of all."""
    return fmean(evaluate(vectors, file, compose=compose).value or 0 for file in (data / "similarity").iterdir())
