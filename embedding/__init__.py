"""Chinese word vectors: train, update, convert and explore them.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from embedding.kernel_cache import ensure_kernel_cache

if TYPE_CHECKING:
    from embedding.errors import UserError
    from embedding.extraction import extract
    from embedding.formats import convert
    from embedding.vectors import WordVectors
    from embedding.word2vec.trainer import train
    from embedding.word2vec.updater import update

__all__ = ["UserError", "WordVectors", "convert", "extract", "train", "update"]

_MODULES = {
    "UserError": "errors",
    "WordVectors": "vectors",
    "convert": "formats",
    "extract": "extraction",
    "train": "word2vec.trainer",
    "update": "word2vec.updater",
}

ensure_kernel_cache()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
