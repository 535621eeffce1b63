"""The commands that explore and convert vectors, as a user runs them."""

import json
import re
import resource
import signal
import subprocess
import sys
from itertools import combinations, count
from pathlib import Path

import numpy as np
import pytest
from matplotlib import font_manager

from embedding import UserError, WordVectors, cli, plot
from embedding.formats.native import DEFAULT
from gaixie import console

VECTORS = WordVectors(
    ["男人", "女人", "国王", "女王", "$x^$"], [[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1], [-1, 0, 0]]
)


@pytest.fixture
def embedding(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds v.vec, and gives its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(console, "show_messages", lambda: None)
    VECTORS.save("v.vec")

    def embedding(line):
        monkeypatch.setattr("sys.argv", ["embedding", *line.split()])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code, *capsys.readouterr()

    return embedding


def test_convert_and_info(embedding):
    assert embedding("convert v.vec v.emb --limit 2")[0] == 0
    facts = {"format": "Paddle binary", "words": 2, "dimensions": 3, "first": ["男人", "女人"]}
    assert json.loads(embedding("info v.emb --json")[1]) == facts
    assert "words       50000\n" in embedding("info")[1]


def test_neighbors_answers_the_known_words_and_names_the_others(embedding, caplog):
    Path("words.txt").write_bytes("猫爪杯\r\n女王\r\n".encode("gbk"))
    status, output, _ = embedding("neighbors 国王 -i words.txt --vectors v.vec -n 1")
    assert (status, output) == (0, "国王\t女王\t0.8165\n女王\t女人\t0.8165\n")
    assert "unknown word: '猫爪杯'" in caplog.text


def test_similarity_of_words_and_of_sentences(embedding):
    assert embedding("similarity 国王 女王 -v v.vec")[:2] == (0, "0.8165\n")
    answer = json.loads(embedding("similarity 國王 女王 -v v.vec --json")[1])
    assert answer == {"score": pytest.approx(0.8165, abs=1e-4), "composed": ["國王"]}


def test_a_picture_is_replaced_only_on_request(embedding):
    Path("words.png").write_text("mine")
    assert embedding("plot 国王 -v v.vec")[0] == 2
    assert Path("words.png").read_text() == "mine"


def test_queries_use_the_embedded_vectors_unless_others_are_named(embedding):
    assert json.loads(embedding("neighbors 怎么 -n 1 --json")[1])["怎么"][0]["word"] == "怎样"
    assert embedding("analogy 男人 国王 女人 -v v.vec -n 1")[1].startswith("女王\t")


def test_the_manuals_examples(embedding):
    page = (Path(__file__).parents[2] / "docs/vectors.md").read_text("utf-8")
    examples = re.findall(r"\$ embedding (.*)\n([^$`]*)", page)
    assert examples
    for line, output in examples:
        # The last digit of a cosine may differ between processors.
        assert re.sub(r"\d\n", "\n", embedding(line)[1]) == re.sub(r"\d\n", "\n", output)
    exec(re.search(r"```python\n([^`]*)", page)[1], names := {})
    assert names["rows"].found.tolist() == [True, False]


def test_evaluate_shows_coverage(embedding):
    Path("s.txt").write_text("国王 女王 9\n男人 女人 5\n男人 女王 1\n猫 狗 3\n", "utf-8")
    assert embedding("evaluate s.txt -v v.vec")[1] == "s.txt\tspearman 100.0\tcovered 3 of 4\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("neighbors", "no words"),
        ("neighbors 猫爪杯 -v v.vec", "unknown word: '猫爪杯'"),
        ("similarity 国王 猫爪杯 -v v.vec", "unknown word: '猫爪杯'"),
        ("neighbors v.vec 国王", "write --vectors v.vec"),
        ("neighbors 国王 -v v.vec -n 0", "-n is 0"),
        ("neighbors 国王 -v nowhere", "nowhere: no such file"),
        ("info .", "is not a word vector directory"),
        ("info v.vec --dict v.vec", "holds its own words"),
        ("convert v.vec out --limit 0", "--limit is 0"),
        ("convert v.vec v.vec/out.bin", "v.vec"),
        ("plot 国王 -v v.vec -o a.doc", "names no picture format"),
        ("plot 国王 -v v.vec -n 9999", "1 to 500 words"),
    ],
)
def test_mistakes_end_in_one_message(embedding, line, message):
    status, output, errors = embedding(line)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors


@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_plot_writes_a_picture_even_of_one_word_that_looks_like_a_formula(embedding, name, magic):
    assert embedding(f"plot $x^$ -v v.vec -n 0 -o {name}")[0] == 0
    assert Path(name).read_bytes().startswith(magic)


def test_labels_have_chinese_glyphs_and_do_not_overlap(caplog):
    labels = plot.word_map(WordVectors.load(), ["退款", "手机", "北京"]).axes[0].texts
    assert len(labels) == 27
    for label in labels:
        glyphs = font_manager.get_font(font_manager.findfont(label.get_fontproperties())).get_charmap()
        assert all(ord(character) in glyphs for character in label.get_text())
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.fully_overlaps(b) for a, b in combinations(boxes, 2))
    plot.chinese_font(["好😀"])
    assert "the font lacks 😀" in caplog.text


def test_binary_formats_need_neither_numba_nor_paddle_and_help_needs_no_numpy(tmp_path):
    code = """if True:
        import sys, embedding.cli
        assert "numpy" not in sys.modules
        for name in ("v.bin", "v.emb", "v"):
            embedding.convert(sys.argv[1], name, limit=5)
            embedding.WordVectors.load(name).neighbors("。")
        assert not {"numba", "paddle"} & set(sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", code, DEFAULT], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("name", ["old.vec", "old.emb", "old"])
def test_a_full_disk_leaves_the_previous_output(tmp_path, name):
    VECTORS.save(tmp_path / name)
    # The rows fit, so that it is the output that fails: its long words do not.
    WordVectors([f"{i:0900}" for i in range(200)], np.ones((200, 3))).save(tmp_path / "new.bin")
    before = sorted(tmp_path.iterdir())
    result = subprocess.run(
        [sys.executable, "-B", "-m", "embedding", "convert", "new.bin", name, "--overwrite"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "free space" in result.stderr) == (2, True)
    assert WordVectors.load(tmp_path / name).words == VECTORS.words
    assert sorted(tmp_path.iterdir()) == before


KILLED_CONVERT = """
import itertools, os, signal, sys
from embedding import convert

steps = itertools.count()

def kill(event, _):
    if event in ("os.rename", "os.remove") and next(steps) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
convert("new.bin", sys.argv[1], overwrite=True)
"""


@pytest.mark.parametrize("name", ["old.bin", "old.emb", "old"])
def test_a_kill_at_any_rename_never_pairs_words_with_the_wrong_rows(tmp_path, name):
    WordVectors(VECTORS.words[::-1], VECTORS.matrix[::-1]).save(tmp_path / "new.bin")
    for step in count():
        VECTORS.save(tmp_path / name, overwrite=True)
        status = subprocess.run([sys.executable, "-c", KILLED_CONVERT, name, str(step)], cwd=tmp_path).returncode
        try:
            left = WordVectors.load(tmp_path / name)
            assert all(np.array_equal(left[word], VECTORS[word]) for word in VECTORS.words)
        except UserError as error:  # a Paddle table and its words are two files
            assert name == "old.emb" and "name its dictionary" in str(error)
        if status != -signal.SIGKILL:
            break
    assert (status, step > 0, left.words) == (0, True, VECTORS.words[::-1])
