"""Skip-gram and CBOW with negative sampling, as two short paths through one gradient step.

All words of a window share their negatives. A step is then a small matrix product, whose six output rows stay in
registers. Threads share the weights without locks, as in word2vec.

With subwords, a word's vector is composed once as it comes within the window's reach, trained in a small ring of
slots, and its change is handed to its n-grams once as it leaves. fastText does both for every prediction.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from embedding.word2vec.corpus import LINE_END
from embedding.word2vec.simd import WIDTH, broadcast, load, padded, prefetch, reduce_sum, store

GROUP = 6  # output rows in one step: by default a word and its five negatives

_LIMIT, _STEPS = 8, 64  # scores are clipped to ±_LIMIT and looked up in steps of 1 / _STEPS
_SCORES = (np.arange(-_LIMIT * _STEPS, _LIMIT * _STEPS + 1) + 0.5) / _STEPS
_SIGMOID = (1 / (1 + np.exp(-_SCORES))).astype(np.float32)
_SOFTPLUS = np.logaddexp(0, _SCORES).astype(np.float32)

# Without reference counts, which threads would fight over; so these functions cannot allocate.
_inner = njit(_nrt=False, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Layer(NamedTuple):
    """A table of weights, with a factor on each row's learning rate. A row whose factor is 0 is never written."""

    weights: np.ndarray  # [V, padded D] float32
    rates: np.ndarray  # [V] float32


class Subwords(NamedTuple):
    """The n-grams that words share. A word's vector is its own row plus a weighted sum of its n-grams' rows."""

    weights: np.ndarray  # [n-grams, padded D] float32; with no rows, training is plain word2vec
    starts: np.ndarray  # [V + 1] int32: word w has the entries starts[w] to starts[w + 1] of the next two arrays
    rows: np.ndarray  # [entries] int32
    shares: np.ndarray  # [entries] float32


NO_SUBWORDS = Subwords(
    np.zeros((0, WIDTH), np.float32), np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
)


class Sampling(NamedTuple):
    """How windows and negatives are drawn from a corpus."""

    rows: np.ndarray  # [corpus words] int32: each id's row, or LINE_END, or another negative number to skip it
    keep: np.ndarray  # [corpus words] float32: the chance that an occurrence survives subsampling
    noise: np.ndarray  # [N] int32: shuffled rows, from which negatives are read in sequence
    window: int
    negative: int
    cbow: bool


class Scratch(NamedTuple):
    """One thread's working memory."""

    context: np.ndarray  # [2 * window] rows
    targets: np.ndarray  # [a multiple of GROUP] rows: the centre, its negatives, then the centre again as filler
    gradients: np.ndarray  # [2 * window, GROUP]
    mean: Layer  # [2, padded D]: CBOW's mean of the context, after and before its step
    mean_row: np.ndarray  # [1]: the row 0
    ring: Layer  # [slots, padded D]: the composed vectors of the words within reach, each at its position % slots
    entered: np.ndarray  # [slots, padded D]: those vectors as they were when they came within reach


