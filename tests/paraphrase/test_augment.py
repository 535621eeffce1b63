"""Expanding tables, with a stand-in for the model wherever the logic is augment's own."""

import csv
import datetime
import gzip
import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest
from openpyxl import Workbook, load_workbook

from gaixie.errors import UserError
from gaixie.storage import writer_lock
from gaixie.tables import read_table
from paraphrase.corpus.questions import Question
from paraphrase.faq.document import Addition, open_faq
from paraphrase.faq.expansion import Expansion
from paraphrase.faq.meaning import Judge
from paraphrase.results import Candidate

ROWS = [
    ["id", "问题", "意图", "答案"],
    ["007", "怎么申请退款", "退款", "在订单页点退款，三天内到账"],
    ["008", "退款多久到账", "退款", "三天内"],
    ["009", "怎么修改密码", "密码", "在设置里"],
]
EXPECTED = [
    [*ROWS[0], "source_text", "score"],
    [*ROWS[1], "", ""],
    ["007", "如何申请退款", *ROWS[1][2:], "怎么申请退款", "-0.5"],
    [*ROWS[2], "", ""],
    [*ROWS[3], "", ""],
    ["009", "如何修改密码", *ROWS[3][2:], "怎么修改密码", "-0.5"],
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@A1", '=HYPERLINK("x","y")', "＝1+1", "#N/A"]


def reword(texts, *_):
    return [[Candidate(text.replace("怎么", "如何"), "gru", -0.5)] * ("怎么" in text) for text in texts]


def cells(path):
    table = read_table(path)
    return [table.header, *([row.text(column) for column in range(table.width)] for row in table.rows)]


def save(path, rows):
    if path.suffix == ".xlsx":
        workbook = Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]))
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
    return path


@pytest.fixture
def augment(paraphrase, monkeypatch, tmp_path):
    stand_in = SimpleNamespace(pipeline=SimpleNamespace(stream=reword))
    monkeypatch.setattr("paraphrase.cli.augmenting.load_paraphraser", lambda *_: stand_in)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faq.csv").write_text(CLEAN, "utf-8")
    return lambda *arguments, **options: paraphrase("augment", *arguments, "--fast", **options)


@pytest.mark.parametrize("source", ["csv", "tsv", "jsonl", "xlsx"])
@pytest.mark.parametrize("target", ["csv", "tsv", "jsonl", "xlsx"])
def test_every_format_to_every_format(augment, tmp_path, source, target):
    augment(save(tmp_path / f"常见 问题.{source}", ROWS), "-o", f"out.{target}")
    assert cells(tmp_path / f"out.{target}") == EXPECTED


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("gb18030"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace(",", ";").encode("utf-8-sig"),
        CLEAN.replace("\n", "\n,,,\n").encode(),
        CLEAN.replace("\n", ",,\n").encode(),
        f"客服问题表,,,\n\n{CLEAN.strip()}".encode(),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=["gb18030", "unicode-text", "semicolons", "empty-rows", "empty-columns", "title", "gzip"],
)
def test_files_as_people_save_them(augment, tmp_path, data):
    (tmp_path / "faq.csv").write_bytes(data)
    augment("faq.csv", "-o", "out.csv")
    assert cells(tmp_path / "out.csv") == EXPECTED


def test_plain_lines_in_and_out(augment, tmp_path):
    (tmp_path / "in.txt").write_text("怎么退款\n\n好\n😀\n", "utf-8")
    augment("in.txt", "-o", "out.txt")
    assert (tmp_path / "out.txt").read_text("utf-8") == "怎么退款\n如何退款\n好\n😀\n"
    assert "sentences alone" in augment("faq.csv", "-o", "faq.txt").err


