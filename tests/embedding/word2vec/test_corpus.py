"""Reading corpora in the forms that people keep them."""

import bz2
import gzip
import lzma
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from openpyxl import Workbook

from embedding import UserError
from embedding.word2vec.corpus import read_corpus
from gaixie.segmenting import Segmenter

RAW = "怎么申请退款\n会员到期了会自动续费吗\n"
LINES = [["怎么", "申请", "退款"], ["会员", "到期", "了", "会", "自动", "续费", "吗"]]
SEGMENTED = "".join(" ".join(line) + "\n" for line in LINES)


@pytest.fixture
def read(tmp_path):
    """The words of each line, from a file's bytes or from paths."""

    def read(source, segmenter=None, name="a.txt", **options):
        if isinstance(source, bytes):
            (tmp_path / name).write_bytes(source)
            source = tmp_path / name
        with read_corpus(source, segmenter or Segmenter(), tmp_path, **options) as corpus:
            lines = [[]]
            for word in np.concatenate([corpus.stretch(i) for i in range(corpus.stretches)]).tolist():
                if word == 0:
                    lines.append([])
                elif corpus.counts[word]:
                    lines[-1].append(corpus.words[word])
            counts = Counter(word for line in lines for word in line)
            assert corpus.counts_of(list(counts)).tolist() == list(counts.values())
        return list(filter(None, lines))

    return read


@pytest.mark.parametrize("text", [RAW, *(SEGMENTED.replace(" ", gap) for gap in (" ", "\t ", "\u3000\xa0"))])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n\n"])
def test_every_way_of_saving_gives_the_same_words(read, text, encoding, line_end):
    assert read(text.rstrip().replace("\n", line_end).encode(encoding)) == LINES


@pytest.mark.parametrize(("packer", "name"), [(gzip, "a.gz"), (bz2, "a.bz2"), (lzma, "a.xz")])
def test_compressed_files(read, packer, name):
    packed = packer.compress(RAW.encode())
    assert read(packed, name=name) == LINES
    with pytest.raises(UserError, match="compressed and damaged"):
        read(packed[:-20], name=name)


def test_a_folder_mixes_raw_and_segmented_files_and_leaves_out_litter_and_stored_results(read, tmp_path):
    folder = tmp_path / "我的 语料"
    files = {"1.txt": RAW.strip(), "b/2.txt": "退款申请 很 慢", ".DS_Store": "\0", "v/manifest.json": "{}", "v/x": "\0"}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text, "utf-8")
    assert read(folder) == [*LINES, ["退款申请", "很", "慢"]]


@pytest.mark.parametrize("sentences", [RAW.split(), SEGMENTED.splitlines(), LINES, [*RAW.split(), None, float("nan")]])
def test_sentences_in_a_list_or_from_a_generator(read, sentences):
    assert read(sentences) == read(iter(sentences)) == LINES


def test_sentences_are_told_from_paths(read):
    assert read([*RAW.split(), "."]) == [*LINES, ["."]]
    with pytest.raises(UserError, match=r"新闻\.txt: no such file"):
        read(["新闻.txt", "评论.txt"])


def test_a_workbook_is_named(read, tmp_path):
    Workbook().save(tmp_path / "faq.xlsx")
    with pytest.raises(UserError, match="is a workbook; save its column of sentences as a text file"):
        read(tmp_path / "faq.xlsx")


def test_a_named_segmenter_cuts_every_file(read):
    assert read("申请退款 很 慢".encode(), detect=False) == [["申请", "退款", "很", "慢"]]
    assert read("退款 很 慢".encode(), Segmenter("char")) == [["退", "款", "很", "慢"]]


@pytest.mark.parametrize("text", ["用Apple Pay买*ST金科和维生素B-12", "用 Apple Pay 买 *ST金科 和 维生素B-12"])
def test_terms_are_one_word_each(read, text):
    segmenter = Segmenter(terms=["Apple Pay", "*ST金科", "维生素B-12"])
    assert read(text.encode(), segmenter) == [["用", "Apple Pay", "买", "*ST金科", "和", "维生素B-12"]]


def test_files_joined_with_their_byte_order_marks(read):
    assert read(SEGMENTED.encode("utf-8-sig") * 2) == LINES * 2


def test_no_word_of_a_long_raw_line_is_cut_in_two(read):
    assert read("怎么申请退款。".encode() * 80_000) == [["怎么", "申请", "退款", "。"] * 80_000]


def test_mistakes_are_named(read, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="empty: holds no text files"):
        read(tmp_path / "empty")
    with pytest.raises(UserError, match="absent: no such file"):
        read(tmp_path / "absent")
    with pytest.raises(UserError, match=r"a\.txt: .*--encoding"):
        read(bytes(range(256)))


def test_damaged_files_are_read_or_refused(read, mutations):
    read_whole = 0
    for data in mutations((RAW + SEGMENTED).encode()):
        with suppress(UserError):
            read(data)
            read_whole += 1
    assert read_whole > 0
