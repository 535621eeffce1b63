"""Reading users' files: plain or compressed, in any Chinese or Unicode encoding."""

import codecs
import errno
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from xopen import xopen

from gaixie.charsets import WIDE_MARKS, detect_encoding
from gaixie.errors import UserError

StrPath: TypeAlias = str | os.PathLike[str]

MAX_LINE = 1_000_000  # characters, in any file that is read line by line
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_SAMPLE_BYTES = 1 << 18
_CHARACTER_PARTS = bytes(range(0x30, 0x100))  # in none of our narrow encodings is a lower byte part of a character
_QUOTED = re.compile(r'^"((?:[^"]|"")+)"(?:[\t,;].*)?$')
_WITH_NUMBER = re.compile(r"^(?![0-9,]+$)([^\t]+)[,;] ?[0-9]+$")


def suffix(path: StrPath) -> str:
    """The suffix that names a file's format: `Pairs.TSV.xz` gives `.tsv`."""
    name = Path(str(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED else name).suffix


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder in name order, without hidden ones such as `.DS_Store`."""
    litter = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith(litter) for part in path.relative_to(folder).parts)
    )


def real_path(path: StrPath) -> Path:
    """The absolute path behind any links, whether or not it exists yet."""
    try:
        Path(path).stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise UserError("is a link that leads back to itself; remove it, or name another place", path) from None
    return Path(path).resolve()


@contextmanager
def open_bytes(path: StrPath, buffer: int = _SAMPLE_BYTES) -> Iterator[io.BufferedReader]:
    """A file's bytes, decompressed if need be. A first `peek()` shows up to `buffer` of them."""
    if not Path(path).exists():
        raise UserError("no such file; check the path", path)
    if Path(path).is_dir():
        raise UserError("is a folder; name a file", path)
    with Path(path).open("rb") as raw, xopen(raw, "rb", threads=0) as stream:
        yield io.BufferedReader(_Unpacked(stream, path), buffer)


class _Unpacked(io.RawIOBase):
    """A stream whose damage is a `UserError`. Each decompressor that xopen may pick has exceptions of its own."""

    def __init__(self, stream: Any, path: StrPath) -> None:
        self._stream, self._path = stream, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(self._stream.read, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read_some(self) -> bytes:
        """What has arrived, without waiting for more."""
        return self._read(self._stream.read1, _SAMPLE_BYTES)

    def _read(self, read: Callable[[int], bytes], size: int) -> bytes:
        try:
            return read(size)
        except Exception as error:
            if getattr(error, "errno", None):  # the system's own failure
                raise
            raise UserError(f"is compressed and damaged ({error}); fetch or compress it again", self._path) from error


@contextmanager
def open_text(path: StrPath, encoding: str | None = None) -> Iterator[IO[str]]:
    """A file's text, with no byte-order mark and every line end as LF. The encoding is detected unless given."""
    with open_bytes(path) as stream:
        head = stream.peek()
        if len(head) == _SAMPLE_BYTES and not head.startswith(WIDE_MARKS):
            head = head.rstrip(_CHARACTER_PARTS)
        with _decoding(encoding or detect_encoding(head, path), path) as codec:
            yield io.TextIOWrapper(stream, codec)


@contextmanager
def _decoding(encoding: str, path: StrPath) -> Iterator[str]:
    """The codec to decode with. Its failure is a `UserError`."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        "".encode(codec)  # refuses codecs that are not for text, such as hex
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown; try utf-8, gb18030, big5 or utf-16") from None
    try:
        yield codec
    except UnicodeError as error:
        raise UserError(f"is not all {encoding} text; name its encoding with --encoding", path) from error


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """A file's lines without their ends. U+2028 and its like do not end a line."""
    with open_text(path, encoding) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            yield _checked_line(line.removesuffix("\n"), path, number)


def read_arriving_lines(pipe: IO[bytes], encoding: str | None = None) -> Iterator[list[str]]:
    """The lines of standard input in batches, each as soon as it has come. They are read as `read_lines` would."""
    name, number, rest = "standard input", 1, b""
    with xopen(pipe, "rb", threads=0) as unpacked:
        stream = _Unpacked(unpacked, name)
        while (data := stream.read_some()) or rest:
            rest += data
            is_wide = rest.startswith(WIDE_MARKS) or b"\0" in rest  # there a line cannot be cut at a byte
            end = len(rest) if not data else 0 if is_wide else rest.rfind(b"\n") + 1
            block, rest = rest[:end], rest[end:]
            if encoding is None and not (block.isascii() and b"\0" not in block):
                encoding = detect_encoding(block, name)
            with _decoding(encoding or "ascii", name) as codec:
                lines = [line.removesuffix("\n") for line in io.StringIO(block.decode(codec), None)]
            if lines:
                yield [_checked_line(line, name, at) for at, line in enumerate(lines, number)]
                number += len(lines)


def _checked_line(line: str, path: StrPath, number: int) -> str:
    if len(line) > MAX_LINE:
        raise UserError(f"is longer than {MAX_LINE:,} characters; put one record on each line", path, number)
    return line.removeprefix("\ufeff")  # files joined with `cat` keep their marks


def csv_as_tabs(lines: list[str]) -> list[str]:
    """A word list that a spreadsheet saved, with every line like `"退款"` or `退款,90`, as words that end in a tab."""
    for form in (_QUOTED, _WITH_NUMBER):
        if all(map(form.fullmatch, lines)):
            return [form.sub(r"\1\t", line).replace('""', '"') for line in lines]
    return lines


def bundled(package_file: str, name: str) -> Path:
    """A folder of `data/`: inside the package in a wheel, beside it in a checkout."""
    package = Path(package_file).parent
    return package / "data" / name if (package / "data" / name).is_dir() else package.parent / "data" / name
