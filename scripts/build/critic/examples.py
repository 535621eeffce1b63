"""Sentences with their rewrites, as the steps of building the critic hand them on."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from sklearn.metrics import roc_auc_score

from gaixie.files import read_lines, visible_files
from gaixie.segmenting import Segmenter
from paraphrase.generators.gru.source import Source
from paraphrase.language.normal_forms import split_words

DATA = Path(__file__).parents[3] / "data"
_HELD_OUT_EVERY = 50


class Example(NamedTuple):
    text: str
    rewrites: list[list[str]]
    chances: list[float]  # that each rewrite is good; empty until they are labelled


def judgements() -> list[Example]:
    """The lines of data/judgements: a sentence, then any rewrites, each a + or - and its words parted by `|`."""
    rows = (line.split("\t") for file in visible_files(DATA / "judgements") for line in read_lines(file))
    return [
        Example(text, [cell[1:].split("|") for cell in cells], [float(cell[0] == "+") for cell in cells])
        for text, *cells in rows
    ]


def labels() -> list[Example]:
    """The GRU's results among the scorer's labels. Many of their sentences were written to trip it."""
    rows = (line.split("\t") for file in sorted(DATA.glob("labels/gru-*.tsv")) for line in read_lines(file))
    return [
        Example(text, _cut_alike(text, [cell[1:] for cell in cells]), [float(cell[0] == "+") for cell in cells])
        for text, *cells in rows
    ]


def _cut_alike(text: str, rewrites: list[str]) -> list[list[str]]:
    """The words of each rewrite, cut as the GRU cut them where they are the source's."""
    source = Source(text, segmenter := Segmenter())
    long = sorted((word for word in source.words if len(word) > 1), key=len, reverse=True)
    copied = re.compile(f"({'|'.join(map(re.escape, long)) or '(?!)'})")
    pieces = (copied.split(rewrite.removesuffix(source.ending)) for rewrite in rewrites)
    return [
        [word for one in some for word in ([one] if one in long else split_words(one, segmenter))] for some in pieces
    ]


def is_held_out(text: str) -> bool:
    """Whether a sentence is kept from the teacher and the critic, to score them on."""
    return crc32(text.encode()) % _HELD_OUT_EVERY == 0


def split(examples: Iterable[Example]) -> tuple[list[Example], list[Example]]:
    """Those with rewrites to train on, and those to score on."""
    parts: tuple[list[Example], list[Example]] = [], []
    for example in examples:
        if example.rewrites:
            parts[is_held_out(example.text)].append(example)
    return parts


def report(held_out: list[Example], logits: np.ndarray) -> None:
    good = np.concatenate([example.chances for example in held_out]) > 0.5
    area = roc_auc_score(good, logits)
    print(f"{len(good):,} held-out rewrites, {good.mean():.0%} of them good: area under the ROC curve {area:.3f}")


def read(path: Path) -> list[Example]:
    return [Example(*json.loads(line)) for line in read_lines(path)]


def write(path: Path, examples: Iterable[Example]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(example, ensure_ascii=False) + "\n" for example in examples)
