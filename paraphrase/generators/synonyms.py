"""The user's synonyms, put in the place of whole words."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from ahocorasick_rs import AhoCorasick

from gaixie.errors import UserError
from gaixie.files import StrPath, read_lines
from gaixie.segmenting import Segmenter
from paraphrase.language.normal_forms import simplified
from paraphrase.language.spans import Span, folded

Group = str | Sequence[str]  # a line of a synonyms file, or its members

_SEPARATOR = re.compile(r"[\t,，、;；]")
_ARROW = re.compile(r"=>|＝＞|⇒")


class Synonyms:
    """`Synonyms(["运费,邮费", "花呗 => 分期"])`: a group's members stand for one another, and an arrow goes one way."""

    def __init__(self, groups: Iterable[Group] = ()) -> None:
        others: dict[str, dict[str, None]] = defaultdict(dict)
        for group in groups:
            words, substitutes = _sides(group)
            for word in map(folded, words):
                others[word] |= dict.fromkeys(other for other in substitutes if folded(other) != word)
        self._others = {word: list(some) for word, some in others.items() if some}
        self._finder = AhoCorasick(list(self._others)) if self._others else None

    @classmethod
    def of(cls, given: "Synonyms | StrPath | Iterable[Group] | None", encoding: str | None = None) -> "Synonyms":
        """From a file, or from groups."""
        if isinstance(given, Synonyms):
            return given
        if not isinstance(given, str | os.PathLike):
            return cls(given or ())
        lines = list(read_lines(given, encoding))
        synonyms = cls(lines)
        if not synonyms and any(map(str.strip, lines)):
            raise UserError("has no line with two words; part the synonyms of a line by tabs or commas", given)
        return synonyms

    def __bool__(self) -> bool:
        return bool(self._others)

    def members(self, text: str, segmenter: Segmenter, kept: Sequence[Span] = ()) -> list[tuple[Span, list[str]]]:
        """Where the text holds a member as whole words outside the `kept` spans, and what may stand there."""
        matches = self._finder.find_matches_as_indexes(folded(text), overlapping=True) if self._finder else []
        if not matches:
            return []
        edges, found, done = {0, *accumulate(map(len, segmenter.pieces(text)))}, [], 0
        for _, start, end in sorted(matches, key=lambda match: (match[1], -match[2])):
            if start >= done and {start, end} <= edges and not any(a < end and start < b for a, b in kept):
                found.append(((start, end), self._others[folded(text[start:end])]))
                done = end
        return found

    def rewrites(self, text: str, segmenter: Segmenter, kept: Sequence[Span] = ()) -> list[str]:
        """The text with every member replaced by its first synonym, then by its second, and so on."""
        members, rewrites = self.members(text, segmenter, kept), []
        for turn in range(max((len(others) for _, others in members), default=0)):
            rewrite = text
            for (start, end), others in reversed(members):
                rewrite = rewrite[:start] + others[turn % len(others)] + rewrite[end:]
            rewrites.append(rewrite)
        return rewrites


def _sides(group: Group) -> tuple[list[str], list[str]]:
    """The words to replace, and what replaces them."""
    if isinstance(group, str):
        sides = [_SEPARATOR.split(side) for side in _ARROW.split(group)]
        if len(sides) > 2:
            raise UserError(f"the synonyms {group!r} have two arrows; write one `A => B` a line")
    elif isinstance(group, Iterable) and all(isinstance(word, str) for word in group):
        sides = [list(group)]
    else:
        raise UserError(f"the synonyms {group!r} are not words; give a list of strings for each group")
    members = [[simplified(word) for cell in side if (word := cell.strip().strip('"').strip())] for side in sides]
    return members[0], members[-1]
