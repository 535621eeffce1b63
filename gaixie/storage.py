"""Writing so that nothing is lost: files and directories appear whole or not at all.

Each of our directories holds a manifest with its kind, its format number and a checksum of every file.
"""

import ctypes
import json
import os
import shutil
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from gaixie.errors import UserError
from gaixie.files import StrPath, real_path

MANIFEST = "manifest.json"
_MAX_CHECKED_BYTES = 1 << 28  # larger arrays are checked by size alone, so that mapping them stays instant


def check_output(path: StrPath, *, overwrite: bool, inputs: Iterable[StrPath | None] = ()) -> None:
    """The rule for every output: nothing is replaced without `overwrite`, and one of the command's inputs never is."""
    place = real_path(path)
    if not place.exists():
        return
    replaced = [place, *(place / name for name in _stored_files(place))]
    for source in filter(None, inputs):
        if Path(source).exists() and any(file.exists() and file.samefile(source) for file in replaced):
            raise UserError("is both an input and the output; name another output", source)
    if not overwrite and not _is_empty_folder(place):
        raise UserError("exists already; name another output, or add --overwrite", path)


@dataclass(frozen=True)
class Kind:
    """A kind of directory that we store, and the format number that this release writes for it."""

    name: str
    format: int

    def holds(self, directory: StrPath) -> bool:
        """Whether a directory says that it is of this kind."""
        return _manifest(directory).get("kind") == self.name

    def read(self, directory: StrPath, *, editable: Collection[str] = ()) -> dict[str, Any]:
        """The manifest, once every file but the `editable` ones is known to be as we wrote it."""
        directory = Path(directory)
        if not self.holds(directory):
            raise UserError(f"is not a {self.name} directory: it has no valid {MANIFEST}; check the path", directory)
        manifest = _manifest(directory)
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

    def is_untouched(self, directory: StrPath) -> bool:
        """Whether a directory is of this kind, and every file is as we wrote it."""
        with suppress(UserError):
            return bool(self.read(directory))
        return False

    def check_writable(self, directory: StrPath, *, replace: bool, inputs: Iterable[StrPath | None] = ()) -> None:
        """`check_output` for a directory. One of another kind, or a folder of the user's, is never replaced."""
        place = real_path(directory)
        is_vacant = not place.exists() or _is_empty_folder(place) or _manifest(place).get("removed") == self.name
        if not is_vacant and not self.holds(place):
            raise UserError(f"exists and is not a {self.name} directory; name a new or empty folder", directory)
        check_output(directory, overwrite=replace or is_vacant, inputs=inputs)

    @contextmanager
    def write(self, directory: StrPath, fields: dict[str, Any]) -> Iterator[Path]:
        """A folder to fill, which then takes the place of `directory` in one step.

        `fields` go into the manifest as they stand at the end. The user's added files stay, and so do all modes.
        """
        directory = real_path(directory)
        with writer_lock(directory):
            self.check_writable(directory, replace=True)
            draft = draft_of(directory)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(0o700 if directory.exists() else 0o777)  # the old one may be private
            try:
                yield draft
                files = {_name(file, draft): _describe(file) for file in _files_in(draft)}
                manifest = {"kind": self.name, "format": self.format, **fields, "files": files}
                text = json.dumps(manifest | {"checksum": _checksum(manifest)}, ensure_ascii=False, indent=2)
                (draft / MANIFEST).write_text(text + "\n", "utf-8")
                for file in _files_in(draft):
                    _flush(file)
                _install(draft, directory)
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def remove(self, directory: Path) -> None:
        """Delete what we wrote in a directory of this kind, and any draft of it. The user's added files stay."""
        shutil.rmtree(draft_of(directory), ignore_errors=True)
        if self.holds(directory):
            files = _stored_files(directory)
            with atomic_file(directory / MANIFEST) as manifest:  # lets a later write use the folder again
                manifest.write(json.dumps({"removed": self.name}).encode())
            _delete(directory, files - {MANIFEST})
            if list(directory.iterdir()) == [directory / MANIFEST]:
                shutil.rmtree(directory)


