"""The critic: how likely a rewrite is to read well and mean the same.

A model's network knows which rewrites people make. It does not know when there is no good one, and then offers its
least bad. So every model shares this second opinion, which scripts/critic/ builds from rewrites labelled good and bad.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from embedding.vectors import WordVectors
from paraphrase.generators.gru.backend import paddle, to_host
from paraphrase.generators.gru.critic.network import CriticNetwork
from paraphrase.generators.gru.critic.packing import Layout
from paraphrase.language import grammar

WEIGHTS = Path(__file__).with_name("critic.safetensors")
_LONG_WORD = 4  # characters; longer ones share its class


class Critic:
    """Reads a word by the embedded vectors of itself and of its first and last characters, and by its class.

    A class is a part of speech and a length, but each of the `known` words has one of its own.
    """

    def __init__(self, known: Sequence[str]) -> None:
        self._vectors = WordVectors.load()
        self._scale = 0.5 / self._vectors.matrix[:1000].std()
        self._known = {word: number for number, word in enumerate(known)}
        self._features = lru_cache(1 << 15)(self._look_up)
        self.network = CriticNetwork(3 * self._vectors.matrix.shape[1], len(known) + len(grammar.TAGS) * _LONG_WORD)

    def log_odds(self, layout: Layout) -> np.ndarray:
        """The verdict on each rewrite."""
        with paddle.no_grad():
            return to_host(self.network(layout, self.features(layout.words), self.classes(layout.words)))

    def features(self, words: Sequence[str]) -> np.ndarray:
        return np.array([self._features(word) for word in words], np.float32)

    def classes(self, words: Sequence[str], *, plain: bool = False) -> np.ndarray:
        """With `plain`, the known words too get the class of their part of speech."""
        lengths = np.minimum([len(word) for word in words], _LONG_WORD)
        shared = len(self._known) + grammar.tag_ids(words) * _LONG_WORD + lengths - 1
        return shared if plain else np.array(list(map(self._known.get, words, shared.tolist())))

    def save(self) -> None:
        weights = {name: to_host(values).astype(np.float16) for name, values in self.network.named_parameters()}
        save_file(weights, WEIGHTS, {"known": " ".join(self._known)})

    def _look_up(self, word: str) -> np.ndarray:
        index, matrix = self._vectors.index, self._vectors.matrix
        characters = [matrix[index[part]] if part in index else 0 * matrix[0] for part in word]
        whole = matrix[index[word]] if word in index else sum(characters) / len(characters)
        return np.concatenate([whole, characters[0], characters[-1]]) * self._scale


@cache
def shipped() -> Critic:
    with safe_open(WEIGHTS, "np") as file:
        critic = Critic(file.metadata()["known"].split(" "))
        for name, parameter in critic.network.named_parameters():
            parameter.set_value(file.get_tensor(name).astype(np.float32))
    return critic
