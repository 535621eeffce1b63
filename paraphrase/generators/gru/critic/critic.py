"""The critic: how likely a rewrite is to read well and mean the same.

A GRU offers its least bad rewrite even where there is no good one, so every model shares this classifier.
scripts/build/critic/ trains it on rewrites labelled good and bad.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from paraphrase.generators.gru import embedded
from paraphrase.generators.gru.backend import paddle, to_host
from paraphrase.generators.gru.critic.network import CriticNetwork
from paraphrase.generators.gru.critic.packing import PackedBatch
from paraphrase.language import grammar

WEIGHTS = Path(__file__).with_name("critic.safetensors")
CONFIG = WEIGHTS.with_suffix(".json")
_LONG_WORD = 4  # characters; longer ones share its class


@dataclass(frozen=True)
class CriticConfig:
    """What the weights depend on, and the calibration that fits them. It is stored beside them."""

    tags: Sequence[str]  # parts of speech, in the order of their classes
    vectors: int  # the checksum of the embedded vectors
    # A rewrite's logit is the critic's, plus the GRU's weighted log-probability and probability, plus the bias.
    log_probability_weight: float
    probability_weight: float
    bias: float
    threshold: float  # a rewrite with a lower logit is refused

    @classmethod
    def load(cls) -> "CriticConfig":
        return cls(**json.loads(CONFIG.read_bytes()))


class Critic:
    """Reads a word by the embedded vectors of itself and of its first and last characters, and by its class.

    A class is a part of speech and a length, but each of the `known` words has one of its own.
    """

    def __init__(self, known: Sequence[str], config: CriticConfig) -> None:
        self.config, self._vectors = config, embedded.vectors(config.vectors, WEIGHTS)
        self._scale = 0.5 / self._vectors.matrix[:1000].std()
        self._known = {word: number for number, word in enumerate(known)}
        self._features = lru_cache(1 << 15)(self._look_up)
        self.network = CriticNetwork(3 * self._vectors.matrix.shape[1], len(known) + len(config.tags) * _LONG_WORD)

    def logits(self, packed: PackedBatch) -> np.ndarray:
        """For each rewrite, the logit that it is good."""
        with paddle.no_grad():
            return to_host(self.network(packed, self.features(packed.words), self.classes(packed.words)))

    def features(self, words: Sequence[str]) -> np.ndarray:
        return np.array([self._features(word) for word in words], np.float32)

    def classes(self, words: Sequence[str], *, plain: bool = False) -> np.ndarray:
        """With `plain`, the known words too get the class of their part of speech."""
        lengths = np.minimum([len(word) for word in words], _LONG_WORD)
        shared = len(self._known) + grammar.tag_ids(words, self.config.tags) * _LONG_WORD + lengths - 1
        return shared if plain else np.array(list(map(self._known.get, words, shared.tolist())))

    def save(self) -> None:
        weights = {name: to_host(values).astype(np.float16) for name, values in self.network.named_parameters()}
        save_file(weights, WEIGHTS, {"known": " ".join(self._known)})
        CONFIG.write_text(json.dumps(asdict(self.config)) + "\n", "utf-8")

    def _look_up(self, word: str) -> np.ndarray:
        index, matrix = self._vectors.index, self._vectors.matrix
        characters = [matrix[index[part]] if part in index else 0 * matrix[0] for part in word]
        whole = matrix[index[word]] if word in index else sum(characters) / len(characters)
        return np.concatenate([whole, characters[0], characters[-1]]) * self._scale


@cache
def shipped() -> Critic:
    with safe_open(WEIGHTS, "np") as file:
        critic = Critic(file.metadata()["known"].split(" "), CriticConfig.load())
        for name, parameter in critic.network.named_parameters():
            parameter.set_value(file.get_tensor(name).astype(np.float32))
    return critic
