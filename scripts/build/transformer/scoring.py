"""Count the corpus's evidence, and fit the scorer on the labels. Run calibrate.py afterwards.

python scripts/build/transformer/scoring.py
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from zlib import crc32

import numpy as np
import torch
from corpus import Line, labelled_pairs, read_lines, strangers, with_other_literals
from counting import count
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from torch import nn

from gaixie.console import run_script
from gaixie.cores import CORES
from paraphrase.ranking.evidence import Evidence
from paraphrase.ranking.scorer import EDIT_BUCKETS, PAIRS_AT_ONCE, Scorer, edits_made, measures, network

_MEMBERS, _HIDDEN = 4, 192  # networks whose logits are averaged, and the width of each
_PASSES, _BATCH, _RATE, _DECAY = 12, 512, 4e-3, 0.3
_FOLDS, _LEAST_USES, _RIDGE, _STEP = 5, 4, 20.0, 1 / 64  # for the edits' weights, which are rounded to the step

Inputs = tuple[np.ndarray, list[sparse.csr_array]]


def fit() -> None:
    """Each pair's edits are weighed by the labels of other sentences, as those of a user's sentence will be."""
    pairs = labelled_pairs(chain(read_lines("labels"), read_lines("contrasts")))
    pairs = [*strangers(read_lines("contrasts")), *pairs, *with_other_literals(pairs)]
    pairs = list({pair[:2]: pair for pair in pairs}.values())
    evidence = count(read_lines("corpus") + read_lines("sample"), [line[0] for line in read_lines("judgements")])
    (features, edits), right = _inputs(evidence, pairs), _right(pairs)
    used = np.flatnonzero((edits[0] + edits[1]).sum(0) >= _LEAST_USES)
    edits = [made[:, used] for made in edits]
    logits = 0.7 * network(_layers(features, right, 1), features)  # damped, so that an edit can agree with it too
    folds, sums = np.array([crc32(source.encode()) % _FOLDS for source, *_ in pairs]), np.zeros((len(pairs), 2))
    weights = np.zeros(EDIT_BUCKETS, np.float32)
    for inside in (folds == fold for fold in range(_FOLDS)):
        fitted = _edit_weights((edits[0] + edits[1])[~inside], right[~inside], logits[~inside])
        sums[inside] = np.column_stack([made[inside] @ fitted for made in edits])
        weights[used] += fitted / _FOLDS
    layers = _layers(np.column_stack([features, sums]).astype(np.float32), right, _MEMBERS)
    Scorer(evidence, np.rint(weights / _STEP) * _STEP, layers).save()


def _inputs(evidence: Evidence, pairs: list[Line]) -> Inputs:
    parts = _parts(pairs)
    with ProcessPoolExecutor(CORES) as workers:
        features = np.vstack(list(workers.map(partial(measures, evidence), parts, chunksize=len(parts) // CORES + 1)))
        return features, [sparse.vstack(made) for made in zip(*workers.map(edits_made, parts), strict=True)]


def _parts(pairs: list[Line]) -> list[list[tuple[str, str]]]:
    plain = [(source, text) for source, text, _ in pairs]
    return [plain[start : start + PAIRS_AT_ONCE] for start in range(0, len(plain), PAIRS_AT_ONCE)]


def _right(pairs: list[Line]) -> np.ndarray:
    return np.array([mark == "+" for *_, mark in pairs])


def _layers(features: np.ndarray, right: np.ndarray, members: int) -> list[np.ndarray]:
    """Several networks side by side as one, with the standardising of the features folded into it."""
    torch.manual_seed(0)
    mean, spread = features.mean(0), features.std(0) + 0.05
    inputs, targets, steps = torch.tensor((features - mean) / spread), torch.tensor(right).float(), len(right) // _BATCH
    inner, outer = nn.Linear(len(mean), members * _HIDDEN), nn.Linear(_HIDDEN, members)
    optimizer = torch.optim.AdamW([*inner.parameters(), *outer.parameters()], weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, _PASSES * steps, pct_start=0.1)
    for rows in chain.from_iterable(torch.randperm(len(right)).tensor_split(steps) for _ in range(_PASSES)):
        logits = (inner(inputs[rows]).relu().view(-1, members, _HIDDEN) * outer.weight).sum(2) + outer.bias
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, targets[rows, None].expand_as(logits)).backward()
        optimizer.step()
        schedule.step()
    first, bias, second, last = (one.detach().numpy() for one in (*inner.parameters(), *outer.parameters()))
    first = np.ascontiguousarray(first.T / spread[:, None])
    return [first, bias - mean @ first, second.ravel() / members, last.mean(keepdims=True)]


def _edit_weights(edits: sparse.csr_array, right: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Ridge logistic regression on top of the logits. It converges soon, since rare edits take longer steps."""
    by_edit = edits.T.tocsr()
    scales = (_RIDGE + 0.15 * np.diff(by_edit.indptr)) ** -0.5

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = (scaled * scales).astype(np.float32)
        found = logits + edits @ weights
        value = np.logaddexp(0, np.where(right, -found, found)).sum(dtype=float) + _RIDGE / 2 * weights @ weights
        return value, (by_edit @ (expit(found) - right).astype(np.float32) + _RIDGE * weights) * scales

    return np.asarray(minimize(loss, 0 * scales, jac=True, method="L-BFGS-B", options={"maxiter": 15}).x * scales)


if __name__ == "__main__":
    run_script(fit)
