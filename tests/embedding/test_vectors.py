"""Queries, scores and the embedded default."""

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

from embedding import UserError, WordVectors, evaluation
from embedding.formats.native import DEFAULT

WORDS = [f"词{i}" for i in range(200)]
MATRIX = np.random.default_rng(0).normal(size=(200, 8)).astype(np.float32)
VECTORS = WordVectors(WORDS, MATRIX)
PEER = KeyedVectors(8)
PEER.add_vectors(WORDS, MATRIX)


def assert_same(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)


def test_neighbors_agree_with_gensim_alone_and_in_a_batch(monkeypatch):
    monkeypatch.setattr("embedding.vectors._SCORES_AT_ONCE", 1)
    for word, batched in zip(WORDS, VECTORS.neighbors(WORDS, 7), strict=True):
        assert_same(batched, PEER.most_similar(word, topn=7))
        assert_same(batched, VECTORS.neighbors(word, 7))


def test_analogy_and_similarity_agree_with_gensim():
    assert_same(VECTORS.analogy("词1", "词2", "词3"), PEER.most_similar(["词2", "词3"], ["词1"]))
    assert VECTORS.similarity("词1", "词2") == pytest.approx(PEER.similarity("词1", "词2"), abs=1e-6)


def test_small_tables_zero_vectors_and_ties():
    vectors = WordVectors(["甲", "乙", "丙", "零"], [[1, 0], [0, 2], [0, 1], [0, 0]])
    assert vectors.neighbors("甲", 99) == [("乙", 0), ("丙", 0), ("零", 0)]
    assert vectors.neighbors("零", 1) == [("甲", 0)]
    assert WordVectors(["甲"], [[1]]).neighbors("甲") == vectors.neighbors([]) == []


def test_an_unknown_word_is_named():
    assert "猫爪杯" not in VECTORS
    with pytest.raises(KeyError, match=r"^unknown word: '猫爪杯'"):
        VECTORS["猫爪杯"]
    with pytest.raises(UserError, match="'猫爪杯', '甲'"):
        VECTORS.analogy("猫爪杯", "词1", "甲")


def test_tables_that_cannot_be_right_are_refused(tmp_path):
    with pytest.raises(UserError, match="3 words need one row each"):
        WordVectors(WORDS[:3], MATRIX)
    with pytest.raises(UserError, match="'甲' is listed twice"):
        WordVectors(["甲", "甲"], MATRIX[:2])
    with pytest.raises(UserError, match="row 1 has nan"):
        WordVectors(["甲"], [[np.nan]]).save(tmp_path / "v.vec")


def test_the_embedded_vectors_are_small_and_know_everyday_words():
    vectors = WordVectors.load()
    assert vectors.matrix.shape == (50_000, 128)
    assert sum(file.stat().st_size for file in DEFAULT.iterdir()) <= 10_000_000
    for word, related in {"退款": "退钱", "怎么": "怎样", "医生": "医师"}.items():
        assert related in dict(vectors.neighbors(word))


def test_similarity_is_spearman_with_ties_over_the_covered_pairs():
    pairs = [(WORDS[i], WORDS[i + 1], i % 5) for i in range(60)]
    expected = spearmanr([PEER.similarity(a, b) for a, b, _ in pairs], [rating for *_, rating in pairs])[0]
    score = evaluation.score_similarity(VECTORS, [*pairs, ("词1", "猫爪杯", 3)])
    assert (score.value, score.covered, score.total) == (pytest.approx(100 * expected), 60, 61)


def test_composing_scores_every_pair():
    pairs = [("词1", "词1", 3), ("词1", "词2", 2), ("词1", "猫爪杯", 1)]
    assert evaluation.score_similarity(VECTORS, pairs, compose=True).covered == 3


def test_analogies_count_the_first_answer_over_the_covered_questions(tmp_path):
    first, second = (word for word, _ in PEER.most_similar(["词2", "词3"], ["词1"], topn=2))
    (tmp_path / "a").write_text(": 类别\n" + "".join(f"词1 词2 词3 {d}\n" for d in (first, second, "猫")), "utf-8")
    assert evaluation.evaluate(VECTORS, tmp_path / "a") == evaluation.Score("accuracy", 50, 2, 3)


def test_no_coverage_gives_no_score():
    assert evaluation.score_similarity(VECTORS, [("猫", "狗", 1)]).value is None
    assert evaluation.score_analogies(VECTORS, [("猫", "狗", "鸡", "鸭")]).value is None


@pytest.mark.parametrize(
    "content",
    [
        "手机 电话 4.5\n猫 狗 2\n",
        "# Word 1\tWord 2\tsimilarity\r\n手机\t电话\t4.5\r\n\r\n猫\t狗\t2",
        '词语相似度\n\n"词1","词2","分数"\n"手机","电话","4.5"\n,,\n"猫","狗","2"\n',
        "手机;电话;4,5\n猫;狗;2\n",
        "id,a,b,score\n1,手机,电话,4.5\n2,猫,狗,2\n",
        "手机 电话 4.5 4 5 \n猫 狗 2.0 2 2 \n",
    ],
)
def test_rated_pairs_as_people_save_them(tmp_path, content):
    (tmp_path / "s").write_bytes(content.encode("gb18030"))
    assert evaluation.read_items(tmp_path / "s") == ([("手机", "电话", 4.5), ("猫", "狗", 2)], [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("手机 电话 4.5\n猫 狗\n", "line 2: expected two words and a score"),
        ("手机 电话 4.5\n猫 狗 nan\n", "line 2"),
        ("甲 乙 丙 丁\n甲 乙 丙\n", "line 2: expected four words"),
        ("手机,电话,#DIV/0!\n猫,狗,2\n", "line 1"),
        ("你好\n", "holds no items"),
    ],
)
def test_faulty_items_are_refused(tmp_path, content, message):
    (tmp_path / "s").write_text(content, "utf-8")
    with pytest.raises(UserError, match=message):
        evaluation.read_items(tmp_path / "s")


@pytest.mark.parametrize("clean", ["词1,词2,4.5\n词3,词4,2\n词5,词6,1e0\n", ": A\n词1 词2 词3 词4\n词5 词6 词7 词8\n"])
def test_damaged_items_are_scored_or_refused(tmp_path, mutations, clean):
    for content in mutations(clean.encode()):
        (tmp_path / "s").write_bytes(content)
        try:
            assert abs(evaluation.evaluate(VECTORS, tmp_path / "s").value or 0) <= 100
        except UserError as error:
            assert str(tmp_path / "s") in str(error)
