"""word2vec's text and binary files. fastText's `.vec` is the same text, and GloVe's lacks only the header."""

import codecs
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, takewhile
from pathlib import Path
from statistics import median_low, mode
from typing import IO

import numpy as np
from xopen import xopen

from embedding.formats import lines
from embedding.formats.blocks import Block, check_count, check_dim, check_finite, spans
from embedding.vocabulary import with_underscores
from gaixie.errors import UserError
from gaixie.files import COMPRESSED, StrPath, detect_encoding
from gaixie.storage import atomic_file

log = logging.getLogger(__name__)

HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
MAX_WORD_BYTES = 10_000
_UNWRITABLE = re.compile(r"[\0 \t\n\r\v\f]|\A\Z")


def read_text(path: StrPath, encoding: str | None = None) -> Iterator[Block]:
    """The blocks of a text file, with or without the header line."""
    chunks = lines.read_chunks(path, encoding)
    header, first = lines.split_header(next(chunks, b""), HEADER)
    widths = [_width(line) for line in lines.first_lines(first, 50)]
    count, dim = header or (None, mode(widths or [1]))
    check_dim(dim, path)
    if widths and min(widths) > dim:
        raise UserError(f"its header promises {dim} values a word, but rows hold {mode(widths)}; correct it", path)
    decode, found = WordDecoder(path, "utf-8" if lines.is_wide(path, encoding) else encoding, "line"), 0
    for run in lines.parse(chain([first], chunks), dim, b" ", path):
        words = [head.strip(b" \t") or b" " for head in run.heads]
        for line, head, word, row in zip(run.numbers, run.heads, words, run.rows, strict=True):
            if not head or ((b" " in word or b"\t" in word) and _ends_in_value(word, row)):
                held = _width(head) + dim if head else dim - 1
                raise UserError(f"expected a word and {dim} values, found {held}; correct the line", path, line)
        found += len(words)
        yield decode(words, run.rows, run.numbers)
    check_count(count, found, "rows", path)


def read_binary(path: StrPath, encoding: str | None = None) -> Iterator[Block]:
    """The blocks of a binary file, with or without a line end after each row."""
    chunks = lines.read_chunks(path, None)
    (count, dim), first = lines.split_header(next(chunks), HEADER)
    check_dim(dim, path)
    decode, found, rest = WordDecoder(path, encoding, "row"), 0, b""
    for chunk in chain([first], chunks):
        data, at, words, values = rest + chunk, 0, [], []
        while 0 <= (space := data.find(b" ", at, at + MAX_WORD_BYTES)) < len(data) - 4 * dim:
            words.append(data[at:space].lstrip(b"\n"))
            at = space + 1 + 4 * dim
            values.append(data[space + 1 : at])
        rows = np.frombuffer(b"".join(values), "<f4").reshape(-1, dim)
        check_finite(rows, found, path)
        yield decode(words, rows, range(found + 1, found + len(words) + 1))
        found, rest = found + len(words), data[at:]
        if len(rest) > MAX_WORD_BYTES + 4 * dim:
            raise UserError(f"row {found + 1:,} has no word of under {MAX_WORD_BYTES:,} bytes; fetch it again", path)
    check_count(count, found, "whole rows", path)
    if rest.strip():
        raise UserError(f"holds {len(rest):,} bytes after the {count:,} rows of its header; fetch it again", path)


def write_text(path: StrPath, words: Sequence[str], matrix: np.ndarray) -> None:
    """Write the header, then a word and its values on each line."""
    _write(path, words, matrix, (row for span in spans(*matrix.shape) for row in lines.format_rows(matrix[span], b" ")))


def write_binary(path: StrPath, words: Sequence[str], matrix: np.ndarray) -> None:
    """Write the header, then each word and its little-endian float32 values."""
    _write(path, words, matrix, (row.tobytes() for row in matrix.astype("<f4", copy=False)))


