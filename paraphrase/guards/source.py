"""A sentence to reword: its words, how each is spelt, and which must stay as they are."""

import re
from collections.abc import Sequence
from itertools import pairwise

from embedding.text import HAN, Segmenter, is_segmented
from paraphrase.guards import grammar
from paraphrase.sentences import core, simplified, split_words, traditional

_FOREIGN = rf"[^\W{HAN}]"
_UNIT = "[个位只条件张次元块角毛年月日号天周时点分秒岁期折倍级名人米克斤升度层楼折成%％]"
# Spans that are copied whole: titles and quotations, then runs such as `iPhone 15 Pro`, `-8.5%` and `B-12`.
_VERBATIM = re.compile(
    r"《[^》]*》|“[^”]*”|「[^」]*」|【[^】]*】|（[^）]*）|\([^)]*\)|\"[^\"]*\"|"
    rf"[-+*#$¥￥@第]?{_FOREIGN}+(?:[ !-/:-@\[-`{{-~：．]+{_FOREIGN}+)*[%％+#℃°]*(?: ?(?<=[\d ]){_UNIT})?"
)
_COMMAS = ("，", ",")
_SHORT = 14  # characters; a longer sentence needs its commas


class Source:
    """`words` are in simplified characters and stop before the `ending`, which every rewrite gets back."""

    def __init__(self, text: str, segmenter: Segmenter, keep: Sequence[str] = ()) -> None:
        self.text = text = text.strip()
        self.core = core(text)
        plain = simplified(text)
        self._is_traditional = plain != text
        self.words: list[str] = []
        self._spans: list[tuple[int, int]] = []
        self._read(plain, segmenter)

        end = self._spans[-1][1] if self._spans else 0
        self.ending = "".join(text[end:].split())
        self.tags = [grammar.tag(word) for word in self.words]
        self.fixed = [self._is_fixed(at) for at in range(len(self.words))]  # copied, never replaced or dropped
        self.glued = [False] * len(self.words)  # followed by the same word as in the source
        self._glue_compounds()
        spans = [match.span() for match in _VERBATIM.finditer(plain)]
        for term in keep:
            if (term := simplified(term).lower()) in plain.lower():
                spans += [match.span() for match in re.finditer(re.escape(term), plain, re.IGNORECASE)]
        for start, end in spans:
            self._glue([at for at, (left, right) in enumerate(self._spans) if left < end and right > start])
        for at, word in enumerate(self.words):
            self.fixed[at] |= word in segmenter.terms
        self.is_open_question = any(map(grammar.asks_openly, self.words)) and not any(
            map(grammar.is_negative, self.words)
        )

    def can_change(self) -> bool:
        return len(self.words) > 1 and not all(self.fixed)

    def is_bound(self, at: int) -> bool:
        """Whether a word is part of a span that is copied whole."""
        return self.glued[at] or (at > 0 and self.glued[at - 1])

    def is_light(self, word: str) -> bool:
        return grammar.is_light(word) or (self.is_open_question and word in grammar.MODALS)

    def spell(self, pieces: Sequence[int | str]) -> str:
        """A rewrite's text, from the positions that it copies and the words that it says."""
        parts: list[str] = []
        for before, piece in zip([None, *pieces], pieces, strict=False):
            if isinstance(piece, str):
                part = traditional(piece) if self._is_traditional else piece
            else:
                start, end = self._spans[piece]
                follows = before == piece - 1 and not self._is_segmented
                part = self.text[self._spans[piece - 1][1] if follows else start : end]
                if not follows and parts and (parts[-1][-1:] + part[:1]).isascii() and part[:1].isalnum():
                    part = " " + part  # two Latin words that were apart must not fuse
            parts.append(part)
        body = "".join(parts).strip()
        return body + (self.ending.lstrip("啊呀呢哦啦哈") if body.endswith(("吗", "嗎", "呢")) else self.ending)

    def _read(self, plain: str, segmenter: Segmenter) -> None:
        self._is_segmented = " " in plain and is_segmented([plain])
        done = 0
        for word in split_words(plain, segmenter):
            start = plain.index(word, done)
            if (
                start > done > 0
                and not self._is_segmented
                and re.fullmatch(rf"[{HAN}]\s+[{HAN}]", plain[done - 1 : start + 1])
            ):
                self.words.append("，")  # people part clauses with a space
                self._spans.append((done, start))
            done = start + len(word)
            self.words.append(word)
            self._spans.append((start, done))
        while self.words and grammar.ENDING.fullmatch(self.words[-1]):
            self.words.pop()
            self._spans.pop()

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
            if (counts and tags[1] in ("q", "m", "n", "t")) or grammar.is_one_word(left, right):
                self._glue([at, at + 1])

    def _glue(self, positions: list[int]) -> None:
        for at in positions:
            self.fixed[at] = True
            self.glued[at] |= at != positions[-1]
