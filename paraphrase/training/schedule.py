"""When training ends, and how the learning rate falls on the way there."""

from dataclasses import dataclass, field

_WARM_UP_STEPS = 20
_MIN_GAIN = 0.002  # of the validation loss; less uses up patience
_PATIENCE = 6  # bad validations before training stops
_MAX_TIMED_PASSES = 40  # more would only overfit, however much time there is


@dataclass
class TrainState:
    """How far a run has come. With the weights and the optimiser's state, it is all that resuming needs."""

    passes: int = 0
    batch: int = 0  # within the current pass
    steps: int = 0
    seconds: float = 0  # spent training
    words: int = 0
    validated_at: int = 0  # the step of the latest validation
    best_loss: float | None = None
    bad_validations: int = 0  # those that gained too little
    curves: list[tuple[str, int, float]] = field(default_factory=list)  # name, step, value

    def record(self, loss: float) -> bool:
        """Take note of a validation loss, and say whether it is the best so far."""
        best = self.best_loss
        self.validated_at = self.steps
        self.bad_validations += best is not None and loss > best * (1 - _MIN_GAIN)
        self.best_loss = loss if best is None else min(loss, best)
        return self.best_loss == loss


@dataclass(frozen=True)
class Schedule:
    """Training runs for `passes` or `seconds`, whichever ends first, and with neither until validation stalls."""

    rate: float
    passes: int | None
    seconds: float | None

    def share_done(self, state: TrainState, batches: int) -> float:
        """1 or more once a limit is reached."""
        if self._is_open:
            return float(state.bad_validations >= _PATIENCE)
        passes = _MAX_TIMED_PASSES if self.passes is None else self.passes
        by_passes = (state.passes + state.batch / batches) / passes if passes else 1
        by_time = 0 if self.seconds is None else state.seconds / self.seconds if self.seconds > 0 else 1
        return max(by_passes, by_time)

    def rate_at(self, state: TrainState, share_done: float) -> float:
        """The rate falls in a line to zero at the limit. With no limit, it falls whenever validation stalls."""
        share = 0.6**state.bad_validations if self._is_open else 1 - share_done
        return self.rate * min(share, (state.steps + 1) / _WARM_UP_STEPS)

    @property
    def _is_open(self) -> bool:
        return self.passes is None and self.seconds is None
