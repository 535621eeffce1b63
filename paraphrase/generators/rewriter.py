"""The pretrained rewriter: samples of the bundled transformer, seeded by their sentence."""

import zlib
from typing import NamedTuple

import numpy as np

from paraphrase.language.sentence import Sentence
from paraphrase.transformer.coverage import features
from paraphrase.transformer.runtime import Reading, Transformer
from paraphrase.transformer.tokens import END, START, TARGET, Tokenizer, Tokens, is_placeholder, style

_TOP_TOKENS, _TOP_MASS, _TEMPERATURE = 10, 0.9, 0.8
_MAX_TOKENS = 60  # in a source; the corpus has no longer ones
# Samples take these styles in turn. Most keep about the source's length, since others tend to lose or invent a fact.
_STYLES = [
    style(*one)
    for one in [(1, 1), (2, 1), (1, 2), (2, 1), (1, 1), (2, 2), (0, 1), (3, 1), (1, 1), (2, 1), (1, 0), (2, 2)]
]


class _Branch(NamedTuple):
    """A beginning that several samples share, and which is therefore computed once."""

    ids: tuple[int, ...]  # the style token, then what was written
    samples: int
    cached: tuple[int, ...]  # where all but its last token lie in the cache
    total: float  # its log-probability


class Rewriter:
    def __init__(self, transformer: Transformer) -> None:
        self._transformer, self._vocabulary = transformer, transformer.vocabulary

    def rewrites(self, sentence: Sentence, n: int) -> list[str]:
        """Enough candidates for `n` results, likeliest first."""
        return [sentence.with_ending(text) for text in self.sample(sentence, 2 * n + 4)]

    def sample(self, sentence: Sentence, count: int) -> list[str]:
        """Up to `count` distinct rewrites, likeliest first. Each has every placeholder as often as the source does."""
        tokenizer = Tokenizer(self._vocabulary)
        source = tokenizer.cut(sentence.text, sentence.protected)
        if (
            not sentence.is_mandarin()
            or tokenizer.overflowed
            or len(source) > _MAX_TOKENS
            or all(map(is_placeholder, source))
        ):
            return []
        generator = np.random.default_rng(zlib.crc32(" ".join(source).encode()))
        branches = sorted(self._grow(source, count, generator), key=lambda one: -one.total / len(one.ids))
        texts = (tokenizer.spell(self._vocabulary.tokens[token] for token in one.ids[1:-1]) for one in branches)
        return list(dict.fromkeys(texts))

    def _grow(self, source: list[str], count: int, generator: np.random.Generator) -> list[_Branch]:
        """The finished branches of a tree of samples, all of whose tokens share one cache."""
        prefix, ids = self._vocabulary.source(source), self._vocabulary.ids
        size = len(prefix.ids)
        first = self._transformer.read(prefix, np.ones((size, size), bool))
        styles = [ids[_STYLES[sample % len(_STYLES)]] for sample in range(count)]
        branches = [_Branch((one,), styles.count(one), tuple(range(size)), 0.0) for one in dict.fromkeys(styles)]
        cache, finished = first.cache, list[_Branch]()
        for position in range(size, size + len(source) * 3 // 2 + 8):
            new, cached = len(branches), cache[0].shape[1]
            visible = np.eye(new, cached + new, cached, bool)
            np.put_along_axis(visible, np.array([branch.cached for branch in branches]), True, 1)
            tokens = Tokens([branch.ids[-1] for branch in branches], [position] * new, [TARGET] * new)
            reading = self._transformer.read(tokens, visible, cache, predict=True)
            chances = self._next_token(reading, first.keys, prefix.ids, branches)
            draws = generator.multinomial([one.samples for one in branches], self._allowed(chances, branches, source))
            parents, cache, branches = branches, reading.cache, []
            for row, token in np.argwhere(draws).tolist():
                parent, total = parents[row], parents[row].total + np.log(chances[row, token]).item()
                child = _Branch((*parent.ids, token), int(draws[row, token]), (*parent.cached, cached + row), total)
                (finished if token == ids[END] else branches).append(child)
            if not branches:
                break
        return finished

    def _next_token(self, reading: Reading, keys: np.ndarray, prefix: list[int], branches: list[_Branch]) -> np.ndarray:
        """[branches, tokens]: the probability of each token, whether it is written or copied."""
        written, copied = reading.written, reading.queries @ keys.T
        top = np.maximum(written.max(1), copied.max(1))[:, None]
        chances = np.full((len(written), len(self._vocabulary.tokens)), 1e-30)
        chances[:, : written.shape[1]] += np.exp(written - top)
        np.add.at(chances.T, prefix, np.exp(copied - top).T)
        entries = [
            (row, *one)
            for row, branch in enumerate(branches)
            for one in features(prefix[1:-1], branch.ids[1:], prefix[-1])
        ]
        rows, tokens, kinds, values = map(np.array, zip(*entries, strict=True))
        np.multiply.at(chances, (rows, tokens), np.exp(reading.emphasis[rows, kinds] * values))
        return chances / chances.sum(1, keepdims=True)

    def _allowed(self, chances: np.ndarray, branches: list[_Branch], source: list[str]) -> np.ndarray:
        """The distribution to draw from: the likeliest tokens, with no end before every placeholder is used."""
        ids, chances = self._vocabulary.ids, chances.copy()
        chances[:, ids[START]] = 0
        chances[:, ids[END]] *= len(branches[0].ids) > 1
        for placeholder in set(filter(is_placeholder, source)):
            is_owed = np.array([one.ids.count(ids[placeholder]) < source.count(placeholder) for one in branches])
            chances[~is_owed, ids[placeholder]] = chances[is_owed, ids[END]] = 0
        best = np.argpartition(-chances, _TOP_TOKENS, axis=1)[:, :_TOP_TOKENS]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(chances, best, 1), axis=1), 1)
        weights = np.take_along_axis(chances, best, 1) ** (1 / _TEMPERATURE)
        weights *= weights.cumsum(1) - weights < _TOP_MASS * weights.sum(1, keepdims=True)
        chances[:] = 0
        np.put_along_axis(chances, best, weights / weights.sum(1, keepdims=True), 1)
        return chances
