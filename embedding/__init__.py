"""Chinese word vectors: train, update, convert and explore them.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embedding.extraction import extract
    from embedding.formats import convert
    from embedding.formats.native import listed_terms
    from embedding.updates.updater import update
    from embedding.vectors import WordVectors
    from embedding.word2vec.trainer import train
    from gaixie.errors import UserError

__all__ = ["UserError", "WordVectors", "convert", "extract", "listed_terms", "train", "update"]

_MODULES = {
    "UserError": "gaixie.errors",
    "WordVectors": "embedding.vectors",
    "convert": "embedding.formats",
    "extract": "embedding.extraction",
    "listed_terms": "embedding.formats.native",
    "train": "embedding.word2vec.trainer",
    "update": "embedding.updates.updater",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
