"""Updates: what stays, what moves, and where new words land."""

import json
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from embedding import UserError, WordVectors, cli, listed_terms, train, update
from embedding.word2vec.state import State

STORED = Path(__file__).parents[2] / "stored/vectors"


def uses(word, times, topic=3):
    """Lines that use a word among those of a topic."""
    rng = random.Random(times)
    return [" ".join(word if i == 3 else f"t{topic}w{rng.randrange(20)}" for i in range(7)) for _ in range(times)]


def moved(before, after):
    return {word for word in before.words if before[word].tobytes() != after[word].tobytes()}


@pytest.fixture(params=["directory", "converted", "bare.vec", "bare.bin", "bare.emb"])
def source(request, trained, tmp_path):
    if request.param == "directory":
        return trained
    WordVectors.load(trained).save(tmp_path / request.param)
    return tmp_path / request.param


@pytest.mark.parametrize("lines", [0, 2000])
def test_a_new_word_lands_among_its_kind_from_five_occurrences(source, text, tmp_path, lines):
    new_text = text(lines, *uses("new3", 5), *uses("new7", 5, topic=7))
    report = update(source, new_text, tmp_path / "v", output_count=5, fix_count=0)
    before, after = WordVectors.load(source), WordVectors.load(tmp_path / "v")
    assert after.words == [*before.words, "new3", "new7"]
    assert not moved(before, after)
    assert {word: {near[:2] for near in nearest[:5]} for word, nearest in report.neighbors.items()} == {
        "new3": {"t3"},
        "new7": {"t7"},
    }
    assert 0.5 < np.linalg.norm(after["new3"]) / np.linalg.norm(after["t3w5"]) < 2
    assert ("estimated" in str(report)) == (source.name != "vectors")


def test_common_words_freeze_rare_ones_are_refined_and_absent_ones_stay(trained, text, tmp_path):
    old = State.load(trained)
    report = update(trained, text(0, *uses("the", 200)), tmp_path / "v", fix_count=150)
    rare = {word for word, count in zip(old.words, old.counts, strict=True) if count < 150}
    refined = {word for word in rare if word.startswith("t3")}
    assert moved(old.vectors(), WordVectors.load(tmp_path / "v")) == refined
    assert (report.frozen, report.refined, report.unchanged) == (201 - len(rare), len(refined), len(rare - refined))
    assert 0 < report.mean_move <= max(report.largest_moves.values()) < 0.2


def test_frozen_words_stay_frozen_through_updates_in_place(source, text, tmp_path):
    first, latest = WordVectors.load(source), tmp_path / "v"
    update(source, text(50), latest, fix_count=0)
    for day in range(4):
        words = WordVectors.load(latest).words
        update(latest, text(50, *uses(f"new{day}", 9), seed=day), latest, fix_count=10**6, output_count=5)
        assert WordVectors.load(latest).words == [*words, f"new{day}"]
    assert not moved(first, WordVectors.load(latest))


def test_counts_add_up_until_a_word_is_trained_and_then_published(trained, text, tmp_path):
    latest = shutil.copytree(trained, tmp_path / "v")
    reports = [update(latest, text(20, *uses("new", 3), seed=day), latest, output_count=9) for day in range(3)]
    assert [(report.waiting, report.added) for report in reports] == [({}, {}), ({"new": 6}, {}), ({}, {"new": 9})]
    assert WordVectors.load(latest).neighbors("new")[0].word.startswith("t3")


def test_a_waiting_word_is_hidden_and_keeps_its_vector(trained, text, tmp_path):
    update(trained, text(20, *uses("new", 10)), tmp_path / "v")
    assert "new" not in WordVectors.load(tmp_path / "v")
    hidden = State.load(tmp_path / "v").inputs[-1]
    (tmp_path / "terms.txt").write_text("new\nnever\n")
    report = update(tmp_path / "v", text(20), tmp_path / "v", user_dict=tmp_path / "terms.txt")
    assert WordVectors.load(tmp_path / "v")["new"].tobytes() == hidden.tobytes()
    assert "so far, such as never." in str(report)


