"""Where models and their unfinished runs lie. Nothing here needs Paddle, so mistakes are reported at once."""

import logging
import os
from pathlib import Path

from gaixie.errors import UserError
from gaixie.files import StrPath, real_path
from gaixie.storage import Kind

log = logging.getLogger(__name__)

MODEL = Kind("paraphrase model", 2)

BUNDLED = Path(__file__).with_name("sample-model")


def find_model(named: StrPath | None) -> Path:
    """The model that is named, else $GAIXIE_MODEL, else `model` if it is there, else the bundled one."""
    model = Path(named or os.environ.get("GAIXIE_MODEL") or "model")
    if named or os.environ.get("GAIXIE_MODEL") or model.exists() or MODEL.holds(partial_of(model)):
        check_trained(model)
        return model
    log.info("using the bundled model; train your own with ./train.sh or `paraphrase train`")
    return BUNDLED


def partial_of(model: Path) -> Path:
    """The latest checkpoint of an unfinished run. It lies beside the model, which stays whole until the run ends."""
    model = real_path(model)
    return model.with_name(f"{model.name}.partial")


def check_trained(model: Path) -> None:
    if not model.exists() and MODEL.holds(partial_of(model)):
        raise UserError("is not trained to the end; run the same train command again with --resume", model)
    if not model.exists():
        raise UserError("there is no model here; train one with ./train.sh or `paraphrase train`, or name one", model)
