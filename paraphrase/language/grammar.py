"""What words are and do: parts of speech, question words, negation, numbers and opposites."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import rjieba

from gaixie.segmenting import HAN
from paraphrase.language.normal_forms import FINAL_PARTICLES, key
from paraphrase.language.words import entry, listed, pattern

FUNCTION_WORDS = listed("function_words.free")
MODALS, ASKING = listed("optional_words.modals"), listed("optional_words.asking")
COURTESIES = listed("optional_words.courtesies")
DROPPABLE = MODALS | COURTESIES | listed("optional_words.either_way", "optional_words.droppable")
ADDABLE = MODALS | ASKING | listed("optional_words.either_way", "optional_words.addable")
OPTIONAL_WORDS = DROPPABLE | ADDABLE
SCOPE_WORDS, FORBIDDING = listed("optional_words.scope"), listed("negation.forbidding")
FOCUS = pattern("roles.focus")
UNFINISHED = listed("questions.unfinished")
PERSONS, COORDINATORS = listed("roles.persons"), listed("roles.coordinators")
ROLE_MARKER, NEGATOR = pattern("roles.marker"), pattern("negation.governing")
CLAUSE_END = re.compile(r"[，,。？?！!；;]+")
ENDING = re.compile(rf"[{FINAL_PARTICLES}？?！!。.…~～，,、；;]+")  # follows the sentence, however it is reworded
NUMERALS: str = entry("numbers.numerals")

_QUESTIONS, _OPEN_QUESTION = entry("questions.kinds"), pattern("questions.open")
_WHY, _COMPLAINT = pattern("questions.why.plain"), pattern("questions.why.complaint")
_NEGATIVE, _NOT_NEGATIONS = pattern("negation.word"), pattern("negation.exceptions")
_PREFIX, _UNIT = entry("numbers.prefix_pattern"), entry("numbers.unit_pattern")
_NUMBER, _NOT_NUMBERS = re.compile(f"(?:{_PREFIX})?((?:[{NUMERALS}]+多?(?:{_UNIT})?)+)"), listed("numbers.exceptions")
_NUMERAL_RUN, _FOREIGN_RUN = re.compile(f"[{NUMERALS}]+"), re.compile(rf"[^\W{HAN}_]+")
_POLES, _OPPOSITES, _UNDOING = entry("opposites.poles"), listed("opposites.characters"), pattern("opposites.undoing")

TAGS = ("?", "nr", "ns", "nt", "nz", "vn", "eng", *"nvadpcumqrtfslijybx")
NAMES = frozenset(["nr", "ns", "nt", "nz"])
NOUNS = NAMES | {"n", "vn", "eng", "s", "j", "?"}


@lru_cache(1 << 17)
def tag(word: str) -> str:
    """A coarse part of speech from jieba's dictionary; `?` for a word that it lacks."""
    if not key(word):
        return "x"
    if word.isascii():
        return "m" if word[0].isdigit() else "eng"
    parts = rjieba.tag(word, False)
    found = parts[0][1] if len(parts) == 1 else "?"
    return next((name for name in (found[:2], found[0]) if name in TAGS and name != "x"), "?")


def tag_ids(words: Iterable[str], tags: Sequence[str]) -> np.ndarray:
    """Each word's place among the `tags` that some weights were trained with. A tag that they lack counts as `?`."""
    ids = {name: number for number, name in enumerate(tags)}
    return np.array([ids.get(tag(word), ids["?"]) for word in words], np.int64)


@lru_cache(1 << 17)
def is_function_word(word: str) -> bool:
    return word in FUNCTION_WORDS or not key(word)


@lru_cache(1 << 17)
def question_kind(word: str) -> str | None:
    """What a plain question word asks: 如何 gives `how`, and 能不能 `whether`."""
    return next((kind for kind, forms in _QUESTIONS.items() if re.fullmatch(forms, word)), None)


def outline(words: Iterable[str]) -> tuple[str, ...]:
    """What small variations leave alone: 该怎么退款 and 如何退款 have one outline, and 退款如何 another."""
    return tuple(question_kind(word) or word for word in words if not is_function_word(word) and word not in MODALS)


@lru_cache(1 << 17)
def asks_openly(word: str) -> bool:
    """Whether a word makes its sentence ask how, what, where, who or how much."""
    return _OPEN_QUESTION.search(word) is not None


def asks_why(text: str) -> bool:
    """True for 为什么停机 and 怎么停机了, but not for 怎么停机."""
    return bool(_WHY.search(text) or _COMPLAINT.search(_NOT_NEGATIONS.sub("", text)))


@lru_cache(1 << 17)
def numerals(word: str) -> tuple[str, ...]:
    """The numerals of a word that is a number: 三天 gives 三, and 三明治 nothing."""
    return tuple(_NUMERAL_RUN.findall(word)) if _NUMBER.fullmatch(word) and word not in _NOT_NUMBERS else ()


@lru_cache(1 << 17)
def facts(word: str) -> tuple[str, ...]:
    """What no synonym may alter: digits, Latin letters, numerals, negation and poles. 没有 gives 不, 左边 gives 左."""
    poles = [character for character in word if character in _POLES]
    return (*_FOREIGN_RUN.findall(word), *numerals(word), *poles, *"不" * is_negative(word))


@lru_cache(1 << 17)
def is_literal(word: str) -> bool:
    """Whether a word holds a number or foreign letters, which must keep their very spelling."""
    return bool(numerals(word) or _FOREIGN_RUN.search(word))


@lru_cache(1 << 17)
def is_negative(word: str) -> bool:
    return _NEGATIVE.fullmatch(_NOT_NEGATIONS.sub("", word)) is not None


def negations(text: str) -> int:
    """Counted in a whole sentence, since a 是 before 不是 turns it into a question."""
    return sum(map(is_negative, rjieba.cut(_NOT_NEGATIONS.sub(" ", text))))


def are_opposed(one: str, other: str) -> bool:
    """Whether two phrases pull opposite ways, as 开通 and 取消 or 借款 and 还款 do."""
    only_one, only_other = set(one) - set(other), set(other) - set(one)
    poles = any(a + b in _OPPOSITES or b + a in _OPPOSITES for a in only_one for b in only_other)
    return poles or bool(_UNDOING.search(one)) != bool(_UNDOING.search(other))


def is_name(word: str) -> bool:
    return tag(word) in NAMES


@lru_cache(1 << 17)
def is_one_word(left: str, right: str) -> bool:
    """Whether two neighbours look like pieces of one name: a lone character beside a noun, as in 猫爪|杯 and 花|呗."""
    if min(len(left), len(right)) > 1 or any(
        is_function_word(word) or word in OPTIONAL_WORDS for word in (left, right)
    ):
        return False
    pieces = NOUNS | {"q", "b"}
    return right == "呗" or (tag(left) in pieces and tag(right) in pieces)
