"""The guards that need a whole rewrite: its changes are accounted for, its roles are kept, and it does not stutter."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from paraphrase.generators.gru.optional_words import may_add, may_drop
from paraphrase.generators.gru.pointer import Pieces
from paraphrase.generators.gru.source import Source
from paraphrase.generators.gru.substitutions import Edit, Substitutions
from paraphrase.language import grammar
from paraphrase.language.normal_forms import core

_REPEAT = re.compile(r"(.+)\1")


class Judge:
    """Accepts or refuses the rewrites of one source."""

    def __init__(self, source: Source, substitutions: Substitutions, *, strict: bool) -> None:
        self._source, self._substitutions, self._strict = source, substitutions, strict
        self._weighty = [at for at, word in enumerate(source.words) if not grammar.is_function_word(word)]
        self._content = [at for at, word in enumerate(source.words) if not source.is_function_word(word)]
        self._addable = may_add(source)
        self._negations = grammar.negations("".join(source.words))
        self._repeats = set(_REPEAT.findall(source.text))

    def __call__(self, pieces: Pieces) -> tuple[str, str] | None:
        """For the positions copied and words said: the text and its core, or None to refuse it."""
        source = self._source
        if not pieces or pieces[-1] in grammar.UNFINISHED:
            return None
        dropped = [at for at in self._weighty if at not in pieces]
        added = [piece for piece in pieces if isinstance(piece, str) and not grammar.is_function_word(piece)]
        edits = self._substitutions.explain(tuple(sorted(source.words[at] for at in dropped)), tuple(sorted(added)))
        if edits is None or not self._fits(edits, dropped):
            if self._strict:
                return None
            edits = ()
        # A substitute takes the place of the word that it replaces.
        stand_ins = {new: at for old, said in edits for new in said for at in dropped if source.words[at] in old}
        order = [stand_ins.get(piece, -1) if isinstance(piece, str) else piece for piece in pieces]
        if not self._keeps_roles([at for at in order if at >= 0]):
            return None
        if grammar.negations("".join(source.words_of(pieces))) != self._negations:
            return None
        text = source.spell(pieces)
        if (its_core := core(text)) == source.core or not self._repeats.issuperset(_REPEAT.findall(text)):
            return None
        return text, its_core

    def _fits(self, edits: Sequence[Edit], dropped: list[int]) -> bool:
        """Whether the weak words that come and go are weak in this sentence."""
        source = self._source
        lost = {removed[0] for removed, added in edits if not added}
        gained = {added[0] for removed, added in edits if not removed}
        return (
            gained <= self._addable
            and all(may_drop(source, at) for at in dropped if source.words[at] in lost)
            and (grammar.MODALS.isdisjoint(lost) or grammar.MODALS.isdisjoint(gained))  # 要 must not turn into 可以
            and not grammar.are_opposed("".join(lost), "".join(gained))  # nor 上 into 下
        )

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
