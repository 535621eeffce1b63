"""The scorer: how likely one sentence is to reword another fluently and with the same meaning.

It is a small network over what the corpus, the encoder, the lexicon and the labels say of a pair's differences.
"""

import json
from collections.abc import Sequence
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from scipy.special import expit

from gaixie.progress import progress
from paraphrase.language.normal_forms import simplified
from paraphrase.ranking import distances, edits
from paraphrase.ranking.evidence import NGRAM_BUCKETS, UNITS, Changes, Evidence, Partners, bucket

FILE, THRESHOLDS = Path(__file__).with_suffix(".safetensors"), Path(__file__).with_name("thresholds.json")
EDIT_BUCKETS = 1 << 22
PAIRS_AT_ONCE = 300

Pairs = Sequence[tuple[str, str]]


class Scorer(NamedTuple):
    evidence: Evidence
    edit_weights: np.ndarray  # [EDIT_BUCKETS]; their sums are two more of the network's inputs
    layers: list[np.ndarray]  # the hidden layer's weights and biases, then the output's

    def probabilities(self, pairs: Pairs) -> list[float]:
        """That each pair's second text rewords its first well. Both are in simplified characters."""
        if not pairs:
            return []
        sums = [made @ self.edit_weights for made in edits_made(pairs)]
        logits = network(self.layers, np.column_stack([measures(self.evidence, pairs), *sums]))
        return list(expit(logits.astype(float)).tolist())

    def save(self, path: Path = FILE) -> None:
        """Sparse tables are stored as the steps between their entries, which compress well."""
        tensors: dict[str, np.ndarray] = {}
        for name, table in (("ngrams", self.evidence.ngrams), ("edits", self.edit_weights.astype(np.float16))):
            places = np.flatnonzero(table)
            tensors |= {name: table[places], f"{name}.steps": np.diff(places, prepend=0).astype(np.uint16)}
        tensors |= {f"layer{at}": layer for at, layer in enumerate(self.layers)}
        for name, (ids, kept, seen, partners) in self.evidence.changes.items():
            tensors |= {
                name: np.frombuffer("\n".join(ids).encode(), np.uint8),
                f"{name}.kept": kept,
                f"{name}.seen": seen,
            }
            for at, (codes, affinities) in enumerate(partners):
                tensors |= {f"{name}.steps{at}": np.diff(codes, prepend=0), f"{name}.affinities{at}": affinities}
        path.write_bytes(save(tensors))

    @classmethod
    def load(cls, path: Path = FILE) -> "Scorer":
        tensors = load_file(path)

        def numbered(name: str) -> list[np.ndarray]:
            return [tensors[f"{name}{at}"] for at in takewhile(lambda at: f"{name}{at}" in tensors, count())]

        def changes(name: str) -> Changes:
            ids = dict(zip(tensors[name].tobytes().decode().split("\n"), count()))
            partners = map(Partners, map(np.cumsum, numbered(f"{name}.steps")), numbered(f"{name}.affinities"))
            return Changes(ids, tensors[f"{name}.kept"], tensors[f"{name}.seen"], list(partners))

        def table(name: str, size: int, kind: type) -> np.ndarray:
            values: np.ndarray = np.zeros(size, kind)
            values[tensors[f"{name}.steps"].cumsum()] = tensors[name]
            return values

        evidence = Evidence({name: changes(name) for name in UNITS}, table("ngrams", NGRAM_BUCKETS, np.uint8))
        return cls(evidence, table("edits", EDIT_BUCKETS, np.float32), numbered("layer"))


def network(layers: list[np.ndarray], features: np.ndarray) -> np.ndarray:
    inner, inner_bias, outer, outer_bias = layers
    return np.asarray(np.maximum(features @ inner + inner_bias, 0) @ outer + outer_bias)


def measures(evidence: Evidence, pairs: Pairs) -> np.ndarray:
    """[pairs, features], on a logarithmic scale."""
    counted = [[*evidence.features(*pair), *edits.listed(*pair)] for pair in pairs]
    features = np.column_stack([counted, distances.features(pairs)]).astype(np.float32)
    return np.asarray(np.sign(features) * np.log1p(np.abs(features)))


def edits_made(pairs: Pairs) -> list[sparse.csr_array]:
    """[pairs, EDIT_BUCKETS], for the edits of meaning and for those of wording."""
    tables = []
    for names in (edits.of_meaning, edits.of_wording):
        rows = [sorted(bucket(name) % EDIT_BUCKETS for name in names(*pair)) for pair in pairs]
        columns, starts = [column for row in rows for column in row], np.cumsum([0, *map(len, rows)])
        tables.append(sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), EDIT_BUCKETS)))
    return tables


@cache
def bundled() -> Scorer:
    return Scorer.load()


@cache
def thresholds() -> dict[str, float]:
    """The least probabilities that were fitted for the bundled weights, by name."""
    return dict(json.loads(THRESHOLDS.read_bytes()))


def score_pairs(pairs: Pairs) -> list[float]:
    """The bundled scorer's probabilities for any number of pairs, in either script."""
    plain, chances = [(simplified(first), simplified(second)) for first, second in pairs], list[float]()
    with progress("scoring", len(pairs)) as report:
        for start in range(0, len(plain), PAIRS_AT_ONCE):
            chances += bundled().probabilities(plain[start : start + PAIRS_AT_ONCE])
            report(len(chances))
    return chances
