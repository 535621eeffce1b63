"""Collecting new wordings for a FAQ, and dropping those that would harm a classifier or its test."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeAlias

from paraphrase.corpus.questions import Question
from paraphrase.faq.document import LOG, Addition
from paraphrase.faq.meaning import Judge
from paraphrase.language.normal_forms import content_characters, core, simplified
from paraphrase.language.retrieval import Index
from paraphrase.limits import is_too_long
from paraphrase.results import Candidate

# From texts and the values of each one's slots to each one's candidates, as `Pipeline.stream` gives them.
Reword: TypeAlias = Callable[[Sequence[str], Sequence[Sequence[str]]], Iterable[list[Candidate]]]
Offer: TypeAlias = tuple[int, Addition]  # for the question at this position

_COUNTS, _RARE_COUNTS = ("rows", "added", "repeated", "off-label", "excluded"), ("unfit", "from logs")
_QUESTIONS_AT_ONCE = 5000
_NEIGHBOURS, _RIVALS = 8, 2  # known wordings looked at, and those of other intents that are scored
_NEAR, _SHARE_OF_BEST = 0.25, 0.6  # a rival's least cosine: outright, and as a share of the nearest wording's
_LABEL_WIDTH = 40


class Dropped(NamedTuple):
    number: int  # the position of the question that it was offered for
    addition: Addition
    kind: str  # repeated, excluded, unfit or off-label
    reason: str


class Known:
    """The wordings that a FAQ has, each beside the position of its question."""

    def __init__(self, wordings: Iterable[tuple[int, str]]) -> None:
        self._wordings = [(number, text) for number, text in wordings if not is_too_long(text)]
        self._index = Index([simplified(text) for _, text in self._wordings])

    def nearest(self, texts: Sequence[str], count: int, least: float = 0.0) -> list[list[tuple[int, str, float]]]:
        """For each text, the wordings spelt most like it, as (question, wording, cosine)."""
        found = self._index.nearest(list(map(simplified, texts)), count, least)
        return [[(*self._wordings[at], cosine) for at, cosine in near] for near in found]


class Expansion:
    """The additions to `questions` so far. `refusal` is `Faq.refusal`, and `excluded` are a test set's sentences.

    A result is off-label if the judge finds that it means a question of another intent. Without a judge, it is if
    it changes a content word and is then spelt more like such a question than like any of its own intent.
    """

    def __init__(
        self,
        questions: Sequence[Question],
        judge: Judge | None = None,
        excluded: Iterable[str] = (),
        refusal: Callable[[int, str], str | None] = lambda number, text: None,
    ) -> None:
        self.questions, self._judge, self._refusal = questions, judge, refusal
        self.added: dict[int, list[Addition]] = {}
        self.dropped: list[Dropped] = []
        self._seen = {_core(text): text for question in questions for text in question.texts}
        self._excluded = set(map(_core, excluded))
        self._has_rivals = len({question.intent for question in questions} - {""}) > 1

    def reword(self, reword: Reword) -> None:
        """Offers the results for each question, but for those that an earlier run added, which would drift."""
        asked = {at: one for at, one in enumerate(self.questions) if not one.is_added and not is_too_long(one.text)}
        answers = reword([one.text for one in asked.values()], [one.values for one in asked.values()])
        numbered = zip(asked, answers, strict=True)
        while batch := list(islice(numbered, _QUESTIONS_AT_ONCE)):
            results = ((number, one) for number, candidates in batch for one in candidates if not one.refusal)
            self.offer([(number, Addition(one.text, one.score, one.origin)) for number, one in results])

    def offer(self, offers: Sequence[Offer]) -> list[Dropped | None]:
        """Adds each in turn, or says why it was dropped."""
        rivals = self._rivals([offer for offer in offers if not self._fault(*offer)])
        outcomes: list[Dropped | None] = []
        for number, addition in offers:
            fault = self._fault(number, addition) or rivals.get((number, addition))
            outcomes.append(Dropped(number, addition, *fault) if fault else None)
            if not fault:
                self._seen[_core(addition.text)] = addition.text
                self.added.setdefault(number, []).append(addition)
        self.dropped += filter(None, outcomes)
        return outcomes

    def knows(self, text: str) -> bool:
        """Whether the FAQ or its additions hold a copy of a text."""
        return _core(text) in self._seen

    def summary(self) -> str:
        """A line of counts for each label and one for all. Labels come last, where their width disturbs no column."""
        counts, total = defaultdict[str, Counter[str]](Counter), Counter[str]()
        for number, kind in self._outcomes():
            counts[self.questions[number].intent][kind] += 1
            total[kind] += 1
        names = [*_COUNTS, *(name for name in _RARE_COUNTS if total[name])]
        labelled = counts.items() if any(counts) else ()
        lines = [(one, " ".join(label.split())[:_LABEL_WIDTH] or "(no label)") for label, one in labelled]
        table = [[*names, "label"]]
        table += [[*(str(one[name]) for name in names), label] for one, label in [*lines, (total, "(all)")]]
        return "\n".join("".join(f"{cell:>10}" for cell in cells) + f"  {label}" for *cells, label in table)

    def _outcomes(self) -> Iterator[tuple[int, str]]:
        yield from ((number, "rows") for number in range(len(self.questions)))
        yield from ((one.number, one.kind) for one in self.dropped)
        for number, additions in self.added.items():
            yield from ((number, "added") for _ in additions)
            yield from ((number, "from logs") for one in additions if one.origin == LOG)

    def _fault(self, number: int, addition: Addition) -> tuple[str, str] | None:
        if (identity := _core(addition.text)) in self._seen:
            return "repeated", f"it repeats {self._seen[identity]}"
        if identity in self._excluded:
            return "excluded", "it is in an --exclude file"
        return ("unfit", refusal) if (refusal := self._refusal(number, addition.text)) else None

    @cached_property
    def _labelled(self) -> Known:
        return Known((at, text) for at, one in enumerate(self.questions) if one.intent for text in one.texts)

    def _rivals(self, offers: list[Offer]) -> dict[Offer, tuple[str, str]]:
        """The off-label offers, each with its fault."""
        offers = [offer for offer in offers if self._has_rivals and self._may_stray(*offer)]
        if not offers:
            return {}
        suspects = []
        for offer, near in zip(
            offers, self._labelled.nearest([one.text for _, one in offers], _NEIGHBOURS), strict=True
        ):
            intent = self.questions[offer[0]].intent
            own = max((cosine for number, _, cosine in near if self.questions[number].intent == intent), default=0)
            floor = 0 if offer[1].origin == LOG else _NEAR  # real lines are spelt less like any question
            least = max(floor, _SHARE_OF_BEST * own) if self._judge else own + 1e-5
            others = [(self.questions[at].intent, text) for at, text, cosine in near if cosine >= least]
            suspects += [(offer, *other) for other in [one for one in others if one[0] != intent][:_RIVALS]]
        if self._judge:
            same = self._judge.agreements([(text, offer[1].text) for offer, _, text in suspects])
            suspects = [(offer, intent, text) for offer, intent, text in suspects if (text, offer[1].text) in same]
        verb = "means" if self._judge else "is spelt most like"
        return {offer: ("off-label", f"it {verb} {text}, of {intent}") for offer, intent, text in reversed(suspects)}

    def _may_stray(self, number: int, addition: Addition) -> bool:
        question = self.questions[number]
        is_reworded = self._judge is not None or content_characters(addition.text) != content_characters(question.text)
        return bool(question.intent) and is_reworded


def _core(text: str) -> str:
    return core(simplified(text))
