"""What of the training data a model may hold in clear, given that models get shared."""

import re
from collections.abc import Callable, Iterable

from embedding.vectors import WordVectors
from paraphrase.corpus.dictionary import SPECIAL
from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.substitutions import Edit
from paraphrase.language import grammar

_DETAIL = re.compile(
    r"\d(?:[ -]?\d){5,}"  # a phone number, an order id
    r"|[A-Za-z0-9_.+-]+@[A-Za-z0-9.-]+|://[!-~]+"
    r"|..[路街巷弄道村][\d一二三四五六七八九十百]+号|\d+(?:号楼|[栋幢室]|单元)"
)


def personal_details(text: str) -> set[str]:
    """The long numbers and the mail, web and street addresses in a text."""
    return set(_DETAIL.findall(text))


def word_filter(corpus: Corpus, edits: Iterable[Edit], pretrained: Iterable[str]) -> Callable[[str], bool]:
    """Tells the words that a model's dictionaries may list. It can still copy the others.

    They are the user's terms, and the words of jieba's dictionary, of pretrained vectors and of substitutions.
    """
    if corpus.has_own_dictionaries:
        return lambda word: True
    chosen = {*SPECIAL, *corpus.segmenter.terms}
    published = {*pretrained, *WordVectors.load().words, *(word for edit in edits for side in edit for word in side)}

    def may_list(word: str) -> bool:
        is_published = word in published or (not word.isascii() and grammar.tag(word) != "?")
        return word in chosen or (is_published and not _DETAIL.search(word))

    return may_list
