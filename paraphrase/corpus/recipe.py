"""Which data to use and how to read it: all that a resumed run needs to make the same corpus again."""

from dataclasses import dataclass
from pathlib import Path

from gaixie.files import bundled
from gaixie.segmenting import SegmenterName

SAMPLE = bundled(str(Path(__file__).parent), "sample").resolve()


@dataclass(frozen=True)
class Recipe:
    """With a text and a label column, the rows of one label form a group. `dict_size` counts the special words."""

    data: Path = SAMPLE
    encoding: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    segmenter: SegmenterName | None = None
    terms: tuple[str, ...] = ()
    dict_size: int | None = None
    merge: bool = True
    sheet: str | None = None
