"""Finding the paraphrases in raw data: the demo's folders, or tables of pairs, labelled pairs, groups or intents."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from embedding.errors import UserError
from embedding.files import read_lines, suffix, visible_files
from paraphrase.corpus.recipe import Recipe
from paraphrase.corpus.tables import SUFFIXES, Row, Table, has_han, read_table

SPLITS = ("train", "test", "gen")  # the demo's names: `test` validates training, and `gen` is set aside

_VERDICTS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "是", "相似"], True),
    **dict.fromkeys(["0", "0.0", "-1", "false", "no", "n", "否", "不相似"], False),
}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Example(NamedTuple):
    """Sentences that mean the same, or do not. `same` is None where the label is missing."""

    sentences: list[str]
    same: bool | None = True


def read_examples(path: Path, recipe: Recipe) -> Iterator[Example]:
    """The examples in a table, or in a `.src` file and its `.trg`."""
    if path.suffix.lower() == ".src":
        return _aligned_lines(path, recipe.encoding)
    text, label = recipe.text_column, recipe.label_column
    table = read_table(path, recipe.encoding, (text, label))
    if text and label:
        return _intents(table, table.column(text), table.column(label))
    if text:
        raise UserError("--text-column needs --label-column, which says which rows mean the same; add it")
    return _rows(table, table.column(label) if label else _verdict_column(table))


def find_files(raw: Path) -> dict[str, list[Path]]:
    """The files of each split: of a single table, of the demo's layout, or of a folder of tables."""
    if not raw.is_dir():
        return {"train": [raw], "test": [], "gen": []}
    if is_demo_output(raw):
        return {split: [file for file in [raw / split / split] if file.is_file()] for split in SPLITS}
    if (raw / "train").is_dir():
        files = {split: _data_files(raw / split) for split in SPLITS}
    else:
        found = _data_files(raw)
        dev = [file for file in found if re.match(r"(dev|val|valid|validation)\.", file.name.lower())]
        test = [file for file in found if file.name.lower().startswith("test.")]
        files = {"train": [file for file in found if file not in dev + test], "test": dev, "gen": test}
    if not files["train"]:
        raise UserError(f"holds no training data; add train/NAME.src and .trg, or a table ({' '.join(SUFFIXES)})", raw)
    return files


def is_demo_output(folder: Path) -> bool:
    """Whether a folder is as the demo's preprocess.py left it."""
    return all((folder / name).is_file() for name in ("src.dict", "trg.dict", "train/train"))


def _data_files(folder: Path) -> list[Path]:
    files = [file for file in visible_files(folder) if not file.name.lower().startswith(("readme", "licen"))]
    aligned = {_partner(file, ".src") for file in files if file.suffix.lower() in (".src", ".trg")}
    return sorted(aligned) or [file for file in files if suffix(file) in SUFFIXES]


def _partner(file: Path, ending: str) -> Path:
    for partner in (file.with_suffix(ending), file.with_suffix(ending.upper())):
        if partner.is_file():
            return partner
    raise UserError(f"has no {file.stem}{ending} beside it; add that file", file)


def _aligned_lines(source: Path, encoding: str | None) -> Iterator[Example]:
    target = _partner(source, ".trg")
    counts = [
        max((line for line, text in enumerate(read_lines(file, encoding), 1) if text.strip()), default=0)
        for file in (source, target)
    ]
    if counts[0] != counts[1]:
        raise UserError(f"has {counts[0]} lines but {target.name} has {counts[1]}; align them line by line", source)
    for pair in zip_longest(read_lines(source, encoding), read_lines(target, encoding), fillvalue=""):
        if sentences := [text.strip(" \t") for text in pair if text.strip()]:
            yield Example(sentences)


def _intents(table: Table, text: int, label: int) -> Iterator[Example]:
    groups = defaultdict(list)
    for row in table.rows:
        if row.text(label) and row.text(text):
            groups[row.text(label)].append(row.text(text))
        else:
            yield Example([], True if row.text(label) else None)
    yield from map(Example, groups.values())


