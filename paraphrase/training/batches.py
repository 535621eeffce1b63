"""Pairs as batches of actions. Everything random follows from the generator that is passed in."""

import numpy as np

from paraphrase import pointer
from paraphrase.config import Settings
from paraphrase.corpus.prepared import Corpus
from paraphrase.dictionary import END, SPECIAL, START, UNKNOWN
from paraphrase.guards import grammar
from paraphrase.guards.edits import Differ
from paraphrase.model import Model
from paraphrase.network import LOOSE_START_TAG, START_TAG, Batch, Words

_PAIRS_PER_CLUSTER = 4  # a larger cluster is sampled, so that a few popular questions do not fill every pass
_MIN_PASS = 20_000  # directed pairs; no sampling below this


class Batcher:
    """Turns a corpus's pairs into what one model's network reads."""

    def __init__(self, corpus: Corpus, model: Model, differ: Differ, settings: Settings) -> None:
        self._corpus, self._model, self._differ, self._settings = corpus, model, differ, settings
        # Each has a last entry, reached by -1, for padding and for a word that dropout hides.
        words = [*corpus.words, SPECIAL[UNKNOWN]]
        self._source_ids, self._target_ids = model.source.ids(words), model.target.ids(words)
        self._output_ids, self._tags = np.maximum(model.outputs.ids(words), UNKNOWN), grammar.tag_ids(words)
        self._is_content = (self._output_ids == UNKNOWN) & (self._tags != grammar.TAGS.index("x"))
        self._by_tag = np.argsort(self._tags, kind="stable")
        self._tag_starts = np.searchsorted(self._tags[self._by_tag], np.arange(len(grammar.TAGS) + 1))

        is_ending = np.array([grammar.ENDING.fullmatch(word) is not None for word in corpus.words])
        self._lengths = np.diff(corpus.offsets)
        while (trim := is_ending[corpus.tokens[corpus.offsets[:-1] + self._lengths - 1]] & (self._lengths > 1)).any():
            self._lengths -= trim

    def examples(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both directions of each pair as (source, target, is loose), and each one's chance to be in a pass.

        A loose pair drops or invents something. It still teaches the language, under a start mark of its own,
        and generation always starts from the other mark.
        """
        directed = np.concatenate([pairs, pairs[:, [1, 0, 2]]])
        edits, which = self._differ.edits(directed)
        loose = np.array([self._model.substitutions.explain(*edit) is None for edit in edits] + [True])[which]
        _, cluster, sizes = np.unique(directed[:, 2] * 2 + loose, return_inverse=True, return_counts=True)
        chance = np.minimum(np.sqrt(_PAIRS_PER_CLUSTER / sizes[cluster]), 1)
        if len(directed) < _MIN_PASS:
            chance[:] = 1
        if (~loose).sum() >= len(loose) / 10:
            chance[loose] *= self._settings.loose_share
        return np.column_stack([directed[:, :2], loose]), chance

    def split(self, examples: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
        """Examples in batches of like length, in random order."""
        examples = random.permutation(examples)
        examples = examples[np.lexsort((self._lengths[examples[:, 1]], self._lengths[examples[:, 0]]))]
        return [examples[start : start + size] for start in random.permutation(np.arange(0, len(examples), size))]

    def batch(self, examples: np.ndarray, random: np.random.Generator | None = None) -> Batch:
        """With a generator, some content words are hidden or swapped, on both sides alike."""
        source, target = self._padded(examples[:, 0], 0), self._padded(examples[:, 1], 1)  # [B, S], [B, T]
        copies, *progress = pointer.align(source, target)
        marks = pointer.mark(*progress).reshape(*target.shape, pointer.MARKS, -1)
        actions = np.where(copies >= 0, len(self._model.outputs) + copies, self._output_ids[target])
        actions[target < 0] = -1
        actions[np.arange(len(examples)), self._lengths[examples[:, 1]]] = END

        tags = self._tags[source]
        if random is not None:
            source, tags = self._disguise(source, tags, random)
        said = np.where(copies >= 0, np.take_along_axis(source, copies, axis=1), target)[:, :-1]
        said_tags = np.where(copies >= 0, np.take_along_axis(tags, copies, axis=1), self._tags[target])[:, :-1]
        previous = Words(
            np.column_stack([np.full(len(examples), START), self._target_ids[said]]),
            np.column_stack([np.where(examples[:, 2], LOOSE_START_TAG, START_TAG), said_tags]),
        )
        return Batch(Words(self._source_ids[source], tags), self._lengths[examples[:, 0]], previous, marks, actions)

    def _padded(self, sentences: np.ndarray, extra: int) -> np.ndarray:
        lengths = self._lengths[sentences]
        columns = np.arange(lengths.max() + extra)
        tokens = self._corpus.tokens.take(self._corpus.offsets[sentences, None] + columns, mode="clip")
        return np.where(columns < lengths[:, None], tokens, -1)

    def _disguise(
        self, source: np.ndarray, tags: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """A rewording seldom depends on which noun it moves, and the network should not either."""
        draw = np.where(self._is_content[source], random.random(source.shape), 1)
        hide, swap = self._settings.word_dropout, self._settings.word_swap
        others = self._by_tag[random.integers(self._tag_starts[tags], self._tag_starts[tags + 1])]
        source = np.where(draw < hide, -1, np.where(draw < hide + swap, others, source))
        return source, np.where(draw < hide / 3, grammar.TAGS.index("?"), tags)
