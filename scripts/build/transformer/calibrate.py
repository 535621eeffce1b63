"""Fit the scorer's calibration and thresholds on the held-out trades' labels, and store them with the weights.

python scripts/build/transformer/calibrate.py
"""

import json

import numpy as np
from corpus import labelled_pairs, read_lines
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from gaixie.console import run_script
from paraphrase.ranking.scorer import Scorer
from paraphrase.transformer import runtime


def calibrate(precision: float = 0.92, only_result: float = 0.6) -> None:
    """The threshold for results is the lowest above which the share of right candidates is `precision`."""
    pairs = labelled_pairs(read_lines("labels", held_out=True))
    right = np.array([mark == "+" for *_, mark in pairs])
    logits = Scorer(runtime.bundled()).logits([(source, candidate) for source, candidate, _ in pairs])[:, None]
    fitted = LogisticRegression(C=100).fit(logits, right)
    chances = fitted.predict_proba(logits)[:, 1]
    order = np.argsort(-chances)
    precisions = right[order].cumsum() / np.arange(1, len(order) + 1)
    threshold = float(chances[order[np.flatnonzero(precisions >= precision).max()]])

    path = runtime.WEIGHTS / runtime.SETTINGS
    settings = json.loads(path.read_bytes())
    settings["calibration"] = [round(fitted.coef_.item(), 4), round(fitted.intercept_.item(), 4)]
    settings["thresholds"] |= {"result": round(threshold, 3), "only_result": min(only_result, round(threshold, 3))}
    path.write_text(json.dumps(settings, ensure_ascii=False, indent=1) + "\n", "utf-8")
    print(f"{len(pairs)} candidates, {right.mean():.0%} right; AUC {roc_auc_score(right, chances):.3f}")
    print(f"thresholds {settings['thresholds']} pass {(chances[right] >= threshold).mean():.0%} of the right ones")


if __name__ == "__main__":
    run_script(calibrate)
