"""Gradient descent: epochs of shuffled stretches of the corpus, spread over threads."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from embedding.word2vec.corpus import LINE_END, Corpus
from embedding.word2vec.kernels import NO_SUBWORDS, Layer, Sampling, Subwords, learn, scratch_for
from embedding.word2vec.settings import Settings
from embedding.word2vec.simd import padded
from embedding.word2vec.state import State
from gaixie.cores import CORES
from gaixie.errors import UserError, check_range
from gaixie.progress import progress

log = logging.getLogger(__name__)

_RATE = 0.05  # fastText's; word2vec's 0.025 leaves skip-gram undertrained on ten million words
_PROBED_IDS = 1 << 18  # of the corpus, on which the loss is measured
_MAX_LOSSES = 10  # a run of more epochs measures only some


def thread_count(threads: int | None) -> int:
    """The number asked for, or that of the cores this process may use."""
    if threads is None:
        return CORES
    check_range("--threads", threads, 1, 1024)
    return threads


def fit(
    state: State,
    corpus: Corpus,
    input_rates: np.ndarray,
    output_rates: np.ndarray,
    epochs: int,
    threads: int,
    subwords: Subwords = NO_SUBWORDS,
) -> list[float]:
    """Train the state's weights, each row at its share of the learning rate. Returns the mean losses measured."""
    settings = state.settings
    random = np.random.default_rng(settings.seed)
    sampling = _sampling(state, corpus, random)
    inputs, outputs = Layer(padded(state.inputs), input_rates), Layer(padded(state.outputs), output_rates)
    state.inputs, state.outputs = inputs.weights[:, : settings.dim], outputs.weights[:, : settings.dim]
    # A window is one step, so a wider one takes a lower rate.
    rate, jobs = _RATE * min(1, Settings.window / settings.window), epochs * corpus.stretches

    def work(stretch: int, first_rate: float, last_rate: float, seed: int) -> tuple[float, int]:
        scratch = scratch_for(sampling, settings.dim)
        return learn(corpus.stretch(stretch), inputs, subwords, outputs, sampling, scratch, first_rate, last_rate, seed)

    def schedule(done: int) -> Iterator[tuple[Any, ...]]:
        for job, stretch in enumerate(random.permutation(corpus.stretches), done):
            yield stretch, rate * (1 - job / jobs), rate * (1 - (job + 1) / jobs), random.integers(2**62)

    # The running loss is too low at high rates, which overfit the current passage, so it is measured at rate 0.
    probes = [(stretch, 0.0, 0.0, random.integers(2**62)) for stretch in corpus.sample(_PROBED_IDS)]
    losses = []
    with progress("training", jobs) as advance:
        for epoch, done in enumerate(range(0, jobs, corpus.stretches), 1):
            for job, _ in enumerate(_on_threads(work, schedule(done), threads), done + 1):
                advance(job)
            if (epochs - epoch) % -(-epochs // _MAX_LOSSES):
                continue
            loss, predictions = np.sum(list(_on_threads(work, probes, threads)), axis=0)
            losses.append(round(float(loss / max(predictions, 1)), 4))
            log.info("epoch %d of %d: mean loss %.4f", epoch, epochs, losses[-1])
    if not outputs.weights.max() < 1e6:  # NaN included
        raise UserError(
            "training diverged on this text; remove long runs of repeated words, or keep the default settings"
        )
    return losses


def _sampling(state: State, corpus: Corpus, random: np.random.Generator) -> Sampling:
    settings, counts = state.settings, state.counts[: state.trained]
    rows = corpus.rows_in(state.words[: state.trained])

    rarity = (settings.sample or 1) * counts.sum() / np.maximum(counts, 1)
    keep = np.where(rows >= 0, (np.sqrt(rarity) + rarity)[np.maximum(rows, 0)], rows == LINE_END).astype(np.float32)

    # Rounding the running total, not each share, keeps the rarest words' joint share right.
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