def test_titles_late_columns_and_taken_names_are_kept(augment, tmp_path):
    (tmp_path / "in.csv").write_text("问题表,\n问题,score\n怎么退款,3\n能退吗,4,多出的一格\n在哪里,5\n", "utf-8")
    augment("in.csv", "-o", "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert lines[:2] == ["\ufeff问题表,", "问题,score,column3,source_text,score_2"]
    assert "能退吗,4,多出的一格,," in lines


def test_values_keep_their_types(augment, tmp_path):
    day = datetime.datetime(2024, 5, 1)
    augment(save(tmp_path / "in.xlsx", [["text", "day", "views"], ["怎么退款", day, 1.5]]), "-o", "out.xlsx")
    assert list(load_workbook("out.xlsx").active.values)[2] == ("如何退款", day, 1.5, "怎么退款", -0.5)
    save(tmp_path / "in.jsonl", [["text", "id", "tags", "note"], ["怎么退款", 10**18 + 1, ["a"], "\x0b"]])
    augment("in.jsonl", "-o", "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_bytes().splitlines()[1])["tags"] == ["a"]
    augment("in.jsonl", "-o", "out.xlsx", "--overwrite")
    assert list(load_workbook("out.xlsx").active.values)[1][1:3] == ("1000000000000000001", '["a"]')


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
def test_formulas_stay_text_and_read_back_unchanged(augment, tmp_path, ending):
    rows = [["问题", "备注"], *([f"{text}怎么算", text] for text in FORMULAS)]
    output = tmp_path / f"out.{ending}"
    augment(save(tmp_path / "in.jsonl", rows), "-o", output)
    if ending == "xlsx":
        assert {cell.data_type for row in load_workbook(output).active for cell in row} == {"s", "n"}
    else:
        with output.open(encoding="utf-8-sig", newline="") as file:
            written = list(csv.reader(file, delimiter="," if ending == "csv" else "\t"))
        assert not any(cell.startswith(tuple("=+-@＝")) for row in written for cell in row[:3])
        assert written[2][3] == "-0.5"
    augment(output, "-o", "again.jsonl")
    again = [json.loads(line) for line in (tmp_path / "again.jsonl").read_bytes().splitlines()]
    assert [[row["问题"], row["备注"]] for row in again if not row["source_text"]] == rows[1:]


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl"])
def test_awkward_cells_survive_however_late_they_come(augment, tmp_path, ending):
    rng = random.Random(0)
    odd = ["答" + "".join(rng.choices("\"\n\t,; ='好", k=4)) + "案" for _ in range(100)]
    rows = [["问题", "答案"], *([f"问题{number}", answer] for number, answer in enumerate(["好"] * 1001 + odd))]
    augment(save(tmp_path / "in.jsonl", rows), "-o", f"out.{ending}")
    assert [row[:2] for row in cells(tmp_path / f"out.{ending}")] == rows


@pytest.mark.parametrize(
    ("content", "flags", "found"),
    [
        ("怎么申请退款\t退款\n怎么修改密码\t密码\n", [], (0, 1)),
        ("refund\t怎么申请退款\npassword\t怎么修改密码\n", [], (1, 0)),
        ("怎么申请退款\t1\n退款多久到账\t1\n怎么修改密码\t2\n", [], (0, 1)),
        ("1\t怎么申请退款\n2\t怎么修改密码\n", [], (1, None)),
        ("Question\tAnswer\n怎么退款\t在订单页点退款就可以\n", [], (0, None)),
        ("问题\t意图\t分类\n怎么退款\t退款\t售后\n", ["问题", "3"], (0, 2)),
        ("问题\t意图\t分类\n怎么退款\t退款\t售后\n", [None, "none"], (0, None)),
        ("说法\t去向\n怎么退款\t退款\n", ["说法", "去向"], (0, 1)),
    ],
)
def test_columns_are_found(tmp_path, content, flags, found):
    (tmp_path / "in.tsv").write_text(content, "utf-8")
    faq = open_faq(tmp_path / "in.tsv", **dict(zip(["text_column", "label_column"], flags, strict=False)))
    assert faq.columns[:2] == found


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("问题一\t问题二\n怎么退款\t如何退款\n", [], "问题一, 问题二 with --text-column"),
        ("怎么申请退款\t在订单页面点击退款按钮，三天之内就会到账\n", [], "--text-column"),
        ("问题\t意图\t分类\n怎么退款\t退款\t售后\n", [], "意图, 分类 with --label-column"),
        ("问题\t意图\n", [], "no rows"),
        ("", [], "empty"),
        ('{"text": ["怎么退款", "如何退款"]}\n', [], "line 1: has several values"),
        (CLEAN, ["--text-column", "句"], "has no column"),
        (CLEAN, ["--text-column", "2", "--label-column", "问题"], "name two"),
        (CLEAN, ["-n", "0"], "-n is 0"),
        (CLEAN, ["-o", "out.xls"], "names no table format"),
        (CLEAN, ["--exclude", "missing.txt"], "no such file"),
        (CLEAN + f"1,怎么退,退款,{'长' * 40_000}\n", ["-o", "out.xlsx"], "32,767 characters"),
        (CLEAN, ["--dropped", "out.csv"], "name two files"),
        (CLEAN, ["--dropped", "why.doc"], "names no table format"),
        (CLEAN, ["--sheet", "1"], "not a workbook"),
    ],
    ids=range(15),
)
def test_mistakes_are_named(augment, tmp_path, content, flags, message):
    (tmp_path / "in.txt").write_text(content, "utf-8")
    assert message in augment("in.txt", "-o", "out.csv", *flags, status=2).err
    assert not list(tmp_path.glob("*out*"))