def test_terms_and_text_may_be_lists(trained, tmp_path):
    assert update(trained, ["星耀贷怎么还款"] * 5, tmp_path / "v", user_dict=["星耀贷"]).added == {"星耀贷": 5}
    update(tmp_path / "v", ["今天"], tmp_path / "v", user_dict=("猫爪杯",))
    assert listed_terms(tmp_path / "v") == ["星耀贷", "猫爪杯"]


def test_a_text_is_counted_once_however_often_it_is_given(trained, text, tmp_path):
    latest, monday = tmp_path / "v", text(50, *uses("new", 6), name="monday.txt")
    update(trained, [monday, monday], latest)
    first = State.load(latest)
    (tmp_path / "copy.txt").write_text(monday.read_text(), "utf-16", newline="\r\n")
    report = update(latest, [tmp_path / "copy.txt", trained.parent / "text.txt"], latest)
    again = State.load(latest)
    assert (report.waiting, "2 of 2 texts had been counted before" in str(report)) == ({"new": 6}, True)
    assert (again.counts.tolist(), again.inputs.tobytes()) == (first.counts.tolist(), first.inputs.tobytes())
    assert update(latest, [monday, text(0, *uses("new", 3))], latest).waiting == {"new": 9}


def test_spelling_joins_the_contexts(tmp_path):
    lines = [line.format(term) for line in ["我想了解{}的流程", "这个{}怎么弄"] * 3 for term in ("提前还款", "twin")]
    report = update("embedded", lines + ["退款单"] * 5, tmp_path / "v", user_dict=["提前还款", "twin", "退款单"])
    vectors = WordVectors.load(tmp_path / "v")
    assert vectors.similarity("提前还款", "还款") > vectors.similarity("twin", "还款") + 0.2
    assert "退款" in report.neighbors["退款单"]  # which has no context at all


def test_unpublished_words_are_not_stored_in_clear(tmp_path):
    update(STORED, ["欧阳锋的电话是13812345678"] * 6, tmp_path / "v")
    stored = b"".join(file.read_bytes() for file in (tmp_path / "v").rglob("*.*"))
    assert "退款".encode() in stored
    assert not any(word.encode() in stored for word in ("欧阳锋", "13812345678", "换货"))


def test_an_update_in_place_keeps_the_modes(trained, text, tmp_path):
    latest = shutil.copytree(trained, tmp_path / "v")
    for file in latest.rglob("*.*"):
        file.chmod(0o600)
    update(latest, text(5), latest)
    assert {file.stat().st_mode & 0o777 for file in latest.rglob("*.*")} == {0o600}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("source", ["directory", "converted"], indirect=True)
def test_no_file_is_mapped_when_the_directory_is_replaced(source, text, tmp_path, monkeypatch):
    """Windows cannot rename a folder while a file in it is mapped."""
    latest, save, maps = shutil.copytree(source, tmp_path / "v"), State.save, []
    monkeypatch.setattr(State, "save", lambda *args: (maps.append(Path("/proc/self/maps").read_text()), save(*args)))
    update(latest, text(5), latest)
    assert [str(latest) in each for each in maps] == [False]


def test_a_poor_early_estimate_improves(trained, text, tmp_path):
    update(trained, text(100, *uses("new", 5, topic=1)), tmp_path / "v", output_count=5)
    assert WordVectors.load(tmp_path / "v").neighbors("new")[0].word.startswith("t1")
    update(tmp_path / "v", text(100, *uses("new", 80)), tmp_path / "v")
    assert WordVectors.load(tmp_path / "v").neighbors("new")[0].word.startswith("t3")


@pytest.mark.parametrize("content", [[], ["t1w1 t1w2"], ["once only"], ["t1w19"] * 9])
def test_an_update_with_no_new_words_says_so(source, text, tmp_path, content):
    report = update(source, text(0, *content), tmp_path / "v")
    assert "no new words" in str(report)
    before, after = WordVectors.load(source), WordVectors.load(tmp_path / "v")
    assert after.words == before.words
    np.testing.assert_allclose(after.matrix, before.matrix, atol=0.05)


