"""The critic: how likely a rewrite is to read well and mean the same, judged by the seams that it leaves.

The network knows which rewrites people make. It does not know when there is no good one, and then offers its least
bad. So a logistic model, trained on rewrites labelled good and bad by scripts/build_critic.py, looks at every place
where the source was cut, every new pair of neighbours, the words that came and went, and the blocks that moved.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numba import njit

from paraphrase.guards import grammar

WEIGHTS = Path(__file__).with_name("critic.npy")
BUCKETS = 1 << 19  # features are hashed into this many weights
STEPS = 128  # of a stored weight, in a unit of log-odds

# Each word is seen at four levels, so that a seam can be judged even if its words are new: as itself; as itself if
# it is a function word, else as its part of speech; as a broad class; and with all content words alike.
_LEVELS = 4
_WORD, _CLASS, _TAG, _FRAME = range(_LEVELS)
_EMPHASIS = 3  # a whole-sentence pattern counts this often, or the many features of its seams would drown it
_EDGE = 2  # made-up words on each side of a sentence
_SAID, _DROPPED = -1, -1

# The belief in a rewrite, as log-odds, is a fitted blend of the critic's verdict, the network's log-probability,
# its probability and the source's length. At the threshold, nine in ten of the accepted rewrites are good.
_OWN, _NETWORK, _SURE, _PER_WORD, _BIAS = 0.88, 0.25, 4.9, 0.06, 0.51
_MIN_BELIEF = 1.0


def classes(words: Iterable[str]) -> np.ndarray:
    """[words, 4]: each word's number at every level."""
    return np.array([_levels(word) for word in words], np.int64).reshape(-1, _LEVELS)


@lru_cache(1 << 17)
def _levels(word: str) -> tuple[int, ...]:
    tag = grammar.tag(word)
    kind = grammar.question_kind(word) or "modal" * (word in grammar.MODALS) or "not" * grammar.is_negative(word)
    closed = kind or tag in "rpcuydfx" or word in grammar.LIGHT or word in grammar.WEAK or grammar.asks_openly(word)
    broad = kind or ("n" if tag in grammar.NOUNS else word if word in "是有在的了" else tag)
    frame = kind or (word if closed and tag not in "df" else "content")
    names = word, word if closed else tag + "1" * (len(word) == 1), broad, frame
    return tuple(crc32(name.encode()) for name in names)


@cache
def weights() -> np.ndarray:
    return np.load(WEIGHTS).astype(np.float32) / STEPS


