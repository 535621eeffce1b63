"""Finding the questions of a FAQ that say the same: under one intent, or under two."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gaixie.errors import UserError
from gaixie.progress import progress
from paraphrase.corpus.questions import Question
from paraphrase.faq.meaning import Judge, identity, may_agree
from paraphrase.language.normal_forms import simplified
from paraphrase.language.retrieval import Index
from paraphrase.limits import is_too_long

MAX_WORDINGS = 50_000
BUDGET = 40_000  # pairs to score
_NEIGHBOURS, _MOST_RETRIEVED = 6, 200  # wordings of other intents to score for each; wordings to look through for them
_NEAR = 0.05  # the least cosine
_ROUND = 200  # pairs scored between two looks at the budget


class Wording(NamedTuple):
    text: str
    intent: str
    line: int


class Match(NamedTuple):
    first: Wording
    second: Wording
    chance: float  # that they mean the same; 1 for copies


class Findings(NamedTuple):
    duplicates: list[Match]
    conflicts: list[Match]
    unscored: int  # near pairs that the budget left no room for


def find_conflicts(questions: Sequence[Question], judge: Judge | None, budget: int = BUDGET) -> Findings:
    """Conflicts mean the same under two intents. Duplicates are copies within one, or mean the same and have none.

    Without a judge only copies are found, and so it is among the rows that `augment` added, which it has judged.
    """
    matches: list[Match] = []
    firsts: dict[tuple[str, bool], dict[str, Wording]] = {}  # for each identity, its first wording under each intent
    originals: list[Wording] = []
    for question in questions:
        for wording in (Wording(text, question.intent, question.line) for text in question.texts):
            same = identity(wording.text)
            copies = firsts.setdefault(same if same[0] else (wording.text, False), {})
            if copies:
                matches.append(Match(copies.get(wording.intent) or next(iter(copies.values())), wording, 1.0))
            elif not question.is_added and not is_too_long(wording.text):
                originals.append(wording)
            copies.setdefault(wording.intent, wording)
    judged, unscored = _judged(_near_pairs(originals), judge, budget) if judge else ([], 0)
    matches += sorted(judged, key=lambda match: -match.chance)
    conflicts = [match for match in matches if _is_conflict(match)]
    return Findings([match for match in matches if not _is_conflict(match)], conflicts, unscored)


def _is_conflict(match: Match) -> bool:
    return len({match.first.intent, match.second.intent} - {""}) == 2


def _near_pairs(wordings: list[Wording]) -> list[tuple[Wording, Wording]]:
    """Pairs that share no intent and may agree, the likeliest first: those spelt alike, and nearest to each other."""
    if len(wordings) > MAX_WORDINGS:
        raise UserError(
            f"there are over {MAX_WORDINGS:,} wordings to compare; check a part, or copies alone with --fast"
        )
    texts = [simplified(wording.text) for wording in wordings]
    largest = max(Counter(wording.intent for wording in wordings if wording.intent).values(), default=1)
    priorities: dict[tuple[int, int], float] = {}
    for at, near in enumerate(Index(texts).nearest(texts, min(largest + _NEIGHBOURS, _MOST_RETRIEVED), _NEAR)):
        intent = wordings[at].intent
        others = [
            (other, cosine)
            for other, cosine in near
            if other != at and (not intent or wordings[other].intent != intent)
        ]
        for rank, (other, cosine) in enumerate(others[:_NEIGHBOURS]):
            pair = min(at, other), max(at, other)
            priorities[pair] = priorities.get(pair, 0) + cosine / (2 + rank)
    ordered = sorted(priorities, key=lambda pair: -priorities[pair])
    return [(wordings[a], wordings[b]) for a, b in ordered if may_agree(texts[a], texts[b])]


def _judged(pairs: list[tuple[Wording, Wording]], judge: Judge, budget: int) -> tuple[list[Match], int]:
    """The pairs that mean the same, and how many were not reached."""
    matches, done, start = [], 0, judge.spent
    with progress("comparing", min(budget, len(pairs))) as report:
        while done < len(pairs) and judge.spent - start < budget:
            batch = {(first.text, second.text): (first, second) for first, second in pairs[done : done + _ROUND]}
            matches += [Match(*batch[texts], chance) for texts, chance in judge.agreements(list(batch)).items()]
            done += len(batch)
            report(judge.spent - start)
    return matches, len(pairs) - done
