"""Saving a run. A checkpoint is a whole model with the best weights so far, plus what resuming needs."""

import os
import shutil
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file, save

from gaixie.storage import draft_of
from paraphrase.corpus.recipe import SAMPLE, Recipe
from paraphrase.generators.gru.locations import MODEL
from paraphrase.training.curves import write_curves
from paraphrase.training.schedule import Position
from paraphrase.training.settings import Settings
from paraphrase.training.trainer import Trainer

_STATE = "training.safetensors"


@dataclass(frozen=True)
class Run:
    """What a run was asked to do. `fingerprint` identifies its pairs."""

    recipe: Recipe
    settings: Settings
    fingerprint: int
    start: str  # the vectors or parameters that it started from

    @classmethod
    def read(cls, directory: Path) -> tuple["Run", Position]:
        record = MODEL.read(directory)["training"]
        data, terms = record["recipe"]["data"], tuple(record["recipe"]["terms"])
        recipe = record["recipe"] | {"data": (directory / data).resolve() if data else SAMPLE, "terms": terms}
        run = cls(Recipe(**recipe), _settings(record["settings"]), record["fingerprint"], record["start"])
        return run, Position(**record["position"])


def save_run(directory: Path, run: Run, trainer: Trainer) -> None:
    record = asdict(run) | {"position": asdict(trainer.position)}
    # Relative, so that a shared model does not tell where its maker keeps files.
    record["recipe"]["data"] = None if run.recipe.data == SAMPLE else os.path.relpath(run.recipe.data, directory)
    with MODEL.write(directory, trainer.model.describe() | {"training": record}) as draft:
        trainer.model.write(draft, trainer.best)
        (draft / _STATE).write_bytes(save(trainer.state()))
        write_curves(draft / "curves", trainer.position.curves)


def restore_run(directory: Path, trainer: Trainer, position: Position) -> None:
    trainer.restore(load_file(directory / _STATE), position)


def discard_run(directory: Path) -> None:
    """Remove a checkpoint, and whatever a killed run left of the next. It is moved first, so no half remains."""
    leftover = draft_of(directory)
    shutil.rmtree(leftover, ignore_errors=True)
    if MODEL.holds(directory):
        shutil.rmtree(directory.rename(leftover))


def _settings(stored: dict[str, Any]) -> Settings:
    """Another release may have had settings that this one lacks."""
    return Settings(**{field.name: stored[field.name] for field in fields(Settings) if field.name in stored})
