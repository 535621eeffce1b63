"""Substitutions that keep the meaning, such as 怎么 → 如何 and 可以…吗 → 能不能.

A rewrite is faithful when these account for every word that it adds or drops.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from paraphrase.language import grammar

Phrase = tuple[str, ...]  # sorted words
Edit = tuple[Phrase, Phrase]  # removed, added

_MAX_OPTIONAL = 2


class Substitutions:
    """A set of edits that keep a sentence's meaning."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.edits = sorted(set(edits))
        self._by_word: dict[str, list[Edit]] = defaultdict(list)
        for edit in self.edits:
            for word in set(edit[0]):
                self._by_word[word].append(edit)
        self.explain = lru_cache(1 << 16)(self._explain)

    def removing(self, word: str) -> list[Edit]:
        return self._by_word.get(word, [])

    def _explain(self, removed: Phrase, added: Phrase) -> tuple[Edit, ...] | None:
        """The fewest edits that make up a change, of which two at most add or drop an optional word."""
        if not removed:
            is_optional = len(added) <= _MAX_OPTIONAL and grammar.ADDABLE.issuperset(added)
            return tuple(((), (word,)) for word in added) if is_optional else None
        options = [*self.removing(removed[0]), *([(removed[:1], ())] if removed[0] in grammar.DROPPABLE else [])]
        found = []
        for edit in options:
            left, right = without(removed, edit[0]), without(added, edit[1])
            if left is not None and right is not None and (rest := self.explain(left, right)) is not None:
                found.append((edit, *rest))
        best = min(found, key=lambda edits: (_optional_edits(edits), len(edits)), default=None)
        return best if best is None or _optional_edits(best) <= _MAX_OPTIONAL else None


def _optional_edits(edits: Iterable[Edit]) -> int:
    return sum(not (removed and added) for removed, added in edits)


def without(phrase: Phrase, part: Phrase) -> Phrase | None:
    """What is left of a phrase, or None if it does not hold the part."""
    left = list(phrase)
    for word in part:
        if word not in left:
            return None
        left.remove(word)
    return tuple(left)
