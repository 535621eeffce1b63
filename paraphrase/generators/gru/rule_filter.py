"""Rules on a whole rewrite's alignment: substitutions explain its changes, and its words keep their roles."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from paraphrase.generators.gru.optional_words import may_add, may_drop, may_exchange
from paraphrase.generators.gru.pointer import Tokens
from paraphrase.generators.gru.source import Source
from paraphrase.generators.gru.substitutions import Edit, Substitutions
from paraphrase.language import grammar
from paraphrase.language.normal_forms import core

_REPEAT = re.compile(r"(.+)\1")


class RuleFilter:
    """Accepts or refuses the rewrites of one source."""

    def __init__(self, source: Source, substitutions: Substitutions, *, strict: bool) -> None:
        self._source, self._substitutions, self._strict = source, substitutions, strict
        self._meaningful = [at for at, word in enumerate(source.words) if not grammar.is_function_word(word)]
        self._content = [at for at, word in enumerate(source.words) if not source.is_function_word(word)]
        self._addable = may_add(source)
        self._negations = grammar.negations("".join(source.words))
        self._repeats = set(_REPEAT.findall(source.text))

    def __call__(self, tokens: Tokens) -> tuple[str, str] | None:
        """For the positions copied and words generated: the text and its core, or None to refuse it."""
        source = self._source
        if not tokens or tokens[-1] in grammar.UNFINISHED:
            return None
        dropped = [at for at in self._meaningful if at not in tokens]
        added = [token for token in tokens if isinstance(token, str) and not grammar.is_function_word(token)]
        edits = self._substitutions.explain(tuple(sorted(source.words[at] for at in dropped)), tuple(sorted(added)))
        if edits is None or not self._fits(edits, dropped):
            if self._strict:
                return None
            edits = ()
        # A substitute takes the place of the word that it replaces.
        stand_ins = {new: at for old, words in edits for new in words for at in dropped if source.words[at] in old}
        order = [stand_ins.get(token, -1) if isinstance(token, str) else token for token in tokens]
        if not self._keeps_roles([at for at in order if at >= 0]):
            return None
        if grammar.negations("".join(source.words_of(tokens))) != self._negations:
            return None
        text = source.spell(tokens)
        if (its_core := core(text)) == source.core or not self._repeats.issuperset(_REPEAT.findall(text)):
            return None
        return text, its_core

    def _fits(self, edits: Sequence[Edit], dropped: list[int]) -> bool:
        """Whether the words that are added or dropped with no substitute are optional in this sentence."""
        source = self._source
        lost = {removed[0] for removed, added in edits if not added}
        gained = {added[0] for removed, added in edits if not removed}
        return (
            gained <= self._addable
            and all(may_drop(source, at) for at in dropped if source.words[at] in lost)
            and may_exchange(lost, gained)
            and all(grammar.FORBIDDING.isdisjoint(added) for _, added in edits)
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
        if any(place.get(left, -1) > place.get(right, len(order)) for left, right in self._fixed_order):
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
    def _fixed_order(self) -> list[tuple[int, int]]:
        """Pairs of positions that keep their order.

        No word crosses 只, 我 stays before its 把, and in 换套餐不换号 the first verb stays before the second half.
        """
        words, tags, pairs = self._source.words, self._source.tags, []
        for at, word in enumerate(words):
            clause = [other for other in self._content if self._clauses[other] == self._clauses[at] and other != at]
            if grammar.FOCUS.fullmatch(word):
                pairs += [
                    (min(at, other), max(at, other)) for other in clause if not grammar.question_kind(words[other])
                ]
            elif at and words[at - 1] in grammar.PERSONS and grammar.ROLE_MARKER.fullmatch(word):
                pairs.append((at - 1, at))
            elif grammar.NEGATOR.fullmatch(word):
                verbs = [other for other in clause if other < at and tags[other] == "v"]
                pairs += [(verb, other) for verb in verbs for other in (at, *clause) if other >= at]
        return pairs

    @cached_property
    def _clauses(self) -> list[int]:
        """The clause of each position. Clauses may trade places, but not words."""
        clauses = [0]
        for word in self._source.words:
            clauses.append(clauses[-1] + (grammar.CLAUSE_END.fullmatch(word) is not None))
        return clauses
