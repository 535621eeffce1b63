"""The kernel against a plain reference."""

import numpy as np
import pytest

from embedding.word2vec.corpus import LINE_END, NO_ROW
from embedding.word2vec.kernels import GROUP, Layer, Sampling, learn, scratch_for
from embedding.word2vec.lanes import padded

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

    loss, predictions = learn(ids, *layers, sampling, scratch_for(sampling, dim), RATE, RATE, 0)

    expected = reference(lines, inputs, outputs, input_rates, output_rates, noise, negative, cbow)
    assert (loss, predictions) == (pytest.approx(expected, rel=0.01), 8 if cbow else 12)
    for layer, weights in zip(layers, (inputs, outputs), strict=True):
        np.testing.assert_allclose(layer.weights[:, :dim], weights, atol=2e-3)
        assert layer.weights[layer.rates == 0, :dim].tobytes() == weights[layer.rates == 0].tobytes()
        assert not layer.weights[:, dim:].any()