def _rows(table: Table, verdict: int | None) -> Iterator[Example]:
    ignored = _ignored_columns(table, verdict)
    for row in table.rows:
        if table.header and row.filled() == [name for name in table.header if name]:
            continue  # files joined end to end repeat their header
        sentences = [text for column in range(len(row.cells)) if column not in ignored for text in _texts(row, column)]
        if verdict is None:
            if any(_NUMBER.fullmatch(text) for text in sentences[2:]):
                raise UserError("has a label, but most rows have none; label every row or none", table.path, row.line)
            yield Example(sentences)
        elif (label := row.text(verdict).lower()) and label not in _VERDICTS:
            remedy = "write 1 for paraphrases and 0 for others, and quote a sentence that holds the separator"
            raise UserError(f"has the label {label!r}; {remedy}", table.path, row.line)
        else:
            yield Example(sentences, _VERDICTS.get(label))


def _texts(row: Row, column: int) -> list[str]:
    """A JSON cell may hold a whole list of sentences."""
    cell = row.cells[column]
    return Row(row.line, cell if isinstance(cell, list) else [cell]).filled()


def _verdict_column(table: Table) -> int | None:
    """The column that says whether a pair means the same."""
    columns = [
        column
        for column in range(table.width)
        if column not in table.named("other")
        and 2 * len(values := table.values(column)) >= len(table.head)
        and 2 * sum(value.lower() in _VERDICTS for value in values) > len(values)
    ]
    if len(columns) > 1:
        columns = [column for column in columns if column in table.named("label")] or columns
    if len(columns) > 1 and len(table.head) > 3:
        raise UserError("has several columns of 0 and 1; name the right one with --label-column", table.path)
    return columns[-1] if columns else None


def _ignored_columns(table: Table, verdict: int | None) -> set[int]:
    """The columns that hold no sentence. A table left with fewer than two that do is refused."""
    filled = [column for column in range(table.width) if table.values(column) and column != verdict]
    numeric = [column for column in filled if all(_NUMBER.fullmatch(value) for value in table.values(column))]
    described = [column for role in ("label", "intent", "other") for column in table.named(role)]
    texts = [column for column in filled if column not in numeric + described]
    if len(named := [column for column in texts if column in table.named("sentence")]) > 1:
        texts = [column for column in texts if column in named or not (table.header or [])[column : column + 1]
                 or not (table.header or [])[column]]  # fmt: skip
    else:
        texts = [column for column in texts if not _looks_like_labels(table, column, texts)]

    has_lists = any(isinstance(cell, list) for row in table.head for cell in row.cells)
    if len(texts) < 2 and not has_lists:
        if len(filled) + (verdict is not None) < 2:
            raise UserError("has one column; put paraphrases side by side, parted by tabs or commas", table.path)
        remedy = "if rows with one label mean the same, name the columns with --text-column and --label-column"
        raise UserError(f"has a column that looks like labels or answers, not paraphrases; {remedy}", table.path)
    grades = [column for column in filled if column in table.named("label") or column in numeric and column > texts[0]]
    if verdict is None and (grades := [column for column in grades if not _is_serial(table.values(column))]):
        raise UserError(f"column {grades[0] + 1} grades the pairs, but not as 1 and 0; make it so", table.path)
    return {column for column in [*filled, *described, verdict] if column is not None and column not in texts}


def _is_serial(values: list[str]) -> bool:
    return all(value.isdecimal() for value in values) and len(set(values)) == len(values) > 5


def _looks_like_labels(table: Table, column: int, texts: list[int]) -> bool:
    """Labels are much shorter than the sentences beside them, or repeat, or are not Chinese."""
    values = table.values(column)
    if 2 * len(values) < len(table.head):
        return False  # the last members of the larger groups
    longest = max((table.values(other) for other in texts[:3]), key=lambda cells: mean(map(len, cells)))
    if any(map(has_han, values)) != any(has_han(value) for other in texts for value in table.values(other)):
        return True
    repeats = len(set(values)) <= 0.7 * len(values)
    return mean(map(len, values)) < (0.7 if repeats else 0.45) * mean(map(len, longest))
