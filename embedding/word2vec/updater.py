"""Updating: new words join the old space, rare words are refined, and frozen words keep their bytes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from embedding.formats.native import KIND
from embedding.word2vec.corpus import Corpus, Sources, read_corpus
from embedding.word2vec.placement import place
from embedding.word2vec.report import Report
from embedding.word2vec.settings import Thresholds
from embedding.word2vec.state import State
from embedding.word2vec.terms import suggest_terms
from embedding.word2vec.trainer import fit, thread_count
from gaixie.files import StrPath
from gaixie.segmenting import Segmenter, SegmenterName, read_terms
from gaixie.storage import writer_lock

_EPOCHS = 2
_INPUT_RATE = 0.5  # of training's learning rate, at most
_FEW_SIGHTINGS = 50  # below which a word's contexts place it better than gradient descent does
_SHOWN = 10


def update(
    vectors: StrPath,
    corpus: Sources,
    output: StrPath,
    *,
    segmenter: SegmenterName | None = None,
    user_dict: StrPath | None = None,
    dictionary: StrPath | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **thresholds: int,
) -> Report:
    """Add the words of new text to any vectors: `update("vectors", "today.txt", "vectors", user_dict="terms.txt")`.

    `thresholds` are the fields of `Thresholds`. `encoding` is that of the text and the terms.
    """
    limits, threads, target = Thresholds(**thresholds), thread_count(threads), Path(output).resolve()
    terms = read_terms(user_dict, encoding) if user_dict else []
    with writer_lock(output):  # before reading, lest two updates in place lose one's words
        KIND.check_writable(output, replace=overwrite or target == Path(vectors).resolve())
        old = State.load(vectors, dictionary=dictionary)
        cutter = Segmenter(segmenter or old.segmenter, [*old.terms, *terms])
        with read_corpus(corpus, cutter, target.parent, detect=not segmenter, encoding=encoding) as text:
            new = _grown(old, text, cutter, limits)
            sightings = text.counts_of(new.words[: new.trained])  # [trained]
            losses = _learn(new, text, sightings, threads)
            suggested = suggest_terms(text, new.counts_between(0, new.trained), limits.min_count)
        report = _report(old, new, sightings, suggested, terms)
        new.save(output, losses)
    return report


def _grown(old: State, text: Corpus, segmenter: Segmenter, limits: Thresholds) -> State:
    """The state with the new counts, and with rows of zeros for the words that now deserve a vector."""
    seen = [word for word, count in zip(text.words, text.counts.tolist(), strict=True) if count]
    words = list(dict.fromkeys(old.words + seen))
    sightings = text.counts_of(words)
    counts = np.pad(old.counts, (0, len(words) - len(old.words))) + sightings
    rows, terms = np.arange(len(words)), set(segmenter.terms)

    trained = (rows < old.trained) | ((counts >= limits.min_count) & (sightings > 0))
    listed = np.array([word in terms for word in words])
    ripe = trained & (counts >= np.where(listed, limits.min_count, limits.output_count))
    rank = np.select([rows < old.published, ripe, trained], [0, 1, 2], 3)
    order = np.lexsort((np.where(rank == 0, rows, -counts), rank))
    carried = order[: np.count_nonzero(trained)]

    def rearranged(weights: np.ndarray) -> np.ndarray:
        table = weights.take(carried, axis=0, mode="clip")
        table[carried >= old.trained] = 0
        return table

    frozen = np.pad(old.frozen | (old.counts[: old.published] >= limits.fix_count), (0, int((rank == 1).sum())))
    return replace(
        old,
        words=[words[row] for row in order.tolist()],
        counts=counts[order],
        inputs=rearranged(old.inputs),
        outputs=rearranged(old.outputs),
        frozen=frozen,
        segmenter=old.segmenter if segmenter.name == "none" else segmenter.name,
        terms=segmenter.terms,
    )


def _learn(state: State, text: Corpus, sightings: np.ndarray, threads: int) -> list[float]:
    """Move each word that is not frozen, as far as the new text's share of all its sightings warrants."""
    counts = state.counts[: state.trained]
    share = (sightings / np.maximum(counts, 1)).astype(np.float32)
    input_share = np.where(np.pad(state.frozen, (0, state.trained - state.published)), np.float32(0), share)

    blank = ~state.inputs.any(axis=1)
    young = np.flatnonzero((input_share > 0) & (blank | (counts - sightings < _FEW_SIGHTINGS)))
    state.inputs[young] += np.where(blank, 1, share)[young, None] * (place(state, text, young) - state.inputs[young])

    input_rates = _INPUT_RATE * input_share
    input_rates[young] *= sightings[young] / (sightings[young] + _FEW_SIGHTINGS)
    return fit(state, text, input_rates, share, _EPOCHS, threads)


def _report(old: State, new: State, sightings: np.ndarray, suggested: dict[str, int], terms: list[str]) -> Report:
    vectors, frozen = new.vectors(), new.frozen[: old.published]
    refined = np.flatnonzero(~frozen & (sightings[: old.published] > 0))
    moves = np.maximum(1 - np.einsum("wd,wd->w", old.vectors().unit(refined), vectors.unit(refined)), 0)
    largest = np.argsort(-moves, kind="stable")[:_SHOWN]

    added = new.counts_between(old.published, new.published)
    shown = list(added)[:_SHOWN]
    notes = []
    if old.from_bare and not old.counts.any():
        notes.append(
            "These vectors came with no counts or output weights: every old word is frozen, "
            "and counts and output weights were estimated from the new text."
        )
    if missing := [term for term in terms if term not in vectors]:
        notes.append(
            f"{len(missing):,} of the listed terms have fewer sightings than --min-count so far, such as "
            f"{', '.join(missing[:_SHOWN])}. In text that is already segmented, a term counts only where it is whole."
        )
    return Report(
        frozen=int(frozen.sum()),
        refined=len(refined),
        unchanged=int((~frozen).sum()) - len(refined),
        added=added,
        waiting=new.counts_between(new.published, new.trained),
        mean_move=round(float(moves.sum()) / max(len(moves), 1), 6),
        largest_moves={new.words[refined[i]]: round(float(moves[i]), 4) for i in largest},
        neighbors={
            word: [each.word for each in nearest]
            for word, nearest in zip(shown, vectors.neighbors(shown, 8), strict=True)
        },
        suggested_terms=suggested,
        notes=notes,
    )
