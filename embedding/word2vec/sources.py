"""The texts to learn from: files, folders or sentences, cut into words a block at a time."""

import io
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeAlias

from gaixie.errors import UserError
from gaixie.files import COMPRESSED, StrPath, open_text, suffix, visible_files
from gaixie.progress import progress
from gaixie.segmenting import Segmenter, is_segmented, read_terms
from gaixie.storage import MANIFEST

log = logging.getLogger(__name__)

Sources: TypeAlias = StrPath | Iterable[StrPath] | Iterable[Sequence[str]]
Terms: TypeAlias = StrPath | Iterable[str] | None
Text: TypeAlias = Iterator[tuple[bytes, list[str]]]  # each block as it was read, and as it was cut

_BLOCK = 1 << 18  # characters; files are not read by line, since one line may hold a whole corpus
_PACKING = 3.5  # how much text usually shrinks when compressed, for the progress bar
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_FILE_NAME = re.compile(r"[^\s]*\.[A-Za-z]{2,5}2?|[.~]?/.*")
_ADDRESS = re.compile(r"(?a)\b(?:[\w.+-]{1,64}@[\w-]+\.[\w.-]+|(?:https?://|www\.)[!-~]+)")
_LONG_NUMBER = re.compile(r"\d(?:-?\d){6}")


def is_private(word: str) -> bool:
    """Whether a word holds an e-mail or web address, or a number as long as a phone number or an order id."""
    return not word.isalpha() and bool(_LONG_NUMBER.search(word) or _ADDRESS.search(word))


def terms_of(user_dict: Terms, encoding: str | None) -> list[str]:
    """The terms in a file, or in a list."""
    if isinstance(user_dict, str | os.PathLike):
        return read_terms(user_dict, encoding)
    terms = [] if user_dict is None else list(user_dict)
    if not all(isinstance(term, str) for term in terms):
        raise UserError("user_dict holds something other than strings; give one file, or a list of terms")
    return [term.strip() for term in terms if term.strip()]


def read_texts(sources: Sources, segmenter: Segmenter, detect: bool, encoding: str | None) -> Iterator[Text]:
    """A text for each file, or one for all the sentences. With `detect`, segmented text is not cut again."""
    items: list = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    at_spaces, done, segmented = Segmenter("none", segmenter.terms), 0, 0

    def read(file: Path) -> Text:
        with open_text(file, encoding) as stream:
            yield from cut(stream)

    def cut(stream: IO[str]) -> Text:
        nonlocal done, segmented
        chosen = segmenter
        for number, block in enumerate(_blocks(stream)):
            if number == 0 and detect and segmenter.name != "char" and is_segmented(block.split("\n")):
                chosen, segmented = at_spaces, segmented + 1
            data = block.encode(errors="replace")
            if chosen.name != "none":  # which would cut an address into parts that `is_private` cannot recognise
                block = _ADDRESS.sub(lambda match: match[0] if match[0] in segmenter.terms else " ", block)
            yield data, chosen.pieces(block)
            advance(done := done + len(data))

    if not isinstance(sources, str) and not _are_paths(items):
        sentences = "\n".join(map(_as_line, items))
        with progress("reading", 3 * len(sentences)) as advance:
            yield cut(io.StringIO(sentences, None))
        return
    files = [file for item in items for file in _files_of(Path(item))]
    expected = sum(file.stat().st_size * (_PACKING if file.suffix in COMPRESSED else 1) for file in files)
    with progress("reading", expected) as advance:
        yield from map(read, files)
    if segmented:
        log.info("%d of %d files taken as already segmented; --segmenter overrides that", segmented, len(files))


def _are_paths(items: list) -> bool:
    """Judged by half of the first items, since a chat line may be `.` and a file's name may be mistyped."""

    def is_path(item: object) -> bool:
        if isinstance(item, str):
            return os.path.exists(item) or bool(_FILE_NAME.fullmatch(item))  # noqa: PTH110 (never raises)
        return isinstance(item, os.PathLike)

    return 2 * sum(map(is_path, items[:100])) >= len(items[:100])


def _as_line(sentence: object) -> str:
    """A sentence or its words as text. An empty cell of a table (None, NaN) is an empty line."""
    if isinstance(sentence, str):
        return sentence
    return " ".join(map(str, sentence)) if isinstance(sentence, Iterable) else ""


def _files_of(source: Path) -> list[Path]:
    if not source.exists():
        raise UserError("no such file or folder; check the path", source)
    found = visible_files(source) if source.is_dir() else [source]
    # Vectors and models are often kept beside the text they came from.
    stored = {file.parent for file in found if file.name == MANIFEST}
    found = [file for file in found if stored.isdisjoint(file.parents)]
    if not found:
        raise UserError(f"holds no text files, or is a stored result with a {MANIFEST}; name your text", source)
    for file in found:
        if suffix(file) in _WORKBOOKS:
            raise UserError("is a workbook; save its column of sentences as a text file, one a line", file)
    return found


def _blocks(text: IO[str]) -> Iterator[str]:
    """A text in blocks that end with a line, or failing that with a sentence or a word."""
    rest = ""
    while block := text.read(_BLOCK):
        # Files joined with `cat` keep their marks, and wide or no-break spaces part words like any other.
        rest += block.replace("\ufeff", "").replace("\u3000", " ").replace("\xa0", " ")
        if len(block) == _BLOCK:
            end = next((at + 1 for mark in "\n。 \t" if (at := rest.rfind(mark, _BLOCK // 2)) >= 0), len(rest))
            yield rest[:end]
            rest = rest[end:]
    if rest.strip():
        yield rest
