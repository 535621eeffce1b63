"""Our own directory: `words.json`, `vectors.npy` and a manifest. It holds any word and opens by memory map."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gaixie.errors import UserError
from gaixie.files import StrPath, bundled
from gaixie.storage import Kind

KIND = Kind("word vector", 2)  # format 1 listed the unpublished words in clear
DEFAULT = bundled(str(Path(__file__).parent), "vectors")
WORDS, VECTORS = "words.json", "vectors.npy"
TRAINING = "training"  # the folder, and the manifest's entry, that only updates need


def locate(path: StrPath | None) -> StrPath:
    """The embedded vectors for None, and for the name `embedded` unless a file has that name."""
    return DEFAULT if path is None or (str(path) == "embedded" and not Path(path).exists()) else path


def read_arrays(directory: StrPath) -> tuple[list[str], np.ndarray]:
    """The words and their [V, D] float32 matrix. Integer values are multiplied by the manifest's `scale`."""
    manifest = KIND.read(directory)
    try:
        words = json.loads(Path(directory, WORDS).read_bytes())
        matrix = np.asarray(np.load(Path(directory, VECTORS), mmap_mode="r", allow_pickle=False))
        if matrix.ndim != 2 or len(matrix) != len(words):
            raise ValueError(f"{len(words):,} words beside a table of shape {matrix.shape}")
    except ValueError as error:
        raise UserError(f"is damaged ({error}); restore it from a copy, or make it again", directory) from error
    return words, matrix * np.float32(manifest["scale"]) if matrix.dtype == np.int8 else matrix


def listed_terms(path: StrPath) -> list[str]:
    """The terms that the user listed in training or in any update. A bare vector file has none."""
    path = locate(path)
    if not Path(path).exists():
        raise UserError("no such file or folder; check the path", path)
    return list(KIND.read(path).get(TRAINING, {}).get("terms", [])) if Path(path).is_dir() else []


def write_arrays(folder: Path, words: Sequence[str], matrix: np.ndarray) -> None:
    """Put the words and their matrix into a draft from `KIND.write`."""
    (folder / WORDS).write_text(json.dumps(list(words), ensure_ascii=False, indent=0) + "\n", "utf-8")
    np.save(folder / VECTORS, matrix if matrix.dtype == np.int8 else matrix.astype("<f4", copy=False))


def write(directory: StrPath, words: Sequence[str], matrix: np.ndarray) -> None:
    """Write a whole directory."""
    with KIND.write(directory, {}) as draft:
        write_arrays(draft, words, matrix)