def scratch_for(sampling: Sampling, dim: int) -> Scratch:
    """Working memory of the sizes that these settings need."""
    slots = 1 << (2 * sampling.window).bit_length()
    return Scratch(
        np.zeros(2 * sampling.window, np.int32),
        np.zeros((sampling.negative // GROUP + 1) * GROUP, np.int32),
        np.zeros((2 * sampling.window, GROUP), np.float32),
        Layer(padded(np.zeros((2, dim))), np.ones(2, np.float32)),
        np.zeros(1, np.int32),
        Layer(padded(np.zeros((slots, dim))), np.ones(slots, np.float32)),
        padded(np.zeros((slots, dim))),
    )


@njit(_nrt=False, error_model="numpy", nogil=True, cache=True)
def learn(
    ids: np.ndarray,
    inputs: Layer,
    subwords: Subwords,
    outputs: Layer,
    sampling: Sampling,
    scratch: Scratch,
    first_rate: float,
    last_rate: float,
    seed: int,
) -> tuple[float, int]:
    """Train on a stretch of the corpus, overwriting `ids`. Returns the summed loss and the number of predictions."""
    random, kept = _subsample(ids, sampling, np.uint64(seed))
    words = ids[:kept]
    noise, negative, targets = sampling.noise, sampling.negative, scratch.targets
    drawn = seed % len(noise)
    loss, predictions = 0.0, 0
    slots = len(scratch.entered) if len(subwords.weights) else 0
    table = scratch.ring if slots else inputs
    for at in range(-sampling.window, len(words) + sampling.window + 1):
        if slots:
            _slide(words, at, sampling.window, inputs, subwords, scratch)
        centre = _word_at(words, at)
        if centre == LINE_END:
            continue
        random, chance = _draw(random)
        context = scratch.context[: _window(words, at, 1 + int(chance * sampling.window), slots, scratch.context)]
        if len(context) == 0:
            continue

        drawn = drawn if drawn + 2 * negative <= len(noise) else 0
        targets[:] = centre
        for k in range(negative):
            targets[1 + k] = noise[drawn + k]
            _fetch(outputs.weights, noise[drawn + negative + k])
        drawn += negative
        _fetch(outputs.weights, words[min(at + 2, len(words) - 1)])
        _fetch(inputs.weights, words[min(at + sampling.window + 2, len(words) - 1)])

        rate = np.float32(first_rate + (last_rate - first_rate) * at / len(words))
        if sampling.cbow:
            _average(table.weights, context, scratch.mean.weights)
            loss += _step(scratch.mean, scratch.mean_row, outputs, targets, scratch.gradients, rate)
            _distribute(scratch.mean.weights, table, context)
            predictions += 1
        else:
            loss += _step(table, context, outputs, targets, scratch.gradients, rate)
            predictions += len(context)
    return loss, predictions


@_inner
def _draw(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state of Knuth's linear congruential generator, and a number in [0, 1)."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(state >> np.uint64(40)) / (1 << 24)


@_inner
def _subsample(ids: np.ndarray, sampling: Sampling, random: np.uint64) -> tuple[np.uint64, int]:
    """Move the rows of the occurrences that survive to the front of `ids`, and count them."""
    kept = 0
    for word in ids:
        random, chance = _draw(random)
        ids[kept] = sampling.rows[word]
        kept += chance < sampling.keep[word]
    return random, kept


@_inner
def _word_at(words: np.ndarray, at: int) -> int:
    return words[at] if 0 <= at < len(words) else LINE_END


@_inner
def _window(words: np.ndarray, at: int, reach: int, slots: int, context: np.ndarray) -> int:
    """Put the words within reach on the same line into `context`, as ring slots if there are any, and count them."""
    size = 0
    for side in (-1, 1):
        for distance in range(1, reach + 1):
            other = at + side * distance
            if _word_at(words, other) == LINE_END:
                break
            context[size] = other & (slots - 1) if slots else words[other]
            size += 1
    return size


@_inner
def _slide(words: np.ndarray, at: int, window: int, inputs: Layer, subwords: Subwords, scratch: Scratch) -> None:
    """Move the ring to the centre `at`."""
    leaving, entering, mask = at - window - 1, at + window, len(scratch.entered) - 1
    if _word_at(words, leaving) != LINE_END:
        _leave(words[leaving], leaving & mask, inputs, subwords, scratch)
    if _word_at(words, entering) != LINE_END:
        _enter(words[entering], entering & mask, inputs, subwords, scratch)
    if _word_at(words, entering + 1) != LINE_END:
        for entry in range(subwords.starts[words[entering + 1]], subwords.starts[words[entering + 1] + 1]):
            _fetch(subwords.weights, subwords.rows[entry])


@_inner
def _enter(word: int, slot: int, inputs: Layer, subwords: Subwords, scratch: Scratch) -> None:
    """Compose a word's vector in a slot of the ring."""
    ring = scratch.ring.weights
    _copy(ring, slot, inputs.weights, word)
    for entry in range(subwords.starts[word], subwords.starts[word + 1]):
        _add_row(ring, slot, subwords.shares[entry], subwords.weights, subwords.rows[entry])
    _copy(scratch.entered, slot, ring, slot)


@_inner
def _leave(word: int, slot: int, inputs: Layer, subwords: Subwords, scratch: Scratch) -> None:
    """Move a word's own row and its n-grams' rows as its slot has moved."""
    change = scratch.ring.weights
    _add_row(change, slot, np.float32(-1), scratch.entered, slot)
    _add_row(inputs.weights, word, inputs.rates[word], change, slot)
    for entry in range(subwords.starts[word], subwords.starts[word + 1]):
        _add_row(subwords.weights, subwords.rows[entry], np.float32(1), change, slot)


@_inner
def _copy(target: np.ndarray, row: int, source: np.ndarray, source_row: int) -> None:
    for column in range(0, target.shape[1], WIDTH):
        store(target, row, column, load(source, source_row, column))


@_inner
def _add_row(target: np.ndarray, row: int, factor: np.float32, source: np.ndarray, source_row: int) -> None:
    for column in range(0, target.shape[1], WIDTH):
        store(target, row, column, load(target, row, column) + broadcast(factor) * load(source, source_row, column))


@_inner
def _fetch(weights: np.ndarray, row: int) -> None:
    for column in range(0, weights.shape[1], WIDTH):
        prefetch(weights, max(row, 0), column)


@_inner
def _average(weights: np.ndarray, rows: np.ndarray, mean: np.ndarray) -> None:
    for column in range(0, weights.shape[1], WIDTH):
        vector = broadcast(0)
        for row in rows:
            vector += load(weights, row, column)
        vector = vector * broadcast(1 / len(rows))
        store(mean, 0, column, vector)
        store(mean, 1, column, vector)


@_inner
def _distribute(mean: np.ndarray, layer: Layer, rows: np.ndarray) -> None:
    """Move each word of the context as its mean has moved."""
    for column in range(0, mean.shape[1], WIDTH):
        store(mean, 1, column, load(mean, 0, column) - load(mean, 1, column))
    for row in rows:
        rate = layer.rates[row]
        for column in range(0, mean.shape[1], WIDTH):
            _add(layer.weights, row, column, rate, load(mean, 1, column))


@_inner
def _add(weights: np.ndarray, row: int, column: int, rate: np.float32, change: np.ndarray) -> None:
    if rate > 0:
        store(weights, row, column, load(weights, row, column) + broadcast(rate) * change)


@_inner
def _step(
    inputs: Layer, rows: np.ndarray, outputs: Layer, targets: np.ndarray, gradients: np.ndarray, rate: np.float32
) -> np.float32:
    """One step of logistic regression: each of `rows` should predict `targets[0]` and none of the others."""
    loss = np.float32(0)
    for first in range(0, len(targets), GROUP):
        group = targets[first : first + GROUP]
        _score(inputs.weights, rows, outputs.weights, group, gradients)
        for k in range(GROUP):
            # A negative that is the centre itself is ignored.
            sign = np.float32(-1 if first + k == 0 else group[k] != targets[0])
            for i in range(len(rows)):
                error = min(np.float32(_LIMIT), max(np.float32(-_LIMIT), sign * gradients[i, k]))
                entry = np.uint32((error + np.float32(_LIMIT)) * np.float32(_STEPS))
                gradients[i, k] = -sign * rate * _SIGMOID[entry]
                loss += abs(sign) * _SOFTPLUS[entry]
        _descend(inputs, rows, outputs, group, gradients)
    return loss


@_inner
def _score(inputs: np.ndarray, rows: np.ndarray, outputs: np.ndarray, group: np.ndarray, scores: np.ndarray) -> None:
    """`scores = inputs[rows] @ outputs[group].T`."""
    a, b, c, d, e, f = group[0], group[1], group[2], group[3], group[4], group[5]
    for i, row in enumerate(rows):
        sa = sb = sc = sd = se = sf = broadcast(0)
        for column in range(0, inputs.shape[1], WIDTH):
            x = load(inputs, row, column)
            sa += x * load(outputs, a, column)
            sb += x * load(outputs, b, column)
            sc += x * load(outputs, c, column)
            sd += x * load(outputs, d, column)
            se += x * load(outputs, e, column)
            sf += x * load(outputs, f, column)
        scores[i, 0], scores[i, 1], scores[i, 2] = reduce_sum(sa), reduce_sum(sb), reduce_sum(sc)
        scores[i, 3], scores[i, 4], scores[i, 5] = reduce_sum(sd), reduce_sum(se), reduce_sum(sf)


@_inner
def _descend(inputs: Layer, rows: np.ndarray, outputs: Layer, group: np.ndarray, gradients: np.ndarray) -> None:
    """`inputs[rows] += gradients @ outputs[group]` and `outputs[group] += gradients.T @ inputs[rows]`, at once."""
    a, b, c, d, e, f = group[0], group[1], group[2], group[3], group[4], group[5]
    weights, rates = outputs
    ra, rb, rc, rd, re, rf = rates[a], rates[b], rates[c], rates[d], rates[e], rates[f]
    for column in range(0, weights.shape[1], WIDTH):
        ya, yb, yc = load(weights, a, column), load(weights, b, column), load(weights, c, column)
        yd, ye, yf = load(weights, d, column), load(weights, e, column), load(weights, f, column)
        da = db = dc = dd = de = df = broadcast(0)
        for i, row in enumerate(rows):
            ga, gb, gc = broadcast(gradients[i, 0]), broadcast(gradients[i, 1]), broadcast(gradients[i, 2])
            gd, ge, gf = broadcast(gradients[i, 3]), broadcast(gradients[i, 4]), broadcast(gradients[i, 5])
            x = load(inputs.weights, row, column)
            da, db, dc, dd, de, df = da + ga * x, db + gb * x, dc + gc * x, dd + gd * x, de + ge * x, df + gf * x
            change = (ga * ya + gb * yb + gc * yc) + (gd * yd + ge * ye + gf * yf)
            _add(inputs.weights, row, column, inputs.rates[np.uint32(row)], change)
        _add(weights, a, column, ra, da)
        _add(weights, b, column, rb, db)
        _add(weights, c, column, rc, dc)
        _add(weights, d, column, rd, dd)
        _add(weights, e, column, re, de)
        _add(weights, f, column, rf, df)
