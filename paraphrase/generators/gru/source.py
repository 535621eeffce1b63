"""A sentence to reword: its words, how each is spelt, and which must stay as they are."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gaixie.segmenting import HAN, Segmenter, is_segmented
from paraphrase.generators.gru.pointer import Tokens
from paraphrase.language import grammar
from paraphrase.language.normal_forms import FINAL_PARTICLES, core, split_words
from paraphrase.language.spans import Span, code_spans

_HAN = re.compile(f"[{HAN}]")
_LATIN_PAIR = re.compile(rf"[^\W{HAN}]{{2}}")
_COMMAS = ("，", ",")
_SHORT = 14  # characters; a longer sentence needs its commas


class Source:
    """A sentence in simplified characters. `words` stop before the `ending`, which every rewrite gets back."""

    def __init__(self, text: str, segmenter: Segmenter, protected: Sequence[Span] = ()) -> None:
        self.text, self.core = text, core(text)
        self.words: list[str] = []
        self._spans: list[tuple[int, int]] = []
        self._gaps: list[str] = []  # the blanks before each word
        self._read(text, segmenter, max((end for _, end in protected), default=0))

        end = self._spans[-1][1] if self._spans else 0
        self.ending = "".join(text[end:].split())
        self.tags = [grammar.tag(word) for word in self.words]
        self.fixed = [self._is_fixed(at) for at in range(len(self.words))]  # copied, never replaced or dropped
        self.glued = [False] * len(self.words)  # followed by the same word as in the source
        self._glue_compounds()
        for start, end in (*protected, *code_spans(text)):
            self._glue([at for at, (left, right) in enumerate(self._spans) if left < end and right > start])
        negative = any(map(grammar.is_negative, self.words))
        self.is_open_question = not negative and any(map(grammar.asks_openly, self.words))
        # 怎么(可以)退款 asks the same without its modal, but 孕妇可以吃西瓜吗 does not.
        self.optional_modals = grammar.MODALS if self.is_open_question else frozenset()
        self.asks = any(grammar.asks_openly(word) or grammar.question_kind(word) for word in self.words)

    def can_change(self) -> bool:
        return len(self.words) > 1 and not all(self.fixed)

    def is_bound(self, at: int) -> bool:
        """Whether a word is part of a span that is copied whole."""
        return self.glued[at] or (at > 0 and self.glued[at - 1])

    def is_function_word(self, word: str) -> bool:
        return grammar.is_function_word(word) or word in self.optional_modals

    def words_of(self, tokens: Tokens) -> list[str]:
        return [token if isinstance(token, str) else self.words[token] for token in tokens]

    def spell(self, tokens: Tokens) -> str:
        """A rewrite's text, from the positions that it copies and the words that it generates."""
        parts = [""]
        for before, token in zip([None, *tokens], tokens, strict=False):
            if isinstance(token, str):
                parts.append(token)
                continue
            word = self.text[slice(*self._spans[token])]
            if before == token - 1:
                parts.append(self._gaps[token])
            elif _LATIN_PAIR.fullmatch(parts[-1][-1:] + word[0]):
                parts.append(" ")  # two Latin words that were apart must not fuse
            parts.append(word)
        body = "".join(parts).strip()
        return body + (self.ending.lstrip(FINAL_PARTICLES) if body.endswith(("吗", "呢")) else self.ending)

    def _read(self, text: str, segmenter: Segmenter, protected_end: int) -> None:
        segmented, done = " " in text and is_segmented([text]), 0
        for word in split_words(text, segmenter):
            start = text.index(word, done)
            gap = text[done:start]
            han_sides = len(_HAN.findall(text[done - 1] + word[0])) if gap else 0
            if han_sides == 2 and not segmented:  # people part clauses with a space
                self._add("，", done, start, "")
            self._add(word, start, start + len(word), "" if han_sides == 2 or (han_sides and segmented) else gap)
            done = start + len(word)
        while self.words and grammar.ENDING.fullmatch(self.words[-1]) and self._spans[-1][0] >= protected_end:
            del self.words[-1], self._spans[-1], self._gaps[-1]

    def _add(self, word: str, start: int, end: int, gap: str) -> None:
        self.words.append(word)
        self._spans.append((start, end))
        self._gaps.append(gap)

    def _is_fixed(self, at: int) -> bool:
        word = self.words[at]
        if self.tags[at] == "x":
            return word not in _COMMAS or len(self.core) > _SHORT
        return grammar.is_literal(word) or self.tags[at] in grammar.NAMES

    def _glue_compounds(self) -> None:
        """Bind a number to its unit, and the pieces of a word that the segmenter does not know, as in 猫爪|杯."""
        for at, (left, right) in enumerate(pairwise(self.words)):
            tags = self.tags[at : at + 2]
            counts = left[-1].isdigit() or (left[-1] in grammar.NUMERALS and grammar.is_literal(left))
            goes_on = self.fixed[at] and left[-1] in "年月点时分块" and grammar.is_literal(right)  # 3月|5日
            if (counts and tags[1] in ("q", "m", "n", "t")) or goes_on or grammar.is_one_word(left, right):
                self._glue([at, at + 1])

    def _glue(self, positions: list[int]) -> None:
        for at in positions:
            self.fixed[at] = True
            self.glued[at] |= at != positions[-1]
