"""Where a word belongs among known words, judged from a few sightings.

Gradient descent needs hundreds of sightings to find a word's place. Two direct estimates need far fewer:

- The table's own: skip-gram makes the mean of a word's contexts about `covariance @ word`, which can be solved.
- A learned one: ridge regression from contexts to vectors, fitted on the known words of the new text, in the manner
  of "à la carte" embeddings (Khodak et al. 2018). It has the more say the more known words there are to learn from.
"""

import numpy as np
from numba import njit

from embedding.word2vec.corpus import LINE_END, NO_ROW, Corpus
from embedding.word2vec.state import State

_REACH = 12  # context words on each side
_LEFT, _RIGHT, _AROUND = range(3)  # the adjacent words tell a word's grammar, and the rest its topic
_REFERENCE_WORDS = 10_000  # the commonest words, which stand for the shape of the space
_TEACHERS, _LESSONS, _SIGHTINGS = 8000, 4, 12  # known words to learn from, lessons from each, sightings in a lesson
_MOST_SIGHTINGS = 256  # of a word to place
_FEATURES = 256  # of one context word
_RIDGE = 3
_LESSONS_FOR_HALF_THE_SAY = 8000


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
    teachers = contexts[~is_placed[contexts]]
    teachers = teachers[np.argsort(-corpus.counts[teachers], kind="stable")[:_TEACHERS]]
    lessons = np.clip(corpus.counts[teachers] // _SIGHTINGS, 1, _LESSONS)
    placed = np.flatnonzero(is_placed)[np.argsort(row_of[is_placed])]
    sums = _sum_contexts(corpus, contexts, table, weights[row_of[contexts]], teachers, lessons, placed)

    dim, taught = state.settings.dim, lessons.sum()
    vectors = _unit(state.inputs[reference])
    centre = vectors.mean(axis=0)
    direction = _unit(sums[taught:, _AROUND, :dim])
    if taught > 1:
        features = _unit(sums[:, :, dim:]).reshape(len(sums), -1)
        answers = _unit(state.inputs[np.repeat(row_of[teachers], lessons)])
        learned = _regress(features[:taught], answers, features[taught:], vectors - centre)
        direction = _unit(direction + float(taught / _LESSONS_FOR_HALF_THE_SAY) ** 2 * _unit(learned))

    # A cautious estimate would lie near the centre, and so near every rare word. Real words keep their distance.
    radius = np.linalg.norm(vectors - centre, axis=1).mean()
    estimates = _unit(centre + radius * direction) * np.median(np.linalg.norm(state.inputs[reference], axis=1))
    no_news = known[rows] & ~sums[taught:, _AROUND].any(axis=1)  # as in a list of words, one a line
    return np.where(no_news[:, None], state.inputs[rows], estimates)


def _frequency(state: State) -> np.ndarray:
    """Where counts are scarce, as after a bare file, Zipf's law stands in: tables list their commonest words first."""
    zipf = 1 / (np.arange(state.trained) + 10)
    counts = state.counts[: state.trained] + 1e5 * zipf / zipf.sum()
    return counts / counts.sum()


def _context_table(state: State, rows: np.ndarray, reference: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """What each context word says, [rows, D + features]: the table's own estimate, then features to learn from."""
    layers, dim = [state.inputs] if state.from_bare else [state.inputs, state.outputs], state.settings.dim
    typical, table = (np.hstack([_unit(layer[chosen]) for layer in layers]) for chosen in (reference, rows))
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
    teachers: np.ndarray,
    lessons: np.ndarray,
    placed: np.ndarray,
) -> np.ndarray:
    """The sums of table rows around each lesson's sightings and then each placed word's, [lessons + placed, 3, F]."""
    entries = np.full(len(corpus.words), NO_ROW, np.int32)
    entries[0], entries[contexts] = LINE_END, np.arange(len(contexts))
    wanted, slots = np.concatenate([teachers, placed]), np.concatenate([lessons, np.ones_like(placed)])
    enough = np.concatenate([lessons * _SIGHTINGS, np.full_like(placed, _MOST_SIGHTINGS)])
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
    """`plan[id]` is (first slot, slots, stride, sightings so far): every stride-th sighting goes to the next slot."""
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


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
