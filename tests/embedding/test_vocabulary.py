"""Dictionaries: line i names row i, however the file was saved."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embedding import UserError
from embedding.vocabulary import read_dictionary, write_dictionary

WORDS = ["<s>", "退款", "iPhone 15", "\u3000", "a\u2028b", ",", "2024"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("line", ["{}\n", "{} \r\n", "{}\n\n", "{} 12\n", "{}\t12\n", "{},12\n", "{} 12 n\n", '"{}"\n'])
def test_dictionaries_as_people_save_them(tmp_path, line, encoding):
    (tmp_path / "d").write_bytes("".join(map(line.format, WORDS)).encode(encoding))
    assert read_dictionary(tmp_path / "d") == WORDS


def test_a_header_and_special_tokens_without_counts(tmp_path):
    (tmp_path / "d").write_text("词语 词频\n<s>\n的 90\n退款 3", "utf-8")
    assert read_dictionary(tmp_path / "d") == ["<s>", "的", "退款"]


def test_a_title_above_counted_words_is_refused(tmp_path):
    (tmp_path / "d").write_text("客服词表\n的\t90\n退款\t3", "utf-8")
    with pytest.raises(UserError, match="starts with '客服词表'"):
        read_dictionary(tmp_path / "d")


def test_an_empty_dictionary_is_refused(tmp_path):
    (tmp_path / "d").write_text("\n \n")
    with pytest.raises(UserError, match="holds no words"):
        read_dictionary(tmp_path / "d")


@pytest.mark.parametrize("words", [WORDS, ["iPhone 15", "Windows 11"], ["word count", "的"], ["1,000"]])
def test_written_words_come_back(tmp_path, words):
    write_dictionary(tmp_path / "d", words)
    assert read_dictionary(tmp_path / "d") == words


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.text(st.sampled_from("退a1, \t\n\r\0\ufeff\u3000") | st.characters(codec="utf-8")), min_size=1))
def test_no_word_shifts_a_row(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "any.dict"
    write_dictionary(path, words)
    for word, read in zip(words, read_dictionary(path, "utf-8"), strict=True):
        assert read == word or ("_" in read and (not word or set(word) & set(" \t\n\r\0\ufeff")))


def test_damaged_dictionaries_are_read_or_refused(tmp_path, mutations):
    for content in mutations("".join(f"{word} 12\n" for word in WORDS).encode()):
        (tmp_path / "d").write_bytes(content)
        try:
            assert all(read_dictionary(tmp_path / "d"))
        except UserError as error:
            assert str(tmp_path / "d") in str(error)
