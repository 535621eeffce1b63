"""Estimating a word's vector from a few occurrences.

Gradient descent needs hundreds of occurrences to find a word's place. Two direct estimates need far fewer:

- The table's own: skip-gram makes the mean of a word's contexts about `covariance @ word`, which can be solved.
- A learned one: ridge regression from contexts to vectors, fitted on the known words of the new text, in the manner
  of "à la carte" embeddings (Khodak et al. 2018). Its weight grows with the number of those anchor words.

The word's spelling is added to these, the more so the better it agrees with them.
"""

import numpy as np
from numba import njit

from embedding.composition import Composer
from embedding.geometry import unit
from embedding.word2vec.corpus import LINE_END, NO_ROW, Corpus
from embedding.word2vec.state import State

_REACH = 12  # context words on each side
_LEFT, _RIGHT, _AROUND = range(3)  # the adjacent words tell a word's grammar, and the rest its topic
_REFERENCE_WORDS = 10_000  # the commonest words, which stand for the shape of the space
_ANCHORS, _SAMPLES, _OCCURRENCES = 8000, 4, 12  # anchor words, samples of each, occurrences in a sample
_MOST_OCCURRENCES = 256  # of a word to place
_FEATURES = 256  # of one context word
_RIDGE = 3
_SPELLING_WEIGHT = 0.7  # against 1 for the contexts, in a short text
_SAMPLES_FOR_EQUAL_WEIGHT = 8000


