"""A sentence to reword, as every source of candidates sees it."""

from collections.abc import Iterable

from paraphrase.language.normal_forms import simplified, traditional
from paraphrase.language.spans import Span, Terms, markup_spans, merged
from paraphrase.language.words import entry, pattern

_LABEL = pattern("labels.marker")
_FINAL_MARKS = "。？！.?!…~～"
_DIALECT = frozenset(entry("dialect.characters"))


class Sentence:
    """`text` is in simplified characters and has no list marker or speaker label before it.

    `kept` are its spans that stay whatever happens: markup, and the terms that the user asked to keep.
    `protected` adds the terms of the user's vocabulary, which only a listed synonym may replace.
    """

    def __init__(self, given: str, keep: Iterable[Terms] = (), vocabulary: Iterable[Terms] = ()) -> None:
        self.given, plain = given, simplified(given)
        kept = [span for terms in keep for span in terms.spans(plain)]
        label = _LABEL.match(plain)
        start = label.end() if label and all(left >= label.end() for left, _ in kept) else 0
        self._original, self.text = given[start:], plain[start:]
        self.kept = merged([*markup_spans(self.text), *((left - start, right - start) for left, right in kept)])
        self.protected = merged([*self.kept, *(span for terms in vocabulary for span in terms.spans(self.text))])

    def is_mandarin(self) -> bool:
        return _DIALECT.isdisjoint(self.text)

    def pieces(self, spans: Iterable[Span]) -> list[str]:
        return [self.text[start:end] for start, end in spans]

    def with_ending(self, rewrite: str) -> str:
        """A rewrite that ends in the sentence's own final marks, and in none if it has none."""
        protected = self.pieces(self.protected)
        return _without_ending(rewrite, protected) + self.text[len(_without_ending(self.text, protected)) :]

    def in_own_script(self, rewrite: str) -> str:
        """A rewrite in the characters that the sentence came in, each spelt as the sentence spelt it."""
        if self._original == self.text:
            return rewrite
        spelling = dict(zip(self.text, self._original, strict=True))
        spelt = "".join(map(spelling.get, rewrite, traditional(rewrite)))
        for start, end in self.protected:  # where one simplified character stands for two, as 发 does
            if (at := rewrite.find(self.text[start:end])) >= 0:
                spelt = spelt[:at] + self._original[start:end] + spelt[at + end - start :]
        return spelt


def _without_ending(text: str, protected: list[str]) -> str:
    """The ! of Yahoo! is no ending if that term is protected."""
    while text and text[-1] in _FINAL_MARKS and not text.endswith(tuple(protected)):
        text = text[:-1]
    return text
