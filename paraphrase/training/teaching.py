"""What a model takes from the user's own pairs as text: their wordings, and the substitutions of a fine-tuning."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np

from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.substitutions import Edit, Phrase, Substitutions, without
from paraphrase.language import grammar
from paraphrase.language.normal_forms import content_characters, core
from paraphrase.language.personal import personal_details
from paraphrase.training.edits import PairEdits, find_edits
from paraphrase.training.mining import learn_edits

log = logging.getLogger(__name__)

MAX_REMEMBERED_PAIRS = 100_000  # more are a public corpus, whose wordings are not the user's own
_MAX_WORDINGS = 20  # for one sentence
_MAX_LISTED = 200  # substitutions in the log


def wordings(corpus: Corpus) -> dict[str, list[str]]:
    """For each sentence its partners, without those that would tell a long number or an address that it lacks."""

    @cache
    def read(index: int) -> tuple[str, str, set[str]]:
        text = corpus.text(index)
        return text, core(text), personal_details(text)

    if len(pairs := corpus.given_for_training()) > MAX_REMEMBERED_PAIRS:
        log.info("there are over %s pairs, so the model will not give them back", f"{MAX_REMEMBERED_PAIRS:,}")
        return {}
    found: dict[str, list[str]] = defaultdict(list)
    for pair in pairs[:, :2].tolist():
        for (_, source, known), (wording, _, details) in (map(read, pair), map(read, pair[::-1])):
            if details <= known and len(found[source]) < _MAX_WORDINGS:
                found[source].append(wording)
    return found


def learn_in_fine_tuning(corpus: Corpus, known: Substitutions) -> tuple[list[Edit], list[tuple[str, str]]]:
    """The substitutions that the pairs teach beyond question words, as edits and as text."""
    corpus = _recut(corpus)
    pairs = corpus.train
    edits = find_edits(corpus, pairs)
    edits = PairEdits([_remainder(edit, known) for edit in edits.distinct], edits.which)
    learned = learn_edits(corpus, pairs, edits)
    wanted = {edit for edit in learned if not any(map(grammar.question_kind, edit[0] + edit[1]))}
    is_wanted = np.array([edit in wanted or edit[::-1] in wanted for edit in edits.distinct] + [False])[edits.which]
    taught = set()
    for (first, second, _), index in zip(pairs[is_wanted].tolist(), edits.which[is_wanted].tolist(), strict=True):
        removed, added = edits.distinct[index]
        old, new = _spelling(removed, corpus.sentence(first)), _spelling(added, corpus.sentence(second))
        directions = {(removed, added): (old, new), (added, removed): (new, old)}
        taught |= {texts for edit, texts in directions.items() if edit in wanted and _is_new_wording(*texts)}
    listed = ", ".join(f"{old} → {new}" for old, new in sorted(taught)[:_MAX_LISTED]) or "none"
    more = ", and the others in taught.json" * (len(taught) > _MAX_LISTED)
    log.info("substitutions that will always be tried: %s%s", listed, more)
    return learned, sorted(taught)


def _recut(corpus: Corpus) -> Corpus:
    """The corpus with all the given pairs for training, each sentence cut again in the light of its partner."""
    given = corpus.given_for_training()
    ids = defaultdict(count(len(corpus.words)).__next__, zip(corpus.words, count()))
    tokens, ends = list[int](), list[int]()
    for first, second in (map(corpus.sentence, pair) for pair in given[:, :2].tolist()):
        for sentence, partner in ((first, second), (second, first)):
            tokens += map(ids.__getitem__, _split_unknown(sentence, set(partner).difference(sentence)))
            ends.append(len(corpus.tokens) + len(tokens))
    numbers = len(corpus.offsets) - 1 + np.arange(len(ends)).reshape(-1, 2)
    return replace(
        corpus,
        words=list(ids),
        tokens=np.append(corpus.tokens, np.array(tokens, np.int32)),
        offsets=np.append(corpus.offsets, ends),
        train=np.column_stack([numbers, given[:, 2]]).astype(np.int32),
    )


def _split_unknown(sentence: list[str], lacking: set[str]) -> Iterator[str]:
    """The segmenter joins a new word to its neighbour: beside 查|客服, 查小二 becomes 查|小二."""
    for word in sentence:
        cuts = range(1, len(word)) if grammar.tag(word) == "?" and not grammar.question_kind(word) else ()
        at = next((at for at in cuts if len(word) > 2 and (word[:at] in lacking or word[at:] in lacking)), 0)
        yield from filter(None, (word[:at], word[at:]))


def _remainder(edit: Edit, known: Substitutions) -> Edit:
    """An edit less the parts that are known already: 怎么 + 运费 → 如何 + 邮费 teaches 运费 → 邮费."""
    removed, added = edit
    for word in removed:
        for old, new in known.removing(word):
            left, right = without(removed, old), without(added, new)
            if left and right and any(map(grammar.question_kind, old)):
                return _remainder((left, right), known)
    left, right = (tuple(word for word in side if word not in grammar.OPTIONAL_WORDS) for side in edit)
    return (left, right) if len(left) == len(right) == 1 and not grammar.question_kind(left[0]) else edit


def _is_new_wording(old: str, new: str) -> bool:
    """False for 卡 → 卡有 and the like, which come of cutting words differently."""
    return bool(old and new) and content_characters(old) != content_characters(new)


def _spelling(phrase: Phrase, sentence: list[str]) -> str:
    """The phrase's words in the sentence's order, or nothing unless they stand together."""
    runs = (sentence[start : start + len(phrase)] for start in range(len(sentence)))
    return next(("".join(run) for run in runs if tuple(sorted(run)) == phrase), "")
