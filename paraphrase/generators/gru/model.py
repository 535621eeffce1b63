"""A paraphrase model, and the self-contained directory that stores it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file, save

from gaixie.files import StrPath
from gaixie.segmenting import Segmenter
from paraphrase.corpus.dictionary import FILES, Dictionary
from paraphrase.generators.gru.locations import MODEL, check_trained
from paraphrase.generators.gru.network import SOURCE_TABLE, TARGET_TABLE, Network, Shape
from paraphrase.generators.gru.substitutions import Substitutions

_DICTIONARIES = (*FILES, "output.dict")


@dataclass
class Model:
    """The network reads words by `source` and `target`, and can say those in `outputs`; it copies the rest."""

    network: Network
    source: Dictionary
    target: Dictionary
    outputs: Dictionary
    substitutions: Substitutions
    segmenter: Segmenter

    def describe(self) -> dict[str, Any]:
        """The model's fields in a manifest."""
        return {"shape": asdict(self.network.shape), "segmenter": self.segmenter.name, "terms": self.segmenter.terms}

    def write(self, folder: Path, weights: dict[str, Any]) -> None:
        """Put the model's files, with these trained weights, into a draft directory."""
        for name, dictionary in zip(_DICTIONARIES, (self.source, self.target, self.outputs), strict=True):
            dictionary.save(folder / name)
        edits = ",\n".join(json.dumps(edit, ensure_ascii=False) for edit in self.substitutions.edits)
        (folder / "substitutions.json").write_text(f"[\n{edits}\n]\n", "utf-8")
        (folder / "weights.safetensors").write_bytes(save(self.network.tables() | weights))

    @classmethod
    def load(cls, directory: StrPath) -> "Model":
        directory = Path(directory)
        check_trained(directory)
        manifest = MODEL.read(directory)
        weights = load_file(directory / "weights.safetensors")
        network = Network(Shape(**manifest["shape"]), weights[SOURCE_TABLE], weights.get(TARGET_TABLE))
        network.set_weights(weights)
        source, target, outputs = (Dictionary.load(directory / name, "utf-8") for name in _DICTIONARIES)
        edits = json.loads((directory / "substitutions.json").read_bytes())
        substitutions = Substitutions((tuple(removed), tuple(added)) for removed, added in edits)
        return cls(network, source, target, outputs, substitutions, Segmenter(manifest["segmenter"], manifest["terms"]))
