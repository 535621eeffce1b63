"""`paraphrase generate`: its four formats, its inputs, and the models that it refuses."""

import json
import re
import select
import shutil
import subprocess
import sys

import pytest
from openpyxl import Workbook

QUESTION = "怎么修改收货地址"
LINES = [QUESTION, "", "😀", "很" * 201, "为什么还不发货\tand what follows a tab"]


@pytest.fixture
def generate(paraphrase, model_dir, tmp_path):
    """Run the command on a file of LINES, as Chinese Windows saves it."""
    (tmp_path / "lines.txt").write_bytes("\r\n".join(LINES).encode("gb18030"))
    return lambda *flags: paraphrase(
        "generate", "--model", model_dir, "-i", tmp_path / "lines.txt", "-n", 3, "--fast", *flags
    )


@pytest.fixture
def records(generate):
    return [json.loads(line) for line in generate("--format", "jsonl").out.splitlines()]


def texts(record):
    return [result["text"] for result in record["paraphrases"]]


def test_jsonl_has_a_record_for_each_line(records):
    assert [record["source"] for record in records] == [line.split("\t")[0] for line in LINES]
    assert [bool(texts(record)) for record in records] == [True, False, False, False, True]
    scores = [result["score"] for result in records[0]["paraphrases"]]
    assert scores == sorted(scores, reverse=True)
    assert len(scores) <= 3


def test_tsv_has_a_line_for_each_line_and_an_over_long_one_is_reported(generate, records):
    outcome = generate("--format", "tsv")
    assert outcome.out == "".join("\t".join(texts(record)) + "\n" for record in records)
    assert outcome.err.startswith("warning: line 4 is over 200 characters")


def test_text_shows_each_source_above_its_scored_results(generate, records):
    best = records[0]["paraphrases"][0]
    shown = generate().out
    assert shown.startswith(f"{QUESTION}\n  {best['score']:6.2f}  {best['text']}\n")
    assert "😀\n  (none)\n" in shown


def test_paddle_format_is_the_demos_result_file(generate, records):
    blocks = generate("--format", "paddle").out.removesuffix("\n\n").split("\n\n")
    for index, (block, record) in enumerate(zip(blocks, records, strict=True)):
        number, *rows = block.split("\n")
        found = [re.fullmatch(rf"{rank}\t-?[\d.]+\t((?: \S+)+) <e>", row)[1] for rank, row in enumerate(rows)]
        assert (number, [text.replace(" ", "") for text in found]) == (str(index), texts(record))
    greedy = generate("--format", "paddle", "--beam-size", 1).out.splitlines()
    assert [bool(re.fullmatch(rf"{at}\t(( \S+)+ <e>)?", line)) for at, line in enumerate(greedy)] == [True] * 5


def test_standard_input_gives_the_same_and_paddle_stays_silent(model_dir, generate):
    command = [
        sys.executable,
        "-m",
        "paraphrase",
        "generate",
        "--model",
        model_dir,
        "--format",
        "tsv",
        "-n",
        "3",
        "--fast",
    ]
    piped = subprocess.run(command, input=f"{QUESTION}\n\n", capture_output=True, encoding="utf-8")
    assert (piped.returncode, piped.stderr) == (0, "")
    assert piped.stdout.split("\n")[:-1] == generate("--format", "tsv").out.split("\n")[:2]


def test_a_piped_line_is_answered_before_the_next_comes(model_dir):
    command = [sys.executable, "-m", "paraphrase", "generate", "--model", model_dir, "--format", "jsonl", "--fast"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for question in (QUESTION, "为什么还不发货"):
            print(question, file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], 120)[0]
            record = json.loads(process.stdout.readline())
            assert record["source"] == question and texts(record)


@pytest.mark.parametrize(
    ("name", "header", "separator"),
    [
        ("faq.csv", True, ","),
        ("faq.CSV", False, ";"),
        ("faq.tsv", True, "\t"),
        ("faq.txt", False, "\t"),
        ("faq.xlsx", True, ""),
    ],
)
def test_of_a_table_the_questions_are_reworded(paraphrase, model_dir, tmp_path, name, header, separator):
    questions = [QUESTION, "为什么还不发货"]
    rows = [["1001", questions[0]], ["1002", questions[1]]]
    if header:
        rows = [["编号", "问题", "答案"], *([*row, "请联系客服处理"] for row in rows)]
    if separator:
        (tmp_path / name).write_text("\n".join(map(separator.join, rows)), "utf-8")
    else:
        workbook = Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(tmp_path / name)
    command = ["generate", "--model", model_dir, "--fast"]
    assert paraphrase(*command, "-i", tmp_path / name).out == paraphrase(*command, *questions).out
    assert paraphrase(*command, "-i", tmp_path / name, "--text-column", 1).out.count("100") == 2


def test_a_file_name_is_not_taken_for_a_sentence(paraphrase, model_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faq.txt").write_text(QUESTION, "utf-8")
    assert "faq.txt: is a file, not a sentence; put -i before it" in paraphrase("generate", "faq.txt", status=2).err
    assert "faq.txt如何打开" in paraphrase("generate", "faq.txt怎么打开", "--fast").out


def test_kept_terms_come_from_flags_and_files(paraphrase, model_dir, tmp_path):
    (tmp_path / "terms.txt").write_text("怎么\r\n\r\n", "utf-16")
    command = ["generate", QUESTION, "--model", model_dir, "--format", "tsv", "--fast"]
    free, kept = paraphrase(*command).out, paraphrase(*command, "--keep", "怎么").out
    assert not all("怎么" in text for text in free.split())
    assert kept.split() and all("怎么" in text for text in kept.split())
    assert paraphrase(*command, "--keep-file", tmp_path / "terms.txt").out == kept


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([QUESTION, "-n", 0], "from 1 to 100"),
        ([QUESTION, "--beam-size", 10**6], "from 1 to 200"),
        (["-i", "absent.txt"], "absent.txt: no such file"),
    ],
)
def test_mistakes_are_named(paraphrase, model_dir, flags, cause):
    assert cause in paraphrase("generate", "--model", model_dir, *flags, status=2).err


def test_without_a_model_the_bundled_one_answers_but_a_named_one_must_exist(paraphrase, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = paraphrase("generate", QUESTION, "--fast")
    assert ("如何修改收货地址" in outcome.out, outcome.err.count("using the bundled model")) == (True, 1)
    assert "./train.sh" in paraphrase("generate", QUESTION, "--model", "absent", status=2).err


def test_a_moved_model_works_and_a_damaged_or_newer_one_is_refused(paraphrase, model_dir, tmp_path):
    model = shutil.copytree(model_dir, tmp_path / "搬 走")
    command = ["generate", QUESTION, "--fast", "--model", model]
    assert paraphrase(*command).out == paraphrase("generate", QUESTION, "--fast", "--model", model_dir).out

    manifest = json.loads((model / "manifest.json").read_bytes())
    for name in manifest["files"]:
        whole = (model / name).read_bytes()
        for damaged in (whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1])):
            (model / name).write_bytes(damaged)
            assert f"{name}: was cut short, altered" in paraphrase(*command, status=2).err
        (model / name).write_bytes(whole)
    (model / "manifest.json").write_text(json.dumps(manifest | {"format": manifest["format"] + 1}))
    assert "upgrade gaixie" in paraphrase(*command, status=2).err