def penalties(odds: np.ndarray, totals: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """What each verdict takes off a rewrite's log-probability: little if it is surely good, and inf if in doubt."""
    belief = _OWN * odds + _NETWORK * totals + _SURE * np.exp(totals) + _PER_WORD * lengths + _BIAS
    return np.where(belief >= _MIN_BELIEF, np.logaddexp(0, -belief), np.inf)


@njit(cache=True, nogil=True)
def log_odds(
    weights: np.ndarray,
    sources: np.ndarray,
    lengths: np.ndarray,
    outputs: np.ndarray,
    sentences: np.ndarray,
    paths: np.ndarray,
) -> np.ndarray:
    """The verdict on each path of actions [N, T], given the classes of sources [B, S, 4] and output words [V, 4]."""
    odds = np.zeros(len(paths))
    for row, sentence in enumerate(sentences):
        source = sources[sentence, : lengths[sentence]]
        origins = np.maximum(paths[row] - len(outputs), _SAID)
        result = np.empty((len(origins), _LEVELS), np.int64)
        for at, origin in enumerate(origins):
            result[at] = outputs[paths[row, at]] if origin == _SAID else source[origin]
        for feature in features(source, result, origins):
            odds[row] += weights[feature]
    return odds


@njit(cache=True, nogil=True)
def features(source: np.ndarray, result: np.ndarray, origins: np.ndarray) -> list[int]:
    """A rewrite's features. `origins` gives the source position that each of its words copies, or -1."""
    found = [_hash(0, 0)]
    size = len(source)
    ends = np.concatenate((np.zeros(1, np.int64), np.where(origins < 0, _SAID, origins + 1), np.full(1, size + 1)))
    places = np.full(size + 2, _DROPPED)  # where each source word went; both count the start as 0
    for place, origin in enumerate(ends):
        if origin != _SAID:
            places[origin] = place
    _seams(found, 100, result, ends)
    _seams(found, 200, source, places)
    _changes(found, source, source[places[1:-1] == _DROPPED], result[origins < 0])
    shuffle = _moves(found, source, origins[origins >= 0])
    for level in (_TAG, _FRAME):
        before, after = _outline(source, level), _outline(result, level)
        found.extend([_hash(1, after, level)] * _EMPHASIS)
        found.extend([_hash(2, before, after, shuffle)] * _EMPHASIS)
    return found


@njit(cache=True, nogil=True)
def _seams(found: list[int], side: int, words: np.ndarray, partners: np.ndarray) -> None:
    """Neighbours on one side that are not neighbours on the other, with up to two words of context."""
    padded = np.zeros((len(words) + 2 * _EDGE, _LEVELS), np.int64)
    padded[_EDGE:-_EDGE] = words
    for at in range(len(words) + 1):
        left, right = partners[at], partners[at + 1]
        if left >= 0 and right == left + 1:
            continue
        if left < 0 or right < 0:
            kind = (left < 0) + 2 * (right < 0)
        else:
            kind = 4 if right < left else 5 if right == left + 2 else 6
        kind = (side + 10 * kind) * 100
        a, b, c, d = padded[at], padded[at + 1], padded[at + 2], padded[at + 3]
        found.append(_hash(kind, 0))
        for level in range(3):
            found.append(_hash(kind + 1, b[level], level))
            found.append(_hash(kind + 2, c[level], level))
            found.append(_hash(side + 1, b[level], c[level], level))
            for other in range(3):
                found.append(_hash(kind + 3, b[level], c[other], 3 * level + other))
        for level in (_CLASS, _TAG):
            found.append(_hash(kind + 4 + level, a[level], b[level], c[level]))
            found.append(_hash(kind + 7 + level, b[level], c[level], d[level]))
            found.append(_hash(side + 2 + level, a[level], b[level], c[level]))
            found.append(_hash(side + 2 + level, b[level], c[level], d[level]))
        for level in (_TAG, _FRAME):
            found.append(_hash(kind + 10 + level, _hash(0, a[level], b[level]), c[level], d[level]))


@njit(cache=True, nogil=True)
def _changes(found: list[int], source: np.ndarray, dropped: np.ndarray, added: np.ndarray) -> None:
    """What came and went: alone, together, and beside each kind of word that the source holds."""
    kinds = np.unique(source[:, _TAG])
    for level in (_WORD, _TAG):
        whole = _hash(10, dropped[:, level].sum(), added[:, level].sum(), level)
        found.append(whole)
        for kind in kinds:
            found.append(_hash(11, whole, kind))
        for old in dropped[:, level]:
            found.append(_hash(12, old, level))
            for new in added[:, level]:
                found.append(_hash(13, old, new, level))
        for new in added[:, level]:
            found.append(_hash(14, new, level))


@njit(cache=True, nogil=True)
def _moves(found: list[int], source: np.ndarray, order: np.ndarray) -> int:
    """The blocks that changed places: in what order they now stand, and what each begins and ends with."""
    ranks = np.argsort(np.argsort(order))
    starts = [at for at in range(len(order)) if at == 0 or ranks[at] != ranks[at - 1] + 1]
    shuffle = 0
    for rank in np.argsort(order[np.array(starts)]):
        shuffle = _hash(20, shuffle, rank)
    found.append(_hash(21, shuffle))
    found.append(_hash(22, min(len(starts), 5), min(len(source) // 3, 5)))
    if len(starts) > 1:
        whole = frames = shuffle
        for block, start in enumerate(starts):
            end = starts[block + 1] if block + 1 < len(starts) else len(order)
            words, role = source[order[start] : order[end - 1] + 1], _hash(23, shuffle, block)
            whole, frames = _hash(24, whole, _outline(words, _TAG)), _hash(25, frames, _outline(words, _FRAME))
            for level in (_TAG, _FRAME):
                found.append(_hash(40 + level, role, _outline(words, level)))
            found.append(_hash(26, role, min(len(words), 4)))
            for level in (_CLASS, _TAG):
                found.append(_hash(27 + level, role, words[0, level]))
                found.append(_hash(30 + level, role, words[-1, level]))
                found.append(_hash(33 + level, role, words[0, level], words[-1, level]))
        found.extend([whole, frames] * _EMPHASIS)
    return shuffle


@njit(cache=True, nogil=True)
def _outline(words: np.ndarray, level: int) -> int:
    """The words at one level, in order, with each run counted once."""
    outline = 0
    for at in range(len(words)):
        if at == 0 or words[at, level] != words[at - 1, level]:
            outline = (outline * 1_000_003 + words[at, level]) % 2_147_483_647
    return outline


@njit(cache=True, nogil=True)
def _hash(template: int, a: int, b: int = 0, c: int = 0) -> int:
    mixed = template
    for value in (a, b, c):
        mixed = (mixed ^ (mixed >> 29)) * 0x5851F42D4C957F2D + value  # wraps at 64 bits
    return ((mixed ^ (mixed >> 31)) * 0x2545F4914F6CDD1D >> 40) & (BUCKETS - 1)
