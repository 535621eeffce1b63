"""What a caller may ask of the pipeline."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, get_args

from gaixie.errors import UserError, check_range
from paraphrase.generators import Guards
from paraphrase.generators.synonyms import Synonyms
from paraphrase.language.spans import Terms, cached_terms
from paraphrase.limits import MAX_BEAM, MAX_RESULTS

_MIN_BEAM = 10


@dataclass(frozen=True)
class Options:
    """`Paraphraser.generate` describes each."""

    n: int = 5
    keep: Terms = field(default_factory=Terms)
    beam_size: int | None = None
    guards: Guards = "strict"
    fast: bool = False
    synonyms: Synonyms = field(default_factory=Synonyms)

    def __post_init__(self) -> None:
        check_range("the number of results", self.n, 1, MAX_RESULTS)
        check_range("the beam size", self.width, 1, MAX_BEAM)
        if self.guards not in get_args(Guards):
            raise UserError(f"guards is {self.guards!r}; give {' or '.join(get_args(Guards))}")

    @classmethod
    def of(cls, n: int = 5, *, keep: Iterable[str] = (), synonyms: Any = None, **others: Any) -> "Options":
        """From plain values: a list of terms, and whatever `Synonyms.of` takes."""
        return cls(n, cached_terms(tuple(strings(keep))), synonyms=Synonyms.of(synonyms), **others)

    @property
    def width(self) -> int:
        """The GRU's beam size."""
        return max(_MIN_BEAM, 2 * self.n) if self.beam_size is None else self.beam_size

    @property
    def uses_transformer(self) -> bool:
        return self.guards == "strict" and not self.fast


def strings(values: Iterable[Any]) -> list[str]:
    """Stripped texts. One string is one item, and an empty cell (None or NaN) is an empty text."""
    if hasattr(values, "columns"):
        raise UserError("a table was given where sentences belong; give one of its columns, or use `augment`")
    return [_string(value) for value in ([values] if isinstance(values, str) or values is None else values)]


def _string(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if value is None or isinstance(value, int | float) or str(value) in ("<NA>", "NaT"):
        return ""  # a number has no wording either
    raise UserError(f"{value!r} is not a sentence; give strings")
