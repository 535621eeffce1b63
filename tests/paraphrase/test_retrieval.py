"""The index finds what a comparison of all pairs finds."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from embedding.geometry import unit
from paraphrase.generators.phrasebook import CORPUS
from paraphrase.language import encoder
from paraphrase.language.retrieval import Index


def grams(text):
    return {*text, *(text[at : at + 2] for at in range(len(text) - 1))}


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_a_plain_comparison(seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("怎么退款发货查询订单a1", k=rng.randint(1, 9))) for _ in range(80)]
    texts, queries = texts[:60], texts[60:]
    counts = Counter(gram for text in texts for gram in grams(text))

    def product(one, other):
        return sum(math.log((len(texts) + 2) / (counts[gram] + 1)) ** 2 for gram in grams(one) & grams(other))

    for query, found in zip(queries, Index(texts).nearest(queries, 3), strict=True):
        cosines = [product(query, text) / math.sqrt(product(query, query) * product(text, text)) for text in texts]
        assert [cosine for _, cosine in found] == pytest.approx(sorted(cosines, reverse=True)[:3], abs=1e-5)
        assert [cosines[at] for at, _ in found] == pytest.approx([cosine for _, cosine in found], abs=1e-5)


def test_empty_and_unrelated_texts_find_nothing():
    assert Index(["怎么退款", "？"]).nearest(["", "天气", "怎么退款！"], 5) == [[], [], [(0, pytest.approx(1))]]
    assert Index([]).nearest(["退款"], 1) == [[]]


def test_the_encoder_puts_wordings_of_unseen_trades_nearest_to_their_own_group():
    groups = [line.split("\t") for line in (CORPUS / "held-out/freight.tsv").read_text("utf-8").splitlines()]
    firsts, lasts = (unit(encoder.bundled().sentences([group[at] for group in groups])) for at in (0, -1))
    assert np.mean((lasts @ firsts.T).argmax(1) == np.arange(len(groups))) > 0.93


def test_a_sentences_vector_does_not_depend_on_its_neighbours():
    texts = ["怎么退款", "", "😀", "ＱＱ密码忘了？", "款到了吗"]
    alone = [encoder.bundled().sentences([text])[0] for text in texts]
    assert np.allclose(encoder.bundled().sentences(texts), alone, atol=1e-5) and np.any(alone[0] != alone[1])
