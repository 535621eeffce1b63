"""The guards that need a whole rewrite: its changes are accounted for, its roles are kept, and it does not stutter."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from paraphrase.guards import grammar
from paraphrase.guards.source import Source
from paraphrase.guards.substitutions import Substitutions
from paraphrase.sentences import core

_REPEAT = re.compile(r"(.+)\1")


class Judge:
    """Accepts or refuses the rewrites of one source."""

    def __init__(self, source: Source, substitutions: Substitutions, *, strict: bool) -> None:
        self._source, self._substitutions, self._strict = source, substitutions, strict
        self._content = [at for at, word in enumerate(source.words) if not source.is_light(word)]
        self._repeats = set(_REPEAT.findall(source.text))

    def __call__(self, pieces: Sequence[int | str]) -> tuple[str, str] | None:
        """For the positions copied and words said: the text and its core, or None to refuse it."""
        source = self._source
        dropped, added = self._changes(pieces)
        edits = self._substitutions.explain(tuple(sorted(source.words[at] for at in dropped)), tuple(sorted(added)))
        if edits is None:
            if self._strict or _negations(added) != _negations(source.words[at] for at in dropped):
                return None
            edits = ()
        # A substitute takes the place of the word that it replaces.
        stand_ins = {
            new: at for removed, said in edits for new in said for at in dropped if source.words[at] in removed
        }
        order = [stand_ins.get(piece, -1) if isinstance(piece, str) else piece for piece in pieces]
        if not self._keeps_roles([at for at in order if at >= 0]):
            return None
        text = source.spell(pieces)
        if (its_core := core(text)) == source.core or not self._repeats.issuperset(_REPEAT.findall(text)):
            return None
        return text, its_core

    def _changes(self, pieces: Sequence[int | str]) -> tuple[list[int], list[str]]:
        """The positions dropped and the words added that need accounting for."""
        source, words = self._source, self._source.words
        dropped = [at for at in range(len(words)) if at not in pieces]
        added = [piece for piece in pieces if isinstance(piece, str)]
        # A modal may come or go in an open question, but 要 must not turn into 可以.
        trades_modals = not (grammar.MODALS.isdisjoint(added) or grammar.MODALS.isdisjoint(words[at] for at in dropped))
        is_light = grammar.is_light if trades_modals else source.is_light
        return [at for at in dropped if not is_light(words[at])], [word for word in added if not is_light(word)]

    def _keeps_roles(self, order: list[int]) -> bool:
        """`order` lists the source positions as the rewrite has them."""
        place = {at: rank for rank, at in enumerate(order)}
        content = [at for at in order if at in self._content]
        following = dict(pairwise(content))
        for marker, governed in self._bonds:
            if marker in self._content and marker not in place:
                return False
            if marker in place and (governed not in place or place[governed] < place[marker]):
                return False
            if following.get(marker, governed) not in (governed, marker):
                return False
        for left, pivot, right in self._triples:
            if place.get(right, len(order)) < place.get(pivot, -1) < place.get(left, -1):
                return False
        clauses = [self._clauses[at] for at in content]
        return sum(a != b for a, b in pairwise(clauses)) < max(len(set(clauses)), 1)

    @cached_property
    def _bonds(self) -> list[tuple[int, int]]:
        """Each negation or role marker, and the word that it governs: 不|能, 到|上海."""
        bonds = []
        for at, word in enumerate(self._source.words):
            if grammar.NEGATOR.fullmatch(word) or grammar.ROLE_MARKER.fullmatch(word):
                governed = next((later for later in self._content if later > at), at)
                if governed != at and self._clauses[governed] == self._clauses[at]:
                    bonds.append((at, governed))
        return bonds

    @cached_property
    def _triples(self) -> list[tuple[int, int, int]]:
        """Two things and a word between them, as in 手机|连接|电脑. Turned around, they say something else."""
        source = self._source
        things = [at for at in self._content if source.tags[at] in grammar.NOUNS or source.words[at] in grammar.PERSONS]
        return [
            (left, pivot, right)
            for left, right in pairwise(things)
            for pivot in range(left + 1, right)
            if (source.tags[pivot] in ("v", "p") or source.words[pivot] == "的")
            and source.words[pivot] not in grammar.COORDINATORS
        ]

    @cached_property
    def _clauses(self) -> list[int]:
        """The clause of each position. Clauses may trade places, but not words."""
        clauses = [0]
        for word in self._source.words:
            clauses.append(clauses[-1] + (grammar.CLAUSE_END.fullmatch(word) is not None))
        return clauses


def _negations(words: Iterable[str]) -> int:
    return sum(map(grammar.is_negative, words))
