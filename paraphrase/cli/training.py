"""The commands that make a model: `preprocess` and `train`."""

import logging
import os
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from gaixie.console import Encoding, Overwrite, UserDict, stopping_on_sigterm
from gaixie.errors import UserError, check_range
from gaixie.files import COMPRESSED
from gaixie.segmenting import read_terms
from gaixie.storage import writer_lock
from paraphrase.cli.options import LabelColumn, Segmenter, Sheet, TextColumn
from paraphrase.corpus.recipe import Recipe
from paraphrase.generators.gru.locations import BUNDLED
from paraphrase.training.settings import Settings, read_config

log = logging.getLogger(__name__)

_MAX_TRAINERS = 64
_IDLE_FLAGS = ("--dot_period", "--show_parameter_stats_period", "--saving_period")

DictSize = Annotated[int | None, Option("-d", "--dictsize", help="The most words in a dictionary; all by default.")]


def preprocess(
    raw: Annotated[Path, Option("-i", "--input", help="A table of pairs, or a folder in the demo's layout.")],
    output: Annotated[Path | None, Option("-o", "--output", help="By default pre-NAME, beside the input.")] = None,
    dict_size: DictSize = None,
    merge: Annotated[bool, Option("-m", "--mergeDict", help="Give both sides one dictionary.")] = False,
    segmenter: Segmenter = None,
    user_dict: UserDict = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Segment, clean and split pairs, and write their dictionaries."""
    from paraphrase.corpus import prepared, preprocess

    output = output or _default_output(raw)
    terms = tuple(read_terms(user_dict, encoding)) if user_dict else ()
    with writer_lock(output):
        replace = overwrite or prepared.KIND.is_untouched(output)  # then it holds no work of the user's
        prepared.KIND.check_writable(output, replace=replace, inputs=[raw, user_dict])
        recipe = Recipe(raw, encoding, text_column, label_column, segmenter, terms, dict_size, merge, sheet)
        preprocess.preprocess(recipe).save(output)
    log.info("wrote %s", output)


def train(
    data: Annotated[Path | None, Option(help="Raw or preprocessed pairs; the bundled sample by default.")] = None,
    save_dir: Annotated[Path, Option("--save_dir", help="Where the model goes.")] = Path("model"),
    config: Annotated[Path | None, Option(help="A TOML file of settings, or `demo` for the demo's.")] = None,
    vectors: Annotated[Path | None, Option(help="Word vectors in any format, or `none`; embedded by default.")] = None,
    init_model_path: Annotated[
        Path | None, Option("--init_model_path", help="A model to fine-tune, `bundled`, or extracted embeddings.")
    ] = None,
    strategy: Annotated[
        Literal["fail", "rand", "zero"],
        Option("--load_missing_parameter_strategy", help="What to do about parameters that the folder lacks."),
    ] = "rand",
    num_passes: Annotated[int | None, Option("--num_passes", help="Passes over the data.")] = None,
    max_minutes: Annotated[float | None, Option(help="A limit on the whole command's time.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue from the latest checkpoint.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model in --save_dir.")] = False,
    use_gpu: Annotated[
        Literal["true", "false", "1", "0"] | None,
        Option("--use_gpu", case_sensitive=False, metavar="true|false", help="By default, if Paddle has one."),
    ] = None,
    trainer_count: Annotated[int, Option("--trainer_count", help="Processes, or GPUs, on this machine.")] = 1,
    log_period: Annotated[int | None, Option("--log_period", help="Report the loss every so many batches.")] = None,
    seed: Annotated[int | None, Option(help="The random seed; 1 by default.")] = None,
    dict_size: DictSize = None,
    merge: Annotated[
        bool | None, Option("--mergeDict/--separate-dicts", "-m", help="One dictionary for both sides, by default.")
    ] = None,
    segmenter: Segmenter = None,
    user_dict: UserDict = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    idle: Annotated[int | None, Option(*_IDLE_FLAGS, hidden=True)] = None,
    demo_job: Annotated[str, Option("--job", hidden=True)] = "train",
    demo_pass: Annotated[int | None, Option("--start_pass", "--test_pass", hidden=True)] = None,
) -> None:
    """Train a model. With no limit, training stops when validation stops improving."""
    started = time.monotonic()
    _answer_demo_flags(config, demo_job, demo_pass, idle)
    check_range("--trainer_count", trainer_count, 1, _MAX_TRAINERS)
    settings = read_config(config, encoding) if config else {}
    settings |= _given(num_passes=num_passes, max_minutes=max_minutes, log_period=log_period, seed=seed)
    Settings(**settings)  # refuses a bad value before Paddle loads
    recipe = _given(
        data=data,
        encoding=encoding,
        text_column=text_column,
        label_column=label_column,
        sheet=sheet,
        segmenter=segmenter,
        terms=user_dict and tuple(read_terms(user_dict, encoding)),
        dict_size=dict_size,
        merge=merge,
    )
    gpu = None if use_gpu is None else use_gpu.lower() in ("true", "1")
    if init_model_path == Path("bundled") and not init_model_path.exists():
        init_model_path = BUNDLED

    with stopping_on_sigterm("run the same command again to go on from the last checkpoint"):
        from paraphrase.training import distributed, job

        asked = job.Job(save_dir, recipe, settings, vectors, init_model_path, strategy, resume, overwrite, gpu, started)
        if trainer_count > 1:
            distributed.spawn(partial(job.train, asked), trainer_count, gpu)
        else:
            job.train(asked)


def _default_output(raw: Path) -> Path:
    """`pairs/` and `pairs.tsv.gz` both give `pre-pairs` beside them."""
    raw = Path(os.path.normpath(raw.absolute()))  # not resolved: the user looks beside a link, not beside its target
    name = raw.name if raw.is_dir() else Path(raw.stem).stem if raw.suffix in COMPRESSED else raw.stem
    return raw.parent / f"pre-{name}"


def _answer_demo_flags(config: Path | None, job: str, numbered_pass: int | None, idle: int | None) -> None:
    """Tell those who bring a command line of the demo what has taken each flag's place."""
    if job != "train":
        raise UserError(f"there is no --job {job}; use `paraphrase generate` or `paraphrase evaluate`")
    if config and config.suffix == ".conf":
        raise UserError("the demo's .conf files are Python programs, which are not run; pass --config demo", config)
    if numbered_pass is not None:
        raise UserError("passes are not saved one by one, so there is no --start_pass or --test_pass; use --resume")
    if idle is not None:
        log.info("%s have no effect here", ", ".join(_IDLE_FLAGS))


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
