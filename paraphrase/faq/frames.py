"""A FAQ that a program holds: a list of dicts, or a pandas frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gaixie.errors import UserError
from gaixie.tables import table_of
from gaixie.tables.records import Records
from paraphrase.faq.document import Additions, Faq


class Frame(Faq):
    """pandas is no dependency, so a frame is known by its `columns`."""

    def __init__(self, rows: Any, text_column: str | None = None, label_column: str | None = None) -> None:
        self._frame = rows if hasattr(rows, "columns") else None
        records = list(rows) if self._frame is None else _records(rows)
        if not all(isinstance(record, Mapping) for record in records):
            raise UserError("augment takes a list of dicts or a pandas frame; for plain sentences, use generate")
        self._records = Records(map(dict, records))
        super().__init__(table_of(self._records, Path("rows")), text_column, label_column)

    def expanded(self, additions: Additions) -> Any:
        """New rows of the kind that was given. An added row of a frame has its source's index."""
        changes = self.changes(additions)
        records = self._records.changed(changes, padded=True)
        if self._frame is None:
            return records
        sources = [at for at in range(len(self._frame)) for _ in range(1 + len(changes.copies.get(at + 1, ())))]
        frame = self._frame.iloc[sources].copy()  # so the other columns keep their types
        rows = [*changes.cells.values(), *(cells for copies in changes.copies.values() for cells in copies)]
        for column in sorted(
            {column for cells in rows for column in cells}.union(range(frame.shape[1], len(changes.names)))
        ):
            frame[changes.names[column]] = [record[changes.names[column]] for record in records]
        return frame


def _records(frame: Any) -> list[dict[Any, Any]]:
    """A frame's rows, with None for each missing value and a list for each array."""
    if not frame.columns.is_unique:
        raise UserError("the frame has two columns of one name; rename one")
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [
        {name: cell.tolist() if getattr(cell, "ndim", 0) else cell for name, cell in row.items()} for row in records
    ]
