"""Reading users' files: plain or compressed, in any Chinese or Unicode encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias

from charset_normalizer import from_bytes
from xopen import xopen

from gaixie.errors import UserError

StrPath: TypeAlias = str | PathLike[str]

MAX_LINE = 1_000_000  # characters, in any file that is read line by line
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_SAMPLE_BYTES = 1 << 18
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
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


def detect_encoding(sample: bytes, path: StrPath) -> str:
    """The encoding of `sample`, which holds whole characters from the file at `path`."""
    # A few words of GB18030 are often valid Big5 too, and far more likely.
    candidates = ["utf_8", "utf_16", "utf_32", "gb18030", *(["big5"] if len(sample) > 64 else [])]
    match = from_bytes(sample, cp_isolation=candidates, threshold=1, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise UserError("is not text in UTF-8, UTF-16, GB18030 or Big5; name its encoding with --encoding", path)
    return match.encoding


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

    def __init__(self, stream: IO[bytes], path: StrPath) -> None:
        self._stream, self._path = stream, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except Exception as error:
            if getattr(error, "errno", None):  # the system's own failure
                raise
            raise UserError(f"is compressed and damaged ({error}); fetch or compress it again", self._path) from error
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_text(path: StrPath, encoding: str | None = None) -> Iterator[IO[str]]:
    """A file's text, with no byte-order mark and every line end as LF. The encoding is detected unless given."""
    with open_bytes(path) as stream:
        head = stream.peek()
        if len(head) == _SAMPLE_BYTES and not head.startswith(_WIDE_MARKS):
            head = head.rstrip(_CHARACTER_PARTS)
        encoding = encoding or detect_encoding(head, path)
        try:
            text = io.TextIOWrapper(stream, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
        except LookupError:
            raise UserError(f"--encoding {encoding} is unknown; try utf-8, gb18030, big5 or utf-16") from None
        try:
            yield text
        except UnicodeError as error:
            raise UserError(f"is not all {encoding} text; name its encoding with --encoding", path) from error


def read_lines(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """A file's lines without their ends. U+2028 and its like do not end a line."""
    with open_text(path, encoding) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            line = line.removesuffix("\n")
            if len(line) > MAX_LINE:
                raise UserError(f"is longer than {MAX_LINE:,} characters; put one record on each line", path, number)
            yield line.removeprefix("\ufeff")  # files joined with `cat` keep their marks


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
