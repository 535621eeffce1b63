"""Training vectors from text: the vocabulary, the first weights, and what is stored."""

import logging
from typing import Any

import numpy as np

from embedding.extraction import extract, pretrained_dim
from embedding.formats.native import KIND
from embedding.geometry import unit
from embedding.vectors import WordVectors
from embedding.word2vec.corpus import Corpus, read_corpus
from embedding.word2vec.fitting import fit, thread_count
from embedding.word2vec.kernels import NO_SUBWORDS
from embedding.word2vec.settings import Settings, for_corpus
from embedding.word2vec.sources import Sources, Terms, terms_of
from embedding.word2vec.state import State
from embedding.word2vec.subwords import compose, shared_ngrams
from gaixie.errors import UserError
from gaixie.files import StrPath, real_path
from gaixie.segmenting import Segmenter, SegmenterName
from gaixie.storage import writer_lock

log = logging.getLogger(__name__)

_PRETRAINED_LENGTH = 1.5  # about half that of a trained vector; longer ones adapt too slowly


def train(
    corpus: Sources,
    output: StrPath,
    *,
    init: StrPath | None = None,
    segmenter: SegmenterName | None = None,
    user_dict: Terms = None,
    encoding: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> WordVectors:
    """Train vectors on files, folders or a list of sentences, and save them: `train("news.txt", "vectors", dim=64)`.

    `settings` are the fields of `Settings`. `init` names vectors to start from. With no `segmenter`, only text that
    looks raw is cut, by jieba-rs.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    Settings(**given)  # checks the limits before the long reading
    if init is not None:
        given["dim"] = pretrained_dim(init, given.get("dim"))
    threads, cutter = thread_count(threads), Segmenter(segmenter or State.segmenter, terms_of(user_dict, encoding))
    with writer_lock(output):
        KIND.check_writable(output, replace=overwrite)
        with read_corpus(corpus, cutter, real_path(output).parent, detect=not segmenter, encoding=encoding) as text:
            state = _untrained(text, Settings(**for_corpus(int(text.counts.sum())) | given), cutter)
            if init is not None:
                _start_from(init, state)
            losses = _learn(state, text, threads)
        state.save(output, losses)
    log.info("wrote %s words of %d dimensions to %s", f"{state.published:,}", state.settings.dim, output)
    return state.vectors()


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
    texts = tuple(fingerprint for fingerprint, _ in corpus.texts)
    return State(
        words, corpus.counts[order], inputs, outputs, frozen, settings, segmenter.name, segmenter.terms, texts=texts
    )


def _start_from(pretrained: StrPath, state: State) -> None:
    """Replace the random rows of the words that the pretrained vectors have or can compose."""
    rows = extract(state.words[: state.trained], pretrained, dim=state.settings.dim)
    if (covered := rows.found | rows.composed).any():
        directions = unit(rows.matrix[covered])
        state.inputs[covered] += _PRETRAINED_LENGTH * unit(directions - directions.mean(axis=0))


def _learn(state: State, corpus: Corpus, threads: int) -> list[float]:
    settings, full_rates = state.settings, np.ones(state.trained, np.float32)
    subwords, own_rates = NO_SUBWORDS, full_rates
    if settings.subwords:
        subwords, own_rates = shared_ngrams(state.words[: state.trained], settings.dim)
    losses = fit(state, corpus, own_rates, full_rates, settings.epochs, threads, subwords)
    if not state.outputs.any():
        raise UserError(
            "no two trained words met on a line; give more running text, with a sentence or more on each line"
        )
    if settings.subwords:
        state.inputs, state.outputs = compose(state.inputs, subwords, state.outputs)
    return losses
