"""The pretrained rewriter: a beam search of the bundled transformer, steered towards new words of the same meaning.

A plain beam gives near-copies, and half of all samples are nonsense. So the style tokens ask for novelty, a branch
gains for each new character, and it loses for what it has said that the source does not.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from paraphrase.language.encoder import Encoder, framed
from paraphrase.language.normal_forms import content_characters, unpadded
from paraphrase.language.sentence import Sentence
from paraphrase.transformer.coverage import features
from paraphrase.transformer.runtime import Reading, Transformer
from paraphrase.transformer.tokens import END, START, TARGET, Tokenizer, Tokens, is_placeholder, style

_STYLES = style(1, 1), style(2, 1), style(2, 2)  # shorter or newer ones tend to lose or invent a fact
_MAX_TOKENS = 60  # in a source; the corpus has no longer ones
_LEAST_CHANCE, _LEAST_END = 0.02, 0.1  # which continuations are tried
_MOST_SURPRISE = 0.85  # a token, in nats; one rewrite in ten beyond it is right
# The rest are in nats too.
_NEW_WORTH, _MOST_NEW = 0.7, 3  # for each new character, up to so many
_STRAYING_COST = 3.0  # for each unit of distance from the source's meaning
_CROWDING_COST = 1.0  # for a better branch with the same text, and for the logarithm of those with the same news


class _Branch(NamedTuple):
    ids: tuple[int, ...]  # the style token, then what was written
    text: str  # without placeholders
    cached: tuple[int, ...]  # where all but its last token lie in the cache
    total: float  # its log-probability


class Rewriter:
    def __init__(self, transformer: Transformer, encoder: Encoder) -> None:
        self._transformer, self._vocabulary, self._encoder = transformer, transformer.vocabulary, encoder

    def rewrites(self, sentence: Sentence, width: int) -> list[str]:
        """About `width` distinct rewrites, likeliest first. Each has every placeholder as often as the source does."""
        tokenizer = Tokenizer(self._vocabulary)
        source = tokenizer.cut(sentence.text, sentence.protected)
        is_unfit = tokenizer.overflowed or len(source) > _MAX_TOKENS or all(map(is_placeholder, source))
        if is_unfit or not sentence.is_mandarin():
            return []
        branches = sorted(self._search(source, width), key=lambda one: -one.total / len(one.ids))
        texts = (tokenizer.spell(self._vocabulary.tokens[token] for token in one.ids[1:-1]) for one in branches)
        return list(map(sentence.with_ending, dict.fromkeys(texts)))

    def _search(self, source: list[str], width: int) -> list[_Branch]:
        """The finished branches. All tokens share one cache, so a common beginning is computed once."""
        prefix, ids = self._vocabulary.source(source), self._vocabulary.ids
        size, ranking = len(prefix.ids), _Ranking("".join(map(_spelt, source)), self._encoder)
        first = self._transformer.read(prefix, np.ones((size, size), bool))
        branches = [_Branch((ids[one],), "", tuple(range(size)), 0.0) for one in _STYLES]
        cache, finished = first.cache, list[_Branch]()
        for position in range(size, size + len(source) * 3 // 2 + 6):
            new, cached = len(branches), cache[0].shape[1]
            visible = np.eye(new, cached + new, cached, bool)
            np.put_along_axis(visible, np.array([branch.cached for branch in branches]), True, 1)
            tokens = Tokens([branch.ids[-1] for branch in branches], [position] * new, [TARGET] * new)
            reading = self._transformer.read(tokens, visible, cache, predict=True)
            chances, children = self._next_token(reading, first.keys, prefix.ids, branches), list[_Branch]()
            for row, token in self._continuations(chances, branches, source):
                parent, spelt = branches[row], _spelt(self._vocabulary.tokens[token])
                total = parent.total + math.log(chances[row, token])
                child = _Branch((*parent.ids, token), parent.text + spelt, (*parent.cached, cached + row), total)
                if -total <= _MOST_SURPRISE * max(len(child.ids), size):
                    (finished if token == ids[END] else children).append(child)
            cache, branches = reading.cache, ranking.best(children, max(0, width - len(finished) // 2))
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

    def _continuations(self, chances: np.ndarray, branches: list[_Branch], source: list[str]) -> list[list[int]]:
        """Each branch's row beside each of its likely tokens, with no end before every placeholder is used."""
        ids, allowed = self._vocabulary.ids, chances >= _LEAST_CHANCE
        allowed[:, ids[START]] = False
        allowed[:, ids[END]] = (chances[:, ids[END]] >= _LEAST_END) & (len(branches[0].ids) > 1)
        for placeholder in set(filter(is_placeholder, source)):
            is_owed = np.array([one.ids.count(ids[placeholder]) < source.count(placeholder) for one in branches])
            allowed[~is_owed, ids[placeholder]] = allowed[is_owed, ids[END]] = False
        return list(np.argwhere(allowed).tolist())


class _Ranking:
    """Which branches are worth continuing, for one source."""

    def __init__(self, source: str, encoder: Encoder) -> None:
        self._characters, self._encoder = set(source), encoder
        parts = encoder.table[encoder.counts(framed([source])).indices]
        # Takes from a vector whatever the source's characters and pairs can make up, as they can their synonyms.
        within = parts.T @ np.linalg.solve(parts @ parts.T + 0.05 * np.eye(len(parts)), parts)
        self._beyond = np.eye(len(within)) - within

    def best(self, branches: list[_Branch], count: int) -> list[_Branch]:
        straying = np.linalg.norm(self._encoder.phrases([one.text for one in branches]) @ self._beyond, axis=1)
        worths = np.array([one.total for one in branches]) - _STRAYING_COST * straying
        by_news, by_text = Counter[frozenset[str]](), Counter[str]()
        for at in np.argsort(-worths):
            text = branches[at].text
            news = frozenset(content_characters(unpadded(text)) - self._characters)
            worths[at] += _NEW_WORTH * min(len(news), _MOST_NEW)
            worths[at] -= _CROWDING_COST * (math.log1p(by_news[news]) + by_text[text])
            by_news[news] += 1
            by_text[text] += 1
        return [branches[at] for at in np.argsort(-worths)[:count]]


def _spelt(token: str) -> str:
    return token if len(token) == 1 else ""
