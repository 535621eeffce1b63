"""Extraction by dictionary, and the demo's two scripts."""

import logging
import runpy
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from embedding import UserError, WordVectors, extract
from embedding.formats import blocks, lines, paddle
from gaixie import console

SCRIPTS = Path(__file__).parents[2] / "scripts"
WORDS = [f"词{i}" for i in range(2000)]
MATRIX = np.random.default_rng(0).normal(0, 0.03, (2000, 50)).astype(np.float32)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for module in (blocks, lines):
        monkeypatch.setattr(module, "BLOCK_BYTES", 1 << 14)


@pytest.fixture
def script(tmp_path, monkeypatch, capsys):
    """Runs a script in a folder that holds a table and its dictionary, and gives its status and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(console, "show_messages", lambda: None)
    paddle.write_parameter("model.emb", MATRIX)
    Path("pre.dict").write_text("".join(f"{word}\t7\n" for word in WORDS), "utf-8")

    def script(line):
        monkeypatch.setattr("sys.argv", line.split())
        with pytest.raises(SystemExit) as ending:
            runpy.run_path(str(SCRIPTS / line.split()[0]), run_name="__main__")
        return ending.value.code, capsys.readouterr().err

    return script


@pytest.mark.parametrize("name", ["v.emb", "v.emb.txt", "v.vec", "v.bin", "v"])
def test_rows_come_in_the_dictionarys_order_and_missing_words_are_seeded(tmp_path, caplog, name):
    caplog.set_level(logging.INFO, "embedding")
    WordVectors(WORDS, MATRIX).save(tmp_path / name)
    result = extract(["词1999", "猫爪杯", "词3", "词1999", "<s>"], tmp_path / name, dim=50)
    assert result.found.tolist() == [True, False, True, True, False]
    assert np.array_equal(result.matrix[result.found], MATRIX[[1999, 3, 1999]])
    assert result.matrix[~result.found].std() == pytest.approx(0.03, rel=0.25)
    assert not np.array_equal(result.matrix[1], result.matrix[4])
    assert np.array_equal(extract(["词700", "猫爪杯"], tmp_path / name).matrix[1], result.matrix[1])
    assert "found 3 of 5 words (60.0%)" in caplog.text


@pytest.mark.parametrize("name", ["v.emb", "v.vec", "v"])
def test_a_missing_word_is_composed_as_a_query_would_be(tmp_path, caplog, name):
    caplog.set_level(logging.INFO, "embedding")
    vectors = WordVectors([*WORDS[:-1], "还款"], MATRIX)
    vectors.save(tmp_path / name)
    result = extract(["词3", "還款", "还款日", "<s>"], tmp_path / name)
    assert (result.found.tolist(), result.composed.tolist()) == ([1, 0, 0, 0], [0, 1, 1, 0])
    assert np.array_equal(result.matrix[:2], MATRIX[[3, -1]])
    np.testing.assert_allclose(result.matrix[2], vectors.embed(["还款日"])[0], atol=1e-6)
    assert "2, such as 還款 还款日, are composed" in caplog.text


def test_the_first_of_a_repeated_word_wins(tmp_path):
    paddle.write_table(tmp_path / "v.emb", [*WORDS[:-1], "词900"], MATRIX)
    assert np.array_equal(extract(["词900"], tmp_path / "v.emb").matrix, MATRIX[[900]])


def test_unwanted_rows_of_a_paddle_table_are_not_read(tmp_path):
    paddle.write_table(tmp_path / "v.emb", WORDS, np.where(np.arange(2000)[:, None] == 1500, np.nan, MATRIX))
    assert extract(["词1499", "词1501"], tmp_path / "v.emb").found.all()
    with pytest.raises(UserError, match="row 1,501 has nan"):
        extract(["词1500"], tmp_path / "v.emb")


def test_memory_does_not_follow_a_text_file(tmp_path):
    peaks = []
    for copies in (1, 1, 8):  # the first run pays for imports
        words = [f"{word}_{copy}" for copy in range(copies) for word in WORDS]
        WordVectors(words, np.tile(MATRIX, (copies, 1))).save(tmp_path / "v.vec", overwrite=True)
        tracemalloc.start()
        assert extract(words[:: 20 * copies], tmp_path / "v.vec").found.all()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_only_the_embedded_vectors_can_be_cut(tmp_path):
    assert np.array_equal(extract(["退款"], dim=32).matrix[0], WordVectors.load()["退款"][:32])
    with pytest.raises(UserError, match="1 to 128 dimensions, not 256"):
        extract(["退款"], dim=256)
    WordVectors(WORDS, MATRIX).save(tmp_path / "v")
    with pytest.raises(UserError, match="has 50 values a word, not 32"):
        extract(["词1"], tmp_path / "v", dim=32)


def test_extract_para_writes_the_v1_table_and_spares_the_users_dictionary(script):
    Path("usr.dict").write_bytes(listing := "词7 2\r\n\r\n词1234 1\r\n".encode("gbk"))
    command = "extract_para.py --preModel model.emb --preDict pre.dict --usrDict usr.dict --usrModel "
    for output in ("usr", "new/table"):
        assert script(f"{command}{output} -d 50")[0] == 0
        assert Path(output).read_bytes() == struct.pack("<iIQ", 0, 4, 100) + MATRIX[[7, 1234]].tobytes()
    for mistake in ("usr -d 25", "model.emb", "usr.dict", "pre"):
        assert script(f"{command}{mistake} --overwrite")[0] == 2
    assert "add --overwrite" in script(command + "usr")[1]
    assert script(command + "usr --overwrite")[0] == 0
    assert Path("usr.dict").read_bytes() == listing
    assert paddle.read_parameter("usr").size == 100


def test_extract_para_falls_back_on_the_embedded_vectors(script):
    Path("usr.dict").write_text("<s>\n退款\n", "utf-8")
    assert script("extract_para.py --usrDict usr.dict --usrModel out -d 32")[0] == 0
    assert np.array_equal(WordVectors.load("out")["退款"], WordVectors.load()["退款"][:32])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("dim", [1, 3, 50])
def test_paraconvert_round_trips_every_bit(script, header, dim):
    values = np.random.default_rng(dim).integers(0, 2**32, 3000, np.uint32).view(np.float32)
    values[:4] = 0, 4, 2997, -0.0  # a first row that reads like the header
    paddle.write_parameter("a", np.nan_to_num(values))
    assert script(f"paraconvert.py --b2t -i a -o a.txt -d {dim}")[0] == 0
    first, *rows = Path("a.txt").read_text().splitlines(keepends=True)
    assert (first, len(rows)) == ("0,4,3000\n", 3000 // dim)
    Path("a.txt").write_text(first * header + "".join(rows))
    assert script("paraconvert.py --t2b -i a.txt -o b")[0] == 0
    assert Path("b").read_bytes() == Path("a").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-i model.emb -o out", "give either"),
        ("--b2t --t2b -d 50 -i model.emb -o out", "give either"),
        ("--b2t -i model.emb -o out", "-d DIM"),
        ("--b2t -d 7 -i model.emb -o out", "do not make rows of 7"),
        ("--b2t -d 0 -i model.emb -o out", "-d is 0"),
        ("--b2t -d 50 -i pre.dict -o out", "not a binary parameter file"),
        ("--t2b -i pre.dict -o out", "line 1"),
        ("--t2b -i model.emb -o out", "is binary already"),
        ("--b2t -d 50 -i model.emb -o pre.dict", "add --overwrite"),
        ("--b2t -d 50 -i model.emb -o model.emb", "both an input and the output"),
    ],
)
def test_paraconvert_refuses_mistakes(script, flags, message):
    status, errors = script(f"paraconvert.py {flags}")
    assert (status, message in errors, Path("out").exists()) == (2, True, False)
