"""The public class: a loaded model that rewords sentences."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import get_args

import numpy as np

from gaixie.cores import CORES
from gaixie.errors import UserError, check_range
from gaixie.files import StrPath
from paraphrase.generators import Guards
from paraphrase.generators.gru.backend import paddle, use_threads
from paraphrase.generators.gru.decoding import Decoder, Decoding
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.selection import Selector
from paraphrase.generators.gru.source import Source
from paraphrase.limits import MAX_BEAM, MAX_CHARACTERS, MAX_RESULTS, is_too_long
from paraphrase.results import Paraphrase

log = logging.getLogger(__name__)

_MIN_BEAM = 10
_BATCH_WORDS = 10_000  # source words times beam size


class Paraphraser:
    """`Paraphraser.load("model").generate(["怎么申请退款"], n=5, keep=["退款"])`"""

    def __init__(self, model: Model) -> None:
        model.network.eval()
        self.model = model
        self._decoder = cache(partial(Decoder, model))
        # One batch to a core beats one batch across them, since most of Paddle's operators use a single thread.
        self._workers = ThreadPoolExecutor(CORES, initializer=use_threads, initargs=(1,))

    @classmethod
    def load(cls, directory: StrPath = "model") -> "Paraphraser":
        return cls(Model.load(directory))

    def generate(
        self,
        texts: Iterable[str],
        n: int = 5,
        *,
        keep: Iterable[str] = (),
        beam_size: int | None = None,
        guards: Guards = "strict",
    ) -> list[list[Paraphrase]]:
        """For each text up to `n` paraphrases, best first: fewer, or none, where no more can be trusted.

        Each of the `keep` terms that a text holds stands unchanged in its paraphrases.
        Loose guards give more and freer results, many of them wrong, for a person to choose from.
        """
        check_range("the number of results", n, 1, MAX_RESULTS)
        width = max(_MIN_BEAM, 2 * n) if beam_size is None else beam_size
        check_range("the beam size", width, 1, MAX_BEAM)
        if guards not in get_args(Guards):
            raise UserError(f"guards is {guards!r}; give {' or '.join(get_args(Guards))}")
        texts, terms = _strings(texts), [term for term in _strings(keep) if term]
        strict = guards == "strict"
        decoder, select = self._decoder(strict=strict), Selector(self.model.substitutions, strict=strict)

        def reword(batch: list[Source]) -> dict[str, list[Paraphrase]]:
            answers = select(batch, decoder.propose(batch, width), n)
            return {source.text: results for source, results in zip(batch, answers, strict=True)}

        found: dict[str, list[Paraphrase]] = {}
        for answers in self._workers.map(reword, _batches(self._sources(texts, terms), width)):
            found |= answers
        return [list(found.get(text, ())) for text in texts]

    def attention(self, text: str) -> tuple[list[str], list[str], np.ndarray] | None:
        """The words of a text and of its best paraphrase, and the weights [result, source] between them."""
        best = self.generate([text], 1)[0]
        if not best:
            return None
        source, result = (Source(side, self.model.segmenter) for side in (text, best[0].text))
        with paddle.no_grad():
            weights = Decoding(self._decoder(strict=True), [source]).follow(source.words, result.words)
        return source.words, result.words, weights

    def _sources(self, texts: list[str], keep: list[str]) -> Iterator[Source]:
        """Each distinct text that can be reworded."""
        for text in dict.fromkeys(texts):
            if is_too_long(text):
                log.warning("%s… is over %d characters long, so it gets no paraphrases", text[:20], MAX_CHARACTERS)
            elif (source := Source(text, self.model.segmenter, keep)).can_change():
                yield source


def _strings(value: Iterable[str]) -> list[str]:
    """One string is one item, not a list of characters."""
    return [text.strip() for text in ([value] if isinstance(value, str) else value)]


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
