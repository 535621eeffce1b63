"""Training from end to end."""

import errno
import subprocess
import sys

import numpy as np
import pytest

from embedding import UserError, WordVectors, train
from embedding.formats.native import KIND
from embedding.word2vec.state import State
from gaixie.storage import writer_lock


def contents(directory):
    return {file.relative_to(directory): file.read_bytes() for file in directory.rglob("*") if file.is_file()}


@pytest.mark.parametrize("settings", [{}, {"cbow": True}, {"threads": 3, "window": 40, "negative": 9, "sample": 0}])
def test_topics_are_learned_and_the_loss_falls(text, tmp_path, settings):
    train(text(4000), tmp_path / "v", **{"dim": 20, "threads": 1} | settings)
    vectors = WordVectors.load(tmp_path / "v")
    assert (len(vectors), vectors.dim, vectors.words[0]) == (201, 20, "the")
    for topic in range(10):
        assert {word[:2] for word, _ in vectors.neighbors(f"t{topic}w3", 8)} == {f"t{topic}"}
    losses = KIND.read(tmp_path / "v")["training"]["losses"]
    assert len(losses) == 5
    assert losses[-1] < losses[0]


def test_a_seed_on_one_thread_fixes_every_byte(text, tmp_path):
    for name, seed in [("a", 7), ("b", 7), ("c", 8)]:
        train(text(500), tmp_path / name, dim=8, threads=1, seed=seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not np.array_equal(WordVectors.load(tmp_path / "a").matrix, WordVectors.load(tmp_path / "c").matrix)


def test_every_word_of_a_million_on_one_line_is_trained(tmp_path):
    (tmp_path / "line.txt").write_text(" ".join(f"w{i // 1000}x{i % 4}" for i in range(1_000_000)))
    train(tmp_path / "line.txt", tmp_path / "v", dim=16, epochs=3, negative=1)
    state = State.load(tmp_path / "v")
    assert state.counts.tolist() == [250] * 4000
    assert np.linalg.norm(state.inputs, axis=1).min() > 1 / 4  # no word starts further from the origin


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("dim", 0),
        ("dim", 10**9),
        ("window", 101),
        ("negative", 0),
        ("sample", float("nan")),
        ("threads", 0),
        ("seed", -1),
    ],
)
def test_limits_are_checked_before_any_reading(tmp_path, setting, value):
    with pytest.raises(UserError, match=f"--{setting} is {value}"):
        train(tmp_path / "absent.txt", tmp_path / "v", **{setting: value})


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "has 0 words"), ("怎么申请退款", "lower --min-count"), ("退款\n申请\n" * 50, "no two trained words met")],
)
def test_text_that_teaches_nothing_is_refused(tmp_path, content, message):
    (tmp_path / "a.txt").write_text(content, "utf-8")
    with pytest.raises(UserError, match=message):
        train(tmp_path / "a.txt", tmp_path / "v")
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]


def test_diverged_vectors_are_not_saved(tmp_path):
    (tmp_path / "a.txt").write_text("a a a a a a a b " * 500)
    with pytest.raises(UserError, match="diverged"):
        train(tmp_path / "a.txt", tmp_path / "v", window=100, negative=100, sample=0, dim=16, epochs=2, threads=1)


def test_only_our_own_directory_is_replaced_and_only_on_request(text, tmp_path):
    train(text(200), tmp_path / "v", dim=4)
    with pytest.raises(UserError, match="--overwrite"):
        train(text(200), tmp_path / "v", dim=6)
    assert train(text(200), tmp_path / "v", dim=6, overwrite=True).dim == WordVectors.load(tmp_path / "v").dim == 6
    with pytest.raises(UserError, match="is not a word vector directory"):
        train(text(200), tmp_path, overwrite=True)


def test_a_full_disk_leaves_the_earlier_vectors(text, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    train(text(200), tmp_path / "v", dim=4)
    before = contents(tmp_path)
    monkeypatch.setattr(np, "save", full)
    with pytest.raises(OSError, match="No space"):
        train(text(200), tmp_path / "v", dim=6, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", [["train"], ["update", "v"]])
def test_a_second_writer_is_refused(text, tmp_path, command):
    with writer_lock(tmp_path / "v"):
        arguments = [sys.executable, "-m", "embedding", *command, text(10), "-o", "v"]
        result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert "being written by another command" in result.stderr
