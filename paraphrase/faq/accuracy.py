"""Whether added wordings help: a linear SVM on characters and their pairs, trained without and with them."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from gaixie.errors import UserError
from paraphrase.corpus.questions import Question
from paraphrase.language.normal_forms import core, key

MAX_INTENTS = 5000  # the classifier holds a weight for each intent and feature
Labelled = tuple[str, str]  # a text and its intent


class Worse(NamedTuple):
    """An intent's test sentences, and how many were right without and with the added wordings."""

    intent: str
    tested: int
    before: int
    after: int


class Comparison(NamedTuple):
    """Accuracies in percent. `interval` holds the change with 95% confidence, for test sets drawn like this one."""

    tested: int
    added: int
    before: float
    after: float
    interval: tuple[float, float]
    worse: list[Worse]
    unknown: int  # test sentences left out, since the FAQ lacks their intent
    leaked: int  # added wordings left out, since they are test sentences


def labelled(questions: Sequence[Question]) -> list[Labelled]:
    return [(text, one.intent) for one in questions if one.intent for text in one.texts]


def compare(before: Sequence[Labelled], after: Sequence[Labelled], test: Sequence[Labelled]) -> Comparison:
    """`before` is a FAQ as it was, and `after` the same with its additions."""
    intents, old, tested = {intent for _, intent in before}, set(before), {core(text) for text, _ in test}
    if not 2 <= len(intents) <= MAX_INTENTS:
        raise UserError(f"a test needs from 2 to {MAX_INTENTS:,} intents; name their column with --label-column")
    usable = [row for row in test if row[1] in intents]
    if len(usable) < 2:
        raise UserError(f"the test file needs sentences labelled with the FAQ's intents, such as {min(intents)[:40]}")
    clean = [row for row in after if row in old or core(row[0]) not in tested]
    added = sum(row not in old for row in clean)
    was_right = is_right(before, usable)
    now_right = is_right(clean, usable) if clean != list(before) else was_right

    changes = 100 * (now_right.astype(int) - was_right)
    margin = stats.t.ppf(0.975, len(changes) - 1) * stats.sem(changes)
    interval = float(changes.mean() - margin), float(changes.mean() + margin)
    rows = defaultdict(list)
    for at, (_, intent) in enumerate(usable):
        rows[intent].append(at)
    each = [Worse(name, len(at), int(was_right[at].sum()), int(now_right[at].sum())) for name, at in rows.items()]
    worse = sorted((one for one in each if one.after < one.before), key=lambda one: one.after - one.before)
    accuracies = float(100 * was_right.mean()), float(100 * now_right.mean())
    return Comparison(
        len(usable), added, *accuracies, interval, worse, len(test) - len(usable), len(after) - len(clean)
    )


def is_right(train: Sequence[Labelled], test: Sequence[Labelled]) -> np.ndarray:
    """For each test sentence, whether a classifier that was trained on `train` gives its intent."""
    if not any(key(text) for text, _ in train):
        raise UserError("the questions hold no words to train a classifier on; name their column with --text-column")
    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True, preprocessor=key)
    classifier = make_pipeline(features, LinearSVC(class_weight="balanced", random_state=0))
    with warnings.catch_warnings(action="ignore"):  # that some intents have one example
        classifier.fit(*zip(*train, strict=True))
        texts, intents = zip(*test, strict=True)
        return np.asarray(classifier.predict(texts) == np.array(intents))
