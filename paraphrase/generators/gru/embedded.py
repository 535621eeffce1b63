"""The embedded word vectors, for bundled weights that refer to them instead of holding a copy."""

import zlib
from functools import cache
from pathlib import Path

from embedding.formats import native
from embedding.formats.native import DEFAULT
from embedding.vectors import WordVectors
from gaixie.errors import UserError


@cache
def checksum() -> int:
    """Differs when the words or their values do."""
    files = native.KIND.read(DEFAULT)["files"]
    return zlib.crc32(str([files[name]["crc32"] for name in (native.WORDS, native.VECTORS)]).encode())


def vectors(expected: int, weights: Path) -> WordVectors:
    """The vectors, if they are those that `weights` were trained on."""
    if checksum() != expected:
        raise UserError(
            "was trained on other embedded vectors; reinstall gaixie, or build these weights again", weights
        )
    return _load()


@cache
def _load() -> WordVectors:
    return WordVectors.load()
