"""The encoder: sentence vectors that lie close together for the wordings of one meaning.

A sentence's vector is the sum of those of its characters and pairs of characters. They were fitted so that synonyms
cancel and small words weigh little, so the distance between two sentences is what one says and the other does not.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from paraphrase.language.normal_forms import key
from paraphrase.language.retrieval import grams

FILE = Path(__file__).with_name("encoder.safetensors")
_LEVELS = 31  # either side of zero, in the stored table


class Encoder(NamedTuple):
    codes: np.ndarray  # [G], sorted: the characters and pairs that have a vector
    table: np.ndarray  # [G, dimensions]

    def sentences(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, dimensions]"""
        return self.phrases(framed(texts))

    def phrases(self, keys: Sequence[str]) -> np.ndarray:
        """The same for parts of sentences, which are taken as they are spelt."""
        return np.asarray(self.counts(keys) @ self.table)

    def counts(self, keys: Sequence[str]) -> sparse.csr_array:
        """[keys, G]: how often each key holds each character and pair."""
        rows, codes = grams(keys)
        places = np.minimum(self.codes.searchsorted(codes), len(self.codes) - 1)
        known = (self.codes[places] == codes).astype(np.float32)
        return sparse.csr_array((known, (rows, places)), (len(keys), len(self.codes)))

    def save(self, path: Path = FILE) -> None:
        scales = np.abs(self.table).max(1, keepdims=True) / _LEVELS
        path.write_bytes(
            save({"codes": self.codes, "table": np.rint(self.table / scales).astype(np.int8), "scales": scales})
        )

    @classmethod
    def load(cls, path: Path = FILE) -> "Encoder":
        tensors = load_file(path)
        return cls(tensors["codes"], tensors["table"] * tensors["scales"])


def framed(texts: Sequence[str]) -> list[str]:
    """Keys between edges, so that a sentence's first and last characters have pairs of their own."""
    return [f"^{key(text)}$" for text in texts]


@cache
def bundled() -> Encoder:
    return Encoder.load()
