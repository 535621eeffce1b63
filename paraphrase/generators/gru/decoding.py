"""The step function of the beam search: the network's scores, with the actions that the constraints forbid masked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paraphrase.corpus.dictionary import START, Dictionary
from paraphrase.generators.gru import pointer
from paraphrase.generators.gru.backend import paddle, to_host
from paraphrase.generators.gru.constraints import Constrainer, excuse, permitted
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.network import Memory, Words
from paraphrase.generators.gru.search import beam_search
from paraphrase.generators.gru.source import Source
from paraphrase.language.grammar import tag_ids

_FLOOR, _FLOOR_PER_WORD = -6.0, -0.15  # a less likely rewrite is not worth searching for
_MAX_ADDED_WORDS = 5


class Proposal(NamedTuple):
    """A rewrite that the search found, and its log-probability."""

    tokens: pointer.Tokens
    total: float


class SearchSetup:
    """What all searches with one model and one kind of guards share."""

    def __init__(self, model: Model, *, strict: bool) -> None:
        self.model, self.strict = model, strict
        config = model.network.config
        self.outputs = model.outputs.words[: config.actions(strict)]
        # The output words as the decoder reads them at the next step, [V].
        self.generated = Words(model.target.ids(self.outputs), tag_ids(self.outputs, config.tags))
        self.constrain = Constrainer(self.outputs, model.substitutions, strict=strict)

    def propose(self, sources: Sequence[Source], width: int, floor: float = _FLOOR) -> list[list[Proposal]]:
        """Each source's likeliest rewrites under the constraints, up to as many as the beam is wide."""
        with paddle.no_grad():
            steps = SearchState(self, sources)
            floors, longest = floor + _FLOOR_PER_WORD * steps.lengths, steps.lengths + _MAX_ADDED_WORDS
            found = beam_search(steps, floors, longest, width=width, n=width)
        tokens: list[int | str] = [*self.outputs, *range(steps.lengths.max())]
        return [[Proposal([tokens[action] for action in actions], total) for actions, total in some] for some in found]


class SearchState:
    """The partial rewrites of one batch of sources; see `search.Steps`."""

    def __init__(self, setup: SearchSetup, sources: Sequence[Source]) -> None:
        model, size = setup.model, len(sources)
        self._setup, self._first_copy = setup, len(setup.outputs)
        self._rules = setup.constrain(sources)

        self.lengths = np.array([len(source.words) for source in sources])
        present = np.arange(self.lengths.max()) < self.lengths[:, None]  # [B, S]
        words = [word for source in sources for word in source.words]

        def padded(values: np.ndarray) -> np.ndarray:
            table = np.zeros(present.shape, np.int64)
            table[present] = values
            return table

        tags = padded(tag_ids(words, model.network.config.tags))
        self._copied = Words(padded(model.target.ids(words)), tags)
        self._memory, self._state = model.network.encode(Words(padded(model.source.ids(words)), tags), self.lengths)

        self._sentences = np.arange(size)
        self._previous = Words(
            np.full((size, 1), START), np.full((size, 1), model.network.config.start_tag(setup.strict))
        )
        self._progress = pointer.Progress(present, np.full(size, -1), np.zeros(size, bool))
        self._excused = np.zeros_like(present)

    def scores(self) -> np.ndarray:
        rows = paddle.to_tensor(self._sentences)
        memory = Memory(*(paddle.gather(part, rows) for part in self._memory))
        coverage = pointer.coverage(*self._progress)[:, None]
        logits, self._state, self._attention = self._setup.model.network.decode(
            memory, self._state, self._previous, coverage, strict=self._setup.strict
        )
        scores = to_host(logits)[:, 0]
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))  # several times faster than Paddle's log_softmax
        allowed = permitted(self._rules, self._sentences, *self._progress, self._excused)
        return np.where(allowed, scores, np.float32(-np.inf))

    def advance(self, parents: np.ndarray, actions: np.ndarray) -> None:
        self._state = paddle.gather(self._state.squeeze(0), paddle.to_tensor(parents)).unsqueeze(0)
        self._sentences, self._excused = self._sentences[parents], self._excused[parents]
        excuse(self._rules, self._sentences, actions, self._excused)

        copies, positions = actions >= self._first_copy, np.maximum(actions - self._first_copy, 0)
        is_open = self._progress.open[parents]
        is_open[copies, positions[copies]] = False
        self._progress = pointer.Progress(is_open, np.where(copies, positions, self._progress.last[parents]), copies)
        ids, tags = (
            np.where(copies, copied[self._sentences, positions], generated.take(actions, mode="clip"))
            for copied, generated in zip(self._copied, self._setup.generated, strict=True)
        )
        self._previous = Words(ids[:, None], tags[:, None])

    def follow(self, source: list[str], result: list[str]) -> np.ndarray:
        """Write a known result for the first source, and return the attention [result, source] at each word."""
        generated, weights = Dictionary(self._setup.outputs).ids(result), []
        for token, word in zip(pointer.align_words(source, result), generated, strict=True):
            action = word if isinstance(token, str) else self._first_copy + token
            self.scores()
            weights.append(to_host(self._attention)[0, 0])
            self.advance(np.zeros(1, np.int64), np.array([action]))
        return np.array(weights)
