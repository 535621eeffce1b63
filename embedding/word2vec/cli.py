"""The commands `embedding train` and `embedding update`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from embedding.word2vec.settings import Settings, Thresholds
from gaixie.console import AsJson, Encoding, Overwrite, UserDict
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
    dim: Annotated[int, Option(help="Dimensions of a vector.")] = Settings.dim,
    window: Annotated[int, Option(help="Most context words on each side.")] = Settings.window,
    negative: Annotated[int, Option(help="Negative samples for each prediction.")] = Settings.negative,
    min_count: MinCount = Settings.min_count,
    sample: Annotated[float, Option(help="Thin out words above this frequency; 0 keeps all.")] = Settings.sample,
    epochs: Annotated[int, Option(help="Passes over the text.")] = Settings.epochs,
    cbow: Annotated[bool, Option("--cbow", help="CBOW in place of skip-gram: faster, worse on rare words.")] = False,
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
        dim=dim,
        window=window,
        negative=negative,
        min_count=min_count,
        sample=sample,
        epochs=epochs,
        cbow=cbow,
        threads=threads,
        seed=seed,
        segmenter=segmenter,
        user_dict=user_dict,
        encoding=encoding,
        overwrite=overwrite,
    )


def update(
    vectors: Annotated[Path, Argument(help="A vector directory, or a vector file in any format.")],
    corpus: Corpus,
    output: Output,
    fix_count: Annotated[
        int, Option(help="Freeze old words seen at least this often; 0 freezes them all.")
    ] = Thresholds.fix_count,
    output_count: Annotated[int, Option(help="Publish new words seen at least this often.")] = Thresholds.output_count,
    min_count: MinCount = Thresholds.min_count,
    threads: Threads = None,
    segmenter: Segmenter = None,
    user_dict: UserDict = None,
    dictionary: Annotated[Path | None, Option("--dict", help="The words of a Paddle table, one a line.")] = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Add new words to vectors while old words stay put. -o may name VECTORS itself."""
    from embedding.word2vec import updater

    report = updater.update(
        vectors,
        corpus,
        output,
        fix_count=fix_count,
        output_count=output_count,
        min_count=min_count,
        threads=threads,
        segmenter=segmenter,
        user_dict=user_dict,
        dictionary=dictionary,
        encoding=encoding,
        overwrite=overwrite,
    )
    print(json.dumps(asdict(report), ensure_ascii=False, indent=2) if as_json else report)
