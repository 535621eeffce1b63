"""Fact checks: what no rewrite may change, whichever source proposed it and whatever the scorer thinks."""

import re
from collections import Counter
from functools import cached_property

import rjieba

from gaixie.segmenting import HAN
from paraphrase.language import grammar
from paraphrase.language.normal_forms import core
from paraphrase.language.sentence import Sentence
from paraphrase.language.spans import markup_spans
from paraphrase.language.words import entry, listed, pattern

COPY = "it is a copy"

_FOREIGN_RUN = re.compile(rf"[^\W{HAN}_]+")
_NUMERAL = re.compile(f"[{grammar.NUMERALS}]")
_ARTICLE = re.compile(r"一(?![百千万亿十半])")  # the 一 of 一个 and 一件 comes and goes as an article does
_REPEAT = re.compile(r"(.+)\1")
_REDUPLICATED, _NOT_NAMES = listed("repetition.reduplicated"), listed("names.exceptions")
_DELICATE = listed("roles.delicate")
_NEGATION, _IMPLIED_NEGATION = re.compile("[不没未无非别莫勿]"), pattern("negation.implied")
_ASKING_NEGATION = pattern("negation.asking")
_SCOPES = [(re.compile(sense), re.compile(forms)) for sense, forms in entry("scope").items()]
_ANY_SCOPE = re.compile("|".join(entry("scope")))
_PERSON_IN_ROLE, _DIRECTION, _UNGRAMMATICAL = (
    pattern("roles.person"),
    pattern("roles.direction"),
    pattern("questions.ungrammatical"),
)
_EMBEDDING, _QUESTION = entry("questions.embedding_pattern"), entry("questions.open_pattern")
_EMBEDDED = re.compile(f"(?:{_EMBEDDING})[^，,]*(?:{_QUESTION})")
_LIFTED = re.compile(f"(?:{_QUESTION})[^，,]*(?:{_EMBEDDING})")


class Facts:
    """The facts of one sentence. `refusal` names the first that a rewrite changes."""

    def __init__(self, sentence: Sentence) -> None:
        self._text = text = sentence.text
        self._protected, self._core = Counter(sentence.pieces(sentence.protected)), core(text)
        self._foreign, self._numbers = _FOREIGN_RUN.findall(text), _numbers(text)
        self._asks_why, self._negates = grammar.asks_why(text), _negates(text)
        self._scopes = [forms for sense, forms in _SCOPES if sense.search(text)] if _ANY_SCOPE.search(text) else []
        self._persons, self._is_embedded = _PERSON_IN_ROLE.findall(text), _EMBEDDED.search(text) is not None

    def are_delicate(self) -> bool:
        """Whether the meaning hangs on small words or on markup, which the scorer reads less surely than the rest."""
        marks = self._scopes, self._persons, self._is_embedded, self._asks_why, self._negates, markup_spans(self._text)
        return any(marks) or not _DELICATE.isdisjoint(rjieba.cut(self._text))

    def refusal(self, rewrite: str) -> str | None:
        if core(rewrite) == self._core:
            return COPY
        return self._changed_literal(rewrite) or self._changed_meaning(rewrite) or self._disfluency(rewrite)

    def _changed_literal(self, rewrite: str) -> str | None:
        for piece, count in self._protected.items():
            if rewrite.count(piece) < count:
                return f"it changes {piece}"
        if _FOREIGN_RUN.findall(rewrite) != self._foreign or _numbers(rewrite) != self._numbers:
            return "it changes or moves a number or a code"
        places = [rewrite.find(name) for name, _ in self._names]
        if -1 in places:
            return f"it changes {self._names[places.index(-1)][0]}"
        latest: dict[str, int] = {}
        for (_, kind), place in zip(self._names, places, strict=True):
            if place < latest.get(kind, 0):
                return "two names trade places"
            latest[kind] = place
        if any(rewrite[start:end] not in self._text for start, end in markup_spans(rewrite)):
            return "it adds a title, a placeholder or an aside"
        return None

    def _changed_meaning(self, rewrite: str) -> str | None:
        if _negates(rewrite) != self._negates and not _IMPLIED_NEGATION.search(
            rewrite if self._negates else self._text
        ):
            return "it loses a negation" if self._negates else "it adds a negation"
        if grammar.asks_why(rewrite) != self._asks_why:
            return "it no longer asks why" if self._asks_why else "it asks why"
        if not all(forms.search(rewrite) for forms in self._scopes):
            return "it loses a word of scope, such as 都, 只 or 也"
        if self._is_embedded and _LIFTED.search(rewrite) and not _LIFTED.search(self._text):
            return "a question word leaves its clause"
        if not all(person in rewrite for person in self._persons) or any(map(rewrite.__contains__, self._reversals)):
            return "it changes who does what to whom"
        return None

    def _disfluency(self, rewrite: str) -> str | None:
        for part in _REPEAT.findall(rewrite):
            if part * 2 not in self._text and part not in _REDUPLICATED:
                return f"it repeats {part}"
        if _UNGRAMMATICAL.search(rewrite) and not _UNGRAMMATICAL.search(self._text):
            return "it is not grammatical"
        return None

    @cached_property
    def _names(self) -> list[tuple[str, str]]:
        """Each name with its kind: a person, a place, an organisation or another thing."""
        words = dict.fromkeys(word for word in rjieba.cut(self._text) if len(word) > 1 and word not in _NOT_NAMES)
        return [(word, grammar.tag(word)) for word in words if grammar.is_name(word)]

    @cached_property
    def _reversals(self) -> list[str]:
        """For 余额转到银行卡, the 银行卡转到余额 that would say the opposite."""
        reversals = []
        for match in _DIRECTION.finditer(self._text):
            before, after = rjieba.cut(self._text[: match.start()]), rjieba.cut(self._text[match.end() :])
            if before and after:
                reversals.append(after[0] + match[0] + before[-1])
        return [reversal for reversal in reversals if reversal not in self._text]


def _negates(text: str) -> bool:
    """A 不 or 没 that ends a sentence makes it a question, as in 能退不."""
    return _NEGATION.search(text) is not None and grammar.negations(_ASKING_NEGATION.sub(" ", text)) > 0


def _numbers(text: str) -> list[str]:
    if not _NUMERAL.search(_ARTICLE.sub("", text)):
        return []
    return [number for word in rjieba.cut(text) for number in grammar.numerals(word) if number != "一"]
