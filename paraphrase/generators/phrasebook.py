"""The bundled corpus as a translation memory: the wordings of the groups that mean most nearly what a sentence does."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from embedding.geometry import unit
from gaixie.files import bundled as bundled_data
from paraphrase.language import encoder
from paraphrase.language.encoder import Encoder
from paraphrase.language.sentence import Sentence

CORPUS = bundled_data(str(Path(__file__).parent), "corpus")
_GROUPS, _LEAST_COSINE = 3, 0.74  # below it, a group seldom means the same


class Phrasebook:
    """A group is a line of wordings, parted by tabs."""

    def __init__(self, groups: Sequence[str], encoder: Encoder) -> None:
        self._groups, self._encoder = groups, encoder
        self.centres = unit(encoder.sentences(groups))

    def group(self, number: int) -> list[str]:
        return self._groups[number].split("\t")

    def wordings(self, sentence: Sentence) -> list[str]:
        """Those of the nearest groups, which may not mean the same."""
        cosines = self.centres @ unit(self._encoder.sentences([sentence.text]))[0]
        near = np.flatnonzero((cosines >= _LEAST_COSINE) & sentence.is_mandarin())
        nearest = near[np.argsort(-cosines[near])[:_GROUPS]]
        return [sentence.with_ending(one) for number in nearest for one in self.group(number)]


@cache
def bundled() -> Phrasebook:
    lines = [line for file in sorted(CORPUS.glob("*.tsv")) for line in file.read_text("utf-8").splitlines()]
    return Phrasebook(lines, encoder.bundled())
