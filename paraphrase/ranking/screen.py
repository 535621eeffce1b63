"""The screen: a small network that judges a rewrite by the corpus's evidence, far sooner than the transformer."""

from collections.abc import Sequence
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from paraphrase.ranking.evidence import UNITS, Changes, Evidence, Partners, edits
from paraphrase.transformer.runtime import WEIGHTS

FILE = WEIGHTS / "screen.safetensors"  # beside the transformer, since the two are calibrated together


class Screen(NamedTuple):
    evidence: Evidence
    layers: list[np.ndarray]  # the hidden layer's weights and biases, then the output's
    corrections: np.ndarray  # [EDIT_BUCKETS]: what each edit adds to the log-odds

    def logits(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """The log-odds that each pair's second text rewords its first well."""
        features = inputs(self.evidence, pairs).reshape(len(pairs), len(self.layers[0]))
        corrections = [self.corrections[edits(*pair)].sum(dtype=float) for pair in pairs]
        return np.asarray(network(self.layers, features) + corrections)

    def save(self, path: Path = FILE) -> None:
        tensors = {"ngrams": self.evidence.ngrams, "corrections": self.corrections}
        tensors |= {f"layer{at}": layer for at, layer in enumerate(self.layers)}
        for name, (ids, kept, seen, partners) in self.evidence.changes.items():
            tensors |= {
                name: np.frombuffer("\n".join(ids).encode(), np.uint8),
                f"{name}.kept": kept,
                f"{name}.seen": seen,
            }
            for at, (codes, affinities) in enumerate(partners):  # steps compress far better than sorted codes
                tensors |= {f"{name}.steps{at}": np.diff(codes, prepend=0), f"{name}.affinities{at}": affinities}
        path.write_bytes(save(tensors))

    @classmethod
    def load(cls, path: Path = FILE) -> "Screen":
        tensors = load_file(path)

        def numbered(name: str) -> list[np.ndarray]:
            return [tensors[f"{name}{at}"] for at in takewhile(lambda at: f"{name}{at}" in tensors, count())]

        def changes(name: str) -> Changes:
            ids = dict(zip(tensors[name].tobytes().decode().split("\n"), count()))
            partners = map(Partners, map(np.cumsum, numbered(f"{name}.steps")), numbered(f"{name}.affinities"))
            return Changes(ids, tensors[f"{name}.kept"], tensors[f"{name}.seen"], list(partners))

        return cls(
            Evidence({name: changes(name) for name in UNITS}, tensors["ngrams"]),
            numbered("layer"),
            tensors["corrections"],
        )


def network(layers: list[np.ndarray], features: np.ndarray) -> np.ndarray:
    inner, inner_bias, outer, outer_bias = layers
    return np.asarray(np.maximum(features @ inner + inner_bias, 0) @ outer + outer_bias)


def inputs(evidence: Evidence, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    """[pairs, features], on a logarithmic scale."""
    features = np.array([evidence.features(*pair) for pair in pairs], np.float64)
    return np.asarray(np.sign(features) * np.log1p(np.abs(features)))


@cache
def bundled() -> Screen:
    return Screen.load()
