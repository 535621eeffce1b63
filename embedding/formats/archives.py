"""Reading the vector file inside a zip or tar archive, without unpacking it."""

import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import cast

from gaixie.errors import UserError
from gaixie.files import StrPath, open_bytes

_HEAD_BYTES = 1 << 18
# word2vec's header and a row after it, or GloVe's first row. A README or a list of counts starts with neither.
_VECTORS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\d+[ \t]+\d+[ \t\r]*\n\S|\S+(?:[ \t]+-?\d[-+.\deE]*+){2,}[ \t\r]*\n)")


@contextmanager
def open_vectors(path: StrPath) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of the one word2vec or GloVe file in an archive."""
    with open_bytes(path) as stream:
        head = stream.peek()
        is_zip, is_tar = head.startswith(b"PK\3\4"), head[257:262] == b"ustar"
        if not is_zip and not is_tar:
            yield stream
            return
        try:
            with closing(_zip_members(path) if is_zip else _tar_members(stream)) as members:
                found = ((name, member) for name, member in members if _VECTORS.match(member.peek()))
                name, member = next(found, (None, stream))
                if name is None:
                    raise UserError("is an archive or a workbook with no word2vec or GloVe file in it", path)
                yield member
                if other := next(found, None):
                    raise UserError(f"holds both {name} and {other[0]}; unpack the one that you want", path)
        except (
            tarfile.TarError,
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            RuntimeError,
            UnicodeError,
        ) as error:
            raise UserError(f"is an archive that cannot be read ({error}); fetch or unpack it", path) from error


def _zip_members(path: StrPath) -> Generator[tuple[str, io.BufferedReader], None, None]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as member:
                yield entry.filename, io.BufferedReader(cast(io.RawIOBase, member), _HEAD_BYTES)


def _tar_members(stream: io.BufferedReader) -> Generator[tuple[str, io.BufferedReader], None, None]:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=_HEAD_BYTES) as archive:
        for entry in archive:
            if entry.isfile():
                yield entry.name, io.BufferedReader(cast(io.RawIOBase, archive.extractfile(entry)), _HEAD_BYTES)
