"""Text as word ids in a temporary file, so that memory follows the vocabulary and not the corpus."""

import logging
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np

from gaixie.errors import UserError
from gaixie.files import COMPRESSED, StrPath, open_text, visible_files
from gaixie.progress import progress
from gaixie.segmenting import Segmenter, is_segmented
from gaixie.storage import MANIFEST

log = logging.getLogger(__name__)

Sources: TypeAlias = StrPath | Iterable[StrPath]

LINE_END, NO_ROW = -1, -2
_BLOCK = 1 << 18  # characters; files are not read by line, since one line may hold a whole corpus
_PACKING = 3.5  # how much text usually shrinks when compressed, for the progress bar


class Corpus:
    """Ids number the words in order of appearance. Id 0 is the line end; it and other blanks count as never seen."""

    def __init__(self, blocks: Iterable[list[str]], file: IO[bytes]) -> None:
        ids = defaultdict(count(1).__next__, {"\n": 0})
        counts = np.zeros(1, np.int64)
        for pieces in blocks:
            block = np.fromiter(map(ids.__getitem__, pieces), np.int32, len(pieces))
            if len(ids) > len(counts):
                counts = np.pad(counts, (0, len(ids)))
            np.add.at(counts, block, 1)
            file.write(block.tobytes())
        self.words = list(ids)
        self.counts = counts[: len(ids)] * np.array([bool(word.strip()) for word in ids])  # [words]
        self._file, self._lock, self._length = file, threading.Lock(), file.tell() // 4
        self._stretch = min(max(self._length // 512, 1 << 10), 1 << 15)  # short enough to shuffle a small corpus well
        self.stretches = -(-self._length // self._stretch)

    def stretch(self, number: int) -> np.ndarray:
        """One of the equal parts in which threads take the corpus, as a fresh array of ids."""
        with self._lock:
            self._file.seek(4 * self._stretch * number)
            return np.frombuffer(bytearray(self._file.read(4 * self._stretch)), np.int32)

    def sample(self, most_ids: int) -> range:
        """The numbers of evenly spaced stretches, or of all in a small corpus."""
        return range(0, self.stretches, -(-self._length // most_ids))

    def rows_in(self, words: Sequence[str]) -> np.ndarray:
        """For each id its word's place in `words`, or LINE_END, or NO_ROW."""
        index = {word: row for row, word in enumerate(words)}
        rows = np.array([index.get(word, NO_ROW) for word in self.words], np.int32)
        rows[self.counts == 0] = NO_ROW
        rows[0] = LINE_END
        return rows

    def counts_of(self, words: Sequence[str]) -> np.ndarray:
        """How often each of `words` occurs here."""
        rows, counts = self.rows_in(words), np.zeros(len(words), np.int64)
        counts[rows[rows >= 0]] = self.counts[rows >= 0]
        return counts


@contextmanager
def read_corpus(
    sources: Sources, segmenter: Segmenter, folder: Path, *, detect: bool = True, encoding: str | None = None
) -> Iterator[Corpus]:
    """The text of files and folders. With `detect`, a file whose words are parted by spaces is not cut again.

    The ids lie in `folder`, as the system's own temporary folder is often held in memory.
    """
    files = _files_of(sources)
    with tempfile.TemporaryFile(dir=folder) as file:
        corpus = Corpus(_cut(files, segmenter, detect, encoding), file)
        log.info("read %s words, %s distinct", f"{corpus.counts.sum():,}", f"{np.count_nonzero(corpus.counts):,}")
        yield corpus


def _files_of(sources: Sources) -> list[Path]:
    files = []
    for source in map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources):
        if not source.exists():
            raise UserError("no such file or folder; check the path", source)
        found = visible_files(source) if source.is_dir() else [source]
        # Vectors and models are often kept beside the text they came from.
        stored = {file.parent for file in found if file.name == MANIFEST}
        found = [file for file in found if stored.isdisjoint(file.parents)]
        if not found:
            raise UserError(f"holds no text files, or is a stored result with a {MANIFEST}; name your text", source)
        files += found
    return files


def _cut(files: list[Path], segmenter: Segmenter, detect: bool, encoding: str | None) -> Iterator[list[str]]:
    at_spaces, done, segmented = Segmenter("none", segmenter.terms), 0, 0
    expected = sum(file.stat().st_size * (_PACKING if file.suffix in COMPRESSED else 1) for file in files)
    with progress("reading", expected) as advance:
        for file in files:
            with open_text(file, encoding) as text:
                chosen = segmenter
                for number, block in enumerate(_blocks(text)):
                    if number == 0 and detect and segmenter.name != "char" and is_segmented(block.split("\n")):
                        chosen, segmented = at_spaces, segmented + 1
                    yield chosen.pieces(block)
                    advance(done := done + len(block.encode()))
            yield ["\n"]
    if segmented:
        log.info("%d of %d files taken as already segmented; --segmenter overrides that", segmented, len(files))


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
