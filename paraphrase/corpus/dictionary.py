"""The demo's dictionaries: one word a line, whose line number is its id."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from embedding.vocabulary import read_dictionary, write_dictionary
from gaixie.errors import UserError

SPECIAL = ("<s>", "<e>", "<unk>")
START, END, UNKNOWN = range(3)
FILES = ("src.dict", "trg.dict")


class Dictionary:
    """Words in id order, the three special ones first."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: row for row, word in reversed(list(enumerate(self.words)))}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dictionary) and self.words == other.words

    def ids(self, words: Iterable[str]) -> np.ndarray:
        return np.array([self._ids.get(word, UNKNOWN) for word in words], np.int64)

    def missing(self, words: Iterable[str]) -> list[str]:
        """Those of `words` that have no id, each once."""
        return [word for word in dict.fromkeys(words) if word not in self._ids]

    @classmethod
    def load(cls, path: Path, encoding: str | None = None) -> "Dictionary":
        words = read_dictionary(path, encoding)
        if tuple(words[:3]) != SPECIAL:
            raise UserError("does not begin with <s>, <e> and <unk>; put them on the first three lines", path)
        return cls(words)

    def save(self, path: Path) -> None:
        write_dictionary(path, self.words)