def test_row_limits(augment, tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("怎么退款\n" * 10_400, "utf-8")
    assert "lower -n" in augment("in.txt", "-o", "out.xlsx", "-n", 100, status=2).err
    monkeypatch.setattr("paraphrase.faq.document.MAX_ROWS", 2)
    assert "over 2 rows" in augment("faq.csv", "-o", "out.csv", status=2).err


def test_long_and_unlabelled_rows_are_kept_and_reported(augment, tmp_path):
    save(tmp_path / "in.csv", [*ROWS, ["10", "怎么" * 101, "退款", ""], ["11", "怎么开发票", "", ""]])
    messages = augment("in.csv", "-o", "out.csv").err
    assert "line 5: over 200 characters" in messages
    assert "line 6: no label" in messages
    assert [row[1] for row in cells(tmp_path / "out.csv")[-3:]] == ["怎么" * 101, "怎么开发票", "如何开发票"]


def test_results_are_sifted_and_counted():
    offers = {
        "怎么申请退款": ["退款多久到账呢？", "如何申请退款", "咋申请退款", "怎么申请修改密码"],
        "退款多久到账": [],
        "怎样申请退款": ["如何申请退款啊"],
        "怎么修改密码": ["如何修改密码"],
    }
    labels = ["退款", "退款", "退款", "密码"]
    result = Expansion(list(map(Question, offers, labels)), excluded=["咋 申请退款！"])
    result.reword(lambda texts, _: [[Candidate(offer, "gru", -1) for offer in offers[text]] for text in texts])
    added = {number: [one.text for one in some] for number, some in result.added.items()}
    assert added == {0: ["如何申请退款"], 3: ["如何修改密码"]}
    assert [line.split() for line in result.summary().splitlines()] == [
        ["rows", "added", "repeated", "off-label", "excluded", "label"],
        ["3", "1", "2", "1", "1", "退款"],
        ["1", "1", "0", "0", "0", "密码"],
        ["4", "2", "2", "1", "1", "(all)"],
    ]


@pytest.mark.parametrize("content", ["如何申请退款？\n", "id,a,b\n1,你好,如何申请退款\n", '{"q": ["如何申请退款"]}\n'])
def test_a_test_set_of_any_shape_is_excluded(augment, tmp_path, content):
    (tmp_path / "test.txt").write_text(content, "gb18030")
    augment("faq.csv", "-o", "out.csv", "--exclude", "test.txt")
    assert cells(tmp_path / "out.csv") == EXPECTED[:2] + EXPECTED[3:]


def test_the_scorer_decides_what_is_off_label_and_sees_only_near_results():
    asked = []

    def score(pairs):
        asked.extend(pairs)
        return [float(set(pair) == {"会员怎么退订", "怎么退订我的会员"}) for pair in pairs]

    questions = [Question("怎么取消订单", "订单"), Question("会员怎么退订", "会员"), Question("续费要多少钱", "续费")]
    offers = [(0, "怎么退订我的会员"), (2, "会员怎么续费"), (0, "如何取消订单")]
    outcomes = Expansion(questions, Judge(score, 0.5)).offer([(at, Addition(text)) for at, text in offers])
    assert [one and one.reason for one in outcomes] == ["it means 会员怎么退订, of 会员", None, None]
    assert "如何取消订单" not in {text for pair in asked for text in pair}


def test_dropped_results_are_listed_with_their_reasons(augment, tmp_path):
    (tmp_path / "test.txt").write_text("如何申请退款\n", "utf-8")
    augment("faq.csv", "-o", "out.csv", "--exclude", "test.txt", "--dropped", "dropped.csv")
    assert cells(tmp_path / "dropped.csv") == [
        ["text", "source_text", "intent", "origin", "dropped_as", "reason"],
        ["如何申请退款", "怎么申请退款", "退款", "gru", "excluded", "it is in an --exclude file"],
    ]


def test_expanding_an_output_again_keeps_its_columns_and_does_not_reword_added_rows(augment, tmp_path):
    save(tmp_path / "in.csv", [*EXPECTED, ["009", "密码怎么改", "密码", "", "怎么修改密码", "-1"]])
    augment("in.csv", "-o", "out.csv")
    assert cells(tmp_path / "out.csv") == cells(tmp_path / "in.csv")


def test_inputs_are_never_replaced(augment, tmp_path):
    (tmp_path / "link.csv").symlink_to("faq.csv")
    os.link("faq.csv", "hard.csv")
    (tmp_path / "test.txt").write_text("你好\n", "utf-8")
    for output in ("faq.csv", "link.csv", "hard.csv", "test.txt", "new/../faq.csv"):
        assert (
            "both an input and the output"
            in augment("faq.csv", "-o", output, "--exclude", "test.txt", "--overwrite", status=2).err
        )
    assert (tmp_path / "faq.csv").read_text("utf-8") == CLEAN


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_no_file_is_replaced_unasked(augment, tmp_path, name):
    save(tmp_path / name, ROWS)
    assert "--overwrite" in augment("faq.csv", "-o", name, status=2).err
    assert "--overwrite" in augment("faq.csv", "-o", "new.csv", "--dropped", name, status=2).err
    augment("faq.csv", "-o", name, "--overwrite")
    assert "--overwrite" in augment("faq.csv", "-o", name, status=2).err
    assert cells(tmp_path / name) == EXPECTED


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_full_disk_leaves_the_earlier_output(augment, tmp_path, name):
    augment("faq.csv", "-o", name)
    save(tmp_path / "faq.csv", [["text"], *[["怎么退款"]] * 1000])
    script = """
import resource, types
from paraphrase.cli import augmenting, main
pipeline = types.SimpleNamespace(stream=lambda texts, *_: [[] for _ in texts])
augmenting.load_paraphraser = lambda *_: types.SimpleNamespace(pipeline=pipeline)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
main()
"""
    command = [sys.executable, "-B", "-c", script, "augment", "faq.csv", "-o", name, "--overwrite", "--fast"]
    run = subprocess.run(command, stderr=-1, text=True)
    assert (run.returncode, "free space" in run.stderr, "Traceback" in run.stderr) == (2, True, False), run.stderr
    assert cells(tmp_path / name) == EXPECTED
    assert sorted(path.name for path in tmp_path.iterdir()) == ["faq.csv", name]


def test_a_kill_before_the_end_leaves_the_earlier_output(augment, tmp_path):
    augment("faq.csv", "-o", "out.csv")
    script = "import os; from paraphrase.cli import augmenting as a, main; a.load_paraphraser = lambda *_: "
    command = [sys.executable, "-c", script + "os.kill(os.getpid(), 9); main()", "augment", "faq.csv"]
    assert subprocess.run([*command, "-o", "out.csv", "--overwrite"]).returncode == -signal.SIGKILL
    assert cells(tmp_path / "out.csv") == EXPECTED
    augment("faq.csv", "-o", "out.csv", "--overwrite")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["faq.csv", "out.csv"]


def test_a_second_writer_is_refused(tmp_path):
    script = "from paraphrase.cli import augmenting as a, main; a.load_paraphraser = Mock(); main()"
    command = [sys.executable, "-c", f"from unittest.mock import Mock; {script}", "augment"]
    with writer_lock(tmp_path / "out.csv"):
        run = subprocess.run([*command, save(tmp_path / "in.csv", ROWS), "-o", tmp_path / "out.csv"], stderr=-1)
    assert (run.returncode, b"another command" in run.stderr) == (2, True)


def test_damaged_tables_give_a_result_or_a_message(tmp_path):
    rng, outcomes = random.Random(0), Counter()
    cleans = [save(tmp_path / f"clean.{ending}", ROWS) for ending in ("csv", "tsv", "jsonl")]
    pieces = [b"", b"\n", b"\t", b",", b'"', b"=", b"\x0b", b"null", b"NaN", b"[1]", b"\xff", b"9" * 30]
    for _ in range(int(os.environ.get("GAIXIE_FUZZ", "150"))):
        clean = rng.choice(cleans)
        data = bytearray(clean.read_bytes())
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(data))
            data[at : at + rng.choice([0, 1, 3, 6, 30])] = rng.choice(pieces)
        (path := clean.with_stem("damaged")).write_bytes(data)
        try:
            faq = open_faq(path)
        except UserError:
            outcomes["refused"] += 1
            continue
        expansion = Expansion(faq.questions, refusal=faq.refusal)
        expansion.reword(reword)
        assert faq.write(expansion.added, "out" + rng.choice([".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".txt"]))
        assert expansion.summary().splitlines()[-1].split()[0] == str(len(faq.questions))
        outcomes["expanded"] += 1
    assert outcomes.keys() == {"refused", "expanded"}


def test_with_a_real_model(paraphrase, model_dir, tmp_path):
    flags = ["--model", model_dir, "--fast"]
    paraphrase("augment", save(tmp_path / "in.csv", ROWS), "-o", tmp_path / "out.csv", *flags)
    added = {row[1] for row in cells(tmp_path / "out.csv")[1:] if row[4]}
    offered = paraphrase("generate", *(row[1] for row in ROWS[1:]), *flags, "--format", "tsv").out
    assert added and added <= set(offered.split())
