"""The exception for mistakes that the user can correct."""

from os import PathLike


class UserError(ValueError):
    """A cause and its remedy, after the file and line they concern: `pairs.tsv, line 3: ...`."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = f"{path}, line {line}" if line else path
        super().__init__(f"{place}: {message}" if path else message)


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting outside its stated limits, NaN included."""
    if not low <= value <= high:
        raise UserError(f"{name} is {value}; give a value from {low:,} to {high:,}")
