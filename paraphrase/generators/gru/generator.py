"""The GRU as a source of candidates: batches of sentences in, text out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np

from gaixie.cores import CORES
from paraphrase.generators.gru.backend import device_turn, paddle, use_threads
from paraphrase.generators.gru.decoding import SearchSetup, SearchState
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.selection import Selector
from paraphrase.generators.gru.source import Source
from paraphrase.generators.synonyms import Synonyms
from paraphrase.language.sentence import Sentence
from paraphrase.results import Paraphrase

_BATCH_WORDS = 10_000  # source words times beam size

Rewrites = tuple[Sentence, Iterator[Paraphrase]]


class GruGenerator:
    def __init__(self, model: Model) -> None:
        model.network.eval()
        self.model = model
        self._setup = cache(partial(SearchSetup, model))
        self._taught = Synonyms(f"{old} => {new}" for old, new in model.taught)

    def rewrites(self, sentences: Sequence[Sentence], width: int, *, strict: bool) -> Iterator[Rewrites]:
        """Each sentence with the rewrites that a beam of this width finds and the guards accept, best first.

        They come as their batches finish, so that the caller can work while the rest are searched.
        """
        setup, select = self._setup(strict=strict), Selector(self.model.substitutions, strict=strict)
        searched: dict[Source, Sentence] = {}

        def sources() -> Iterator[Source]:
            for sentence in sentences:
                source = Source(sentence.text, self.model.segmenter, sentence.protected)
                if sentence.is_mandarin() and source.can_change():
                    searched[source] = sentence
                    yield source

        def search(batch: list[Source]) -> Iterable[tuple[Source, Iterator[Paraphrase]]]:
            with device_turn():
                return zip(batch, select(batch, setup.propose(batch, width)), strict=True)

        # One batch to a core beats one batch across them, since most of Paddle's operators use a single thread.
        with ThreadPoolExecutor(CORES, initializer=use_threads, initargs=(1,)) as workers:
            batches = workers.map(search, _batches(sources(), width))
            yield from ((searched[source], rewrites) for batch in batches for source, rewrites in batch)
        yield from ((sentence, iter(())) for sentence in set(sentences).difference(searched.values()))

    def substituted(self, sentence: Sentence) -> list[str]:
        """The sentence under each substitution that fine-tuning taught."""
        text, members = sentence.text, self._taught.members(sentence.text, self.model.segmenter, sentence.kept)
        return [text[:start] + other + text[end:] for (start, end), others in members for other in others]

    def remembered(self, sentence: Sentence) -> list[str]:
        """The wordings that the user's training pairs give for this very sentence."""
        return [sentence.with_ending(text) for text in self.model.remembered.wordings(sentence.text)]

    def attention(self, text: str, rewrite: str) -> tuple[list[str], list[str], np.ndarray]:
        """The words of a text and of its rewrite, and the weights [rewrite, text] between them."""
        source, result = (Source(Sentence(side).text, self.model.segmenter) for side in (text, rewrite))
        with device_turn(), paddle.no_grad():
            weights = SearchState(self._setup(strict=True), [source]).follow(source.words, result.words)
        return source.words, result.words, weights


def _batches(sources: Iterable[Source], width: int) -> Iterator[list[Source]]:
    """Sources of one length as soon as they fill a batch, so that the search can start. Then the rest, by length."""
    waiting: dict[int, list[Source]] = defaultdict(list)
    for source in sources:
        length = len(source.words)
        waiting[length].append(source)
        if len(waiting[length]) * length * width >= _BATCH_WORDS:
            yield waiting.pop(length)
    batch: list[Source] = []
    for length, alike in sorted(waiting.items()):
        if batch and (len(batch) + len(alike)) * length * width > _BATCH_WORDS:
            yield batch
            batch = []
        batch += alike
    if batch:
        yield batch
