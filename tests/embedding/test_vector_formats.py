"""Every format, in the forms that real files take and with the faults that they have."""

import gzip
import io
import pickle
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

from embedding import UserError, WordVectors, convert
from embedding.formats import Format, blocks, identify, lines, native, paddle

WORDS = ["退款", "手机", "北京", "15", "Pay"]
MATRIX = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)
NAMES = ["v.vec", "v.txt", "v.bin", "v.vec.gz", "v.bin.xz", "v.emb", "v.emb.txt", "向量 v1"]


def text(words=WORDS, header="5 4\n"):
    return header + "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, MATRIX, strict=True))


def binary(words=WORDS, header=b"5 4\n", end=b"\n"):
    words = [word if isinstance(word, bytes) else word.encode() for word in words]
    return header + b"".join(word + b" " + row.tobytes() + end for word, row in zip(words, MATRIX, strict=True))


def assert_holds(vectors, words=WORDS, matrix=MATRIX):
    assert vectors.words == words
    assert vectors.matrix.tobytes() == matrix.tobytes()


@pytest.fixture
def load(tmp_path):
    def load(content, name="vectors.bin", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return WordVectors.load(tmp_path / name, **options)

    return load


@pytest.mark.parametrize("source", NAMES)
def test_every_format_converts_exactly_to_every_other(tmp_path, source):
    WordVectors(WORDS, MATRIX).save(tmp_path / source)
    for target in NAMES:
        assert convert(tmp_path / source, tmp_path / "out" / target) == (5, 4)
        assert_holds(WordVectors.load(tmp_path / "out" / target))
    assert_holds(WordVectors.load(tmp_path / source, limit=2), WORDS[:2], MATRIX[:2])


def test_the_output_name_chooses_the_format(tmp_path):
    for name, kind in {"a.VEC": "TEXT", "a.bin": "BINARY", "a.emb": "PADDLE", "a.emb.txt": "PADDLE_TEXT"}.items():
        WordVectors(WORDS, MATRIX).save(tmp_path / name)
        assert identify(tmp_path / name) is Format[kind]
    with pytest.raises(UserError, match="names no format"):
        WordVectors(WORDS, MATRIX).save(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.emb", "v.emb.txt", "v"])
def test_rows_that_straddle_blocks(tmp_path, monkeypatch, name):
    for module in (blocks, lines):
        monkeypatch.setattr(module, "BLOCK_BYTES", 1000)
    words, matrix = [f"词语{i}" for i in range(500)], np.random.default_rng(1).normal(size=(500, 7)).astype("f")
    WordVectors(words, matrix).save(tmp_path / name)
    assert_holds(WordVectors.load(tmp_path / name), words, matrix)
    assert_holds(WordVectors.load(tmp_path / name, limit=333), words[:333], matrix[:333])


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.vec.gz"])
def test_gensim_reads_ours_and_we_read_gensims(tmp_path, name):
    WordVectors(WORDS, MATRIX).save(tmp_path / name)
    theirs = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=name == "v.bin")
    assert theirs.index_to_key == WORDS
    assert np.array_equal(theirs.vectors, MATRIX)
    theirs.save_word2vec_format(str(tmp_path / name), binary=name == "v.bin")
    assert_holds(WordVectors.load(tmp_path / name))


SAVED = {
    "text named .bin": text(),
    "no header": text(header=""),
    "BOM": "\ufeff" + text(),
    "BOM and no header": "\ufeff" + text(header=""),
    "CRLF": text().replace("\n", "\r\n"),
    "CR": text().replace("\n", "\r"),
    "trailing spaces": text().replace("\n", "  \n"),
    "tabs": text().replace(" ", "\t"),
    "blank lines": "\n" + text().replace("\n", "\n \n"),
    "no final newline": text().rstrip(),
    "gzip under another name": gzip.compress(text().encode()),
    "GBK": text().encode("gbk"),
    "UTF-16": text().encode("utf-16"),
    "binary": binary(),
    "binary without line ends": binary(end=b""),
    "binary in GBK": binary([word.encode("gbk") for word in WORDS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(load, form):
    assert_holds(load(SAVED[form]))


@pytest.mark.parametrize("header", ["5 4\n", ""])
def test_words_with_spaces_are_kept(load, header):
    for words in (["Color OS", "\u3000", "a\u00a0b", "iPhone 15", "Web 2.0"], [" ", "\u2028", "\x85", "nan", "1e5"]):
        assert_holds(load(text(words, header)), words)


def test_our_directory_holds_any_word_and_exports_say_what_they_change(tmp_path, caplog):
    words = ["Color OS", "a\nb", "\t", "\u3000", ""]
    WordVectors(words, MATRIX).save(tmp_path / "v")
    assert_holds(WordVectors.load(tmp_path / "v"), words)
    for name, first in {"v.vec": "Color_OS", "v.bin": "Color_OS", "v.emb": "Color OS"}.items():
        convert(tmp_path / "v", tmp_path / name, limit=4)
        assert_holds(WordVectors.load(tmp_path / name), [first, "a_b", "_", "\u3000"], MATRIX[:4])
    assert "'Color OS' is now 'Color_OS'" in caplog.text


@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize("form", ["text", "binary"])
def test_a_word_cut_inside_a_character_is_named_and_the_rest_load(load, caplog, form, row):
    content = (text().encode() if form == "text" else binary()).replace(WORDS[row].encode(), WORDS[row].encode()[:-1])
    assert_holds(load(content), WORDS[:row] + WORDS[row + 1 :], np.delete(MATRIX, row, axis=0))
    assert (f"line {row + 2} is cut" if form == "text" else f"row {row + 1} is cut") in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("form", ["text", "binary"])
def test_a_word_with_an_invalid_byte_is_named_and_the_rest_load(load, caplog, form, encoding):
    words = [word.encode(encoding) for word in WORDS]
    content = (text().encode(encoding) if form == "text" else binary(words)).replace(words[1], b"\xff" + words[1])
    assert_holds(load(content), [WORDS[0], *WORDS[2:]], np.delete(MATRIX, 1, axis=0))
    assert f"{'line 3' if form == 'text' else 'row 2'} is not" in caplog.text


def test_a_repeated_word_keeps_its_first_row(load, caplog):
    assert_holds(load(text(["退款", "手机", "退款", "退款", "Pay"])), ["退款", "手机", "Pay"], MATRIX[[0, 1, 4]])
    assert "left out 2 rows" in caplog.text


def archive():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("v.vec"))
    return buffer.getvalue()


FAULTS = {
    "promises 6 rows, but it holds 5": text(header="6 4\n"),
    "promises 4 rows, but it holds 5": text(header="4 4\n"),
    "promises 4 whole rows, but it holds 5": binary(header=b"4 4\n"),
    "promises 5 whole rows, but it holds 4": binary()[:-5],
    "3 bytes after the 5 rows": binary(end=b"") + b"abc",
    "promises 3 values a word, but rows hold 4": text(header="5 3\n"),
    "line 2: expected 5 finite numbers, found 4": text(header="5 5\n"),
    "line 6: expected 4 finite numbers, found 3": text().rpartition(" ")[0],
    "line 3: expected a word and 2 values, found 1": "2 2\n猫 0.1 0.2\n7 0.3\n",
    "line 3: expected a word and 2 values, found 3": "2 2\n猫 0.1 0.2\n狗 1.5 0.3 0.4\n",
    "line 2: expected 2 finite numbers, found 1 after 'NaN'": "猫 1 2\n狗 NaN 3\n",
    "line 2: expected 2 finite numbers, found 0 after '1e39'": "猫 1 2\n狗 3 1e39\n",
    "line 2: expected 2 finite numbers, found 0 after '0,5'": "1 2\n猫 0,25 0,5\n",
    "row 2 has nan": binary().replace(MATRIX[1, 2].tobytes(), np.float32("nan").tobytes()),
    "promises 999,999,999,999 whole rows": binary(header=b"999999999999 4\n"),
    "gives 999,999,999 values a word": binary(header=b"5 999999999\n"),
    "line 7: is longer than": text() + "猫" * 400_000 + " 1 2",
    "holds no vectors": "",
    "is not a vector file": "今天 天气 很 好\n",
    "is a pickle": pickle.dumps({}),
    "is a fastText model": struct.pack("<ii", 793712314, 12),
    "is an archive or a workbook with no word2vec": archive(),
    "compressed and damaged": gzip.compress(text().encode())[:-9],
    "name its dictionary with --dict": struct.pack("<iIQ", 0, 4, 20) + MATRIX.tobytes(),
}


@pytest.mark.parametrize("message", FAULTS)
def test_faulty_files_are_refused_with_the_cause(load, message):
    with pytest.raises(UserError, match=message):
        load(FAULTS[message])


def test_a_limit_reads_the_start_of_an_unfinished_download(load):
    assert_holds(load(text()[:-20], limit=3), WORDS[:3], MATRIX[:3])
    assert_holds(load(binary()[:-9], limit=3), WORDS[:3], MATRIX[:3])


def test_a_named_encoding_is_used_and_checked(load):
    words = ["手機", "電腦", "臺北", "15", "Pay"]
    assert_holds(load(text(words).encode("big5"), encoding="big5"), words)
    for encoding, message in {"utf-8": "line 2 is not utf-8", "nonsense": "is unknown", "hex": "is unknown"}.items():
        with pytest.raises(UserError, match=message):
            load(text().encode("gbk"), encoding=encoding)


def test_the_parser_agrees_with_python_on_any_float32_and_any_spelling(load):
    values = np.random.default_rng(2).integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    spellings = ["{!s}", "{:.9e}", "{:+.3E}", "{:.6f}", "{:.45f}"]
    fields = [spellings[i % 5].format(value) for i, value in enumerate(values[np.abs(values) < 3e38])]
    fields += ["-0", "5.", ".5", "007", "1e-999", "0e999"]
    expected = np.array([[float(field)] for field in fields], np.float32)
    assert load("".join(f"w{i} {field}\n" for i, field in enumerate(fields))).matrix.tobytes() == expected.tobytes()


@pytest.mark.parametrize("field", ["-", ".", "1e", "1e+", "e5", "1.2.3", "1-2", "0x10", "1_0", "inf", "１"])
def test_the_parser_takes_nothing_else_for_a_number(load, field):
    with pytest.raises(UserError, match="line 3"):
        load(f"a 1 2\nb 1 2\nc 1 {field}\n")


def test_a_paddle_table_is_the_v1_layout_with_its_words_beside_it(tmp_path):
    paddle.write_table(tmp_path / "_embedding", WORDS, MATRIX)
    assert (tmp_path / "_embedding").read_bytes() == struct.pack("<iIQ", 0, 4, 20) + MATRIX.tobytes()
    assert (tmp_path / "_embedding.dict").read_text("utf-8").split() == WORDS
    assert np.array_equal(paddle.read_parameter(tmp_path / "_embedding"), MATRIX.ravel())


@pytest.mark.parametrize("dictionary", ["model_4.emb.dict", "model_4.dict", "baidu.dict"])
def test_a_double_precision_table_and_its_counted_dictionary(load, tmp_path, dictionary):
    (tmp_path / dictionary).write_text("".join(f"{word} 12\n" for word in WORDS), "utf-8")
    assert_holds(load(struct.pack("<iIQ", 0, 8, 20) + MATRIX.astype("<f8").tobytes(), "model_4.emb"))


def test_paddle_tables_that_do_not_fit_are_refused(load, tmp_path):
    (tmp_path / "baidu.dict").write_text("一\n二\n三\n", "utf-8")
    table = struct.pack("<iIQ", 0, 4, 20) + MATRIX.tobytes()
    faults = {
        "20 values, which do not divide among the 3 words": table,
        "promises 20 values, but it holds 19": table[:-1],
        "promises 1,099,511,627,776 values": struct.pack("<iIQ", 0, 4, 2**40),
        "decompress it first": gzip.compress(table),
        "holds 2 rows, but .* holds 3 words": "1,2\n3,4\n",
        "line 2: expected 2 values, found 3": "1,2\n3,4,5\n6,7\n",
        "promises 8 values, but it holds 6": "0,4,8\n1,2\n3,4\n5,6\n",
    }
    for message, content in faults.items():
        with pytest.raises(UserError, match=message):
            load(content)


def test_a_directory_never_unpickles(tmp_path):
    with native.KIND.write(tmp_path / "v", {}) as draft:
        native.write_arrays(draft, WORDS, MATRIX)
        np.save(draft / native.VECTORS, MATRIX.astype(object), allow_pickle=True)
    with pytest.raises(UserError, match="is damaged"):
        WordVectors.load(tmp_path / "v")


def test_convert_spares_its_inputs_and_earlier_directories(tmp_path):
    for name in ("v.emb.txt", "v"):
        WordVectors(WORDS, MATRIX).save(tmp_path / name)
    with pytest.raises(UserError, match="both an input and the output"):
        convert(tmp_path / "v", tmp_path / "v", overwrite=True)
    with pytest.raises(UserError, match="--overwrite"):
        convert(tmp_path / "v.emb.txt", tmp_path / "v", limit=1)
    with pytest.raises(UserError, match="is not a word vector directory"):
        convert(tmp_path / "v", tmp_path, overwrite=True)
    assert_holds(WordVectors.load(tmp_path / "v"))
    convert(tmp_path / "v.emb.txt", tmp_path / "v", limit=1, overwrite=True)
    assert len(WordVectors.load(tmp_path / "v")) == 1


@pytest.mark.parametrize(("mine", "output"), [("corpus.txt", "corpus.txt"), ("t.emb.dict", "t.emb")])
def test_convert_replaces_a_file_only_on_request(tmp_path, mine, output):
    WordVectors(WORDS, MATRIX).save(tmp_path / "v")
    (tmp_path / mine).write_text("mine")
    with pytest.raises(UserError, match=f"{mine}: exists already"):
        convert(tmp_path / "v", tmp_path / output)
    assert (tmp_path / mine).read_text() == "mine"
    convert(tmp_path / "v", tmp_path / output, overwrite=True)
    assert_holds(WordVectors.load(tmp_path / output))


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.vec.gz", "v.bin.xz", "v.vec.bz2", "v.emb", "v.emb.txt"])
def test_damaged_files_load_soundly_or_are_refused(tmp_path, load, mutations, name):
    WordVectors(WORDS, MATRIX).save(tmp_path / name)
    refused = 0
    for content in mutations((tmp_path / name).read_bytes()):
        try:
            vectors = load(content, name)
        except UserError:
            refused += 1
        else:
            assert np.isfinite(vectors.matrix).all()
    assert refused


def test_a_stored_directory_of_format_1_keeps_loading():
    vectors = WordVectors.load(Path(__file__).parents[1] / "stored/converted-vectors")
    assert_holds(vectors, ["退款", "退钱", "Color OS"], np.array([[1, 0], [0.75, 0.25], [0, -2]], np.float32))
