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
from paraphrase.language.grammar import tag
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

    def occurrences(self, text: str) -> list[tuple[Span, list[str]]]:
        """Wherever the text spells a member, even inside a word, and what may stand there. Longer ones come first."""
        matches = self._finder.find_matches_as_indexes(folded(text), overlapping=True) if self._finder else []
        spans = sorted(((start, end) for _, start, end in matches), key=lambda span: (span[0], -span[1]))
        return [((start, end), self._others[folded(text[start:end])]) for start, end in spans]

    def members(
        self, text: str, segmenter: Segmenter, kept: Sequence[Span] = (), *, overlapping: bool = False
    ) -> list[tuple[Span, list[str]]]:
        """The occurrences that are whole words outside the `kept` spans."""
        if not (occurrences := self.occurrences(text)):
            return []
        pieces, found, done = segmenter.pieces(text), [], 0
        edges, finer = _edges(pieces), _edges(part for piece in pieces for part in _parts(piece, segmenter))
        for (start, end), others in occurrences:
            is_whole = {start, end} <= (finer if end - start > 1 else edges)
            if (overlapping or start >= done) and is_whole and not any(a < end and start < b for a, b in kept):
                found.append(((start, end), others))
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


def _edges(pieces: Iterable[str]) -> set[int]:
    return {0, *accumulate(map(len, pieces))}


def _parts(piece: str, segmenter: Segmenter) -> Sequence[str]:
    """What may be words inside a segmenter's piece: 开|发票 is a verb and its object, and 用花 only a guess."""
    if piece in segmenter.terms or piece.isascii():
        return [piece]
    if tag(piece) == "?":
        return piece
    return [piece[0], piece[1:]] if len(piece) > 2 and tag(piece[0]) == "v" else [piece]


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