@contextmanager
def writer_lock(path: StrPath) -> Iterator[None]:
    """Refuse any other writer to `path` meanwhile. It nests, and the system frees it if the process dies."""
    path = real_path(path)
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
    path = real_path(path)
    if path.exists() and not path.is_file():
        raise UserError("is a folder or a device; name a file", path)
    with writer_lock(path):
        draft = draft_of(path)
        try:
            with draft.open("wb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                yield file
            _flush(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """Where `path` is put together. The next writer clears whatever a killed one left there."""
    return path.with_name(f".{path.name}.draft")


def _manifest(directory: StrPath) -> dict[str, Any]:
    """Unchecked, and empty if there is none."""
    with suppress(OSError, ValueError):
        if isinstance(manifest := json.loads(Path(directory, MANIFEST).read_bytes()), dict):
            return manifest
    return {}


def _stored_files(directory: Path) -> set[str]:
    """The names of the files that we wrote there, as against those that the user added."""
    if not isinstance(listed := _manifest(directory).get("files"), dict):
        return {MANIFEST}
    return {MANIFEST} | (listed.keys() & {_name(file, directory) for file in _files_in(directory)})


def _name(file: Path, directory: Path) -> str:
    return file.relative_to(directory).as_posix()


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _files_in(directory: Path) -> list[Path]:
    return sorted(file for file in directory.rglob("*") if file.is_file())


def _describe(file: Path) -> dict[str, int]:
    size = file.stat().st_size
    return {"bytes": size} | ({"crc32": zlib.crc32(file.read_bytes())} if size <= _MAX_CHECKED_BYTES else {})


def _checksum(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())


def _flush(file: Path) -> None:
    with file.open("rb" if os.name == "posix" else "rb+") as stream:
        os.fsync(stream.fileno())


def _install(draft: Path, directory: Path) -> None:
    """Put a finished draft in the place of `directory`, with the modes and the added files that it had."""
    if not directory.exists():
        draft.rename(directory)
        return
    stored = _stored_files(directory)
    for path in (*draft.rglob("*"), draft):
        twin = directory / path.relative_to(draft)
        model = twin if twin.exists() or path.is_dir() else directory / MANIFEST
        if model.exists():
            shutil.copymode(model, path)
    if _is_empty_folder(directory) or Path.cwd().is_relative_to(directory):
        _move_files(draft, directory, stored)  # a swap would leave the user's shell in a deleted folder
        return

    def skipped(folder: str, names: list[str]) -> list[str]:
        paths = [Path(folder, name).relative_to(directory) for name in names]
        return [path.name for path in paths if path.as_posix() in stored or (draft / path).is_file()]

    shutil.copytree(directory, draft, symlinks=True, ignore=skipped, dirs_exist_ok=True)
    _exchange(draft, directory)


def _move_files(draft: Path, directory: Path, stored: set[str]) -> None:
    """File by file, the manifest last, so that its checksums expose an interruption."""
    names = sorted((_name(file, draft) for file in _files_in(draft)), key=lambda name: name == MANIFEST)
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft / name, directory / name)
    _delete(directory, stored.difference(names))


def _delete(directory: Path, names: Iterable[str]) -> None:
    """Delete files, and the folders that this empties."""
    for name in names:
        (directory / name).unlink()
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):
                (directory / folder).rmdir()


def _exchange(first: Path, second: Path) -> None:
    """Swap two directories: atomically on Linux and macOS, by three renames where the file system cannot."""
    a, b, here, swap = os.fsencode(first), os.fsencode(second), -100, 2
    if sys.platform == "linux" and ctypes.CDLL(None).renameat2(here, a, here, b, swap) == 0:
        return
    if sys.platform == "darwin" and ctypes.CDLL(None).renamex_np(a, b, swap) == 0:
        return
    aside = second.rename(second.with_name(f".{second.name}.previous"))
    first.rename(second)
    aside.rename(first)
