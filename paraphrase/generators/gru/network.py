"""The GRU encoder-decoder with attention and copying, used by training and generation alike.

Shapes: B sentences, S source positions, T target steps, W the network's width, V output words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paraphrase.corpus.dictionary import UNKNOWN
from paraphrase.generators.gru import pointer
from paraphrase.generators.gru.backend import Tensor, nn, paddle, to_host

F = nn.functional

SOURCE_TABLE, TARGET_TABLE = "_source_language_embedding", "_target_language_embedding"
_NEVER = -1e9


@dataclass(frozen=True)
class ModelConfig:
    """What a network's weights depend on: their sizes, the scale of its tables, and the order of its tags."""

    width: int
    hidden: int
    learned_words: int
    strict_outputs: int  # the words that strict guards could let a rewrite add
    loose_outputs: int  # common words besides
    table_scale: float  # brings the pretrained vectors to a standard deviation of 0.5
    tags: Sequence[str]  # parts of speech

    def actions(self, strict: bool) -> int:
        """V, the number of words to choose from. Strict rewriting skips the loose ones."""
        return self.strict_outputs + (0 if strict else self.loose_outputs)

    def start_tag(self, strict: bool) -> int:
        """The first word's tag tells the decoder whether to write a strictly faithful rewrite, or any."""
        return len(self.tags) + strict


class Words(NamedTuple):
    """Words as the network reads them, [B, length] each."""

    ids: np.ndarray
    tags: np.ndarray


class Batch(NamedTuple):
    """Pairs ready for teacher forcing."""

    source: Words  # [B, S]
    lengths: np.ndarray  # [B]
    previous: Words  # [B, T]: the word before each step
    coverage: np.ndarray  # [B, T, FEATURES, S]
    actions: np.ndarray  # [B, T]: the right ones, padded with -1
    strict: bool

    @property
    def steps(self) -> int:
        return int((self.actions >= 0).sum())


class Memory(NamedTuple):
    """What the encoder leaves for the decoder."""

    values: Tensor  # [B, S, W]
    keys: Tensor  # [B, S, W]


class Dropout(NamedTuple):
    """Dropout with one mask for all steps of a sentence, drawn by NumPy: far cheaper than Paddle's on a CPU."""

    rate: float
    random: np.random.Generator


class Embedder(nn.Layer):
    """A word is its pretrained vector under a projection, its part of speech and, if common, a learned vector.

    The table stays frozen, so a word that no training pair holds still lies among those that some do.
    """

    def __init__(self, table: np.ndarray, config: ModelConfig) -> None:
        super().__init__()
        self.table, self.scale = paddle.to_tensor(table), config.table_scale
        self.projection = nn.Linear(table.shape[1], config.width, bias_attr=False)
        self.learned = nn.Embedding(config.learned_words, config.width)
        self.tags = nn.Embedding(len(config.tags) + 2, config.width)

    def forward(self, words: Words) -> Tensor:
        common = np.where(words.ids < self.learned.weight.shape[0], words.ids, UNKNOWN)
        pretrained = F.embedding(paddle.to_tensor(words.ids), self.table) * self.scale
        learned = self.learned(paddle.to_tensor(common)) + self.tags(paddle.to_tensor(words.tags))
        return self.projection(pretrained) + learned


