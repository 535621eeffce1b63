"""The kernel against a plain reference."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from embedding.word2vec.corpus import LINE_END, NO_ROW
from embedding.word2vec.kernels import GROUP, NO_SUBWORDS, Layer, Sampling, Subwords, learn, scratch_for
from embedding.word2vec.simd import padded

RATE, WORDS = 0.1, 12


def reference(lines, inputs, outputs, input_rates, output_rates, noise, negative, cbow):
    """Windows of one word on each side, with negatives taken in order."""
    loss, noise = 0, iter(noise)
    for line in filter(lambda line: len(line) > 1, lines):
        for at, centre in enumerate(line):
            context = line[max(at - 1, 0) : at] + line[at + 1 : at + 2]
            targets = [(centre, 1)] + [(next(noise), 0) for _ in range(negative)]
            mean = inputs[context].mean(axis=0, keepdims=True)
            start = mean.copy()
            for first in range(0, len(targets), GROUP):
                group = [(row, label) for row, label in targets[first : first + GROUP] if label or row != centre]
                rows, labels = map(np.array, zip(*group, strict=True))
                x = mean.copy() if cbow else inputs[context]
                chances = 1 / (1 + np.exp(-x @ outputs[rows].T))
                loss -= np.log(np.where(labels, chances, 1 - chances)).sum()
                gradients = RATE * (labels - chances)
                if cbow:
                    mean += gradients @ outputs[rows]
                else:
                    np.add.at(inputs, context, input_rates[context, None] * (gradients @ outputs[rows]))
                np.add.at(outputs, rows, output_rates[rows, None] * (gradients.T @ x))
            np.add.at(inputs, context, input_rates[context, None] * (mean - start))
    return loss


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(("dim", "negative"), [(3, 2), (16, 5), (40, 8)])
def test_learning_matches_the_reference(dim, negative, cbow):
    rng = np.random.default_rng(dim)
    inputs, outputs = rng.normal(0, 0.3, (2, WORDS, dim)).astype(np.float32)
    input_rates, output_rates = np.tile(np.float32([1, 0, 0.5]), 4), np.tile(np.float32([0.5, 1, 1, 0]), 3)
    lines, noise = [[0, 1, 2, 3], [4], [5, 6, 7, 8]], rng.integers(WORDS, size=200, dtype=np.int32)
    rows = np.array([*range(WORDS), LINE_END, NO_ROW], np.int32)
    ids = np.array([0, 1, 13, 2, 3, 12, 4, 12, 5, 6, 7, 8, 12], np.int32)
    sampling = Sampling(rows, (rows != NO_ROW).astype(np.float32), noise, 1, negative, cbow)
    layers = Layer(padded(inputs), input_rates), Layer(padded(outputs), output_rates)

    loss, predictions = learn(
        ids, layers[0], NO_SUBWORDS, layers[1], sampling, scratch_for(sampling, dim), RATE, RATE, 0
    )

    expected = reference(lines, inputs, outputs, input_rates, output_rates, noise, negative, cbow)
    assert (loss, predictions) == (pytest.approx(expected, rel=0.01), 8 if cbow else 12)
    for layer, weights in zip(layers, (inputs, outputs), strict=True):
        np.testing.assert_allclose(layer.weights[:, :dim], weights, atol=2e-3)
        assert layer.weights[layer.rates == 0, :dim].tobytes() == weights[layer.rates == 0].tobytes()
        assert not layer.weights[:, dim:].any()


@pytest.mark.parametrize("cbow", [False, True])
def test_subwords_are_summed_and_each_gets_its_words_whole_change(cbow):
    """No two words of a line share an n-gram, so it does not matter when within the line the change is handed over."""
    rng, dim, lines = np.random.default_rng(0), 20, [[0, 1, 2, 3, 4, 5], [6, 7, 8], [0, 9]]
    own, outputs, grams = rng.normal(0, 0.3, (3, WORDS, dim)).astype(np.float32)
    has = np.zeros((WORDS, WORDS), np.float32)
    has[[0, 0, 1, 5, 6, 8, 9], [0, 1, 2, 3, 0, 2, 3]] = 1
    shares, own_rates, ones = has * 0.25, 1 - has.sum(axis=1) * 0.25, np.ones(WORDS, np.float32)
    noise, rows = rng.integers(WORDS, size=200, dtype=np.int32), np.array([*range(WORDS), LINE_END], np.int32)
    ids = np.array([word for line in lines for word in [*line, *[WORDS] * 3]], np.int32)
    sampling, table = Sampling(rows, np.ones(WORDS + 1, np.float32), noise, 1, 5, cbow), csr_array(shares)
    subwords = Subwords(padded(grams), table.indptr, table.indices, table.data)
    layers = Layer(padded(own), own_rates), subwords, Layer(padded(outputs), ones)

    learn(ids, *layers, sampling, scratch_for(sampling, dim), RATE, RATE, 0)

    noise = iter(noise)
    for line in lines:
        before = own + shares @ grams
        after = before.copy()
        reference([line], after, outputs, ones, ones, noise, 5, cbow)
        own += own_rates[:, None] * (after - before)
        grams += has.T @ (after - before)
    for layer, weights in zip(layers, (own, grams, outputs), strict=True):
        np.testing.assert_allclose(layer.weights[:, :dim], weights, atol=2e-3)
