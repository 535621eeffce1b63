"""The sources of candidates. Each gives plain text."""

from typing import Literal

Guards = Literal["strict", "loose"]
