"""Flags that several commands share."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gaixie.segmenting import SegmenterName, read_kept_terms
from paraphrase.generators import Guards
from paraphrase.generators.gru.locations import find_model

if TYPE_CHECKING:
    from paraphrase import Paraphraser

ModelPath = Annotated[
    Path | None, Option("--model", help="A trained model; by default $GAIXIE_MODEL, `model` or the bundled one.")
]
Fast = Annotated[bool, Option("--fast", help="Use the GRU alone: far sooner, but with few new words.")]
GuardsFlag = Annotated[Guards, Option(help="`loose` gives more and freer results of the GRU, many of them wrong.")]
SynonymsFile = Annotated[
    Path | None, Option("--synonyms", help="A group a line, parted by tabs or commas; `A => B` goes one way.")
]
VectorsPath = Annotated[Path | None, Option("--vectors", help="Your word vectors, whose listed terms stay whole.")]
Count = Annotated[int, Option("-n", help="The most paraphrases for each sentence.")]
Keep = Annotated[list[str] | None, Option("--keep", help="A term that must stay unchanged. Repeat for more.")]
KeepFile = Annotated[Path | None, Option(help="Terms that must stay unchanged, one a line.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook, by name or number.")]
TextColumn = Annotated[str | None, Option(help="The column of sentences, by name or number.")]
LabelColumn = Annotated[str | None, Option(help="The column of intents or labels, by name or number.")]
Segmenter = Annotated[SegmenterName | None, Option(help="How to cut words; decided for each file by default.")]


def kept_terms(keep: list[str] | None, keep_file: Path | None, encoding: str | None) -> list[str]:
    return [*(keep or ()), *(read_kept_terms(keep_file, encoding) if keep_file else ())]


def load_paraphraser(model: Path | None, vectors: Path | None = None) -> "Paraphraser":
    model = find_model(model)  # before the second that Paddle takes to load
    gc.disable()  # what loads now stays to the end, and sweeping it would add half to a short command's time
    try:
        from paraphrase import Paraphraser

        return Paraphraser.load(model, vectors=vectors)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # a search makes many short lists, and no cycles
        gc.enable()
