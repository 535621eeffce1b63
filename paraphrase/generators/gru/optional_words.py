"""Which function words and optional words a strict rewrite may drop or add, with nothing in their place."""

import re
from collections.abc import Collection
from functools import cache

from paraphrase.generators.gru.source import Source
from paraphrase.language import grammar

_ANY = re.compile("有(什么|哪些|啥)")
_ABOUT_WORDS = re.compile("^(用?.[语文])?(怎么[说写读]|是?什么意思|翻译)")  # 谢谢用英语怎么说


def may_drop(source: Source, at: int) -> bool:
    word = source.words[at]
    if source.fixed[at] or not (word in grammar.DROPPABLE or grammar.is_function_word(word)):
        return False
    tags, before, after = source.tags, source.words[:at], source.words[at + 1 :]
    if word in grammar.COURTESIES:  # (麻烦)查一下 and 怎么退款(急), but not 退款麻烦吗
        at_edge = not before or tags[at - 1] == "x" or before[-1] == "请问" or (source.asks and not after)
        return at_edge and not _ABOUT_WORDS.search("".join(after))
    if tags[at] in ("v", "p") and after in ([], ["吗"]):  # the main verb of 怎么用 or 有吗
        return False
    if word in grammar.MODALS - source.optional_modals:
        return False
    if word in grammar.SCOPE_WORDS and not source.is_open_question:
        return False
    match word:
        case "可以" | "能" | "能够":  # 在哪里(可以)下载, but not 什么时候可以续保
            return any(grammar.question_kind(other) in ("how", "where") for other in source.words)
        case "一般":  # (一般)多久到账, but not 一般纳税人
            return bool(after) and tags[at + 1] not in grammar.NOUNS
        case "吗":
            return not after and _asks_for_any(source)
        case "我":  # (我)怎么退款, but not 为什么没人理我, 我把他删了 or 他给我转账
            has_role = any(map(grammar.ROLE_MARKER.fullmatch, before[-1:] + after[:1]))
            return source.asks and bool(after) and not has_role
        case "把" | "将":  # 怎么(把)照片传到电脑, but not 快递员把包裹弄丢了
            return not any(
                tags[other] in grammar.NOUNS or source.words[other] in grammar.PERSONS for other in range(at)
            )
        case "在":  # (在)哪里下载, but not 武夷山在哪里
            return len(after) != 1
        case "上" | "下":  # 手机(上), but not 上一期
            return bool(before) and not (after and tags[at + 1] in ("m", "q"))
        case "好":  # 送什么(好), but not 哪个好
            return not after and ("v", "什么") in zip(tags, before[1:], strict=False)
    return True


def may_add(source: Source) -> frozenset[str]:
    barred = (
        (grammar.MODALS, not source.optional_modals),
        (grammar.SCOPE_WORDS, not source.is_open_question),
        (grammar.ASKING, source.asks),
        (("吗",), not _asks_for_any(source)),
        (("我",), not source.is_open_question or not grammar.PERSONS.isdisjoint(source.words)),
    )
    return _addable_without(tuple(words for words, applies in barred if applies))


def may_exchange(dropped: Collection[str], added: Collection[str]) -> bool:
    """Dropping one optional word and adding another must not turn 要 into 可以, or 上 into 下."""
    swaps_modals = not grammar.MODALS.isdisjoint(dropped) and not grammar.MODALS.isdisjoint(added)
    return not swaps_modals and not grammar.are_opposed("".join(dropped), "".join(added))


def _asks_for_any(source: Source) -> bool:
    """有什么优惠 and 有什么优惠吗 ask the same."""
    return source.is_open_question and _ANY.search("".join(source.words)) is not None


@cache
def _addable_without(barred: tuple[Collection[str], ...]) -> frozenset[str]:
    """Cached, so that sources of one kind share one set."""
    return (grammar.FUNCTION_WORDS | grammar.ADDABLE).difference(*barred)
