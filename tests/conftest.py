"""Fixtures for the tests of both packages."""

import os
import random

import pytest


@pytest.fixture
def mutations():
    """Seeded damaged copies of a file's bytes. GAIXIE_FUZZ sets how many, for a longer search."""

    def mutations(clean):
        rng = random.Random(0)
        pieces = [b"", b" ", b"\n", b"\r", b"\t", b"\0", b",", b'"', b"-", b"e", b"nan", b"9" * 40, b"\xff\xfe"]
        for _ in range(int(os.environ.get("GAIXIE_FUZZ", "150"))):
            data = bytearray(clean)
            for _ in range(rng.randint(1, 3)):
                at, length = rng.randint(0, len(data)), rng.choice([0, 1, 1, 4, 30, len(data)])
                data[at : at + length] = rng.choice([rng.choice(pieces), rng.randbytes(2), clean[: rng.randint(0, 40)]])
            yield bytes(data)

    return mutations
