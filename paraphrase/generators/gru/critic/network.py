"""The critic's network. It reads a source and its rewrite alike, then looks at how each word's reading changed.

Sentences lie end to end, unpadded. Shapes: U distinct words, N rewrites.
"""

import numpy as np

from paraphrase.generators.gru.backend import Tensor, nn, paddle
from paraphrase.generators.gru.critic.packing import JUMPS, PackedBatch

F = nn.functional

WIDTH, LAYERS = 128, 2


class CriticNetwork(nn.Layer):
    def __init__(self, features: int, classes: int) -> None:
        """A word is given as `features` numbers and as one of `classes` classes."""
        super().__init__()
        self.projection, self.classes = nn.Linear(features, WIDTH), nn.Embedding(classes, WIDTH)
        self.reading = nn.LayerList([_Mixer() for _ in range(LAYERS)])
        self.comparing = nn.LayerList([_Mixer() for _ in range(LAYERS)])
        self.copied, self.lost = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        # The stored weights fix these names. `joints` embeds the alignment jumps.
        self.joints, self.change = nn.Embedding(JUMPS**2, WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.hidden, self.verdict = nn.Linear(3 * WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, 1)

    def forward(self, packed: PackedBatch, features: np.ndarray, classes: np.ndarray) -> Tensor:
        """Each rewrite's logit of being good [N], given its words' features [U, features] and classes [U]."""
        words = self.projection(paddle.to_tensor(features)) + self.classes(paddle.to_tensor(classes))
        split, count = len(packed.sources), len(packed.owners)
        old, new = _rows(words, packed.ids[:split]), _rows(words, packed.ids[split:])
        for layer in self.reading:
            old, new = layer(old, packed.sources), layer(new, packed.rewrites)

        lacking, places = paddle.to_tensor(packed.dropped[:, 0]), packed.dropped[:, 1]
        lost = paddle.index_add(paddle.zeros([count, WIDTH]), lacking, 0, _rows(F.relu(self.lost(old)), places))
        change = self.change(paddle.concat([lost, _rows(_peaks(old, packed.sources), packed.owners)], axis=1))
        states = new + _rows(self.copied(old), packed.origins) + self.joints(paddle.to_tensor(packed.jumps))
        states += _rows(change, packed.rewrites)
        for layer in self.comparing:
            states = layer(states, packed.rewrites)

        mean = paddle.geometric.segment_mean(states, paddle.to_tensor(packed.rewrites))
        seen = paddle.concat([_peaks(states, packed.rewrites), mean, change], axis=1)
        return self.verdict(F.relu(self.hidden(seen)))[:, 0]


class _Mixer(nn.Layer):
    """Adds to each word's state what its two neighbours, and its sentence as a whole, say about it."""

    def __init__(self) -> None:
        super().__init__()
        self.near, self.far = nn.Linear(3 * WIDTH, WIDTH, bias_attr=False), nn.Linear(WIDTH, WIDTH)

    def forward(self, states: Tensor, sentences: np.ndarray) -> Tensor:
        window = np.arange(len(sentences))[:, None] + np.arange(-1, 2)
        window[np.append(sentences, -1)[window] != sentences[:, None]] = -1
        near = self.near(_rows(states, window).reshape([-1, 3 * WIDTH]))
        mean = paddle.geometric.segment_mean(states, paddle.to_tensor(sentences))
        return states + F.relu(near + _rows(self.far(mean), sentences))


def _rows(table: Tensor, rows: np.ndarray) -> Tensor:
    """Rows by number, with zeros for -1."""
    if (rows < 0).any():
        table, rows = paddle.concat([paddle.zeros([1, table.shape[1]]), table]), rows + 1
    return F.embedding(paddle.to_tensor(rows), table)


def _peaks(states: Tensor, sentences: np.ndarray) -> Tensor:
    return paddle.geometric.segment_max(states, paddle.to_tensor(sentences))
