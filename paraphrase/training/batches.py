"""Pairs as batches of actions. Everything random follows from the generator that is passed in."""

import numpy as np

from paraphrase.corpus.dictionary import END, SPECIAL, START, UNKNOWN
from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru import pointer
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.network import Batch, Words
from paraphrase.language import grammar
from paraphrase.training.edits import PairEdits
from paraphrase.training.settings import Settings

_PAIRS_PER_CLUSTER = 4  # a larger cluster is sampled, so that a few popular questions do not fill every pass
_FEW_FAITHFUL = 0.1  # where a smaller share of the pairs is faithful, none of the others is spared
_MIN_PASS = 20_000  # directed pairs; no sampling below this


class Batcher:
    """Turns a corpus's pairs into what one model's network reads."""

    def __init__(self, corpus: Corpus, model: Model, settings: Settings) -> None:
        self._corpus, self._model, self._settings = corpus, model, settings
        self._config = config = model.network.config
        # Each has a last entry, reached by -1, for padding and for a word that dropout hides.
        words = [*corpus.words, SPECIAL[UNKNOWN]]
        self._source_ids, self._target_ids = model.source.ids(words), model.target.ids(words)
        self._output_ids, self._tags = (
            np.maximum(model.outputs.ids(words), UNKNOWN),
            grammar.tag_ids(words, config.tags),
        )
        is_generable = (self._output_ids > UNKNOWN) & (self._output_ids < config.strict_outputs)
        self._is_content = ~is_generable & (self._tags != config.tags.index("x"))
        self._by_tag = np.argsort(self._tags, kind="stable")
        self._tag_starts = np.searchsorted(self._tags[self._by_tag], np.arange(len(config.tags) + 1))

        is_ending = np.array([grammar.ENDING.fullmatch(word) is not None for word in corpus.words])
        self._lengths = np.diff(corpus.offsets)
        while (trim := is_ending[corpus.tokens[corpus.offsets[:-1] + self._lengths - 1]] & (self._lengths > 1)).any():
            self._lengths -= trim

    def examples(self, pairs: np.ndarray, edits: PairEdits) -> tuple[np.ndarray, np.ndarray]:
        """Both directions of each pair as (source, target, is strict), and each one's chance to be in a pass.

        Real pairs often drop or invent something. All of them teach loose rewriting, and so the language;
        only those that the substitutions account for teach strict rewriting.
        """
        directed = np.concatenate([pairs, pairs[:, [1, 0, 2]]])
        explain = self._model.substitutions.explain
        explained = [[explain(old, new) is not None, explain(new, old) is not None] for old, new in edits.distinct]
        faithful = np.array([*explained, [False, False]])[edits.which].T.ravel()
        strict = np.repeat([True, False], [faithful.sum(), len(directed)])
        examples = np.concatenate([directed[faithful], directed])
        chance = np.where(strict | (faithful.sum() < _FEW_FAITHFUL * len(directed)), 1, self._settings.loose_share)
        if len(directed) >= _MIN_PASS:
            _, cluster, sizes = np.unique(2 * examples[:, 2] + strict, return_inverse=True, return_counts=True)
            chance = chance * np.minimum(np.sqrt(_PAIRS_PER_CLUSTER / sizes[cluster]), 1)
        return np.column_stack([examples[:, :2], strict]), chance

    def split(self, examples: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
        """Examples in batches of one kind and like length, in random order."""
        examples = random.permutation(examples)
        examples = examples[np.lexsort((self._lengths[examples[:, 1]], self._lengths[examples[:, 0]]))]
        kinds = [examples[examples[:, 2] == strict] for strict in (True, False)]
        batches = [kind[start : start + size] for kind in kinds for start in range(0, len(kind), size)]
        return [batches[at] for at in random.permutation(len(batches))]

    def batch(self, examples: np.ndarray, random: np.random.Generator | None = None) -> Batch:
        """With a generator, some content words are hidden or swapped, on both sides alike."""
        source, target = self._padded(examples[:, 0], 0), self._padded(examples[:, 1], 1)  # [B, S], [B, T]
        copies, *progress = pointer.align(source, target)
        coverage = pointer.coverage(*progress).reshape(*target.shape, pointer.FEATURES, -1)
        strict = bool(examples[0, 2])
        outputs, generated = self._config.actions(strict), self._output_ids[target]
        actions = np.where(copies >= 0, outputs + copies, np.where(generated < outputs, generated, UNKNOWN))
        actions[target < 0] = -1
        actions[np.arange(len(examples)), self._lengths[examples[:, 1]]] = END

        tags = self._tags[source]
        if random is not None:
            source, tags = self._disguise(source, tags, random)
        written = np.where(copies >= 0, np.take_along_axis(source, copies, axis=1), target)[:, :-1]
        written_tags = np.where(copies >= 0, np.take_along_axis(tags, copies, axis=1), self._tags[target])[:, :-1]
        previous = Words(
            np.column_stack([np.full(len(examples), START), self._target_ids[written]]),
            np.column_stack([np.full(len(examples), self._config.start_tag(strict)), written_tags]),
        )
        read = Words(self._source_ids[source], tags)
        return Batch(read, self._lengths[examples[:, 0]], previous, coverage, actions, strict)

    def _padded(self, sentences: np.ndarray, extra: int) -> np.ndarray:
        lengths = self._lengths[sentences]
        columns = np.arange(lengths.max() + extra)
        tokens = self._corpus.tokens.take(self._corpus.offsets[sentences, None] + columns, mode="clip")
        return np.where(columns < lengths[:, None], tokens, -1)

    def _disguise(
        self, source: np.ndarray, tags: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Hide or swap some content words, so that the network learns to move any word, not only those it has seen."""
        draw = np.where(self._is_content[source], random.random(source.shape), 1)
        hide, swap = self._settings.word_dropout, self._settings.word_swap
        others = self._by_tag[random.integers(self._tag_starts[tags], self._tag_starts[tags + 1])]
        source = np.where(draw < hide, -1, np.where(draw < hide + swap, others, source))
        return source, np.where(draw < hide / 3, self._config.tags.index("?"), tags)
