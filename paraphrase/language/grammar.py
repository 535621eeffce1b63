"""The closed classes of Chinese that the guards rest on. Everything open-ended is learned from the training pairs."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import rjieba

from gaixie.segmenting import HAN
from paraphrase.language.normal_forms import key


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that may come and go without changing what a sentence asks. The network decides where.
LIGHT = _words("的 了 是 有 在 都 才 该 比较 一下 从 把 来 请问 请 呢 啊 呀 哦 啦 哈 到底 究竟 ，")
# Weak words are light in most places but not all. A rewrite may add or drop two, where `leeway` allows them.
MODALS = _words("能 可以 才能 要 应该 能够 会")
ASKING = _words("哪些 什么")  # may turn keywords into a question
PADDING = _words("大家 各位 你好 您好 亲 急 急求 求助 请教 麻烦 谢 谢谢 话说 吖 哇")  # may be lost, but not invented
_EITHER_WAY = MODALS | _words(
    "吗 用 关于 有关 上 中 里 里面 叫 指 个 些 一般 给 去 到 时 由 将 就 类 求 下 着 于 我 好"
)
DROPPABLE = _EITHER_WAY | PADDING | _words("真的 的话 分别 一些 这个")
ADDABLE = _EITHER_WAY | ASKING | _words("得 需要 还 自己")
WEAK = DROPPABLE | ADDABLE
UNFINISHED = _words("怎么 咋")  # cannot end a sentence, as their synonyms 怎么样 and 如何 can
PERSONS = _words("我 你 您 他 她 我们 你们 他们 她们")
CLAUSE_END = re.compile(r"[，,。？?！!；;]+")
COORDINATORS = _words("和 与 跟 及 以及 或 或者 还是 、 同")
# Words that give the next one its role, as in 从A到B, 把A换成B and A比B.
ROLE_MARKER = re.compile(r"从|到|至|去|往|向|给|被|比|把|将|对|替|转|[换改变转兑译]+[成为到给]|.+成")
NEGATOR = re.compile(r"[不没未无非别莫勿]|不[能会要用是想可再].?|没[有法能]|无[法需须]")
ENDING = re.compile(r"[啊呀呢哦啦哈？?！!。.…~～，,、；;]+")  # follows the sentence, however it is reworded

NUMERALS = "〇零一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟半俩"
_NOT_NUMBERS = re.compile(
    r"一[下些般直样起定共点会切旦边]|[统唯同万]一|十分(?!钟)|千万(?=[别不要])|零[食钱件售]|百[度科]"
)
_NOT_NEGATIONS = re.compile(r"(.)[不没]\1|不[错同]|不一样|[区差特级性类分识告]别|别[人的]|非常|未来")
_QUESTIONS = {
    "why": r"为[什啥何]么?|怎么回事",
    "remedy": r"怎么办|咋办",
    "how": r"怎么样|怎么|怎样(才能)?|如何|咋样?",
    "where": r"哪里|哪儿|何处|哪",
    "what": r"什么|啥|哪[个些种家款]",
    "whether": r"吗|么|是否|(.)[不没]\1.?",
}
_OPEN_QUESTION = re.compile(r"[怎咋哪啥谁何]|什么|多[少久长]|几[点天个岁年月次]")
_NEGATIONS, _POLES = "不没未无非别莫勿", "男女左右前后最"
_UNDOING = re.compile(r"[消销撤删停退]|解[除绑约冻锁]|关(?![于系])(?<!有关)")
_OPPOSITES = _words(
    "借还 买卖 上下 进出 入出 增减 加减 高低 大小 多少 新旧 收发 收付 存取 升降 涨跌 早晚 快慢 内外 冷热 吃喝"
)
_FACTS = re.compile(rf"[^\W{HAN}_]+|[{NUMERALS}{_NEGATIONS}{_POLES}]")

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


def tag_ids(words: Iterable[str]) -> np.ndarray:
    return np.array([TAGS.index(tag(word)) for word in words], np.int64)


@lru_cache(1 << 17)
def is_light(word: str) -> bool:
    return word in LIGHT or not key(word)


@lru_cache(1 << 17)
def question_kind(word: str) -> str | None:
    """What a plain question word asks: 如何 gives `how`, and 能不能 `whether`."""
    return next((kind for kind, pattern in _QUESTIONS.items() if re.fullmatch(pattern, word)), None)


def outline(words: Iterable[str]) -> tuple[str, ...]:
    """What small variations leave alone: 该怎么退款 and 如何退款 have one outline, and 退款如何 another."""
    return tuple(question_kind(word) or word for word in words if not is_light(word) and word not in MODALS)


@lru_cache(1 << 17)
def asks_openly(word: str) -> bool:
    """Whether a word makes its sentence ask how, what, where, who or how much."""
    return _OPEN_QUESTION.search(word) is not None


@lru_cache(1 << 17)
def facts(word: str) -> tuple[str, ...]:
    """What no synonym may alter: digits, Latin letters, numerals, negation and poles. 没有 gives 不, 左边 gives 左."""
    found = _FACTS.findall(_NOT_NUMBERS.sub("", _NOT_NEGATIONS.sub("", word)))
    return tuple("不" if fact in _NEGATIONS else fact for fact in found)


@lru_cache(1 << 17)
def is_literal(word: str) -> bool:
    """Whether a word holds a number or foreign letters, which must keep their very spelling."""
    return any(fact not in _NEGATIONS + _POLES for fact in facts(word))


@lru_cache(1 << 17)
def is_negative(word: str) -> bool:
    return "不" in facts(word)


def negations(text: str) -> int:
    """Counted in a whole sentence, since a 是 before 不是 turns it into a question."""
    return sum(map(_NOT_NEGATIONS.sub("", text).count, _NEGATIONS))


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
    if min(len(left), len(right)) > 1 or any(is_light(word) or word in WEAK for word in (left, right)):
        return False
    pieces = NOUNS | {"q", "b"}
    return right == "呗" or (tag(left) in pieces and tag(right) in pieces)