def place(state: State, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    """Vectors [rows, D] for words of the corpus, given as ascending rows. A row of zeros is not yet known."""
    known = np.asarray(state.inputs.any(axis=1))
    if not len(rows) or not known.any():
        return state.inputs[rows]
    frequency = _frequency(state) * known
    weights = (1e-3 / (1e-3 + frequency)).astype(np.float32)  # common words say little about their neighbours
    reference = np.argsort(-frequency, kind="stable")[: min(_REFERENCE_WORDS, np.count_nonzero(known))]

    row_of = corpus.rows_in(state.words[: state.trained])
    contexts = np.flatnonzero((row_of >= 0) & known[np.maximum(row_of, 0)])  # ids
    table = _context_table(state, row_of[contexts], reference, (frequency * weights)[reference])

    is_placed = np.isin(row_of, rows)
    anchors = contexts[~is_placed[contexts]]
    anchors = anchors[np.argsort(-corpus.counts[anchors], kind="stable")[:_ANCHORS]]
    samples = np.clip(corpus.counts[anchors] // _OCCURRENCES, 1, _SAMPLES)
    placed = np.flatnonzero(is_placed)[np.argsort(row_of[is_placed])]
    sums = _sum_contexts(corpus, contexts, table, weights[row_of[contexts]], anchors, samples, placed)

    dim, examples = state.settings.dim, samples.sum()
    vectors = unit(state.inputs[reference])
    centre = vectors.mean(axis=0)
    direction = unit(sums[examples:, _AROUND, :dim])
    regression_weight = float(examples / _SAMPLES_FOR_EQUAL_WEIGHT) ** 2
    if examples > 1:
        features = unit(sums[:, :, dim:]).reshape(len(sums), -1)
        answers = unit(state.inputs[np.repeat(row_of[anchors], samples)])
        learned = _regress(features[:examples], answers, features[examples:], vectors - centre)
        direction = unit(direction + regression_weight * unit(learned))
    has_context = np.asarray(sums[examples:, _AROUND].any(axis=1))  # not so in a list of words, one a line
    if state.settings.subwords:
        least = _SPELLING_WEIGHT / (1 + regression_weight)  # the contexts of a short text are unreliable
        direction = _with_spelling(direction * has_context[:, None], state, rows, known, least)

    # Real words lie at some distance from the centre. An estimate that is close to it would be near every rare word.
    radius = np.linalg.norm(vectors - centre, axis=1).mean()
    estimates = unit(centre + radius * direction) * np.median(np.linalg.norm(state.inputs[reference], axis=1))
    return np.where((known[rows] & ~has_context)[:, None], state.inputs[rows], estimates)


def _with_spelling(
    direction: np.ndarray, state: State, rows: np.ndarray, known: np.ndarray, least: float
) -> np.ndarray:
    """Add each word's spelling, weighted by its cosine with the contexts, since a brand's characters may mislead."""
    others = np.setdiff1d(np.flatnonzero(known), rows)
    if not len(others):
        return direction
    composer = Composer({state.words[row]: at for at, row in enumerate(others.tolist())}, state.inputs[others])
    spelling = composer.directions([[state.words[row]] for row in rows.tolist()])
    agreement = np.einsum("wd,wd->w", direction, spelling)
    return unit(direction + np.maximum(agreement, least)[:, None] * spelling)


def _frequency(state: State) -> np.ndarray:
    """Where counts are scarce, as after a bare file, Zipf's law stands in: tables list their commonest words first."""
    zipf = 1 / (np.arange(state.trained) + 10)
    counts = state.counts[: state.trained] + 1e5 * zipf / zipf.sum()
    return counts / counts.sum()


def _context_table(state: State, rows: np.ndarray, reference: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Each context word's contribution, [rows, D + features]: the table's own estimate, then features to learn from."""
    layers, dim = [state.inputs] if state.from_bare else [state.inputs, state.outputs], state.settings.dim
    typical, table = (np.hstack([unit(layer[chosen]) for layer in layers]) for chosen in (reference, rows))
    mass = (mass / mass.sum()).astype(np.float32)
    mean = mass @ typical
    covariance = ((typical - mean).T * mass) @ (typical - mean)
    last = covariance[-dim:, -dim:]
    inverse = np.linalg.inv(last + (0.01 * last.trace() / dim + 1e-9) * np.eye(dim, dtype=np.float32))
    main_axes = np.linalg.eigh(covariance)[1][:, -_FEATURES:]
    table -= mean
    return np.hstack([table[:, -dim:] @ inverse, table @ main_axes], dtype=np.float32)


def _sum_contexts(
    corpus: Corpus,
    contexts: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
    anchors: np.ndarray,
    samples: np.ndarray,
    placed: np.ndarray,
) -> np.ndarray:
    """The sums of table rows around each sample's occurrences and then each placed word's, [samples + placed, 3, F]."""
    entries = np.full(len(corpus.words), NO_ROW, np.int32)
    entries[0], entries[contexts] = LINE_END, np.arange(len(contexts))
    wanted, slots = np.concatenate([anchors, placed]), np.concatenate([samples, np.ones_like(placed)])
    enough = np.concatenate([samples * _OCCURRENCES, np.full_like(placed, _MOST_OCCURRENCES)])
    plan = np.zeros((len(corpus.words), 4), np.int64)
    plan[wanted, :3] = np.stack([slots.cumsum() - slots, slots, np.maximum(corpus.counts[wanted] // enough, 1)], axis=1)
    sums = np.zeros((slots.sum(), 3, table.shape[1]), np.float32)
    for number in range(corpus.stretches):
        _add_contexts(corpus.stretch(number), plan, entries, table, weights, sums)
    return sums


@njit(cache=True, fastmath=True)
def _add_contexts(
    ids: np.ndarray, plan: np.ndarray, entries: np.ndarray, table: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """`plan[id]` is (first slot, slots, stride, count so far): every stride-th occurrence goes to the next slot."""
    ids = ids[(entries[ids] != NO_ROW) | (plan[:, 1][ids] > 0)]
    for at, word in enumerate(ids):
        first, slots, stride, seen = plan[word]
        plan[word, 3] += 1
        if slots == 0 or seen % stride:
            continue
        zones = sums[first + seen // stride % slots]
        for side, adjacent in ((-1, _LEFT), (1, _RIGHT)):
            for distance in range(1, _REACH + 1):
                other = at + side * distance
                if not 0 <= other < len(ids) or entries[ids[other]] == LINE_END:
                    break
                entry = entries[ids[other]]
                if entry >= 0 and ids[other] != word:
                    _add(zones[_AROUND], table[entry], weights[entry] / np.sqrt(np.float32(distance)))
                    if distance == 1:
                        _add(zones[adjacent], table[entry], np.float32(1))


@njit(fastmath=True)
def _add(total: np.ndarray, row: np.ndarray, weight: np.float32) -> None:
    for i in range(len(row)):
        total[i] += weight * row[i]


def _regress(known: np.ndarray, answers: np.ndarray, unknown: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Ridge regression's offsets from the centre for `unknown`, stretched to vary along each axis as `spread` does."""
    mean = known.mean(axis=0)
    known = known - mean
    gram = known.T @ known
    mapping = np.linalg.solve(gram + _RIDGE * np.eye(len(gram), dtype=np.float32), known.T @ answers)  # [F, D]
    # Regression shrinks the axes that it is least sure of, and those are the ones that tell close words apart.
    variances, axes = np.linalg.eigh(mapping.T @ gram @ mapping)
    stretch = (spread @ axes).std(axis=0) / np.sqrt(np.maximum(variances, 1e-4 * variances.max() + 1e-12))
    return (unknown - mean) @ (mapping @ (axes * stretch) @ axes.T)
