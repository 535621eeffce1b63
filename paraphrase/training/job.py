"""A whole training job: from the user's data, through checkpoints, to a model that appears in one step."""

import logging
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gaixie.errors import UserError
from gaixie.files import real_path
from gaixie.segmenting import Segmenter, SegmenterName
from gaixie.storage import writer_lock
from paraphrase.corpus import prepared
from paraphrase.corpus.prepared import Corpus
from paraphrase.corpus.preprocess import preprocess
from paraphrase.corpus.recipe import SAMPLE, Recipe
from paraphrase.generators.gru.backend import use_device
from paraphrase.generators.gru.locations import MODEL, partial_of
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.substitutions import Edit
from paraphrase.training import initial, teaching
from paraphrase.training.checkpoint import Run, restore_run, save_run
from paraphrase.training.distributed import ProcessGroup
from paraphrase.training.edits import PairEdits, find_edits
from paraphrase.training.mining import learn_edits
from paraphrase.training.settings import Settings
from paraphrase.training.trainer import Trainer

log = logging.getLogger(__name__)

_RATE, _FINE_TUNING_RATE = 3e-3, 5e-4
_SAMPLE_LIMITS = {"num_passes": 7, "max_minutes": 2.25}
_SECONDS_TO_FINISH = 1.5  # saving, and the interpreter's exit


@dataclass(frozen=True)
class Job:
    """`recipe` and `settings` hold only what the user gave, so that a resumed run can supply the rest."""

    save_dir: Path
    recipe: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    vectors: Path | None = None
    init_model_path: Path | None = None
    strategy: initial.Strategy = "rand"
    resume: bool = False
    overwrite: bool = False
    use_gpu: bool | None = None
    started: float = field(default_factory=time.monotonic)


def train(job: Job) -> None:
    """Run a job, alone or as one rank of a process group."""
    use_device(job.use_gpu)
    group = ProcessGroup.join()
    if not group.is_main:
        logging.disable(logging.WARNING)
    with writer_lock(job.save_dir) if group.is_main else nullcontext():
        _train(job, group)


def _train(job: Job, group: ProcessGroup) -> None:
    save_dir, partial = real_path(job.save_dir), partial_of(job.save_dir)
    checkpoint = next((folder for folder in (partial, save_dir) if MODEL.holds(folder)), None) if job.resume else None
    if job.resume and not checkpoint:
        log.info("there is no checkpoint to resume, so training starts from the beginning")
    recipe, settings = _choices(job, Run.read(checkpoint)[0] if checkpoint else None)
    replaceable = job.overwrite or bool(checkpoint) or (recipe.data == SAMPLE and _is_from_sample(save_dir))
    MODEL.check_writable(job.save_dir, replace=replaceable, inputs=[recipe.data])
    MODEL.check_writable(partial, replace=True)

    old = Model.load(job.init_model_path) if job.init_model_path and MODEL.holds(job.init_model_path) else None
    if old:
        terms = tuple(dict.fromkeys(old.segmenter.terms + recipe.terms))
        recipe = replace(recipe, terms=terms, segmenter=recipe.segmenter or _unusual_segmenter(old))
    settings = replace(settings, learning_rate=settings.learning_rate or (_FINE_TUNING_RATE if old else _RATE))
    corpus = _corpus(recipe, job)
    start = " ".join(path.name for path in (job.vectors, job.init_model_path) if path)
    run = Run(recipe, settings, corpus.fingerprint(), start)
    if not checkpoint and not job.overwrite:
        checkpoint = _interrupted(run, partial)

    edits = find_edits(corpus, corpus.train)
    model = Model.load(checkpoint) if checkpoint else _first_model(job, corpus, edits, old, run)
    trainer = Trainer(model, corpus, edits, settings, group)
    deadline = settings.max_minutes and job.started + 60 * settings.max_minutes - _SECONDS_TO_FINISH
    if checkpoint:
        earlier, state = Run.read(checkpoint)
        if earlier.fingerprint != run.fingerprint:
            raise UserError("was trained on other pairs; to continue on these, use --init_model_path", checkpoint)
        log.info("resuming in pass %d", state.passes + 1)
        run = replace(run, start=earlier.start)
        restore_run(checkpoint, trainer, state)
        if deadline and not (job.resume and "max_minutes" in job.settings):
            deadline -= state.seconds
    elif old:
        trainer.anchor()

    trainer.run(deadline, lambda: save_run(partial, run, trainer) if group.is_main else None)
    if group.is_main:
        if not trainer.state.steps and settings.num_passes != 0:
            raise UserError(f"{settings.max_minutes} minutes ran out before training began; allow more time")
        save_run(save_dir, run, trainer)
        MODEL.remove(partial)
        log.info("saved the model in %s", job.save_dir)


