"""The training loop. Each pass and step is seeded by its own number, so that a run resumes exactly."""

import logging
import time
from collections.abc import Callable
from math import isfinite

import numpy as np

from gaixie.errors import UserError
from gaixie.progress import progress
from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.backend import paddle, to_host, use_threads
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.network import Dropout
from paraphrase.training.batches import Batcher
from paraphrase.training.distributed import ProcessGroup
from paraphrase.training.edits import PairEdits, find_edits
from paraphrase.training.schedule import Schedule, TrainState
from paraphrase.training.settings import Settings

log = logging.getLogger(__name__)

_STEPS_BETWEEN_VALIDATIONS = 30  # at least; a pass over a tiny corpus is too short to judge
_MAX_VALIDATION = 4000  # examples
_PASSES_UNVALIDATED = 30
_SECONDS_BETWEEN_CHECKPOINTS = 60
_FEW_EXAMPLES = 10_000  # in a pass
_MIN_THREADED_BATCH = 64  # a smaller one is faster on one core


class Trainer:
    """Trains a model in place, and remembers its best weights. `edits` are those of the training pairs."""

    def __init__(self, model: Model, corpus: Corpus, edits: PairEdits, settings: Settings, group: ProcessGroup) -> None:
        self.model, self.state, self.best = model, TrainState(), model.network.weights()
        self._anchor: dict[str, np.ndarray] = {}
        self._settings, self._group, self._network = settings, group, group.wrap(model.network)
        # With the usual epsilon, the faint gradients of rare output words drive their weights far out in a long run.
        self._optimizer = paddle.optimizer.AdamW(
            0.0,
            beta2=0.99,
            epsilon=1e-4,
            parameters=model.network.parameters(),
            weight_decay=float(settings.weight_decay),
        )
        self._batcher = Batcher(corpus, model, settings)
        self._examples, self._chances = self._batcher.examples(corpus.train, edits)
        self._batch_size = settings.batch_size or int(np.clip(self._chances.sum() // 100, 32, 128))
        usual_dropout = 0.3 if self._chances.sum() < _FEW_EXAMPLES else 0.12
        self._dropout = usual_dropout if settings.dropout is None else settings.dropout
        if self._batch_size < _MIN_THREADED_BATCH:
            use_threads(1)
        random = np.random.default_rng(0)
        held_out, chances = self._batcher.examples(corpus.test, find_edits(corpus, corpus.test))
        drawn = held_out[random.random(len(chances)) < chances / chances.max(initial=1e-9)]
        self._validation = self._batcher.split(random.permutation(drawn)[:_MAX_VALIDATION], 256, random)
        self._losses: list[tuple[float, int]] = []  # summed loss and words of each step since the last report

    def anchor(self) -> None:
        """Make the result lie halfway back to the present weights, which keeps most of what a trained model knew."""
        self._anchor = self.model.network.weights()

    def run(self, deadline: float | None, checkpoint: Callable[[], None]) -> None:
        """Train until a limit is reached. `deadline` is on the monotonic clock."""
        state, schedule = self.state, self._plan(deadline)
        origin, checkpoints, done = time.monotonic() - state.seconds, _Checkpoints(checkpoint), 0.0
        with progress("training", 1) as show:
            while done < 1:
                batches = self._pass(state.passes)
                for examples in batches[state.batch :]:
                    state.seconds = time.monotonic() - origin
                    if (done := self._group.broadcast(schedule.share_done(state, len(batches)))) >= 1:
                        break
                    self._step(examples, schedule.rate_at(state, done))
                    show(done)
                    checkpoints.offer(between_passes=False)
                else:
                    state.passes, state.batch = state.passes + 1, 0
                    if state.steps - state.validated_at >= _STEPS_BETWEEN_VALIDATIONS:
                        self._validate()
                    checkpoints.offer(between_passes=True)
        if state.steps > state.validated_at:
            self._validate()
        if state.steps and self._anchor and all(np.array_equal(self.best[n], w) for n, w in self._anchor.items()):
            log.warning("validation never improved, so the model keeps its old weights; add more pairs")

    def _plan(self, deadline: float | None) -> Schedule:
        """Validate the starting weights, which shows how much time the last validation will need."""
        passes, started = self._settings.num_passes, time.monotonic()
        if passes is None and not self._validation:
            passes = _PASSES_UNVALIDATED
            log.info("the data is too small to validate on, so training takes %d passes", passes)
        if self.state.best_loss is None and self._validation:
            self.state.record(self.validation_loss())
        reserve = time.monotonic() - started
        seconds = None if deadline is None else self.state.seconds + deadline - time.monotonic() - reserve
        return Schedule(self._settings.learning_rate or 0, passes, seconds)

    def tensors(self) -> dict[str, np.ndarray]:
        """The latest weights, the optimiser's moments, and any anchor."""
        moments = {f"adam.{at}": to_host(tensor) for at, tensor in enumerate(self._optimizer.state_dict().values())}
        anchor = {f"anchor.{name}": values for name, values in self._anchor.items()}
        return self.model.network.weights() | moments | anchor

    def restore(self, tensors: dict[str, np.ndarray], state: TrainState) -> None:
        self.state = state
        self._anchor = {name: tensors[f"anchor.{name}"] for name in self.best if f"anchor.{name}" in tensors}
        self.model.network.set_weights(tensors)
        if state.steps:
            # Paddle makes its moments at the first step, so take one that changes nothing.
            paddle.add_n([parameter.sum() for parameter in self.model.network.parameters()]).backward()
            self._optimizer.step()
            self._optimizer.clear_grad(set_to_zero=False)
            for at, tensor in enumerate(self._optimizer.state_dict().values()):
                tensor.set_value(tensors[f"adam.{at}"])

    def _pass(self, number: int) -> list[np.ndarray]:
        random = np.random.default_rng([self._settings.seed, 0, number])
        drawn = self._examples[random.random(len(self._chances)) < self._chances]
        return self._batcher.split(drawn, self._batch_size, random)

    def _step(self, examples: np.ndarray, rate: float) -> None:
        state = self.state
        random = np.random.default_rng([self._settings.seed, 1 + self._group.rank, state.steps])
        batch = self._batcher.batch(self._group.shard(examples), random)
        loss = self._network(batch, Dropout(self._dropout, random))
        # Per sentence, not per word, so that a batch of short sentences does not outweigh one of long ones.
        (loss / len(batch.lengths)).backward()
        self._optimizer.set_lr(rate)
        self._optimizer.step()
        self._optimizer.clear_grad(set_to_zero=False)

        self._losses.append((float(to_host(loss)), batch.steps))
        if not isfinite(self._losses[-1][0]):
            raise UserError("training diverged; lower learning_rate, and check the vectors for huge values")
        state.batch, state.steps = state.batch + 1, state.steps + 1
        state.words += batch.steps * self._group.size
        if self._settings.log_period and state.steps % self._settings.log_period == 0:
            loss = _mean(self._losses[-self._settings.log_period :])
            log.info("pass %d, batch %d: loss %.3f, rate %.2g", state.passes + 1, state.batch, loss, rate)

    def validation_loss(self) -> float:
        """The loss per word of the present weights on the held-out pairs."""
        self.model.network.eval()
        with paddle.no_grad():
            batches = map(self._batcher.batch, self._validation)
            loss = _mean([(float(to_host(self.model.network(batch))), batch.steps) for batch in batches])
        self.model.network.train()
        return self._group.broadcast(loss)

    def _validate(self) -> None:
        """Validate the weights that would be saved, keep them if they are the best, and report."""
        state = self.state
        losses = {"loss": _mean(self._losses)} if self._losses else {}
        latest = self.model.network.weights()
        kept = latest | {name: (latest[name] + start) / 2 for name, start in self._anchor.items()}
        if self._validation:
            self.model.network.set_weights(kept)
            losses["validation"] = self.validation_loss()
            self.model.network.set_weights(latest)
        if not self._validation or state.record(losses["validation"]):
            self.best = kept
        state.validated_at, self._losses = state.steps, []
        state.curves += [(name, state.steps, value) for name, value in losses.items()]
        report = ", ".join(f"{name} {value:.3f}" for name, value in losses.items())
        speed = f"{state.words / max(state.seconds, 1e-3):,.0f}"
        log.info("pass %d: %s, %s target words/s", state.passes + (state.batch > 0), report, speed)


class _Checkpoints:
    """Saves once a minute, and also between passes where that takes little of the time."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save, self._saved_at, self._takes = save, time.monotonic(), 0.0

    def offer(self, *, between_passes: bool) -> None:
        now = time.monotonic()
        if now - self._saved_at > (30 * self._takes if between_passes else _SECONDS_BETWEEN_CHECKPOINTS):
            self._save()
            self._saved_at, self._takes = time.monotonic(), time.monotonic() - now


def _mean(losses: list[tuple[float, int]]) -> float:
    total, words = np.sum(losses, axis=0)
    return float(total / words)
