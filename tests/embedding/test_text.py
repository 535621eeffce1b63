"""Segmentation and user terms."""

import random
from pathlib import Path

import pytest

from embedding import UserError
from gaixie.segmenting import Segmenter, is_segmented, read_kept_terms, read_terms

TERMS = ["Apple Pay", "*ST金科", "维生素B-12", "猫爪杯"]


def test_rjieba_agrees_with_jieba_on_the_sample():
    files = sorted(Path(__file__).parents[2].glob("data/sample/*.tsv"))
    sentences = [cell for file in files for line in file.read_text("utf-8").splitlines() for cell in line.split("\t")]
    fast, reference = Segmenter("jieba-rs"), Segmenter("jieba")
    assert len(sentences) > 1000
    assert sum(fast.cut(sentence) == reference.cut(sentence) for sentence in sentences) >= 0.995 * len(sentences)


@pytest.mark.parametrize("name", ["jieba-rs", "jieba", "char", "none"])
@pytest.mark.parametrize("term", TERMS)
def test_a_term_is_one_word(name, term):
    text = f"我 想 买 {term} 吗" if name == "none" else f"我想买{term}吗"
    assert Segmenter(name, TERMS).cut(text)[-2:] == [term, "吗"]


def test_the_longest_term_wins_and_none_cuts_into_a_latin_word():
    assert Segmenter("char", ["猫爪", "猫爪杯", "杯子", "Pay"]).cut("猫爪杯子Payment") == ["猫爪杯", "子", "Payment"]


@pytest.mark.parametrize("name", ["jieba-rs", "char"])
def test_cutting_loses_no_character(name):
    rng, segmenter = random.Random(0), Segmenter(name, TERMS)
    for _ in range(300):
        text = "".join(rng.choices([*TERMS, *"退款怎么 \t\n\u3000😀𠮷a1.%，"], k=rng.randint(0, 12)))
        assert "".join(segmenter.pieces(text)) == text
        assert "".join(segmenter.cut(text)).replace(" ", "") == "".join(text.split())


def test_segmented_text_is_split_on_ascii_blanks_only():
    assert Segmenter("none").cut("甲\u3000乙  \u00a0\t丙\n") == ["甲\u3000乙", "\u00a0", "丙"]


def test_segmented_text_is_told_from_raw_text_with_spaces():
    assert is_segmented(["怎么 申请 退款", "会员 到期 了 会 自动 续费 吗"])
    assert not is_segmented(["你好 怎么申请退款", "iPhone 15 Pro 降价是真的吗"])


def test_an_unknown_segmenter_lists_the_choices():
    with pytest.raises(UserError, match="choose from jieba-rs"):
        Segmenter("pkuseg")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("line", ["{}\n", " {} \r\n\r\n", "{}\t5\n", "{} 5 nz\n", "{0}\n{0}\n", '"{}","5"\n'])
def test_term_lists_as_people_save_them(tmp_path, line, encoding):
    terms = [*TERMS, "iPhone 15"]
    (tmp_path / "t").write_bytes("".join(map(line.format, terms)).encode(encoding))
    assert read_terms(tmp_path / "t") == terms


def test_a_user_dictionary_is_read_as_jieba_reads_it_and_a_keep_file_by_whole_lines(tmp_path):
    lines = ["花呗Plus 500", "维生素C nz", "小米 14", "PayPal 3", "猫爪杯 20 n", "华为 Mate"]
    (tmp_path / "t").write_text("\n".join([*lines, "红米 12\t7"]), "utf-8")
    assert read_terms(tmp_path / "t") == ["花呗Plus", "维生素C", "小米", "PayPal", "猫爪杯", "华为 Mate", "红米 12"]
    assert read_kept_terms(tmp_path / "t") == [*lines, "红米 12"]


def test_a_term_list_with_a_csv_column_of_counts(tmp_path):
    (tmp_path / "t").write_text("猫爪杯,5\niPhone 15,3\n", "utf-8")
    assert read_terms(tmp_path / "t") == ["猫爪杯", "iPhone 15"]


def test_damaged_term_lists_are_used_or_refused(tmp_path, mutations):
    for content in mutations("\n".join(TERMS).encode()):
        (tmp_path / "t").write_bytes(content)
        try:
            segmenter = Segmenter("char", read_terms(tmp_path / "t"))
            assert all(segmenter.cut(term) == [term] for term in segmenter.terms)
        except UserError as error:
            assert str(tmp_path / "t") in str(error)
