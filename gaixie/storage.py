"""Writing so that nothing is lost: files and directories appear whole or not at all.

Each of our directories holds a manifest with its kind, its format number and a checksum of every file.
"""

import ctypes
import json
import os
import shutil
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from gaixie.errors import UserError
from gaixie.files import StrPath

MANIFEST = "manifest.json"
_MAX_CHECKED_BYTES = 1 << 28  # larger arrays are checked by size alone, so that mapping them stays instant


@dataclass(frozen=True)
class Kind:
    """A kind of directory that we store, and the format number that this release writes for it."""

    name: str
    format: int

    def holds(self, directory: StrPath) -> bool:
        """Whether a directory says that it is of this kind."""
        try:
            return bool(json.loads((Path(directory) / MANIFEST).read_bytes())["kind"] == self.name)
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def read(self, directory: StrPath, *, editable: Collection[str] = ()) -> dict[str, Any]:
        """The manifest, once every file but the `editable` ones is known to be as we wrote it."""
        directory = Path(directory)
        if not self.holds(directory):
            raise UserError(f"is not a {self.name} directory: it has no valid {MANIFEST}; check the path", directory)
        manifest: dict[str, Any] = json.loads((directory / MANIFEST).read_bytes())
        if isinstance(number := manifest.get("format"), int) and number > self.format:
            raise UserError(f"has format {number}, newer than this release's {self.format}; upgrade gaixie", directory)
        damaged = "was cut short, altered or removed; restore it from a copy, or make it again"
        if manifest.pop("checksum", None) != _checksum(manifest):
            raise UserError(damaged, directory / MANIFEST)
        for name, expected in manifest["files"].items():
            file = directory / name
            if not file.is_file() or (name not in editable and _describe(file) != expected):
                raise UserError(damaged, file)
        return manifest

    def check_writable(self, directory: StrPath, *, replace: bool) -> None:
        """Refuse a place that holds anything, unless it is of this kind and may be replaced."""
        directory = Path(directory)
        if self.holds(directory):
            if not replace:
                raise UserError(f"holds a {self.name} directory; name another, or add --overwrite", directory)
        elif directory.exists() and (directory.is_file() or any(directory.iterdir())):
            raise UserError(f"exists and is not a {self.name} directory; name a new or empty folder", directory)

    @contextmanager
    def write(self, directory: StrPath, fields: dict[str, Any]) -> Iterator[Path]:
        """A folder to fill, which then takes the place of `directory` in one step.

        `fields` go into the manifest as they stand at the end. Files that the user added to the old directory stay.
        """
        directory = Path(directory).resolve()
        with writer_lock(directory):
            self.check_writable(directory, replace=True)
            draft = draft_of(directory)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
                files = {file.relative_to(draft).as_posix(): _describe(file) for file in _files_in(draft)}
                manifest = {"kind": self.name, "format": self.format, **fields, "files": files}
                text = json.dumps(manifest | {"checksum": _checksum(manifest)}, ensure_ascii=False, indent=2)
                (draft / MANIFEST).write_text(text + "\n", "utf-8")
                for file in _files_in(draft):
                    _flush(file)
                if self.holds(directory):
                    _copy_additions(directory, draft)
                    _exchange(draft, directory)
                else:
                    draft.replace(directory)
            finally:
                shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def writer_lock(path: StrPath) -> Iterator[None]:
    """Refuse any other writer to `path` meanwhile. It nests, and the system frees it if the process dies."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise UserError("is being written by another command; wait for it, or name another place", path) from None
    try:
        yield
    finally:
        if lock.lock_counter == 1 and os.name == "posix":
            Path(lock.lock_file).unlink(missing_ok=True)  # safe while held: filelock retries on an unlinked file
        lock.release()


@contextmanager
def atomic_file(path: StrPath) -> Iterator[IO[bytes]]:
    """A file to fill, which then takes the place of `path` in one step."""
    path = Path(path).resolve()
    if path.exists() and not path.is_file():
        raise UserError("is a folder or a device; name a file", path)
    with writer_lock(path):
        draft = draft_of(path)
        try:
            with draft.open("wb") as file:
                yield file
            _flush(draft)
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """Where `path` is put together. The next writer clears whatever a killed one left there."""
    return path.with_name(f".{path.name}.draft")


def _files_in(directory: Path) -> list[Path]:
    return sorted(file for file in directory.rglob("*") if file.is_file())


def _describe(file: Path) -> dict[str, int]:
    size = file.stat().st_size
    return {"bytes": size} | ({"crc32": zlib.crc32(file.read_bytes())} if size <= _MAX_CHECKED_BYTES else {})


def _checksum(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())


def _flush(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


def _copy_additions(old: Path, new: Path) -> None:
    ours = json.loads((old / MANIFEST).read_bytes()).get("files", {})

    def skipped(folder: str, names: list[str]) -> list[str]:
        paths = [Path(folder, name).relative_to(old) for name in names]
        return [path.name for path in paths if path.as_posix() in ours or (new / path).is_file()]

    shutil.copytree(old, new, symlinks=True, ignore=skipped, dirs_exist_ok=True)


def _exchange(first: Path, second: Path) -> None:
    """Swap two directories: atomically on Linux and macOS, by three renames where the file system cannot."""
    a, b, here, swap = os.fsencode(first), os.fsencode(second), -100, 2
    if sys.platform == "linux" and ctypes.CDLL(None).renameat2(here, a, here, b, swap) == 0:
        return
    if sys.platform == "darwin" and ctypes.CDLL(None).renamex_np(a, b, swap) == 0:
        return
    aside = second.rename(second.with_name(f"{second.name}.previous"))
    first.rename(second)
    aside.rename(first)
