"""Training from end to end."""

import errno
import random
import subprocess
import sys

import numpy as np
import pytest

from embedding import UserError, WordVectors, listed_terms, train
from embedding.formats.native import KIND
from embedding.word2vec.settings import for_corpus
from embedding.word2vec.state import State
from gaixie.storage import writer_lock


def contents(directory):
    return {file.relative_to(directory): file.read_bytes() for file in directory.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "settings", [{}, {"subwords": False}, {"cbow": True}, {"threads": 3, "window": 40, "negative": 9, "sample": 0}]
)
def test_topics_are_learned_and_the_loss_falls(text, tmp_path, settings):
    train(text(4000), tmp_path / "v", **{"dim": 20, "threads": 1, "epochs": 5} | settings)
    vectors = WordVectors.load(tmp_path / "v")
    assert (len(vectors), vectors.dim, vectors.words[0]) == (201, 20, "the")
    for topic in range(10):
        assert {word[:2] for word, _ in vectors.neighbors(f"t{topic}w3", 8)} == {f"t{topic}"}
    losses = KIND.read(tmp_path / "v")["training"]["losses"]
    assert len(losses) == 5
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("cbow", [False, True])
def test_characters_place_a_word_whose_contexts_say_nothing(tmp_path, cbow):
    rng, kinds = random.Random(0), {"鱼": "鲤鲫带黄草", "树": "松柳杨桃枣", "车": "火汽客货马"}
    lines = [[rng.choice(kinds[kind]) + kind for _ in range(4)] for kind in list(kinds) * 300] + [["鲈鱼"]] * 5
    with_characters = train(lines, tmp_path / "a", dim=16, threads=1, cbow=cbow)
    plain = train(lines, tmp_path / "b", dim=16, threads=1, cbow=cbow, subwords=False)
    assert {word[-1] for word, _ in with_characters.neighbors("鲈鱼", 5)} == {"鱼"}
    assert np.linalg.norm(plain["鲈鱼"]) < 1 / 4 < np.linalg.norm(with_characters["鲈鱼"])


def test_a_small_corpus_gets_more_epochs_and_less_thinning_unless_they_are_named(text, tmp_path):
    assert for_corpus(35_000) == {"epochs": 24, "sample": pytest.approx(0.014, abs=0.001)}
    assert for_corpus(10**7) == {"epochs": 5, "sample": 1e-3}
    train(text(200), tmp_path / "a", dim=4)
    train(text(200), tmp_path / "b", dim=4, epochs=2, sample=0)
    settings = [State.load(tmp_path / name).settings for name in "ab"]
    assert [(each.epochs, each.sample) for each in settings] == [(50, 0.25), (2, 0)]


def test_training_from_pretrained_vectors_keeps_what_the_text_cannot_teach(tmp_path):
    lines = ["怎么申请退款", "手机多少钱", "医生", "医师", "大夫"] * 10
    vectors = train(lines, tmp_path / "v", init="embedded", dim=64, threads=1)
    assert (vectors.dim, set(dict(vectors.neighbors("大夫", 2)))) == (64, {"医生", "医师"})
    assert train(lines, tmp_path / "w", init=tmp_path / "v").dim == 64
    with pytest.raises(UserError, match="has 64 values a word, not 32"):
        train(lines, tmp_path / "x", init=tmp_path / "v", dim=32)


def test_the_listed_terms_can_be_read_back(tmp_path):
    vectors = train(["星耀贷怎么还款"] * 9, tmp_path / "v", user_dict=["星耀贷", "猫爪杯"], dim=4)
    vectors.save(tmp_path / "v.vec")
    assert "星耀贷" in vectors
    assert [listed_terms(tmp_path / name) for name in ("v", "v.vec")] == [["星耀贷", "猫爪杯"], []]
    with pytest.raises(UserError, match="no such file"):
        listed_terms(tmp_path / "absent")


@pytest.mark.parametrize("gap", ["", " "])
def test_the_directory_holds_no_long_number_address_or_unpublished_word(tmp_path, gap):
    secrets = ["13812345678", "JD20240101123", "zhangsan@example.com", "https://example.com/u/lisi"]
    lines = [gap.join(["请", "联系", secret, "或", "4008123123"]) for secret in secrets * 9] + ["欧阳锋"]
    vectors = train(lines, tmp_path / "v", user_dict=["4008123123"], dim=4)
    assert set(vectors.words) == {"请", "联系", "或", "4008123123"}
    stored = b"".join(contents(tmp_path / "v").values())
    assert not any(part.encode() in stored for part in [*secrets, "zhangsan", "lisi", "欧阳"])


def test_a_seed_on_one_thread_fixes_every_byte(text, tmp_path):
    for name, seed in [("a", 7), ("b", 7), ("c", 8)]:
        train(text(500), tmp_path / name, dim=8, threads=1, seed=seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not np.array_equal(WordVectors.load(tmp_path / "a").matrix, WordVectors.load(tmp_path / "c").matrix)


def test_every_word_of_a_million_on_one_line_is_trained(tmp_path):
    (tmp_path / "line.txt").write_text(" ".join(f"w{i // 1000}x{i % 4}" for i in range(1_000_000)))
    train(tmp_path / "line.txt", tmp_path / "v", dim=16, epochs=3, negative=1, sample=0, subwords=False)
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
