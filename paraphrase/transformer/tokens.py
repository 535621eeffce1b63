"""The transformer's input: characters, placeholders for what must be copied, and their layout.

Training and inference share this module, so the weights depend on it.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from paraphrase.language.spans import Span, merged

START, END = "[CLS]", "[SEP]"
NUMBERS = tuple(f"[number{index}]" for index in range(6))
TERMS = tuple(f"[term{index}]" for index in range(8))
NOVELTY_BOUNDS = (0.15, 0.35, 0.55)  # shares of a rewrite's tokens that its source lacks
LENGTH_BOUNDS = (0.85, 1.25)  # a rewrite's length over its source's
STYLES = tuple(f"[novelty{novelty},length{length}]" for novelty in range(4) for length in range(3))
ADDED_TOKENS = (*NUMBERS, *TERMS, *STYLES)  # follow the pretrained ones in the vocabulary

SOURCE, TARGET = range(2)  # token types

_NUMBER = re.compile(r"[-+]?\d[\d.,:%]*")
_LITERAL = re.compile(r"\{[^{}]*\}|《[^《》]*》|[A-Za-z0-9]+(?:[ -/:@_]+[A-Za-z0-9]+)*[%+]*")
_FINAL_MARKS = "，。？！、；,.?!;…~～ "
_WIDE_MARKS = str.maketrans(",?!;: ", "，？！；：，")


class Tokens(NamedTuple):
    """A run of tokens as the network reads it."""

    ids: list[int]
    positions: list[int]
    types: list[int]


class Vocabulary:
    """The tokens by id: first the pretrained ones, which the network can write, then the added ones."""

    def __init__(self, pretrained: Sequence[str]) -> None:
        self.writable = len(pretrained)
        self.tokens = [*pretrained, *ADDED_TOKENS]
        self.ids = {token: index for index, token in enumerate(self.tokens)}

    def source(self, tokens: Sequence[str]) -> Tokens:
        """A sentence to rewrite."""
        return self._run([START, *tokens, END], 0, [SOURCE] * (len(tokens) + 2))

    def target(self, source: Sequence[str], tokens: Sequence[str]) -> Tokens:
        """A known rewrite behind its style token. Each token predicts the next, and the last one the end."""
        return self._run([style_of(source, tokens), *tokens], len(source) + 2, [TARGET] * (len(tokens) + 1))

    def _run(self, tokens: list[str], start: int, types: list[int]) -> Tokens:
        return Tokens([self.ids[token] for token in tokens], list(range(start, start + len(tokens))), types)


class Tokenizer:
    """Cuts related sentences into tokens, giving each literal the same placeholder in all of them.

    `X7怎么分12期？` gives [term0], 怎, 么, 分, [number0], 期.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._known = vocabulary.ids
        self._placeholders: dict[str, str] = {}
        self._free = {kind: list(reversed(kind)) for kind in (NUMBERS, TERMS)}
        self.overflowed = False  # whether two literals had to share a placeholder

    def cut(self, text: str, protected: Iterable[Span] = ()) -> list[str]:
        """Each protected span, number, Latin run, title or unknown character becomes one placeholder."""
        spans = merged([*protected, *(match.span() for match in _LITERAL.finditer(text))])
        end = max([len(text.rstrip(_FINAL_MARKS)), *(stop for _, stop in spans)])
        tokens: list[str] = []
        for (_, done), (start, stop) in pairwise([(0, 0), *spans, (end, end)]):
            for character in text[done:start].strip().translate(_WIDE_MARKS):
                tokens.append(character if character in self._known else self._placeholder(character))
            if start < stop:
                tokens.append(self._placeholder(text[start:stop]))
        return tokens

    def spell(self, tokens: Iterable[str]) -> str:
        """The text of tokens, with each literal back in its place."""
        literals = {placeholder: literal for literal, placeholder in self._placeholders.items()}
        text = ""
        for token in tokens:
            piece = literals.get(token, token)
            seam = text[-1:] + piece[0]
            text += " " * (len(seam) == 2 and seam.isascii() and seam.isalnum()) + piece
        return text

    def _placeholder(self, literal: str) -> str:
        if literal not in self._placeholders:
            kind = NUMBERS if _NUMBER.fullmatch(literal) else TERMS
            self.overflowed |= not self._free[kind]
            self._placeholders[literal] = self._free[kind].pop() if self._free[kind] else kind[-1]
        return self._placeholders[literal]


def is_placeholder(token: str) -> bool:
    return token in NUMBERS or token in TERMS


def style(novelty: int, length: int) -> str:
    """The token that asks for a rewrite of a novelty from 0 to 3, and shorter (0), as long (1) or longer (2)."""
    return STYLES[novelty * (len(LENGTH_BOUNDS) + 1) + length]


def novelty_of(source: Sequence[str], target: Sequence[str]) -> float:
    return sum(token not in source for token in target) / len(target)


def style_of(source: Sequence[str], target: Sequence[str]) -> str:
    novelty, length = novelty_of(source, target), len(target) / len(source)
    return style(sum(novelty > bound for bound in NOVELTY_BOUNDS), sum(length > bound for bound in LENGTH_BOUNDS))