def _choices(job: Job, earlier: Run | None) -> tuple[Recipe, Settings]:
    """What the user gave, over the earlier run's choices or the defaults. A new limit replaces all old ones."""
    recipe = replace(earlier.recipe if earlier else Recipe(), **job.recipe)
    settings = asdict(earlier.settings) if earlier else _SAMPLE_LIMITS if recipe.data == SAMPLE else {}
    if job.settings.keys() & _SAMPLE_LIMITS:
        settings = settings | dict.fromkeys(_SAMPLE_LIMITS)
    return replace(recipe, data=real_path(recipe.data)), Settings(**settings | job.settings)


def _corpus(recipe: Recipe, job: Job) -> Corpus:
    if not prepared.KIND.holds(recipe.data):
        return preprocess(recipe)
    if job.recipe.keys() - {"data", "encoding", "merge"}:
        remedy = "give the flags for columns, segmenting and dictionary size to `paraphrase preprocess` instead"
        raise UserError(f"is preprocessed already; {remedy}", recipe.data)
    corpus = Corpus.load(recipe.data)
    # Any terms in the recipe are those of a model that is being fine-tuned.
    return replace(corpus, segmenter=Segmenter(corpus.segmenter.name, recipe.terms + corpus.segmenter.terms))


def _interrupted(run: Run, partial: Path) -> Path | None:
    """The checkpoint that this very command left earlier, if it did. Another run's is not to be lost."""
    if MODEL.holds(partial) and Run.read(partial)[0] == run:
        return partial
    if MODEL.holds(partial) and not _is_from_sample(partial):
        raise UserError("holds an unfinished run; add --resume to finish it, or --overwrite to drop it", partial)
    return None


def _first_model(job: Job, corpus: Corpus, edits: PairEdits, old: Model | None, run: Run) -> Model:
    if old:
        learned, taught = teaching.learn_in_fine_tuning(corpus, old.substitutions)
        model = initial.from_model(corpus, learned, old, job.vectors)
        model.taught = sorted({*old.taught, *taught})
    else:
        learned = learn_edits(corpus, corpus.train, edits)
        model = _new_model(job, corpus, learned, run.settings)
    log.info("learned %d substitutions", len(learned))
    if run.recipe.data != SAMPLE:
        model.remembered = model.remembered.with_pairs(teaching.wordings(corpus))
    return model


def _new_model(job: Job, corpus: Corpus, edits: list[Edit], settings: Settings) -> Model:
    if not job.init_model_path:
        return initial.from_vectors(corpus, edits, job.vectors, settings)
    if job.vectors:
        raise UserError("--vectors and --init_model_path both give the embedding; leave one out")
    return initial.from_parameters(corpus, edits, job.init_model_path, job.strategy, settings)


def _is_from_sample(directory: Path) -> bool:
    """Such a model can be made again in minutes, so the next run on the sample may replace it."""
    try:
        run, _ = Run.read(directory)
    except UserError:
        return False
    return run.recipe.data == SAMPLE and not run.start


def _unusual_segmenter(model: Model) -> SegmenterName | None:
    """Left unset, the segmenter is chosen for each file, which lets segmented data in."""
    return None if model.segmenter.name == "jieba-rs" else model.segmenter.name
