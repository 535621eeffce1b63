"""The user's training pairs, stored so that only someone who has a sentence can read its wordings."""

from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from hashlib import shake_256

from paraphrase.language.normal_forms import core

_HASH_BYTES = 9  # twelve characters of Base64


class RememberedPairs:
    """Sorted entries of three Base64 fields: a hash of the source, a salt, and the wordings under a mask.

    The mask is a stream drawn from the source and the salt, and the source itself is stored nowhere.
    """

    def __init__(self, entries: Iterable[bytes] = ()) -> None:
        self.entries = sorted(entries)

    def with_pairs(self, wordings: Mapping[str, Iterable[str]]) -> "RememberedPairs":
        """These pairs, and the wordings of further sources."""
        return RememberedPairs({*self.entries, *(_entry(core(source), some) for source, some in wordings.items())})

    def wordings(self, text: str) -> list[str]:
        """What was stored for a text, whatever its punctuation and particles."""
        if not self.entries:
            return []
        source = core(text)
        key, found = _hash("key", source), []
        for entry in self.entries[bisect_left(self.entries, key) : bisect_left(self.entries, key + b"!")]:
            _, salt, masked = entry.split()
            found += _mask(b64decode(masked), source, salt).decode().split("\n")
        return list(dict.fromkeys(found))


def _entry(source: str, wordings: Iterable[str]) -> bytes:
    text = "\n".join(wordings)
    salt = _hash("salt", source, text)
    return b" ".join([_hash("key", source), salt, b64encode(_mask(text.encode(), source, salt))])


def _hash(*parts: str) -> bytes:
    return b64encode(shake_256("\0".join(parts).encode()).digest(_HASH_BYTES))


def _mask(data: bytes, source: str, salt: bytes) -> bytes:
    """Masking twice gives the data back."""
    stream = shake_256(b"\0".join([b"mask", source.encode(), salt])).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))
