"""A paraphrase model, and the self-contained directory that stores it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from gaixie.files import StrPath
from gaixie.segmenting import Segmenter
from paraphrase.corpus.dictionary import FILES, Dictionary
from paraphrase.generators.gru import embedded
from paraphrase.generators.gru.locations import MODEL, check_trained
from paraphrase.generators.gru.network import SOURCE_TABLE, TARGET_TABLE, ModelConfig, Network
from paraphrase.generators.gru.remembered import RememberedPairs
from paraphrase.generators.gru.substitutions import Substitutions

_DICTIONARIES = (*FILES, "output.dict")
_WEIGHTS, _SUBSTITUTIONS, _TAUGHT, _REMEMBERED = (
    "weights.safetensors",
    "substitutions.json",
    "taught.json",
    "remembered.txt",
)
_FORMAT_1_TAGS = ("?", "nr", "ns", "nt", "nz", "vn", "eng", *"nvadpcumqrtfslijybx")


@dataclass
class Model:
    """The network reads words by `source` and `target`, and can generate those in `outputs`; it copies the rest."""

    network: Network
    source: Dictionary
    target: Dictionary
    outputs: Dictionary
    substitutions: Substitutions
    segmenter: Segmenter
    taught: Sequence[tuple[str, str]] = ()  # the substitutions learned in fine-tuning, as text: 运费 and 邮费
    remembered: RememberedPairs = field(default_factory=RememberedPairs)

    def describe(self) -> dict[str, Any]:
        """The model's fields in a manifest."""
        return {"shape": asdict(self.network.config), "segmenter": self.segmenter.name, "terms": self.segmenter.terms}

    def write(self, folder: Path, weights: dict[str, np.ndarray]) -> None:
        """Put the model's files, with these tables and trained weights, into a draft directory."""
        for name, dictionary in zip(_DICTIONARIES, (self.source, self.target, self.outputs), strict=True):
            dictionary.save(folder / name)
        _write_rows(folder / _SUBSTITUTIONS, self.substitutions.edits)
        _write_rows(folder / _TAUGHT, self.taught)
        (folder / _REMEMBERED).write_bytes(b"\n".join(self.remembered.entries))
        (folder / _WEIGHTS).write_bytes(save(weights))

    def save_compactly(self, directory: Path) -> None:
        """Save a model that was built on the embedded vectors in half precision, and without their rows."""
        checksum = embedded.checksum()
        is_own = _embedded_rows(self.source, checksum, directory) < 0
        weights = self.network.weights() | {SOURCE_TABLE: self.network.tables()[SOURCE_TABLE][is_own]}
        with MODEL.write(directory, self.describe() | {"embedded_vectors": checksum}) as draft:
            self.write(draft, {name: values.astype(np.float16) for name, values in weights.items()})

    @classmethod
    def load(cls, directory: StrPath) -> "Model":
        directory = Path(directory)
        check_trained(directory)
        manifest = MODEL.read(directory)
        source, target, outputs = (Dictionary.load(directory / name, "utf-8") for name in _DICTIONARIES)
        weights = read_tensors(directory / _WEIGHTS)
        table = weights[SOURCE_TABLE]
        if "embedded_vectors" in manifest:
            table = _whole_table(table, source, manifest["embedded_vectors"], directory)
        config = ModelConfig(**{"tags": _FORMAT_1_TAGS} | manifest["shape"])
        network = Network(config, table, weights.get(TARGET_TABLE))
        network.set_weights(weights)
        edits = json.loads((directory / _SUBSTITUTIONS).read_bytes())
        substitutions = Substitutions((tuple(removed), tuple(added)) for removed, added in edits)
        segmenter = Segmenter(manifest["segmenter"], manifest["terms"])
        if manifest["format"] == 1:
            return cls(network, source, target, outputs, substitutions, segmenter)
        taught = [(old, new) for old, new in json.loads((directory / _TAUGHT).read_bytes())]
        remembered = RememberedPairs((directory / _REMEMBERED).read_bytes().splitlines())
        return cls(network, source, target, outputs, substitutions, segmenter, taught, remembered)


def read_tensors(file: Path) -> dict[str, np.ndarray]:
    """In single precision. Format 1 called the layers that generate words `say`."""
    return {
        name.replace("say", "generate"): values.astype(np.float32, copy=False)
        for name, values in load_file(file).items()
    }


def _write_rows(file: Path, rows: Iterable[object]) -> None:
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    file.write_text(f"[\n{lines}\n]\n", "utf-8")


def _embedded_rows(dictionary: Dictionary, checksum: int, directory: Path) -> np.ndarray:
    """Each word's row in the embedded vectors, or -1."""
    index = embedded.vectors(checksum, directory).index
    return np.array([index.get(word, -1) for word in dictionary.words])


def _whole_table(own: np.ndarray, dictionary: Dictionary, checksum: int, directory: Path) -> np.ndarray:
    """The embedded rows of a dictionary's words, with the model's `own` for those that have none."""
    rows = _embedded_rows(dictionary, checksum, directory)
    table = embedded.vectors(checksum, directory).matrix[rows, : own.shape[1]]
    table[rows < 0] = own
    return table
