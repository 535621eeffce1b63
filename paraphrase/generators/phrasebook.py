"""The bundled corpus as a translation memory: the wordings of the group that is spelt most like a sentence."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gaixie.files import bundled as bundled_data
from paraphrase.language.retrieval import Index

CORPUS = bundled_data(str(Path(__file__).parent), "corpus")
_LEAST_COSINE = 0.55  # below it, a group seldom means the same


class Phrasebook:
    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self._groups = [group for group in groups for _ in group]  # for each wording, its group
        self._wordings = [wording for group in groups for wording in group]
        self._index = Index(self._wordings)

    def wordings(self, texts: Sequence[str]) -> list[list[str]]:
        """For each text the nearest wording, which may not mean the same, then the rest of its group; or nothing."""
        found = self._index.nearest(texts, 1, _LEAST_COSINE)
        return [
            list(dict.fromkeys(one for at, _ in near for one in (self._wordings[at], *self._groups[at])))
            for near in found
        ]


@cache
def bundled() -> Phrasebook:
    lines = (line for file in sorted(CORPUS.glob("*.tsv")) for line in file.read_text("utf-8").splitlines())
    return Phrasebook([line.split("\t") for line in lines])
