"""Training: epochs of shuffled stretches of the corpus, spread over threads."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from embedding.formats.native import KIND
from embedding.vectors import WordVectors
from embedding.word2vec.corpus import LINE_END, Corpus, Sources, read_corpus
from embedding.word2vec.kernels import Layer, Sampling, learn, scratch_for
from embedding.word2vec.lanes import padded
from embedding.word2vec.settings import Settings
from embedding.word2vec.state import State
from gaixie.cores import CORES
from gaixie.errors import UserError, check_range
from gaixie.files import StrPath
from gaixie.progress import progress
from gaixie.segmenting import Segmenter, SegmenterName, read_terms
from gaixie.storage import writer_lock

log = logging.getLogger(__name__)

_RATE = 0.05  # fastText's; word2vec's 0.025 leaves skip-gram undertrained on ten million words
_PROBED_IDS = 1 << 18  # of the corpus, on which the loss is measured


def train(
    corpus: Sources,
    output: StrPath,
    *,
    segmenter: SegmenterName | None = None,
    user_dict: StrPath | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> WordVectors:
    """Train vectors on files or folders of text and save them: `train("news.txt", "vectors", dim=64, cbow=True)`.

    `settings` are the fields of `Settings`. With no `segmenter`, only files that look raw are cut, by jieba-rs.
    """
    chosen, threads = Settings(**settings), thread_count(threads)
    cutter = Segmenter(segmenter or State.segmenter, read_terms(user_dict, encoding) if user_dict else ())
    with writer_lock(output):
        KIND.check_writable(output, replace=overwrite)
        with read_corpus(
            corpus, cutter, Path(output).resolve().parent, detect=not segmenter, encoding=encoding
        ) as text:
            state = _untrained(text, chosen, cutter)
            rates = np.ones(state.trained, np.float32)
            losses = fit(state, text, rates, rates, chosen.epochs, threads)
        if not state.outputs.any():
            raise UserError(
                "no two trained words met on a line; give more running text, with a sentence or more on each line"
            )
        state.save(output, losses)
    log.info("wrote %s words of %d dimensions to %s", f"{state.published:,}", chosen.dim, output)
    return state.vectors()


def thread_count(threads: int | None) -> int:
    """The number asked for, or that of the cores this process may use."""
    if threads is None:
        return CORES
    check_range("--threads", threads, 1, 1024)
    return threads


def fit(
    state: State, corpus: Corpus, input_rates: np.ndarray, output_rates: np.ndarray, epochs: int, threads: int
) -> list[float]:
    """Train the state's weights, each row at its share of the learning rate. Returns each epoch's mean loss."""
    settings = state.settings
    random = np.random.default_rng(settings.seed)
    sampling = _sampling(state, corpus, random)
    inputs, outputs = Layer(padded(state.inputs), input_rates), Layer(padded(state.outputs), output_rates)
    state.inputs, state.outputs = inputs.weights[:, : settings.dim], outputs.weights[:, : settings.dim]
    # A window is one step, so a wider one takes a lower rate.
    rate, jobs = _RATE * min(1, Settings.window / settings.window), epochs * corpus.stretches

    def work(stretch: int, first_rate: float, last_rate: float, seed: int) -> tuple[float, int]:
        scratch = scratch_for(sampling, settings.dim)
        return learn(corpus.stretch(stretch), inputs, outputs, sampling, scratch, first_rate, last_rate, seed)

    def schedule(done: int) -> Iterator[tuple[Any, ...]]:
        for job, stretch in enumerate(random.permutation(corpus.stretches), done):
            yield stretch, rate * (1 - job / jobs), rate * (1 - (job + 1) / jobs), random.integers(2**62)

    # The loss met while training flatters high rates, which fit the passage at hand. So it is measured at rest.
    probes = [(stretch, 0.0, 0.0, random.integers(2**62)) for stretch in corpus.sample(_PROBED_IDS)]
    losses = []
    with progress("training", jobs) as advance:
        for epoch, done in enumerate(range(0, jobs, corpus.stretches), 1):
            for job, _ in enumerate(_on_threads(work, schedule(done), threads), done + 1):
                advance(job)
            loss, predictions = np.sum(list(_on_threads(work, probes, threads)), axis=0)
            losses.append(round(float(loss / max(predictions, 1)), 4))
            log.info("epoch %d of %d: mean loss %.4f", epoch, epochs, losses[-1])
    if not outputs.weights.max() < 1e6:  # NaN included
        raise UserError(
            "training diverged on this text; remove long runs of repeated words, or keep the default settings"
        )
    return losses


def _untrained(corpus: Corpus, settings: Settings, segmenter: Segmenter) -> State:
    order = np.argsort(-corpus.counts, kind="stable")[: np.count_nonzero(corpus.counts)]
    size = int(np.count_nonzero(corpus.counts >= settings.min_count))
    if size < 2:
        raise UserError(
            f"the text has {corpus.counts.sum():,} words, and fewer than two occur {settings.min_count} times; "
            "give more text, lower --min-count, or check --segmenter"
        )
    inputs = (2 * np.random.default_rng(settings.seed).random((size, settings.dim), np.float32) - 1) / settings.dim
    words, outputs, frozen = [corpus.words[i] for i in order], np.zeros(inputs.shape, np.float32), np.zeros(size, bool)
    return State(words, corpus.counts[order], inputs, outputs, frozen, settings, segmenter.name, segmenter.terms)


def _sampling(state: State, corpus: Corpus, random: np.random.Generator) -> Sampling:
    settings, counts = state.settings, state.counts[: state.trained]
    rows = corpus.rows_in(state.words[: state.trained])

    rarity = (settings.sample or 1) * counts.sum() / np.maximum(counts, 1)
    keep = np.where(rows >= 0, (np.sqrt(rarity) + rarity)[np.maximum(rows, 0)], rows == LINE_END).astype(np.float32)

    # Rounding the running total, not each share, leaves the rarest words their due between them.
    mass = np.cumsum(counts**0.75)
    ends = np.rint(mass / max(mass[-1], 1) * np.clip(64 * len(counts), 1 << 16, 1 << 25)).astype(np.int64)
    noise = np.repeat(np.arange(len(counts), dtype=np.int32), np.diff(ends, prepend=0))
    random.shuffle(noise)
    return Sampling(rows, keep, noise, int(settings.window), int(settings.negative), bool(settings.cbow))


def _on_threads(work: Callable[..., Any], jobs: Iterable[tuple[Any, ...]], threads: int) -> Iterator[Any]:
    """Results in order. Few jobs are queued at a time, so that Ctrl-C is prompt."""
    with ThreadPoolExecutor(threads) as pool:
        queued: deque[Future[Any]] = deque()
        for job in jobs:
            queued.append(pool.submit(work, *job))
            if len(queued) > 4 * threads:
                yield queued.popleft().result()
        yield from (future.result() for future in queued)
