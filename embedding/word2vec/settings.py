"""The settings of training and of an update, with their defaults and limits."""

from dataclasses import dataclass
from typing import Any

from gaixie.errors import check_range

_MAX_COUNT = 10**12
_ENOUGH_WORDS, _MAX_EPOCHS = 800_000, 50
_UNTHINNED_COUNT = 500  # words that occur no more often are never thinned out


@dataclass(frozen=True)
class Settings:
    """How vectors are trained. They are stored with the vectors, and every update goes by them."""

    dim: int = 128
    window: int = 5
    negative: int = 5
    min_count: int = 5
    sample: float = 1e-3
    epochs: int = 5
    cbow: bool = False
    subwords: bool = True
    seed: int = 1

    def __post_init__(self) -> None:
        check_range("--dim", self.dim, 1, 4096)
        check_range("--window", self.window, 1, 100)
        check_range("--negative", self.negative, 1, 100)
        check_range("--min-count", self.min_count, 1, _MAX_COUNT)
        check_range("--sample", self.sample, 0, 1)
        check_range("--epochs", self.epochs, 1, 10_000)
        check_range("--seed", self.seed, 0, 2**32 - 1)


def for_corpus(words: int) -> dict[str, Any]:
    """The default epochs and sampling. A small corpus needs more passes, and cannot spare its frequent words.

    35,000 words get 24 epochs and a sample of 0.014. From 800,000 words on, they are word2vec's 5 and 0.001.
    """
    words = max(words, _UNTHINNED_COUNT)
    epochs = round(Settings.epochs * (_ENOUGH_WORDS / words) ** 0.5)
    return {
        "epochs": min(max(epochs, Settings.epochs), _MAX_EPOCHS),
        "sample": max(round(_UNTHINNED_COUNT / words, 3), Settings.sample),
    }


@dataclass(frozen=True)
class Thresholds:
    """The occurrences from which an update trains a word, publishes it and freezes it."""

    min_count: int = Settings.min_count
    output_count: int = 100
    fix_count: int = 1000

    def __post_init__(self) -> None:
        check_range("--min-count", self.min_count, 1, _MAX_COUNT)
        check_range("--output-count", self.output_count, 0, _MAX_COUNT)
        check_range("--fix-count", self.fix_count, 0, _MAX_COUNT)
