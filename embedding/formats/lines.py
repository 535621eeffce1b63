"""Lines of numbers, as word2vec's and Paddle's text formats hold them."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import orjson

from embedding.formats.archives import open_vectors
from embedding.formats.blocks import BLOCK_BYTES
from gaixie.errors import UserError
from gaixie.files import MAX_LINE, StrPath, open_bytes, open_text

NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE)
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


@dataclass(frozen=True)
class Lines:
    """A run of parsed lines."""

    numbers: list[int]  # in the file, from 1
    heads: list[bytes]  # what stands before each line's values
    rows: np.ndarray  # [n, D] float32


def is_wide(path: StrPath, encoding: str | None) -> bool:
    """Whether a file is in UTF-16 or UTF-32, where even digits are not plain ASCII."""
    with open_bytes(path) as stream:
        return stream.peek().startswith(_WIDE_MARKS) or bool(re.match(r"(?i)utf.?(16|32)", encoding or ""))


def read_chunks(path: StrPath, encoding: str | None) -> Iterator[bytes]:
    """A file's bytes without a byte-order mark; wide text comes as UTF-8."""
    if is_wide(path, encoding):
        with open_text(path, encoding) as text:
            yield from iter(lambda: text.read(BLOCK_BYTES).encode(), b"")
    else:
        with open_vectors(path) as stream:
            first = stream.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
            for chunk in chain([first], iter(lambda: stream.read(BLOCK_BYTES), b"")):
                yield chunk if b"\n" in first else chunk.replace(b"\r", b"\n")  # lines that end in CR alone


def split_header(chunk: bytes, header: re.Pattern[bytes]) -> tuple[list[int], bytes]:
    """The header's numbers, if there is one, and the text with that line left blank so that line numbers hold."""
    if not (match := header.match(chunk)):
        return [], chunk
    return [int(number) for number in match.groups()], b"\n" * match[0].count(b"\n") + chunk[match.end() :]


def first_lines(chunk: bytes, count: int) -> list[bytes]:
    """Up to `count` lines that are not blank."""
    lines = chunk[:MAX_LINE].split(b"\n")
    if len(chunk) > MAX_LINE and len(lines) > 1:
        lines.pop()  # cut short
    return [line for line in lines if line.strip()][:count]


def parse(chunks: Iterable[bytes], dim: int, separator: bytes, path: StrPath) -> Iterator[Lines]:
    """Every line that is not blank. The first one that does not end in `dim` finite numbers is refused."""
    from embedding.formats.parsing import parse_lines  # Numba takes a while to import

    done = 0
    for text, ends in _whole_lines(chunks, BLOCK_BYTES // dim, path):
        rows = np.empty((len(ends), dim), np.float32)
        counts, stops = parse_lines(np.frombuffer(text, np.uint8), ends, ord(separator), rows)
        starts = np.append(0, ends[:-1] + 1)
        faults = np.flatnonzero((counts >= 0) & (counts < dim))
        # The rows before a fault come first, for a reader that wants no more than those.
        good = np.flatnonzero(counts[: faults[0] if len(faults) else None] == dim)
        heads = [text[start:stop] for start, stop in zip(starts[good].tolist(), stops[good].tolist(), strict=True)]
        yield Lines((good + done + 1).tolist(), heads, rows[good])
        for line in faults[:1]:
            rest = text[starts[line] : stops[line]].replace(separator, b" ").split()
            after = f" after {rest[-1][:40].decode(errors='replace')!r}" if rest else ""
            found = f"expected {dim} finite numbers, found {counts[line]}{after}"
            raise UserError(f"{found}; correct or remove the line, or fetch the file again", path, done + line + 1)
        done += len(ends)


def format_rows(rows: np.ndarray, separator: bytes) -> list[bytes]:
    """Each row as text, in the fewest digits that read back as the same float32."""
    text = orjson.dumps(np.ascontiguousarray(rows, np.float32), option=orjson.OPT_SERIALIZE_NUMPY)
    return [row.replace(b",", separator) for row in text[2:-2].split(b"],[")]


def _whole_lines(chunks: Iterable[bytes], most: int, path: StrPath) -> Iterator[tuple[bytes, np.ndarray]]:
    """Runs of at most `most` lines, each with the positions of its line ends."""
    rest, done = b"", 0
    for chunk in chunks:
        text, start = rest + chunk, 0
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
        for first in range(0, len(ends), most):
            run = ends[first : first + most]
            yield text[start : run[-1]], run - start
            start = run[-1] + 1
        rest, done = text[start:], done + len(ends)
        if len(rest) > MAX_LINE:
            raise UserError(f"is longer than {MAX_LINE:,} bytes; put one vector on each line", path, done + 1)
    if rest:
        yield rest, np.array([len(rest)])
