"""The command `embedding train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from embedding.word2vec.settings import Settings
from gaixie.console import Encoding, Overwrite, UserDict
from gaixie.segmenting import SegmenterName

Corpus = Annotated[list[Path], Argument(help="Text files or folders: raw or segmented, compressed or not.")]
Output = Annotated[Path, Option("-o", "--output", help="The vector directory to write.")]
MinCount = Annotated[int, Option(help="Train words seen at least this often.")]
Threads = Annotated[int | None, Option(help="All cores by default. With 1, a run can be repeated exactly.")]
Segmenter = Annotated[
    SegmenterName | None, Option(help="How to cut every file. By default only files that look raw are cut.")
]


def train(
    corpus: Corpus,
    output: Output,
    init: Annotated[Path | None, Option(help="Vectors to start from, in any format, or 'embedded'.")] = None,
    dim: Annotated[int | None, Option(help=f"Dimensions of a vector: {Settings.dim}, or those of --init.")] = None,
    window: Annotated[int, Option(help="Most context words on each side.")] = Settings.window,
    negative: Annotated[int, Option(help="Negative samples for each prediction.")] = Settings.negative,
    min_count: MinCount = Settings.min_count,
    sample: Annotated[
        float | None, Option(help="Thin out words above this frequency; 0 keeps all. Chosen by size.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the text: 5, or more for a small one.")] = None,
    cbow: Annotated[bool, Option("--cbow", help="CBOW in place of skip-gram: faster, worse on rare words.")] = False,
    subwords: Annotated[bool, Option(help="Learn characters and n-grams too, or only plain word2vec.")] = True,
    threads: Threads = None,
    seed: Annotated[int, Option(help="Seed of every random choice.")] = Settings.seed,
    segmenter: Segmenter = None,
    user_dict: UserDict = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Train word vectors on your own text."""
    from embedding.word2vec import trainer

    trainer.train(
        corpus,
        output,
        init=init,
        dim=dim,
        window=window,
        negative=negative,
        min_count=min_count,
        sample=sample,
        epochs=epochs,
        cbow=cbow,
        subwords=subwords,
        threads=threads,
        seed=seed,
        segmenter=segmenter,
        user_dict=user_dict,
        encoding=encoding,
        overwrite=overwrite,
    )
