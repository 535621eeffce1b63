"""The step function of generation: the network proposes, and the guards dispose."""

from collections.abc import Sequence

import numpy as np

from paraphrase import pointer
from paraphrase.backend import paddle, to_host
from paraphrase.dictionary import START, Dictionary
from paraphrase.guards.constraints import Constrainer, excuse, permitted
from paraphrase.guards.grammar import tag_ids
from paraphrase.guards.judge import Judge
from paraphrase.guards.source import Source
from paraphrase.model import Model
from paraphrase.network import START_TAG, Memory, Words


class Decoding:
    """The partial rewrites of one batch of sources; see `search.Steps`."""

    def __init__(self, model: Model, constrainer: Constrainer, sources: Sequence[Source]) -> None:
        self._model, self._outputs = model, len(model.outputs)
        self._rules = constrainer(sources)
        self._judges = [Judge(source, model.substitutions) for source in sources]

        lengths = np.array([len(source.words) for source in sources])
        present = np.arange(lengths.max()) < lengths[:, None]  # [B, S]
        words = [word for source in sources for word in source.words]

        def padded(values: np.ndarray) -> np.ndarray:
            table = np.zeros(present.shape, np.int64)
            table[present] = values
            return table

        def read(dictionary: Dictionary) -> Words:
            return Words(padded(dictionary.ids(words)), padded(tag_ids(words)))

        self._copied = read(model.target)
        self._memory, self._state = model.network.encode(read(model.source), lengths)

        size = len(sources)
        self._sentences = np.arange(size)
        self._previous = Words(np.full((size, 1), START), np.full((size, 1), START_TAG))
        self._progress = pointer.Progress(present, np.full(size, -1), np.zeros(size, bool))
        self._excused = np.zeros_like(present)

    def scores(self) -> np.ndarray:
        rows = paddle.to_tensor(self._sentences)
        memory = Memory(*(paddle.gather(part, rows) for part in self._memory))
        marks = pointer.mark(*self._progress)[:, None]
        logits, self._state, _ = self._model.network.decode(memory, self._state, self._previous, marks)
        scores = to_host(logits)[:, 0]
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))  # several times faster than Paddle's log_softmax
        allowed = permitted(self._rules, self._sentences, *self._progress, self._excused, self._outputs)
        return np.where(allowed, scores, np.float32(-np.inf))

    def advance(self, parents: np.ndarray, actions: np.ndarray) -> None:
        self._state = paddle.gather(self._state.squeeze(0), paddle.to_tensor(parents)).unsqueeze(0)
        self._sentences, self._excused = self._sentences[parents], self._excused[parents]
        excuse(self._rules, self._sentences, actions, self._excused)

        copies, positions = actions >= self._outputs, np.maximum(actions - self._outputs, 0)
        is_open = self._progress.open[parents]
        is_open[copies, positions[copies]] = False
        self._progress = pointer.Progress(is_open, np.where(copies, positions, self._progress.last[parents]), copies)
        self._previous = Words(*(
            np.where(copies, copied[self._sentences, positions], said.take(actions, mode="clip"))[:, None]
            for copied, said in zip(self._copied, self._model.output_words, strict=True)
        ))  # fmt: skip

    def finish(self, sentence: int, actions: list[int]) -> tuple[str, str, float] | None:
        words, outputs = self._model.outputs.words, self._outputs
        return self._judges[sentence]([words[action] if action < outputs else action - outputs for action in actions])
