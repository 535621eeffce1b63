"""Where models and their unfinished runs lie. Nothing here needs Paddle, so mistakes are reported at once."""

from pathlib import Path

from gaixie.errors import UserError
from gaixie.storage import Kind

MODEL = Kind("paraphrase model", 1)


def partial_of(model: Path) -> Path:
    """The latest checkpoint of an unfinished run. It lies beside the model, which stays whole until the run ends."""
    model = model.resolve()
    return model.with_name(f"{model.name}.partial")


def check_trained(model: Path) -> None:
    if not model.exists() and MODEL.holds(partial_of(model)):
        raise UserError("is not trained to the end; run the same train command again with --resume", model)
    if not model.exists():
        raise UserError("there is no model here; train one with ./train.sh or `paraphrase train`, or name one", model)