def _write(path: StrPath, words: Sequence[str], matrix: np.ndarray, rows: Iterable[bytes]) -> None:
    words = with_underscores(words, _UNWRITABLE)
    with _output(path) as file:
        file.write(b"%d %d\n" % matrix.shape)
        file.writelines(b"%s %s\n" % (word.encode(), row) for word, row in zip(words, rows, strict=True))


@contextmanager
def _output(path: StrPath) -> Iterator[IO[bytes]]:
    """A file to fill, compressed if its name says so."""
    ending = Path(path).suffix.lower()
    with (
        atomic_file(path) as file,
        xopen(file, "wb", format=ending[1:], threads=0) if ending in COMPRESSED else nullcontext(file) as stream,
    ):
        yield stream


def _width(line: bytes) -> int:
    """How many numbers end a line, after its word."""
    fields = line.split()[0 if line.startswith(b" ") else 1 :]  # the word may itself be a space
    return sum(1 for _ in takewhile(lines.NUMBER.fullmatch, reversed(fields)))


def _ends_in_value(word: bytes, row: np.ndarray) -> bool:
    """Whether a word's last part is written like the row's values: `猫 0.1234`, but not `iPhone 15` or `Web 2.0`."""
    parts = word.split()
    if len(parts) < 2 or not lines.NUMBER.fullmatch(last := parts[-1]):
        return False
    usual = median_low(len(np.format_float_positional(value).partition(".")[2]) for value in row)
    return last.startswith((b"-", b"0.")) or len(last.partition(b".")[2]) >= min(usual, 3)


class WordDecoder:
    """Turns a file's words into text. The encoding is judged once, from the first ones.

    A word with invalid bytes is named and left out. Many such words mean a wrong encoding, and are refused.
    """

    def __init__(self, path: StrPath, encoding: str | None, unit: str) -> None:
        self.path, self.encoding, self.unit = path, encoding, unit

    def __call__(self, raw: list[bytes], rows: np.ndarray, numbers: Sequence[int]) -> Block:
        if raw and not self.encoding:
            self.encoding = self._detect(raw[:5000])
        encoding = self.encoding or "utf-8"
        try:
            words = [_decoded(word, encoding) for word in raw]
        except LookupError:
            raise UserError(f"--encoding {encoding} is unknown; try utf-8, gb18030, big5 or utf-16") from None
        invalid = [row for row, word in enumerate(words) if word is None]
        spoilt = [row for row in invalid if not _is_cut(raw[row], encoding)]
        if not _are_few(len(spoilt), raw):
            place = f"the word of {self.unit} {numbers[spoilt[0]]:,}"
            raise UserError(f"{place} is not {encoding}; name the encoding with --encoding", self.path)
        for row in invalid:
            fault = f"is not {encoding}" if row in spoilt else "is cut in the middle of a character"
            log.warning("%s: the word of %s %s %s, and is left out", self.path, self.unit, f"{numbers[row]:,}", fault)
        return [word for word in words if word is not None], np.delete(rows, invalid, axis=0) if invalid else rows

    def _detect(self, raw: list[bytes]) -> str:
        whole = [word for word in raw if not _is_cut(word, "utf-8")]
        for encoding in ("utf-8", "gb18030"):
            valid = [word for word in whole if _decoded(word, encoding) is not None]
            if _are_few(len(whole) - len(valid), whole):
                return detect_encoding(b"\n".join(valid), self.path)
        return detect_encoding(b"\n".join(whole), self.path)


def _are_few(faults: int, words: list[bytes]) -> bool:
    """Whether so many invalid words are accidents: one among several that are not ASCII, or a hundredth of them."""
    if not faults:
        return True
    telling = sum(not word.isascii() for word in words)
    return (faults == 1 and telling > 2) or 100 * faults <= telling


def _decoded(word: bytes, encoding: str) -> str | None:
    try:
        return word.decode(encoding)
    except UnicodeError:
        return None


def _is_cut(word: bytes, encoding: str) -> bool:
    """Whether a word is valid up to an unfinished last character, as word2vec.c leaves long ones."""
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        decoder.decode(word)
    except UnicodeError:
        return False
    return bool(decoder.getstate()[0])
