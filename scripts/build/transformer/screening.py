"""Count the corpus's evidence, and fit the screen on the labels. Run calibrate.py afterwards.

python scripts/build/transformer/screening.py
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain

import numpy as np
from corpus import Line, labelled_pairs, read_lines, with_other_literals
from counting import count
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from gaixie.console import run_script
from gaixie.cores import CORES
from paraphrase.ranking.evidence import EDIT_BUCKETS, Evidence, edits
from paraphrase.ranking.screen import Screen, inputs, network

_MEMBERS, _HIDDEN = 3, 96  # networks whose logits are averaged, and the width of each


def fit() -> None:
    """The labels' features come from counts without their own sentences, as a user's sentences will find them."""
    pairs = labelled_pairs(chain(read_lines("labels"), read_lines("contrasts")))
    pairs += with_other_literals(pairs)
    groups, others = read_lines("corpus") + read_lines("sample"), [line[0] for line in read_lines("judgements")]
    sources = {source for source, *_ in pairs}
    blind = count(list(filter(sources.isdisjoint, groups)), [text for text in others if text not in sources])
    features = _inputs(blind, pairs)
    layers = _layers(features, _right(pairs))
    screen = Screen(count(groups, others), layers, _corrections(pairs, network(layers, features)))
    screen.save()
    held_out = labelled_pairs(read_lines("labels", held_out=True))
    area = roc_auc_score(_right(held_out), screen.logits([(source, text) for source, text, _ in held_out]))
    print(f"fitted on {len(pairs):,} pairs; the AUC on {len(held_out):,} of the held-out trades is {area:.3f}")


def _inputs(evidence: Evidence, pairs: list[Line]) -> np.ndarray:
    parts = np.array_split(np.array([pair[:2] for pair in pairs], object), CORES)
    with ProcessPoolExecutor(CORES) as workers:
        return np.vstack(list(workers.map(partial(inputs, evidence), [part.tolist() for part in parts]))).astype(
            np.float32
        )


def _right(pairs: list[Line]) -> np.ndarray:
    return np.array([mark == "+" for *_, mark in pairs])


def _layers(features: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    """Several networks side by side as one, with the standardising of the features folded into it."""
    mean, spread = features.mean(0), features.std(0) + 0.05
    member = partial(MLPClassifier, (_HIDDEN,), alpha=0.1, batch_size=256, max_iter=16)
    members = [member(random_state=seed).fit((features - mean) / spread, right) for seed in range(_MEMBERS)]
    inner = np.hstack([one.coefs_[0] for one in members]) / spread[:, None]
    inner_bias = np.hstack([one.intercepts_[0] for one in members]) - mean @ inner
    outer = np.hstack([one.coefs_[1][:, 0] for one in members]) / _MEMBERS
    return [np.ascontiguousarray(inner), inner_bias, outer, np.mean([one.intercepts_[1] for one in members], 0)]


def _corrections(pairs: list[Line], logits: np.ndarray) -> np.ndarray:
    """What the network gets wrong about particular words, by logistic regression beside its log-odds."""
    rows = [edits(source, text) for source, text, _ in pairs]
    starts, columns = np.cumsum([0, *map(len, rows)], dtype=np.int32), np.fromiter(chain(*rows), np.int32)
    present = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), EDIT_BUCKETS))
    fitted = LogisticRegression(C=0.2, fit_intercept=False, solver="liblinear")
    weights = fitted.fit(sparse.hstack([present, logits[:, None]]), _right(pairs)).coef_[0]
    return np.asarray(weights[:-1] / weights[-1], np.float16)


if __name__ == "__main__":
    run_script(fit)
