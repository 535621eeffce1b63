"""The spans of a sentence that every rewrite copies whole."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ahocorasick_rs import AhoCorasick

from gaixie.segmenting import HAN
from paraphrase.language.normal_forms import simplified

Span = tuple[int, int]

_FOREIGN = rf"[^\W{HAN}]"
_EXTENSIONS = (
    "(?i:txt|pdf|docx?|xlsx?|pptx?|csv|json|xml|zip|rar|7z|exe|apk|dmg|jpe?g|png|gif|mp[34]|wav|mov|psd|html?)"
)
# Where Chinese letters are part of an address, a file name or a path, nothing shows its edge. So these take the
# letters up to the nearest word that surely is not theirs.
_EDGE = "怎么|如何|为什么|为啥|什么|哪|能不能|可以|是不是|打不开|的|吗|呢|在|里|了"
_LETTER = rf"(?:我的|(?!{_EDGE})[\w-])"
_MARKUP = re.compile(
    r"《[^》]*》|“[^”]*”|「[^」]*」|『[^』]*』|【[^】]*】|（[^）]*）|\"[^\"]*\""  # titles, quotations and asides
    r"|\[[^\[\]]*\](?:\([^()]*\)|\{[^{}]*\})?|\([^)]*\)|[$#]?\{+[^{}]*\}+|<[^<>]+>|%\w+%|\$\w+\$"  # placeholders
    rf"|#[^#\s]+#|(?<!{_FOREIGN})@{_LETTER}+"  # topics and mentions
    rf"|(?:[a-zA-Z]+://|[A-Za-z]:\\|(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{{2,}}/)(?:{_LETTER}|[/\\=&%#+:]|[.?](?=\w))*"
    rf"|(?=.*\.){_LETTER}+\.{_EXTENSIONS}(?![a-zA-Z])"
    rf"|(?=.*[>＞→»›]){_LETTER}+(?: ?(?:-*>+|[＞→»›]) ?(?!\d){_LETTER}+)+"
)
_UNIT = "[个位只条件张次元块角毛年月日号天周时点分秒岁期折倍级名人米克斤升度层楼折成%％]"
# Runs such as `iPhone 15 Pro`, `-8.5%`, `B-12` and `3天`.
_CODE = re.compile(
    rf"[-+*#$¥￥@第]?{_FOREIGN}+(?:[ !-/:-@\[-`{{-~：．]+{_FOREIGN}+)*[%％+#℃°]*(?: ?(?<=[\d ]){_UNIT})?"
)


class Terms:
    """Finds any number of terms in a text, whatever their letter case or script."""

    def __init__(self, terms: Iterable[str] = ()) -> None:
        forms = {folded(form) for term in terms if term for form in (term, simplified(term))}
        self._finder = AhoCorasick(list(forms)) if forms else None

    def spans(self, text: str) -> list[Span]:
        if self._finder is None:
            return []
        return [(start, end) for _, start, end in self._finder.find_matches_as_indexes(folded(text), overlapping=True)]


@lru_cache(8)
def cached_terms(terms: tuple[str, ...]) -> Terms:
    """Spares a caller who gives the same long list with each sentence."""
    return Terms(terms)


def markup_spans(text: str) -> list[Span]:
    """Titles, quotations, placeholders, topics, mentions, addresses, file names and menu paths."""
    return [match.span() for match in _MARKUP.finditer(text)]


def code_spans(text: str) -> list[Span]:
    """Runs of digits and foreign letters, with their signs and units."""
    return [match.span() for match in _CODE.finditer(text)]


def merged(spans: Iterable[Span]) -> list[Span]:
    """Spans in order, with overlapping ones joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def folded(text: str) -> str:
    """Lower case of the same length, which İ would not have."""
    return text.replace("İ", "i").lower()
