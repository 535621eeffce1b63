"""Vectors for words and sentences that a table lacks."""

import logging
import random

import numpy as np
import pytest

from embedding import UserError, WordVectors
from embedding.ngrams import ngrams

TOPICS = [["微粒贷", "借呗", "贷款", "还款", "提前"], ["微波炉", "冰箱", "烤箱", "app"], ["足球", "篮球", "代表队"]]
WORDS = [word for topic in TOPICS for word in topic]
MATRIX = np.eye(32)[np.repeat(range(3), [5, 4, 3])] + np.eye(32)[3 : 3 + len(WORDS)]
VECTORS = WordVectors(WORDS, MATRIX)


def test_ngrams():
    assert [gram.replace("\n", "|") for gram in ngrams("退款")] == ["退", "款", "|退", "退款", "款|", "|退款", "退款|"]
    assert ngrams("twin12") == ngrams("这已经是一个句子了吧") == []


@pytest.mark.parametrize(
    ("word", "nearest"), [("微粒代", {"微粒贷"}), ("提前还款", {"提前", "还款"}), ("排球", {"足球", "篮球"})]
)
def test_an_unknown_word_lands_by_the_words_that_it_resembles_and_is_reported(caplog, word, nearest):
    caplog.set_level(logging.INFO, "embedding")
    assert set(dict(VECTORS.neighbors(word, len(nearest)))) == nearest
    assert f"composed from characters and known words: '{word}'" in caplog.text
    assert np.linalg.norm(VECTORS.embed([word])) == pytest.approx(2**0.5, rel=0.3)
    assert word not in VECTORS


def test_another_script_width_or_case_gives_the_known_words_own_row():
    assert np.array_equal(VECTORS.embed(["還款", "ＡＰＰ", " 冰箱"]), VECTORS.embed(["还款", "app", "冰箱"]))


def test_one_hopeless_word_does_not_fail_a_batch(caplog):
    assert [len(answer) for answer in VECTORS.neighbors(["猫", "冰箱", "", "排球"], 2)] == [0, 2, 0, 2]
    assert "unknown word: '猫', ''" in caplog.text
    with pytest.raises(UserError, match="unknown word: '猫'"):
        VECTORS.neighbors("猫")


def test_the_embedded_vectors_compare_sentences():
    vectors = WordVectors.load()
    question, same, other = "我想申请退款，怎么操作？", "请问如何退钱", "我想申请信用卡，怎么操作？"
    assert (
        vectors.similarity(question, same) > vectors.similarity(other, same) > vectors.similarity("明天会下雨吗", same)
    )
    assert vectors.similarity(question, question) == pytest.approx(1)


def test_any_text_gets_a_finite_vector_whatever_its_batch():
    rng = random.Random(0)
    texts = ["".join(rng.choices([*WORDS, *"款球還 \n\0😀𠮷a1，"], k=rng.randint(0, 8))) for _ in range(100)]
    batch = VECTORS.embed(texts)
    assert np.isfinite(batch).all() and batch.any(axis=1).sum() > 60
    np.testing.assert_allclose(batch, [VECTORS.embed([text])[0] for text in texts], atol=1e-5)
