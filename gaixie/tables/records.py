"""Records: JSON Lines, a JSON array, Rasa's JSON, or a program's own list."""

import json
import math
from collections.abc import Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

from gaixie.errors import UserError
from gaixie.files import suffix
from gaixie.tables.headers import roles_of
from gaixie.tables.rows import Cells, Changes, Format, Row

_RASA = "rasa_nlu_data"


class Records(Format):
    """Objects, whose keys name the columns; or lists; or single values."""

    unit = "record"

    def __init__(self, records: Iterable[Any]) -> None:
        self._records, self.keys = list(records), []

    def rows(self) -> Iterator[Row]:
        """Objects' keys are added to `keys` as they appear."""
        assert self.keys is not None
        for number, record in enumerate(self._records, 1):
            if isinstance(record, dict):
                self.keys += [key for key in record if key not in self.keys]
                record = [None if _is_nan(cell := record.get(key)) else cell for key in self.keys]
            yield Row(number, list(record) if isinstance(record, list) else [record])

    def changed(self, changes: Changes, *, padded: bool) -> list[Any]:
        """The records with these changes. If `padded`, every object gets the new keys, with no value."""
        blanks = changes.names[len(self.keys or ()) :] if padded else []

        def updated(record: Any, cells: Cells) -> Any:
            if isinstance(record, dict):
                return (
                    record
                    | {key: None for key in blanks if key not in record}
                    | {changes.names[column]: value for column, value in cells.items()}
                )
            if isinstance(record, list):
                return [cells.get(column, value) for column, value in enumerate(record)]
            return cells.get(0, record)

        return [
            updated(record, cells)
            for number, record in enumerate(self._records, 1)
            for cells in [changes.cells.get(number, {}), *changes.copies.get(number, ())]
        ]


class JsonLines(Records):
    suffixes: tuple[str, ...] = (".jsonl", ".ndjson")
    unit = "line"

    def __init__(self, lines: list[str], path: Path) -> None:
        super().__init__(_parse(text, path, line) if text.strip() else None for line, text in enumerate(lines, 1))
        if not all(isinstance(record, dict | None) for record in self._records):
            self.suffixes = ()  # written as a new table, with an object for each row
        elif suffix(path) == ".json":
            self.suffixes = (".json", *self.suffixes)

    def rewrite(self, changes: Changes) -> bytes:
        records = [record for record in self.changed(changes, padded=True) if record is not None]
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


class JsonDocument(Records):
    """An array of records, on its own or as the only one in an object."""

    suffixes = (".json",)

    def __init__(self, document: Any, path: Path) -> None:
        self._document, self.has_schema = document, isinstance(document, dict) and _RASA in document
        if (array := _array_in(document)) is None:
            raise UserError("is JSON, but neither one array of records nor Rasa's training data; export those", path)
        super().__init__(array)

    def rewrite(self, changes: Changes) -> bytes:
        document = deepcopy(self._document)
        _array_in(document)[:] = self.changed(changes, padded=False)
        return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode()


def read_json(lines: list[str], path: Path) -> Records:
    """Several lines are JSON Lines if the first is a whole value. One line is, unless it holds a list of records."""
    first, *others = (line for line in lines if line.strip())
    try:
        value = json.loads(first)
    except (ValueError, RecursionError):
        pass
    else:
        if others or suffix(path) in JsonLines.suffixes or _is_record(value, path):
            return JsonLines(lines, path)
    return JsonDocument(_parse("\n".join(lines), path, 1), path)


def _is_record(value: Any, path: Path) -> bool:
    is_object = isinstance(value, dict)
    if is_object and (_array_in(value) is None or "sentence" in set().union(*roles_of(list(value)))):
        return True
    cells = value.values() if is_object else value if isinstance(value, list) else ()
    return suffix(path) != ".json" and str in map(type, cells)


def _is_nan(cell: Any) -> bool:
    """pandas writes NaN for an empty cell."""
    return isinstance(cell, float) and math.isnan(cell)


def _parse(text: str, path: Path, line: int) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # half of a surrogate pair is not text
    except (ValueError, RecursionError) as error:
        place = line + getattr(error, "lineno", 1) - 1
        raise UserError(f"is not JSON ({getattr(error, 'msg', error)}); mend it", path, place) from None
    return value


def _array_in(document: Any) -> Any:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    if isinstance(document.get(_RASA), dict):
        return _array_in(document[_RASA].get("common_examples"))
    arrays = [value for value in document.values() if isinstance(value, list)]
    return arrays[0] if len(arrays) == 1 else None
