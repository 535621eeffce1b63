"""Beam search against greedy and exhaustive search, on random tables of probabilities."""

from itertools import product

import numpy as np
import pytest

from paraphrase.corpus.dictionary import END
from paraphrase.generators.gru.search import beam_search

ACTIONS, LONGEST = 4, 4


class TableSteps:
    """Each action's probability depends on the sentence, the step and the action before."""

    def __init__(self, table, sentences):
        self.table = table[sentences]
        self.rows, self.step, self.last = np.arange(len(sentences)), 0, np.zeros(len(sentences), int)

    def scores(self):
        return self.table[self.rows, self.step, self.last]

    def advance(self, parents, actions):
        self.rows, self.step, self.last = self.rows[parents], self.step + 1, actions


def random_table(seed, sentences=3):
    return np.log(np.random.default_rng(seed).dirichlet(np.ones(ACTIONS), (sentences, LONGEST + 1, ACTIONS)))


def search(table, sentences=None, floor=-np.inf, **options):
    sentences = list(range(len(table))) if sentences is None else sentences
    limits = np.full(len(sentences), floor), np.full(len(sentences), LONGEST)
    return beam_search(TableSteps(table, sentences), *limits, **options)


def every_result(table):
    """(score, path) for all paths of one sentence, best first."""
    words = [action for action in range(ACTIONS) if action != END]
    paths = [path for length in range(LONGEST + 1) for path in product(words, repeat=length)]
    scores = [sum(table[at, *pair] for at, pair in enumerate(zip((0, *p), (*p, END), strict=True))) for p in paths]
    return sorted(zip(scores, paths, strict=True), reverse=True)


def as_results(scored):
    return [(list(path), pytest.approx(score)) for score, path in scored]


@pytest.mark.parametrize("seed", range(20))
def test_a_beam_of_one_is_greedy(seed):
    table = random_table(seed)
    for rows, results in zip(table, search(table, width=1, n=5), strict=True):
        path, score = [0], 0
        while path[-1] != END and len(path) <= LONGEST + 1:
            choices = rows[len(path) - 1, path[-1]]
            path, score = [*path, int(choices.argmax())], score + choices.max()
        assert results == (as_results([(score, path[1:-1])]) if path[-1] == END else [])


@pytest.mark.parametrize("seed", range(20))
def test_a_wide_beam_agrees_with_exhaustive_search(seed):
    table = random_table(seed)
    assert search(table, width=400, n=7) == [as_results(every_result(rows)[:7]) for rows in table]


@pytest.mark.parametrize("seed", range(10))
def test_pruning_loses_nothing_above_the_floor(seed):
    table = random_table(seed)
    for rows, results in zip(table, search(table, floor=-5, width=400, n=500), strict=True):
        assert results == as_results(result for result in every_result(rows) if result[0] >= -5)


@pytest.mark.parametrize("seed", range(10))
def test_a_sentence_gets_the_same_results_in_any_batch(seed):
    table = random_table(seed, 6)
    assert search(table, width=3, n=3) == [search(table, [sentence], width=3, n=3)[0] for sentence in range(6)]
