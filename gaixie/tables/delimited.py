"""CSV, TSV and plain lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from gaixie.errors import UserError
from gaixie.files import suffix
from gaixie.tables.rows import Format, Row


class Delimited(Format):
    """`sample` holds the first lines that are not blank."""

    def __init__(self, lines: Iterable[str], path: Path, sample: list[str]) -> None:
        self._lines, self._path, self._delimiter = lines, path, _delimiter(sample, path)
        # Most TSV files quote nothing, and there a quotation mark is text.
        self._is_quoted = suffix(path) == ".csv" or self._delimiter != "\t" or _has_quoted_cells(sample)

    def rows(self) -> Iterator[Row]:
        record: list[str] = []  # the lines of the row being read

        def lines() -> Iterator[str]:
            for line in self._lines:
                record.append("\n" if line.startswith("sep=") and len(line) == 5 else line + "\n")
                yield record[-1]

        reader, line = self._reader(lines(), strict=True), 1
        while True:
            try:
                cells = next(reader, None)
            except csv.Error as error:
                if (cells := self._leniently(record)) is None:
                    problem = f"has an unclosed quotation mark or an over-long cell ({error}); mend it"
                    raise UserError(problem, self._path, line) from None
            if cells is None:
                return
            yield Row(line, cells)
            line += len(record)
            record.clear()

    def _leniently(self, record: list[str]) -> list[str] | None:
        """One line with text after a closing quotation mark, as Excel reads it: `"购买"按钮` gives `购买按钮`."""
        if len(record) > 1 or len(record[0]) > csv.field_size_limit():
            return None
        cells = next(self._reader(record, strict=False))
        return None if cells[-1].endswith("\n") else cells

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Iterator[list[str]]:
        quote = '"' if self._is_quoted else None
        return csv.reader(
            lines, delimiter=self._delimiter, quotechar=quote, skipinitialspace=bool(quote), strict=strict
        )


def _delimiter(sample: list[str], path: Path) -> str:
    """The separator that parts most rows, and most evenly. A list of plain sentences has none, and so gets the tab.

    `csv.Sniffer` wants rows of one width, which titles, groups and lists of wordings do not have.
    """

    def fit(delimiter: str) -> tuple[float, int]:
        try:
            widths = [len(cells) for cells in csv.reader((f"{line}\n" for line in sample), delimiter=delimiter)]
        except csv.Error:
            return 0, 0
        return sum(width > 1 for width in widths) / len(widths), max(Counter(widths).values())

    # A tab that opens a quoted cell only keeps a spreadsheet from reading the cell as a formula or a number.
    if 2 * sum("\t" in re.sub(r'(^|,)"\t', "", line.strip()) for line in sample) >= len(sample):
        return "\t"
    best = max("\t,;|", key=fit)
    return best if fit(best)[0] >= (0.5 if suffix(path) in (".csv", ".tsv") else 0.9) else "\t"


def _has_quoted_cells(sample: list[str]) -> bool:
    try:
        return list(csv.reader(sample, delimiter="\t", strict=True)) != [line.split("\t") for line in sample]
    except csv.Error:
        return False
