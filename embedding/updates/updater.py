"""Updating: new words join the old space, rare words are refined, and frozen words keep their bytes."""

from dataclasses import replace

import numpy as np

from embedding.formats.native import KIND, locate
from embedding.updates.placement import place
from embedding.updates.report import Report
from embedding.updates.terms import suggest_terms
from embedding.word2vec.corpus import Corpus, read_corpus
from embedding.word2vec.fitting import fit, thread_count
from embedding.word2vec.settings import Thresholds
from embedding.word2vec.sources import Sources, Terms, is_private, terms_of
from embedding.word2vec.state import State, is_hidden
from gaixie.files import StrPath, real_path
from gaixie.segmenting import Segmenter, SegmenterName
from gaixie.storage import writer_lock

_EPOCHS = 2
_INPUT_RATE = 0.5  # of training's learning rate, at most
_FEW_OCCURRENCES = 50  # below which a word's contexts place it better than gradient descent does
_SHOWN = 10


def update(
    vectors: StrPath,
    corpus: Sources,
    output: StrPath,
    *,
    segmenter: SegmenterName | None = None,
    user_dict: Terms = None,
    dictionary: StrPath | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **thresholds: int,
) -> Report:
    """Add the words of new text to any vectors: `update("vectors", "today.txt", "vectors", user_dict=["星耀贷"])`.

    `thresholds` are the fields of `Thresholds`. `encoding` is that of the text and the terms.
    """
    limits, threads, terms = Thresholds(**thresholds), thread_count(threads), terms_of(user_dict, encoding)
    source, target = locate(vectors), real_path(output)
    with writer_lock(output):  # before reading, so that two updates in place cannot lose one's words
        KIND.check_writable(output, replace=overwrite or target == real_path(source))
        old = State.load(source, dictionary=dictionary)
        cutter = Segmenter(segmenter or old.segmenter, [*old.terms, *terms])
        with read_corpus(corpus, cutter, target.parent, detect=not segmenter, encoding=encoding) as text:
            old.reveal([*text.words, *cutter.terms])
            new, occurrences = _grown(old, text, cutter, limits)
            losses = _learn(new, text, occurrences, threads)
            suggested = suggest_terms(text, new.counts_between(0, new.trained), limits.min_count)
        report = _report(old, new, occurrences, suggested, _notes(old, new, text, terms))
        new.save(output, losses)
    return report


def _grown(old: State, text: Corpus, segmenter: Segmenter, limits: Thresholds) -> tuple[State, np.ndarray]:
    """The state with the new counts and rows of zeros for newly trained words, and each trained word's new count."""
    seen = [word for word, count in zip(text.words, text.counts.tolist(), strict=True) if count]
    words = list(dict.fromkeys(old.words + seen))
    before, here = np.pad(old.counts, (0, len(words) - len(old.words))), text.counts_of(words)
    # A text that was counted earlier adds nothing, except words that it is cut into only now, such as new terms.
    counts = np.maximum(before + text.counts_of(words, without=old.texts), here)
    rows, terms = np.arange(len(words)), set(segmenter.terms)

    trained = (rows < old.trained) | ((counts >= limits.min_count) & (here > 0))
    listed, hidden = np.array([(word in terms, is_hidden(word)) for word in words]).T
    publishable = trained & ~hidden & (counts >= np.where(listed, limits.min_count, limits.output_count))
    private = ~listed & ~hidden & [is_private(word) for word in words]  # format 1 counted these
    group = np.select([rows < old.published, private, publishable, trained], [0, 4, 1, 2], 3)
    order = np.lexsort((np.where(group == 0, rows, -counts), group))[: np.count_nonzero(group < 4)]
    carried = order[: np.count_nonzero(group < 3)]

    def rearranged(weights: np.ndarray) -> np.ndarray:
        table = weights.take(carried, axis=0, mode="clip")
        table[carried >= old.trained] = 0
        return table

    frozen = np.pad(old.frozen | (old.counts[: old.published] >= limits.fix_count), (0, int((group == 1).sum())))
    new = replace(
        old,
        words=[words[row] for row in order.tolist()],
        counts=counts[order],
        inputs=rearranged(old.inputs),
        outputs=rearranged(old.outputs),
        frozen=frozen,
        segmenter=old.segmenter if segmenter.name == "none" else segmenter.name,
        terms=segmenter.terms,
        texts=tuple(dict.fromkeys([*old.texts, *(fingerprint for fingerprint, _ in text.texts)])),
    )
    # A word that is first trained now learns from all its occurrences here, counted earlier or not.
    return new, np.where(rows < old.trained, counts - before, here)[carried]


def _learn(state: State, text: Corpus, occurrences: np.ndarray, threads: int) -> list[float]:
    """Move each word that is not frozen, in proportion to the new text's share of all its occurrences."""
    counts = state.counts[: state.trained]
    share = (occurrences / np.maximum(counts, 1)).astype(np.float32)
    input_share = np.where(np.pad(state.frozen, (0, state.trained - state.published)), np.float32(0), share)

    blank = ~state.inputs.any(axis=1)
    young = np.flatnonzero((input_share > 0) & (blank | (counts - occurrences < _FEW_OCCURRENCES)))
    state.inputs[young] += np.where(blank, 1, share)[young, None] * (place(state, text, young) - state.inputs[young])

    input_rates = _INPUT_RATE * input_share
    input_rates[young] *= occurrences[young] / (occurrences[young] + _FEW_OCCURRENCES)
    return fit(state, text, input_rates, share, _EPOCHS, threads) if share.any() else []


def _notes(old: State, new: State, text: Corpus, terms: list[str]) -> list[str]:
    notes, published = [], set(new.words[: new.published])
    if repeated := len(text.texts) - (len(new.texts) - len(set(old.texts))):
        notes.append(f"{repeated:,} of {len(text.texts):,} texts had been counted before, and were not counted again.")
    if old.from_bare and not old.counts.any():
        notes.append(
            "These vectors came with no counts or output weights: every old word is frozen, "
            "and counts and output weights were estimated from the new text."
        )
    if missing := [term for term in terms if term not in published]:
        notes.append(
            f"{len(missing):,} of the listed terms have fewer occurrences than --min-count so far, such as "
            f"{', '.join(missing[:_SHOWN])}. In text that is already segmented, a term counts only where it is whole."
        )
    return notes


def _report(old: State, new: State, occurrences: np.ndarray, suggested: dict[str, int], notes: list[str]) -> Report:
    vectors, frozen = new.vectors(), new.frozen[: old.published]
    refined = np.flatnonzero(~frozen & (occurrences[: old.published] > 0))
    moves = np.maximum(1 - np.einsum("wd,wd->w", old.vectors().unit(refined), vectors.unit(refined)), 0)
    largest = np.argsort(-moves, kind="stable")[:_SHOWN]

    added = new.counts_between(old.published, new.published)
    shown = list(added)[:_SHOWN]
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
