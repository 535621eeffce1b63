"""Reading users' files."""

import bz2
import gzip
import io
import lzma
import os
from contextlib import suppress

import pytest

import gaixie
from gaixie.errors import UserError
from gaixie.files import MAX_LINE, bundled, read_arriving_lines, read_lines, suffix, visible_files

LINES = ["怎么申请退款", "", "iPhone 15\t多少钱？", "甲\u2028乙\x0c丙"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-32"])
def test_encodings_and_line_ends(tmp_path, encoding, end):
    (tmp_path / "文 件").write_bytes(end.join(LINES).encode(encoding))
    assert list(read_lines(tmp_path / "文 件")) == LINES


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "big5", "utf-16"])
@pytest.mark.parametrize("shift", [0, 1, 2])
def test_a_long_file_whose_sample_ends_inside_a_character(tmp_path, encoding, shift):
    lines = ["a" * shift, *["請問這個訂單什麼時候可以發貨，我想修改收貨地址"] * 7000]
    (tmp_path / "f").write_bytes("\n".join(lines).encode(encoding))
    assert list(read_lines(tmp_path / "f")) == lines


@pytest.mark.parametrize("word", ["猫", "退款", "的\n是", "，\n。", "联通", "é", "😀", "\u3000", "<s>\n龘\n䶮"])
def test_a_few_words_of_utf8_are_read_as_utf8(tmp_path, word):
    (tmp_path / "f").write_text(word, "utf-8")
    assert list(read_lines(tmp_path / "f")) == word.split("\n")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((word, "gbk") for word in ["目前", "模式", "眉毛", "花呗", "猫爪杯", "退款", "发票", "請問訂單"]),
        *((text, "big5") for text in ["退款", "會員", "請問", "怎麼申請退款\n發票在哪裡"]),
        *((text, "utf-8") for text in ["café", "25°C", "nǐ hǎo", "привет мир"]),
    ],
)
def test_a_word_or_two_are_read_rightly(tmp_path, text, encoding):
    (tmp_path / "f").write_bytes(text.encode(encoding))
    assert list(read_lines(tmp_path / "f")) == text.split("\n")


@pytest.mark.parametrize(("encoding", "script"), [("gbk", "t2s"), ("gbk", "s2tw"), ("big5", "s2tw")])
def test_one_short_question_is_never_garbled(tmp_path, encoding, script):
    import opencc

    sample = (bundled(gaixie.__file__, "sample") / "daily.tsv").read_text("utf-8")
    questions, right = opencc.OpenCC(script).convert(sample).split()[::40], 0
    for question in questions:
        with suppress(UnicodeEncodeError, UserError):
            (tmp_path / "f").write_bytes(question.encode(encoding))
            assert list(read_lines(tmp_path / "f")) == [question]
            right += 1
    assert right > 0.95 * len(questions)


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_piped_lines_are_given_as_they_come(encoding):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb", buffering=0) as sender:
        batches = read_arriving_lines(pipe)
        sender.write(b"hi\r\n")
        assert next(batches) == ["hi"]
        data = "怎么退款\n\n如何开发票".encode(encoding)
        sender.write(data[:-1])
        assert next(batches) == ["怎么退款", ""]
        sender.write(data[-1:])
        sender.close()
        assert list(batches) == [["如何开发票"]]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_a_pipe_reads_as_a_file_does(encoding, pack):
    pipe = io.BufferedReader(io.BytesIO(pack("\r\n".join(LINES * 20_000).encode(encoding))))
    assert [line for batch in read_arriving_lines(pipe) for line in batch] == LINES * 20_000


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_compressed_files_whole_cut_and_altered(tmp_path, library):
    packed = library.compress("\n".join(LINES).encode())
    (tmp_path / "f").write_bytes(packed)
    assert list(read_lines(tmp_path / "f")) == LINES
    for damaged in (packed[:-9], packed[:30] + bytes(8) + packed[38:]):
        (tmp_path / "f").write_bytes(damaged)
        with pytest.raises(UserError, match="compressed and damaged"):
            list(read_lines(tmp_path / "f"))


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (bytes(range(256)), None, "--encoding"),
        ("退款".encode("gbk"), "utf-8", "is not all utf-8 text"),
        (b"a\n" * 200_000 + "退款".encode("gbk"), None, "--encoding"),
        ("钱".encode("gbk"), None, "too short to tell.*--encoding"),
        ("Müller über".encode("latin-1"), None, "--encoding"),
        (b"a", "klingon", "--encoding klingon is unknown"),
        (b"a\n" + b"b" * (MAX_LINE + 1), None, "line 2: is longer than"),
    ],
    ids=range(7),
)
def test_unreadable_text_is_refused_not_garbled(tmp_path, content, encoding, message):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_lines(tmp_path / "f", encoding))


def test_paths_that_are_not_files(tmp_path):
    for path, message in {tmp_path: "is a folder", tmp_path / "nowhere": "no such file"}.items():
        with pytest.raises(UserError, match=message):
            list(read_lines(path))


def test_suffixes_and_litter(tmp_path):
    assert [suffix(name) for name in ("Pairs.TSV.xz", "a.b.csv", "plain")] == [".tsv", ".csv", ""]
    for name in ("b.txt", "a/c.txt", ".DS_Store", "~$b.xlsx", ".git/config", "__MACOSX/b.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert visible_files(tmp_path) == [tmp_path / "a/c.txt", tmp_path / "b.txt"]
