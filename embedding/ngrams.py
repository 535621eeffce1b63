"""The character n-grams of a Chinese word."""

import re

from gaixie.segmenting import HAN

BOUNDARY = "\n"
MAX_WORD = 8  # characters; anything longer is a phrase, and has no n-grams
_HAN = re.compile(f"[{HAN}]")


def ngrams(word: str) -> list[str]:
    """Characters, bigrams and trigrams. With | for BOUNDARY, 退款 gives 退, 款, |退, 退款, 款|, |退款 and 退款|.

    A word without Chinese characters has none, since single letters and digits carry no meaning.
    """
    if len(word) > MAX_WORD or not _HAN.search(word):
        return []
    marked = BOUNDARY + word + BOUNDARY
    return list(dict.fromkeys([*word, *(marked[at : at + n] for n in (2, 3) for at in range(len(marked) - n + 1))]))