@pytest.mark.parametrize("matrix", [[[1.0]], [[0, 0], [0, 0]], [[1, 2], [1, 2]], [[1e4, 0, 1], [0, 1e-4, 1]]])
def test_degenerate_tables_and_words_without_known_context(text, tmp_path, matrix):
    WordVectors(["a", "b"][: len(matrix)], matrix).save(tmp_path / "odd.vec")
    update(tmp_path / "odd.vec", text(0, *["a new b", "x y", "alone"] * 9), tmp_path / "v", output_count=5)
    vectors = WordVectors.load(tmp_path / "v")
    assert set(vectors.words[len(matrix) :]) >= {"new", "x", "y", "alone"}
    assert np.isfinite(vectors.matrix).all()


def test_split_terms_are_suggested_and_listed_ones_are_remembered(trained, text, tmp_path):
    rng = random.Random(0)
    starts, ends = ["我想买", "他喜欢", "今天看到", "哪里有", "这个"], ["了", "吗", "真好看", "的价格", "很贵"]
    lines = [rng.choice(starts) + thing + rng.choice(ends) for thing in ["猫爪杯", "手机", "电脑", "衣服"] * 20]
    report = update(trained, text(0, *lines), tmp_path / "v")
    assert report.suggested_terms["猫爪杯"] == 20

    (tmp_path / "terms.txt").write_text("猫爪杯\n", "utf-8")
    report = update(tmp_path / "v", text(0, *lines), tmp_path / "v", user_dict=tmp_path / "terms.txt")
    assert report.added == {"猫爪杯": 20}
    assert "猫爪杯" not in report.suggested_terms
    update(tmp_path / "v", text(0, *reversed(lines)), tmp_path / "v")
    state = State.load(tmp_path / "v")
    assert state.counts[state.words.index("猫爪杯")] == 40


@pytest.mark.parametrize(("segmenter", "words"), [("none", {"申请", "退款"}), ("char", set("申请退款"))])
def test_the_segmenter_is_remembered_but_raw_text_is_always_cut(text, tmp_path, segmenter, words):
    train(text(200), tmp_path / "v", dim=4, segmenter=segmenter)
    assert set(update(tmp_path / "v", text(0, *["申请退款"] * 5), tmp_path / "v").waiting) == words


def test_nothing_else_is_replaced_unasked(trained, text, tmp_path):
    other, bare = shutil.copytree(trained, tmp_path / "other"), tmp_path / "bare.vec"
    with pytest.raises(UserError, match="--overwrite"):
        update(trained, text(5), other)
    WordVectors.load(trained).save(bare)
    with pytest.raises(UserError, match="name a new or empty folder"):
        update(bare, text(5), bare)


def test_altered_training_files_are_detected(trained, text, tmp_path):
    counts = shutil.copytree(trained, tmp_path / "v") / "training/counts.npy"
    counts.write_bytes(counts.read_bytes()[:-1] + b"\1")
    with pytest.raises(UserError, match=r"counts\.npy: was cut short, altered"):
        update(tmp_path / "v", text(5), tmp_path / "v")


def test_the_commands(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text(300), text(30, *uses("new", 7), name="new.txt")
    assert CliRunner().invoke(cli.app, "train text.txt -o v --dim 8 --cbow --epochs 2").exit_code == 0
    report = json.loads(CliRunner().invoke(cli.app, "update v new.txt -o v --output-count 7 --json").stdout)
    assert report["added"]["new"] == 7
    assert report["frozen"] + report["refined"] + report["unchanged"] == len(WordVectors.load("v")) - len(
        report["added"]
    )
    assert State.load("v").settings.cbow


def test_the_stored_sample_still_loads_and_updates(text, tmp_path):
    before = WordVectors.load(STORED)
    assert before.neighbors("退款", 1)[0] == ("退货", pytest.approx(0.9997, abs=1e-4))
    report = update(
        STORED, text(0, *["猫爪杯怎么申请退款"] * 3, *["手机怎么申请换货"] * 3), tmp_path / "v", fix_count=10**6
    )
    assert (report.frozen, report.added, report.waiting) == (len(before), {"猫爪杯": 6}, {"换货": 11})
    assert not moved(before, WordVectors.load(tmp_path / "v"))
