"""What of the training data a model may hold in clear, given that models get shared."""

from collections.abc import Callable, Iterable

from embedding.vectors import WordVectors
from paraphrase.corpus.dictionary import SPECIAL
from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.substitutions import Edit
from paraphrase.language import grammar
from paraphrase.language.personal import personal_details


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
        return word in chosen or (is_published and not personal_details(word))

    return may_list
