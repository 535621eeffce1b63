"""Training settings: defaults, then a TOML file or preset, then flags."""

import tomllib
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gaixie.errors import UserError, check_range
from gaixie.files import read_lines

_PRESETS = Path(__file__).parent / "presets"


def _setting(default: float | None, low: float, high: float) -> Any:
    """A setting with its limits. It is a whole number if `low` is."""
    return field(default=default, metadata={"limits": (low, high)})


@dataclass(frozen=True)
class Settings:
    """docs/training.md describes each. None leaves the choice to the data."""

    num_passes: int | None = _setting(None, 0, 1_000_000)
    max_minutes: float | None = _setting(None, 0.001, 1_000_000)
    batch_size: int | None = _setting(None, 1, 10_000)
    learning_rate: float | None = _setting(None, 1e-8, 1)
    weight_decay: float = _setting(0.1, 0.0, 1)
    dropout: float | None = _setting(None, 0.0, 0.9)
    word_dropout: float = _setting(0.05, 0.0, 0.9)
    word_swap: float = _setting(0.1, 0.0, 0.9)
    loose_share: float = _setting(0.2, 0.0, 1)
    dim: int | None = _setting(None, 1, 4096)
    width: int = _setting(128, 2, 2048)
    hidden: int = _setting(192, 2, 4096)
    learned_words: int = _setting(1000, 3, 100_000)
    spare_words: int = _setting(50_000, 0, 1_000_000)
    log_period: int | None = _setting(None, 1, 1_000_000_000)
    seed: int = _setting(1, 0, 2**32 - 1)

    def __post_init__(self) -> None:
        for setting in fields(self):
            if (value := getattr(self, setting.name)) is not None:
                low, high = setting.metadata["limits"]
                if isinstance(value, bool) or not isinstance(value, (int, type(low))):
                    raise UserError(f"{setting.name} is {value!r}; give a {'whole ' * isinstance(low, int)}number")
                check_range(setting.name, value, low, high)
        if self.hidden % 2:
            raise UserError(f"hidden is {self.hidden}; give an even number, since each direction takes half")


def read_config(path: Path, encoding: str | None = None) -> dict[str, Any]:
    """The settings in a TOML file, or in the preset of that name."""
    if not path.is_file() and (preset := _PRESETS / f"{path.name}.toml").is_file():
        path = preset
    try:
        table = tomllib.loads("\n".join(read_lines(path, encoding)))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"is not TOML ({error}); write lines such as `batch_size = 50`", path) from None
    values = {name.lower().replace("-", "_"): value for name, value in table.items()}
    names = [setting.name for setting in fields(Settings)]
    for name in values.keys() - names:
        remedy = ", ".join(get_close_matches(name, names, 1) or names)
        raise UserError(f"has the unknown setting {name!r}; did you mean {remedy}?", path)
    try:
        replace(Settings(), **values)
    except UserError as error:
        raise UserError(str(error), path) from None
    return values
