"""Saving a run. A checkpoint is a whole model with the best weights so far, plus what resuming needs."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from gaixie.errors import UserError
from paraphrase.corpus.recipe import SAMPLE, Recipe
from paraphrase.generators.gru.locations import MODEL
from paraphrase.generators.gru.model import read_tensors
from paraphrase.training.curves import write_curves
from paraphrase.training.schedule import TrainState
from paraphrase.training.settings import Settings
from paraphrase.training.trainer import Trainer

_STATE = "training.safetensors"
_RENAMED_SINCE_FORMAT_1 = {"reviewed_at": "validated_at", "stalls": "bad_validations"}


@dataclass(frozen=True)
class Run:
    """What a run was asked to do. `fingerprint` identifies its pairs."""

    recipe: Recipe
    settings: Settings
    fingerprint: int
    start: str  # the vectors or parameters that it started from

    @classmethod
    def read(cls, directory: Path) -> tuple["Run", TrainState]:
        if not (record := MODEL.read(directory).get("training")):
            raise UserError("holds no training state; to train it further, use --init_model_path", directory)
        data, terms = record["recipe"]["data"], tuple(record["recipe"]["terms"])
        recipe = record["recipe"] | {"data": (directory / data).resolve() if data else SAMPLE, "terms": terms}
        run = cls(Recipe(**recipe), _settings(record["settings"]), record["fingerprint"], record["start"])
        state = {_RENAMED_SINCE_FORMAT_1.get(name, name): value for name, value in record["position"].items()}
        return run, TrainState(**state)


def save_run(directory: Path, run: Run, trainer: Trainer) -> None:
    record = asdict(run) | {"position": asdict(trainer.state)}
    record["recipe"]["data"] = None if run.recipe.data == SAMPLE else _relative(run.recipe.data, directory)
    with MODEL.write(directory, trainer.model.describe() | {"training": record}) as draft:
        trainer.model.write(draft, trainer.model.network.tables() | trainer.best)
        (draft / _STATE).write_bytes(save(trainer.tensors()))
        write_curves(draft / "curves", trainer.state.curves)


def restore_run(directory: Path, trainer: Trainer, state: TrainState) -> None:
    trainer.restore(read_tensors(directory / _STATE), state)


def _relative(data: Path, model: Path) -> str:
    """A relative path, so that a shared model does not tell where its maker keeps files."""
    with suppress(ValueError):  # Windows has none between two drives
        return Path(os.path.relpath(data, model)).as_posix()
    return data.as_posix()


def _settings(stored: dict[str, Any]) -> Settings:
    """Another release may have had settings that this one lacks."""
    return Settings(**{field.name: stored[field.name] for field in fields(Settings) if field.name in stored})