class Network(nn.Layer):
    """Scores the next action of a rewrite: generate an output word, or copy a source position."""

    def __init__(self, config: ModelConfig, source_table: np.ndarray, target_table: np.ndarray | None = None) -> None:
        """With no target table, both sides share one embedding."""
        super().__init__()
        self.config = config
        width, hidden = config.width, config.hidden
        self.source_words = Embedder(source_table, config)
        self.target_words = None if target_table is None else Embedder(target_table, config)
        self.encoder = nn.GRU(width, hidden // 2, direction="bidirect")
        self.bridge = nn.Linear(hidden, hidden)
        self.values, self.keys = nn.Linear(hidden, width), nn.Linear(hidden, width)
        self.decoder = nn.GRU(width, hidden)
        self.attention = _Pointer(hidden, width)
        self.blend = nn.Linear(hidden + 3 * width, hidden)
        self.generate, self.generate_loosely = (
            nn.Linear(hidden, config.strict_outputs),
            nn.Linear(hidden, config.loose_outputs),
        )
        self.copy = _Pointer(hidden, width)

    def encode(self, source: Words, lengths: np.ndarray, dropout: Dropout | None = None) -> tuple[Memory, Tensor]:
        """The memory, and the decoder's first state [1, B, hidden]."""
        words = _drop(self.source_words(source), dropout)
        padded = (lengths < source.ids.shape[1]).any()
        states, ends = self.encoder(words, sequence_length=paddle.to_tensor(lengths) if padded else None)
        states = _drop(states, dropout)
        first = paddle.tanh(self.bridge(paddle.concat(ends.unbind(), axis=-1)))
        return Memory(self.values(states) + words, self.keys(states)), first.unsqueeze(0)

    def decode(
        self,
        memory: Memory,
        state: Tensor,
        previous: Words,
        coverage: np.ndarray,
        dropout: Dropout | None = None,
        *,
        strict: bool,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """From the previous words [B, T] and the coverage features [B, T, FEATURES, S]:
        the actions' logits [B, T, V + S], the last state, and the attention [B, T, S]."""

        def gather(weights: np.ndarray) -> Tensor:
            return paddle.bmm(paddle.to_tensor(weights), memory.values)

        is_open = coverage[:, :, pointer.OPEN]
        words = (self.source_words if self.target_words is None else self.target_words)(previous)
        states, state = self.decoder(_drop(words + gather(coverage[:, :, pointer.JUST_COPIED]), dropout), state)

        closed, features = paddle.to_tensor((1 - is_open) * np.float32(_NEVER)), paddle.to_tensor(coverage)
        attention = F.softmax(self.attention(states, memory.values, features) + closed)
        context = paddle.bmm(attention * paddle.to_tensor(is_open), memory.values)
        remaining = gather(is_open / np.sqrt(is_open.sum(axis=-1, keepdims=True) + 1))
        seen = paddle.concat([states, context, remaining, gather(coverage[:, :, pointer.NEXT_OPEN])], axis=-1)
        blend = _drop(F.relu(self.blend(seen)), dropout)
        copies = self.copy(blend, memory.keys, features) + closed
        generated = [self.generate(blend)] if strict else [self.generate(blend), self.generate_loosely(blend)]
        return paddle.concat([*generated, copies], axis=-1), state, attention

    def forward(self, batch: Batch, dropout: Dropout | None = None) -> Tensor:
        """The summed loss of a batch's actions."""
        memory, state = self.encode(batch.source, batch.lengths, dropout)
        logits, _, _ = self.decode(memory, state, batch.previous, batch.coverage, dropout, strict=batch.strict)
        losses = F.cross_entropy(logits, paddle.to_tensor(batch.actions), ignore_index=-1, reduction="none")
        # Under DataParallel every parameter needs a gradient at every step.
        return losses.sum() + 0 * sum(parameter.flatten()[0] for parameter in self.generate_loosely.parameters())

    def weights(self) -> dict[str, np.ndarray]:
        """A copy of every trained parameter."""
        return {name: to_host(parameter) for name, parameter in self.named_parameters()}

    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        for name, parameter in self.named_parameters():
            parameter.set_value(weights[name])

    def tables(self) -> dict[str, np.ndarray]:
        sides = {SOURCE_TABLE: self.source_words, TARGET_TABLE: self.target_words}
        return {name: to_host(side.table) for name, side in sides.items() if side is not None}


class _Pointer(nn.Layer):
    """Scores source positions by what they hold and by where they stand."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.content = nn.Linear(hidden, width)
        self.place = nn.Linear(hidden, pointer.FEATURES)

    def forward(self, states: Tensor, keys: Tensor, coverage: Tensor) -> Tensor:
        by_place = paddle.matmul(self.place(states).unsqueeze(2), coverage).squeeze(2)
        return paddle.matmul(self.content(states), keys, transpose_y=True) + by_place


def _drop(values: Tensor, dropout: Dropout | None) -> Tensor:
    if dropout is None or not dropout.rate:
        return values
    kept = dropout.random.random((values.shape[0], 1, values.shape[2]), np.float32) >= dropout.rate
    return values * paddle.to_tensor(kept / np.float32(1 - dropout.rate))
