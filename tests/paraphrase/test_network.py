"""The network: padding, agreement between training and generation, and the pointer's bookkeeping."""

import numpy as np
import pytest

from paraphrase import Paraphraser
from paraphrase.corpus.dictionary import END
from paraphrase.corpus.preprocess import preprocess
from paraphrase.corpus.recipe import SAMPLE, Recipe
from paraphrase.generators.gru import pointer
from paraphrase.generators.gru.backend import paddle, to_host
from paraphrase.generators.gru.decoding import SearchSetup, SearchState
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.source import Source
from paraphrase.training.batches import Batcher
from paraphrase.training.edits import find_edits
from paraphrase.training.settings import Settings


@pytest.fixture(scope="module")
def model(model_dir):
    model = Model.load(model_dir)
    model.network.eval()
    return model


@pytest.fixture(scope="module")
def corpus():
    return preprocess(Recipe(SAMPLE / "travel.tsv"))


@pytest.fixture(scope="module")
def batcher(model, corpus):
    return Batcher(corpus, model, Settings())


def loss(model, batch):
    with paddle.no_grad():
        return float(to_host(model.network(batch)))


@pytest.mark.parametrize("strict", [True, False])
def test_padding_changes_no_loss(model, corpus, batcher, strict):
    examples = np.column_stack([corpus.train[::200, :2], np.full(len(corpus.train[::200]), strict)])
    together = batcher.batch(examples)
    assert together.lengths.min() < together.lengths.max()
    alone = sum(loss(model, batcher.batch(example[None])) for example in examples)
    assert loss(model, together) == pytest.approx(alone, rel=1e-4)


@pytest.mark.parametrize("guards", ["strict", "loose"])
def test_padding_changes_no_result(model, corpus, guards):
    texts = ["".join(corpus.sentence(sentence)) for sentence in corpus.train[::70, 0]]
    paraphraser = Paraphraser(model)
    together = paraphraser.generate(texts, guards=guards, fast=True)
    assert sum(map(len, together)) > 20
    for text, results in zip(texts, together, strict=True):
        (alone,) = paraphraser.generate([text], guards=guards, fast=True)
        assert [(result.text, pytest.approx(result.score, abs=0.011)) for result in alone] == results


def test_generation_scores_a_rewrite_as_training_does(model, corpus, batcher):
    examples, _ = batcher.examples(corpus.train, find_edits(corpus, corpus.train))
    compared = 0
    for example in examples[examples[:, 2] == 1][::25]:
        batch, source = batcher.batch(example[None]), Source("".join(corpus.sentence(example[0])), model.segmenter)
        if source.words != corpus.sentence(example[0])[: batch.lengths[0]]:
            continue
        with paddle.no_grad():
            steps, total = SearchState(SearchSetup(model, strict=True), [source]), 0.0
            for action in batch.actions[0]:
                total += steps.scores()[0, action]
                steps.advance(np.zeros(1, int), np.array([action]))
        if np.isfinite(total):  # the guards forbid some pairs
            assert total == pytest.approx(-loss(model, batch), abs=1e-3)
            compared += 1
    assert compared > 20


def test_a_batch_spells_its_targets(model, corpus, batcher):
    examples = np.column_stack([corpus.train[::100, :2], np.zeros(len(corpus.train[::100]), int)])
    words = model.outputs.words
    for (a, b, _), actions in zip(examples, batcher.batch(examples).actions.tolist(), strict=True):
        source, target = corpus.sentence(a), corpus.sentence(b)
        spelt = [(words + source)[action] for action in actions[: actions.index(END)]]
        assert len(spelt) >= len(target) - 1  # final punctuation is not learned
        assert all(got in (word, "<unk>") for got, word in zip(spelt, target, strict=False))


def test_a_repeated_word_is_copied_from_where_its_neighbours_agree():
    source = ["北京", "的", "天气", "和", "上海", "的", "气温"]
    result = ["上海", "的", "气温", "与", "北京", "的", "天气"]
    assert pointer.align_words(source, result) == [4, 5, 6, "与", 0, 1, 2]


def test_coverage_features_say_where_copying_stands():
    (features,) = pointer.coverage(np.array([[1, 0, 0, 1, 1, 1]], bool), np.array([2]), np.array([True]))
    places = {
        name: np.flatnonzero(features[getattr(pointer, name)]).tolist()
        for name in dir(pointer)
        if name.isupper() and name != "FEATURES"
    }
    assert places == {
        "OPEN": [0, 3, 4, 5],
        "JUST_COPIED": [2],
        "NEXT_OPEN": [3],
        "SECOND_OPEN": [4],
        "FIRST_OPEN": [0],
        "BEHIND": [0],
    }
