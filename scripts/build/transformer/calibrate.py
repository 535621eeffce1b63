"""Fit the scorer's calibration and thresholds on the held-out trades' labels, and store them with the weights.

python scripts/build/transformer/calibrate.py
"""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from corpus import labelled_pairs, read_lines
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from gaixie.console import run_script
from gaixie.cores import CORES
from paraphrase.language.normal_forms import content_characters
from paraphrase.ranking import screen
from paraphrase.ranking.scorer import Scorer
from paraphrase.transformer import runtime

_SCREENED_OUT = 0.01  # the share of results that the screen may cost


def calibrate(
    precision: float = 0.95,
    only_result: float = 0.65,
    same: float = 0.5,
    conflict: float = 0.18,
    vouching: float = 4.0,
) -> None:
    """The threshold for results is the lowest above which `precision` of the candidates with a new word are right."""
    labelled = labelled_pairs(read_lines("labels", held_out=True))
    pairs, right = [(source, text) for source, text, _ in labelled], np.array([mark == "+" for *_, mark in labelled])
    parts = [pairs[start : start + 100] for start in range(0, len(pairs), 100)]
    with ThreadPoolExecutor(CORES) as workers:
        logits = np.concatenate(list(workers.map(Scorer.bundled().logits, parts)))
    logits = np.column_stack([logits, screen.bundled().logits(pairs)])
    fitted = LogisticRegression(C=100).fit(logits, right)
    chances = fitted.predict_proba(logits)[:, 1]

    new = np.flatnonzero([bool(content_characters(text) - content_characters(source)) for source, text in pairs])
    order = new[np.argsort(-chances[new])]
    precisions = right[order].cumsum() / np.arange(1, len(order) + 1)
    result = float(chances[order[np.flatnonzero(precisions >= precision).max()]])
    thresholds = {
        "result": result,
        "only_result": min(only_result, result),
        "same": same,
        "conflict": conflict,
        "vouching": vouching,
    }
    thresholds["screen"] = float(np.quantile(logits[chances >= result, 1], _SCREENED_OUT))

    path = runtime.WEIGHTS / runtime.SETTINGS
    settings = json.loads(path.read_bytes())
    settings["calibration"] = np.append(fitted.coef_, fitted.intercept_).round(4).tolist()
    settings["thresholds"] = {name: round(value, 3) for name, value in thresholds.items()}
    path.write_text(json.dumps(settings, ensure_ascii=False, indent=1) + "\n", "utf-8")
    areas = (roc_auc_score(right, one) for one in (*logits.T, chances))
    print(f"{len(pairs):,} candidates, {right.mean():.0%} right")
    print("AUC of the transformer {:.3f}, of the screen {:.3f}, of both {:.3f}".format(*areas))
    print(f"{settings['thresholds']} pass {(chances[new][right[new]] >= result).mean():.0%} of the right and new ones")


if __name__ == "__main__":
    run_script(calibrate)
