"""The command `embedding update`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from embedding.word2vec.cli import Corpus, MinCount, Output, Segmenter, Threads
from embedding.word2vec.settings import Thresholds
from gaixie.console import AsJson, Encoding, Overwrite, UserDict


def update(
    vectors: Annotated[Path, Argument(help="A vector directory, a vector file in any format, or 'embedded'.")],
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
    """Add new words to vectors; frequent old words keep their bytes. -o may name VECTORS itself."""
    from embedding.updates import updater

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
