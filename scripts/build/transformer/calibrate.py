"""Fit the scorer's thresholds on the held-out labels, and store them with its weights.

python scripts/build/transformer/calibrate.py
"""

import json

import numpy as np
from corpus import labelled_pairs, read_lines
from sklearn.metrics import roc_auc_score

from gaixie.console import run_script
from paraphrase.language.normal_forms import content_characters
from paraphrase.ranking.scorer import THRESHOLDS, score_pairs


def calibrate(
    precision: float = 0.925,
    delicate: float = 0.97,
    only_result: float = 0.6,
    same: float = 0.8,
    conflict: float = 0.25,
) -> None:
    """The threshold for results is the lowest above which `precision` of the candidates with a new word are right.

    `delicate` is the same for sentences whose meaning hangs on small words. The other thresholds are stored as given.
    """
    labelled = labelled_pairs(read_lines("labels", held_out=True))
    pairs, right = [(source, text) for source, text, _ in labelled], np.array([mark == "+" for *_, mark in labelled])
    chances = np.array(score_pairs(pairs))
    new = np.flatnonzero([bool(content_characters(text) - content_characters(source)) for source, text in pairs])
    order = new[np.argsort(-chances[new])]
    precisions = right[order].cumsum() / np.arange(1, len(order) + 1)
    result, surer = (float(chances[order[precisions >= one][-1]].round(3)) for one in (precision, delicate))
    thresholds = {"result": result, "delicate": surer, "only_result": only_result, "same": same, "conflict": conflict}
    THRESHOLDS.write_text(json.dumps(thresholds) + "\n", "utf-8")
    print(f"{len(pairs):,} candidates, {right.mean():.0%} right; the AUC is {roc_auc_score(right, chances):.3f}")
    print(f"{thresholds} pass {(chances[new][right[new]] >= result).mean():.0%} of the right and new ones")


if __name__ == "__main__":
    run_script(calibrate)
