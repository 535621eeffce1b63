"""Several wordings in one cell: `订单如何取消##我不想要这单了`."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from gaixie.tables import Table, texts

_STRONG = re.compile(r"#{2,}|[|｜]+|&&|@@|\$\$+|\r?\n")
_WEAK = re.compile(r"[;；]+")  # parts wordings only in a column of 相似问 that has no other separator


class Wordings:
    """Reads and extends the cells of columns that list wordings."""

    def __init__(self, table: Table, columns: Sequence[int]) -> None:
        samples = [value for column in columns for value in table.values(column)]
        samples += [
            str(table.header[column]) for column in columns if column < len(table.header or ()) and table.header
        ]
        is_weak = set(columns) & set(table.named("similar")) and not any(map(_STRONG.search, samples))
        self._pattern = _WEAK if is_weak else _STRONG
        found = Counter(separator for sample in samples for separator in self._pattern.findall(sample))
        self.separator: str | None = max(found, key=found.__getitem__, default=None)  # the commonest
        self.has_arrays = any(isinstance(row.cell(column), list) for row in table.head for column in columns)
        self.has_one_a_row = len(columns) == 1 and not found and not self.has_arrays

    def split(self, cell: Any) -> list[str]:
        array = as_json(cell)
        return texts(array if isinstance(array, list) else self._pattern.split("" if cell is None else str(cell)))

    def extended(self, cell: Any, new: list[str], default: str) -> Any:
        """A cell with more wordings, after its own separator, else the column's, else `default`."""
        if isinstance(cell, list) or (self.has_arrays and not cell):
            return [*(cell or ()), *new]
        if isinstance(array := as_json(cell), list):
            return json.dumps(array + new, ensure_ascii=False)
        old = "".join(texts([cell]))
        separator = own[0] if (own := self._pattern.search(old)) else self.separator or default
        return separator.join(texts([old.removesuffix(separator), *new]))

    def would_split(self, text: str) -> bool:
        return not self.has_arrays and bool(self._pattern.search(text) or _STRONG.search(text))


def holds_lists(table: Table, column: int) -> bool:
    """Whether a column lists wordings: by separators in a third of its cells, or in any if it is named as 相似问."""
    values = table.values(column)
    if column in table.named("similar"):
        wordings = Wordings(table, [column])
        return wordings.has_arrays or any(len(wordings.split(value)) > 1 for value in values)
    return 3 * sum(_STRONG.search(value) is not None for value in values) >= len(values) > 0


def as_json(cell: Any) -> Any:
    """The array or object that a cell's text spells, else the cell itself."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            return cell
    return cell
