"""Chinese paraphrasing. `Paraphraser` is imported on first use, since it loads Paddle."""

from typing import TYPE_CHECKING, Any

from gaixie.errors import UserError

if TYPE_CHECKING:
    from paraphrase.paraphraser import Paraphraser

__all__ = ["Paraphraser", "UserError"]


def __getattr__(name: str) -> Any:
    if name != "Paraphraser":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from paraphrase.paraphraser import Paraphraser

    return Paraphraser
