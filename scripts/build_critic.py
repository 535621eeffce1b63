"""Train the critic's weights on the labelled rewrites in data/judgements. Needs scikit-learn.

Each line there holds a sentence, then rewrites of it: a verdict (+ or -) and the words, parted by `|`.
"""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from embedding.files import read_lines, visible_files
from embedding.text import Segmenter
from paraphrase import pointer
from paraphrase.guards import critic
from paraphrase.guards.source import Source

JUDGEMENTS = Path(__file__).parents[1] / "data" / "judgements"
STRENGTH = 0.04  # scikit-learn's C; chosen on sentences held out from the fit


def examples() -> tuple[csr_matrix, np.ndarray, np.ndarray]:
    """Each rewrite's feature counts, its verdict, and the number of its sentence."""
    segmenter, rows, verdicts, sentences = Segmenter(), [], [], []
    for number, line in enumerate(line for file in visible_files(JUDGEMENTS) for line in read_lines(file)):
        text, *rewrites = line.split("\t")
        source = Source(text, segmenter).words
        for rewrite in rewrites:
            result = rewrite[1:].split("|")
            rows.append(
                critic.features(critic.classes(source), critic.classes(result), pointer.origins(source, result))
            )
            verdicts.append(rewrite[0] == "+")
            sentences.append(number)
    starts = np.cumsum([0, *map(len, rows)])
    counts = csr_matrix((np.ones(starts[-1]), np.concatenate(rows), starts), (len(rows), critic.BUCKETS))
    return counts, np.array(verdicts), np.array(sentences)


def fit(counts: csr_matrix, verdicts: np.ndarray) -> np.ndarray:
    learner = LogisticRegression(C=STRENGTH, fit_intercept=False, solver="liblinear", tol=1e-3)
    return learner.fit(counts, verdicts).coef_[0]


def main() -> None:
    counts, verdicts, sentences = examples()
    held_out = sentences % 5 == 0
    odds = counts[held_out] @ fit(counts[~held_out], verdicts[~held_out])
    print(f"{len(verdicts):,} rewrites, {verdicts.mean():.0%} good. On a held-out fifth of the sentences:")
    for floor in (0, 1, 2):
        kept, good = odds > floor, verdicts[held_out]
        print(f"  log-odds over {floor}: {good[kept].mean():.1%} good, {kept[good].mean():.1%} of the good ones kept")
    np.save(critic.WEIGHTS, np.round(fit(counts, verdicts) * critic.STEPS).clip(-127, 127).astype(np.int8))


if __name__ == "__main__":
    main()
