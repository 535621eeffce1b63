"""A made-up language of ten topics, in which a word's neighbours should be the words of its own topic."""

import random

import pytest

from embedding import train


def sentences(lines, seed=0):
    """Lines like `t3w7 the t3w1 ...`; a topic's first words are its commonest."""
    rng = random.Random(seed)
    for _ in range(lines):
        topic = rng.randrange(10)
        words = [f"t{topic}w{i}" for i in range(20)] + ["the"]
        yield " ".join(rng.choices(words, [1 / (i + 2) for i in range(20)] + [0.5], k=10))


@pytest.fixture
def text(tmp_path):
    """Writes sentences, then any further lines, to a file."""

    def text(lines, *extra, seed=1, name="text.txt"):
        (tmp_path / name).write_text("\n".join([*sentences(lines, seed), *extra]), "utf-8")
        return tmp_path / name

    return text


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A vector directory, not to be changed."""
    folder = tmp_path_factory.mktemp("trained")
    (folder / "text.txt").write_text("\n".join(sentences(4000)))
    train(folder / "text.txt", folder / "vectors", dim=20, threads=1)
    return folder / "vectors"
