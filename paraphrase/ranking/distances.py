"""What the encoder says about a rewrite: how far it lies from its source, and whether the phrasebook joins the two."""

from collections.abc import Sequence

import numpy as np
from numpy.linalg import norm

from embedding.geometry import unit
from paraphrase.generators import phrasebook
from paraphrase.language import encoder
from paraphrase.language.normal_forms import key
from paraphrase.ranking.evidence import words


def features(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    """[pairs, features]"""
    texts, places = np.unique(np.array(pairs, object), return_inverse=True)
    vectors, places = encoder.bundled().sentences(texts.tolist()), places.reshape(-1, 2).T
    first, second = vectors[places]
    lengths = norm([first, second], axis=2) + 1e-3
    product, distance = np.vecdot(first, second), norm(second - first, axis=1)
    whole = [*lengths, *(product / lengths**2), product / lengths.prod(0), distance, distance / lengths[0]]
    dropped, losses = _changed([words(one) - words(other) for one, other in pairs], first, second)
    added, gains = _changed([words(other) - words(one) for one, other in pairs], second, first)
    exchange = [*norm([dropped, added, dropped - added], axis=2), np.vecdot(unit(dropped), unit(added))]
    return np.column_stack([*whole, *losses, *gains, *exchange, *_pivots(vectors, places)])


def _changed(changed: list[frozenset[str]], own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """For the words that only one side has: their sum, and how much of each the other side fails to make up."""
    owners = np.repeat(np.arange(len(changed)), list(map(len, changed)))
    vectors = encoder.bundled().phrases([key(word) for some in changed for word in sorted(some)])
    lengths = norm(vectors, axis=1) + 1e-3
    missing = np.vecdot(vectors, (own - other)[owners]) / lengths
    absent = np.clip(1 - np.vecdot(vectors, other[owners]) / lengths**2, 0, 2)
    risks = np.column_stack([lengths, missing, missing * lengths, missing.clip(0) ** 2, absent * lengths])
    sums, total, worst = np.zeros_like(own), *np.zeros((2, len(changed), risks.shape[1]))
    np.add.at(sums, owners, vectors)
    np.add.at(total, owners, risks)
    np.maximum.at(worst, owners, risks)
    return sums, [total, worst]


def _pivots(vectors: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
    """For the group nearest to either side, how near each side lies to its centre and to any of its wordings."""
    book, directions = phrasebook.bundled(), unit(vectors)
    nearest = (directions @ book.centres.T).argmax(1)
    wordings = {number: encoder.bundled().sentences(book.group(number)) for number in set(nearest.tolist())}
    found = [nearest[places[0]] == nearest[places[1]]]
    for groups in nearest[places]:
        for side in places:
            gaps = [norm(wordings[number] - vectors[at], axis=1).min() for number, at in zip(groups, side, strict=True)]
            found += [np.vecdot(directions[side], book.centres[groups]), np.array(gaps)]
    return found
