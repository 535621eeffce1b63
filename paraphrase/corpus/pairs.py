"""Finding the paraphrases in raw data: the demo's folders, or tables of pairs, labelled pairs, groups or intents."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from gaixie.errors import UserError
from gaixie.files import read_lines, suffix, visible_files
from gaixie.tables import SUFFIXES, Row, Table, read_table, texts
from paraphrase.corpus import columns
from paraphrase.corpus.questions import read_questions
from paraphrase.corpus.recipe import Recipe
from paraphrase.corpus.slots import unmarked
from paraphrase.corpus.wordings import Wordings, holds_lists

SPLITS = ("train", "test", "gen")  # the demo's names: `test` validates training, and `gen` is set aside
_NESTED = frozenset([list, dict])


class Example(NamedTuple):
    """Sentences that mean the same, or do not. `same` is None where the label is missing."""

    sentences: list[str]
    same: bool | None = True


def read_examples(path: Path, recipe: Recipe) -> Iterator[Example]:
    """The examples in a table, or in a `.src` file and its `.trg`."""
    if path.suffix.lower() == ".src":
        return _aligned_lines(path, recipe.encoding)
    text, label = recipe.text_column, recipe.label_column
    table = read_table(path, recipe.encoding, (text, label), sheet=recipe.sheet)
    if text and label:
        return _intents(table, columns.faq_columns(table, text, label))
    verdict = table.column(label) if label else columns.find_verdict(table)
    if verdict is None and (table.format.has_schema or table.named("similar")):
        found = columns.faq_columns(table, text)
        if found.similar or table.format.has_schema:
            return _intents(table, found)
    if text:
        raise UserError("--text-column needs --label-column, which says which rows mean the same; add it")
    return _rows(table, verdict)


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


def _intents(table: Table, found: columns.Columns) -> Iterator[Example]:
    if found.label is None and not found.similar:
        raise UserError("has no intents to say which sentences mean the same; give pairs or groups", table.path)
    groups: dict[str, list[str]] = defaultdict(list)
    for question in read_questions(table, table.rows, found):
        if question.intent:
            groups[question.intent] += question.texts
        else:
            yield Example([], None)
    yield from map(Example, groups.values())


def _rows(table: Table, verdict: int | None) -> Iterator[Example]:
    ignored = columns.without_sentences(table, verdict)
    header = texts(table.header or ())
    lists = [column for column in range(table.width) if verdict is None and holds_lists(table, column)]
    wordings = Wordings(table, lists)
    for row in table.rows:
        if header and row.filled() == header:
            continue  # files joined end to end repeat their header
        cells = [wordings.split(cell) if column in lists else cell for column, cell in enumerate(row.cells)]
        sentences = _sentences(Row(row.line, cells), ignored, table.path)
        if verdict is None:
            if any(map(columns.NUMBER.fullmatch, sentences[2:])):
                raise UserError("has a label, but most rows have none; label every row or none", table.path, row.line)
            yield Example(sentences)
        elif (label := row.text(verdict).lower()) and label not in columns.VERDICTS:
            remedy = "write 1 for paraphrases and 0 for others, and quote a sentence that holds the separator"
            raise UserError(f"has the label {label!r}; {remedy}", table.path, row.line)
        else:
            yield Example(sentences, columns.VERDICTS.get(label))


def _sentences(row: Row, ignored: set[int], path: Path) -> list[str]:
    """A JSON cell may hold a whole list of sentences."""
    cells = []
    for column, cell in enumerate(row.cells):
        if column not in ignored:
            cells += cell if isinstance(cell, list) else [cell]
    if not _NESTED.isdisjoint(map(type, cells)):
        raise UserError("nests one record in another; put one flat record on each line", path, row.line)
    return [unmarked(text)[0] for text in texts(cells)]
