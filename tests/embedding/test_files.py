"""Reading users' files."""

import bz2
import gzip
import lzma

import pytest

from embedding import UserError
from gaixie.files import MAX_LINE, read_lines, suffix, visible_files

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
        (b"a", "klingon", "--encoding klingon is unknown"),
        (b"a\n" + b"b" * (MAX_LINE + 1), None, "line 2: is longer than"),
    ],
    ids=range(5),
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
