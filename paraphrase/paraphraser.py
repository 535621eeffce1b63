"""The public class: a loaded model that rewords sentences."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from embedding.errors import check_range
from embedding.files import StrPath
from paraphrase.backend import CORES, paddle, use_threads
from paraphrase.decoding import Decoding
from paraphrase.guards.constraints import Constrainer
from paraphrase.guards.source import Source
from paraphrase.limits import MAX_BEAM, MAX_CHARACTERS, MAX_RESULTS, is_too_long
from paraphrase.model import Model
from paraphrase.search import Paraphrase, beam_search

log = logging.getLogger(__name__)

_FLOOR, _FLOOR_PER_WORD = -6.0, -0.25  # a less likely rewrite is too doubtful to offer
_MARGIN = 4.0  # and so is one this far behind the best
_MAX_ADDED_WORDS = 5
_BATCH_WORDS = 16_000  # source words times beam size


class Paraphraser:
    """`Paraphraser.load("model").generate(["怎么申请退款"], n=5, keep=["退款"])`"""

    def __init__(self, model: Model) -> None:
        model.network.eval()
        self.model = model
        self._constrainer = Constrainer(model.outputs, model.substitutions)
        self._workers = ThreadPoolExecutor(CORES, initializer=use_threads, initargs=(1,))

    @classmethod
    def load(cls, directory: StrPath = "model") -> "Paraphraser":
        return cls(Model.load(directory))

    def generate(
        self, texts: Iterable[str], n: int = 5, *, keep: Iterable[str] = (), beam_size: int | None = None
    ) -> list[list[Paraphrase]]:
        """For each text up to `n` paraphrases, best first: fewer, or none, where no more can be trusted.

        Each of the `keep` terms that a text holds stands unchanged in its paraphrases.
        """
        check_range("the number of results", n, 1, MAX_RESULTS)
        width = max(12, 2 * n) if beam_size is None else beam_size
        check_range("the beam size", width, 1, MAX_BEAM)
        texts, terms = _strings(texts), [term.strip() for term in _strings(keep) if term.strip()]
        sources = []
        for text in dict.fromkeys(texts):
            if is_too_long(text):
                log.warning("%s… is over %d characters long, so it gets no paraphrases", text[:20], MAX_CHARACTERS)
            elif len((source := Source(text, self.model.segmenter, terms)).words) > 1 and not all(source.fixed):
                sources.append(source)

        batches = _batches(sources, width)
        results = self._workers.map(lambda batch: self._search(batch, n, width), batches)
        found = {
            source.text: [Paraphrase(text, round(score, 3)) for text, score in paraphrases]
            for batch, result in zip(batches, results, strict=True)
            for source, paraphrases in zip(batch, result, strict=True)
        }
        return [list(found.get(text.strip(), ())) for text in texts]

    def _search(self, sources: list[Source], n: int, width: int) -> list[list[Paraphrase]]:
        lengths = np.array([len(source.words) for source in sources])
        with paddle.no_grad():
            steps = Decoding(self.model, self._constrainer, sources)
            floors = _FLOOR + _FLOOR_PER_WORD * lengths
            return beam_search(steps, floors, lengths + _MAX_ADDED_WORDS, width=width, n=n, margin=_MARGIN)


def _strings(value: Iterable[str]) -> list[str]:
    """One string is one item, not a list of characters."""
    return [value] if isinstance(value, str) else list(value)


def _batches(sources: Sequence[Source], width: int) -> list[list[Source]]:
    """Sources of like length together, so that little is spent on padding."""
    batches: list[list[Source]] = []
    for source in sorted(sources, key=lambda source: len(source.words)):
        if not batches or (len(batches[-1]) + 1) * len(source.words) * width > _BATCH_WORDS:
            batches.append([])
        batches[-1].append(source)
    return batches
