"""The word lists of `words.toml`."""

import re
import tomllib
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def entry(name: str) -> Any:
    """The value under a dotted name, such as `questions.kinds`."""
    return reduce(getitem, name.split("."), _LISTS)


def listed(*names: str) -> frozenset[str]:
    """The words of one or more lists."""
    return frozenset(word for name in names for word in entry(name).split())


def pattern(name: str) -> re.Pattern[str]:
    return re.compile(entry(f"{name}_pattern"))
