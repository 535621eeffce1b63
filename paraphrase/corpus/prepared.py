"""Preprocessed data: sentences as ids in mapped arrays, beside the demo's dictionaries and text files."""

import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaixie.segmenting import HAN, Segmenter
from gaixie.storage import Kind
from paraphrase.corpus.dictionary import FILES, Dictionary
from paraphrase.corpus.pairs import SPLITS

KIND = Kind("preprocessed data", 1)
_ARRAYS = ("tokens", "offsets", "train", "test", "gen", "negatives")
_FLAGS = ("has_own_dictionaries", "has_own_test")
_NEEDLESS_SPACE = re.compile(rf"(?<![^\W{HAN}]) | (?![^\W{HAN}])")
_PAIRS_AT_ONCE = 50_000


@dataclass
class Corpus:
    """Sentence i is `tokens[offsets[i]:offsets[i + 1]]`.

    Tokens index `words`, which holds every word whatever the dictionaries' size, so that any word can be copied.
    """

    words: list[str]
    tokens: np.ndarray  # [all words]
    offsets: np.ndarray  # [sentences + 1]
    train: np.ndarray  # [pairs, 3]: two sentences and their cluster, as in the other splits
    test: np.ndarray
    gen: np.ndarray
    negatives: np.ndarray  # [pairs, 2]: sentences that do not mean the same
    source: Dictionary
    target: Dictionary
    segmenter: Segmenter  # the one for raw text at generation
    has_own_dictionaries: bool = False  # the user brought or edited them
    has_own_test: bool = True  # or else the test pairs were held out of the training pairs

    def sentence(self, index: int) -> list[str]:
        return [self.words[token] for token in self.tokens[self.offsets[index] : self.offsets[index + 1]].tolist()]

    def text(self, index: int) -> str:
        """A sentence as it is written, with spaces only between foreign words."""
        return _NEEDLESS_SPACE.sub("", " ".join(self.sentence(index)))

    def given_for_training(self) -> np.ndarray:
        """The pairs that the user gave to train on, with any that were held out of them."""
        return self.train if self.has_own_test else np.concatenate([self.train, self.test])

    def fingerprint(self) -> int:
        """Differs when the training pairs do."""
        checksum = zlib.crc32("".join(self.words).encode())
        for array in (self.tokens, self.train):
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
        return checksum

    def save(self, directory: Path) -> None:
        fields = {"segmenter": self.segmenter.name, "terms": self.segmenter.terms}
        with KIND.write(directory, fields | {name: getattr(self, name) for name in _FLAGS}) as draft:
            (draft / "ids").mkdir()
            (draft / "ids/words.json").write_text(json.dumps(self.words, ensure_ascii=False), "utf-8")
            for name in _ARRAYS:
                np.save(draft / f"ids/{name}.npy", getattr(self, name))
            for name, dictionary in zip(FILES, (self.source, self.target), strict=True):
                dictionary.save(draft / name)
            spelt = np.array([[word + end for word in self.words] for end in " \t\n"], object)
            for split in SPLITS:
                self._write_text(draft, split, spelt)

    @classmethod
    def load(cls, directory: Path) -> "Corpus":
        manifest = KIND.read(directory, editable=FILES)  # users of the demo bring their own dictionaries
        source, target = (Dictionary.load(directory / name) for name in FILES)
        return cls(
            words=json.loads((directory / "ids/words.json").read_bytes()),
            **{name: np.asarray(np.load(directory / f"ids/{name}.npy", mmap_mode="r")) for name in _ARRAYS},
            source=source,
            target=target,
            segmenter=Segmenter(manifest["segmenter"], manifest["terms"]),
            has_own_dictionaries=manifest.get("has_own_dictionaries") or not KIND.is_untouched(directory),
            has_own_test=manifest.get("has_own_test", True),
        )

    def _write_text(self, directory: Path, split: str, spelt: np.ndarray) -> None:
        """`spelt` [3, words] holds each word with a space, a tab and a line end after it."""
        (directory / split).mkdir()
        (directory / f"{split}.list").write_text(f"{split}/{split}\n", "utf-8")
        pairs = getattr(self, split)
        with (directory / split / split).open("w", encoding="utf-8", newline="\n") as file:
            for start in range(0, len(pairs), _PAIRS_AT_ONCE):
                sentences = pairs[start : start + _PAIRS_AT_ONCE, :2].ravel()
                lengths = self.offsets[sentences + 1] - self.offsets[sentences]
                ends = lengths.cumsum()
                tokens = self.tokens[np.arange(ends[-1]) + np.repeat(self.offsets[sentences + 1] - ends, lengths)]
                followers = np.zeros(ends[-1], int)
                followers[ends.reshape(-1, 2) - 1] = [1, 2]  # a tab after each source, a line end after each target
                file.write("".join(spelt[followers, tokens].tolist()))
