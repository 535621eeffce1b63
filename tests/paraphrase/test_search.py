"""Beam search against greedy and exhaustive search, on random tables of probabilities."""

from itertools import product

import numpy as np
import pytest

from paraphrase.dictionary import END
from paraphrase.search import beam_search

ACTIONS, LONGEST = 4, 4


class TableSteps:
    """Each action's probability depends on the sentence, the step and the action before."""

    def __init__(self, table, sentences, identity=tuple, penalty=lambda path: 0):
        self.table, self.identity, self.penalty = table[sentences], identity, penalty
        self.rows, self.step, self.last = np.arange(len(sentences)), 0, np.zeros(len(sentences), int)

    def scores(self):
        return self.table[self.rows, self.step, self.last]

    def advance(self, parents, actions):
        self.rows, self.step, self.last = self.rows[parents], self.step + 1, actions

    def penalties(self, sentences, paths, totals):
        return np.array([self.penalty(path) for path in paths.tolist()], float)

    def finish(self, sentence, path):
        return "".join(map(str, path)), self.identity(path)


def random_table(seed, sentences=3):
    return np.log(np.random.default_rng(seed).dirichlet(np.ones(ACTIONS), (sentences, LONGEST + 1, ACTIONS)))


def search(table, sentences=None, floor=-np.inf, steps=None, **options):
    sentences = list(range(len(table))) if sentences is None else sentences
    limits = np.full(len(sentences), floor), np.full(len(sentences), LONGEST)
    return beam_search(TableSteps(table, sentences, **steps or {}), *limits, **options)


def every_result(table):
    """(score, path) for all paths of one sentence, best first."""
    words = [action for action in range(ACTIONS) if action != END]
    paths = [path for length in range(LONGEST + 1) for path in product(words, repeat=length)]
    scores = [sum(table[at, *pair] for at, pair in enumerate(zip((0, *p), (*p, END), strict=True))) for p in paths]
    return sorted(zip(scores, paths, strict=True), reverse=True)


def as_results(scored):
    return [("".join(map(str, path)), pytest.approx(score)) for score, path in scored]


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
def test_pruning_loses_nothing_within_the_bounds(seed):
    table = random_table(seed)
    for rows, results in zip(table, search(table, floor=-5, width=400, n=50, margin=2), strict=True):
        everything = every_result(rows)
        assert results == as_results(r for r in everything if r[0] >= max(-5, everything[0][0] - 2))


@pytest.mark.parametrize("seed", range(10))
def test_penalties_rerank_and_duplicates_keep_their_best(seed):
    def penalty(path):
        return np.inf if 3 in path else 0.7 * path.count(2)

    table, best = random_table(seed, 1), {}
    for score, path in sorted(((s - penalty(p), p) for s, p in every_result(table[0]) if 3 not in p), reverse=True):
        best.setdefault(len(path), (score, path))
    assert search(table, steps={"identity": len, "penalty": penalty}, width=400, n=3) == [
        as_results(list(best.values())[:3])
    ]


@pytest.mark.parametrize("seed", range(10))
def test_a_sentence_gets_the_same_results_in_any_batch(seed):
    table = random_table(seed, 6)
    assert search(table, width=3, n=3) == [search(table, [sentence], width=3, n=3)[0] for sentence in range(6)]
