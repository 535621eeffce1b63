"""What a rewrite must keep: constraints inside the search, then a critic and a judge of whole rewrites."""

from typing import Literal

Guards = Literal["strict", "loose"]
