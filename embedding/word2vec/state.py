"""Everything that training leaves for the next update, and its place in a vector directory."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from embedding.formats.native import KIND, TRAINING, write_arrays
from embedding.vectors import WordVectors
from embedding.word2vec.settings import Settings
from gaixie.files import StrPath
from gaixie.segmenting import SegmenterName

_HIDDEN = "\0"  # starts the fingerprint that stands for an unpublished word


@dataclass
class State:
    """Words are in three groups: published, then waiting (trained but hidden), then those that are only counted.

    Unpublished words are stored as fingerprints, and stay so until `reveal` meets them again.
    """

    words: list[str]
    counts: np.ndarray  # [words] int64: occurrences in all text so far
    inputs: np.ndarray  # [trained, D] float32: the word vectors
    outputs: np.ndarray  # [trained, D] float32: the weights that predict each word from its context
    frozen: np.ndarray  # [published] bool
    settings: Settings
    segmenter: SegmenterName = "jieba-rs"
    terms: tuple[str, ...] = ()
    from_bare: bool = False  # begun from vectors that we did not train, so the outputs are only estimates
    texts: tuple[str, ...] = ()  # the fingerprints of the texts that have been counted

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
        """The words of those rows with their counts, apart from those known only by fingerprint."""
        pairs = zip(self.words[start:stop], self.counts[start:stop].tolist(), strict=True)
        return {word: count for word, count in pairs if not is_hidden(word)}

    def reveal(self, words: Iterable[str]) -> None:
        """Put these words back in the places of their fingerprints."""
        clear = {_fingerprint(word): word for word in words}
        self.words[self.published :] = [clear.get(word, word) for word in self.words[self.published :]]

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
        with KIND.write(directory, {TRAINING: fields}) as draft:
            write_arrays(draft, self.words[: self.published], self.inputs[: self.published])
            folder = draft / TRAINING
            folder.mkdir()
            hidden = [_fingerprint(word).removeprefix(_HIDDEN) for word in self.words[self.published :]]
            (folder / "fingerprints.json").write_text(json.dumps({"words": hidden, "texts": self.texts}), "utf-8")
            np.save(folder / "waiting.npy", self.inputs[self.published :])
            np.save(folder / "outputs.npy", np.ascontiguousarray(self.outputs))
            np.save(folder / "counts.npy", self.counts)
            np.save(folder / "frozen.npy", self.frozen)

    @classmethod
    def load(cls, path: StrPath, **options: Any) -> Self:
        """From any vectors. Bare ones, which we did not train, come frozen, with zeros as counts and output weights.

        No file stays mapped, because Windows could not then replace the directory.
        """
        vectors = WordVectors.load(path, **options)
        manifest = KIND.read(path) if KIND.holds(path) else {}
        if TRAINING not in manifest:
            counts, outputs = np.zeros(len(vectors), np.int64), np.zeros(vectors.matrix.shape, np.float32)
            frozen, settings = np.ones(len(vectors), bool), Settings(dim=vectors.dim)
            return cls(vectors.words, counts, vectors.matrix.copy(), outputs, frozen, settings, from_bare=True)
        folder, fields = Path(path, TRAINING), manifest[TRAINING]
        if manifest["format"] == 1:
            unpublished, texts = json.loads((folder / "words.json").read_bytes()), []
        else:
            fingerprints = json.loads((folder / "fingerprints.json").read_bytes())
            unpublished, texts = [_HIDDEN + word for word in fingerprints["words"]], fingerprints["texts"]
        return cls(
            vectors.words + unpublished,
            np.load(folder / "counts.npy"),
            np.concatenate([vectors.matrix, np.load(folder / "waiting.npy")]),
            np.load(folder / "outputs.npy"),
            np.load(folder / "frozen.npy"),
            Settings(**{"subwords": False} | fields["settings"]),  # format 1 knew only plain word2vec
            fields["segmenter"],
            tuple(fields["terms"]),
            fields["from_bare"],
            tuple(texts),
        )


def is_hidden(word: str) -> bool:
    """Whether an entry of `State.words` is a fingerprint."""
    return word.startswith(_HIDDEN)


def _fingerprint(word: str) -> str:
    return word if is_hidden(word) else _HIDDEN + hashlib.blake2b(word.encode(), digest_size=8).hexdigest()
