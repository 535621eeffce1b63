"""Everything that training leaves for the next update, and its place in a vector directory."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from embedding.formats.native import KIND, write_arrays
from embedding.vectors import WordVectors
from embedding.word2vec.settings import Settings
from gaixie.files import StrPath
from gaixie.segmenting import SegmenterName

_FOLDER = "training"


@dataclass
class State:
    """Words stand in three runs: published, then waiting (trained but hidden), then those that are only counted."""

    words: list[str]
    counts: np.ndarray  # [words] int64: sightings in all text so far
    inputs: np.ndarray  # [trained, D] float32: the word vectors
    outputs: np.ndarray  # [trained, D] float32: the weights that predict each word from its context
    frozen: np.ndarray  # [published] bool
    settings: Settings
    segmenter: SegmenterName = "jieba-rs"
    terms: tuple[str, ...] = ()
    from_bare: bool = False  # begun from vectors that we did not train, so the outputs are only estimates

    @property
    def published(self) -> int:
        return len(self.frozen)

    @property
    def trained(self) -> int:
        return len(self.inputs)

    def vectors(self) -> WordVectors:
        """The published words."""
        return WordVectors(self.words[: self.published], self.inputs[: self.published])

    def counts_between(self, start: int, stop: int) -> dict[str, int]:
        """The words of those rows, with their sightings."""
        return dict(zip(self.words[start:stop], self.counts[start:stop].tolist(), strict=True))

    def save(self, directory: StrPath, losses: list[float]) -> None:
        """Write a vector directory, with what only updates need in a folder of its own."""
        segmenter = State.segmenter if self.segmenter == "none" else self.segmenter  # later text may well be raw
        fields = {
            "settings": asdict(self.settings),
            "segmenter": segmenter,
            "terms": self.terms,
            "from_bare": self.from_bare,
            "losses": losses,
        }
        with KIND.write(directory, {_FOLDER: fields}) as draft:
            write_arrays(draft, self.words[: self.published], self.inputs[: self.published])
            folder = draft / _FOLDER
            folder.mkdir()
            (folder / "words.json").write_text(json.dumps(self.words[self.published :], ensure_ascii=False), "utf-8")
            np.save(folder / "waiting.npy", self.inputs[self.published :])
            np.save(folder / "outputs.npy", np.ascontiguousarray(self.outputs))
            np.save(folder / "counts.npy", self.counts)
            np.save(folder / "frozen.npy", self.frozen)

    @classmethod
    def load(cls, path: StrPath, **options: Any) -> Self:
        """From any vectors. Bare ones, which we did not train, come frozen, with zeros as counts and output weights."""
        vectors = WordVectors.load(path, **options)
        fields = KIND.read(path).get(_FOLDER) if KIND.holds(path) else None
        if fields is None:
            counts, outputs = np.zeros(len(vectors), np.int64), np.zeros(vectors.matrix.shape, np.float32)
            frozen, settings = np.ones(len(vectors), bool), Settings(dim=vectors.dim)
            return cls(vectors.words, counts, vectors.matrix, outputs, frozen, settings, from_bare=True)
        folder = Path(path, _FOLDER)
        return cls(
            vectors.words + json.loads((folder / "words.json").read_bytes()),
            np.load(folder / "counts.npy"),
            np.concatenate([vectors.matrix, np.load(folder / "waiting.npy")]),
            np.load(folder / "outputs.npy", mmap_mode="r"),
            np.load(folder / "frozen.npy"),
            Settings(**fields["settings"]),
            fields["segmenter"],
            tuple(fields["terms"]),
            fields["from_bare"],
        )
