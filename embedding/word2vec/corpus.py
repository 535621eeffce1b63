"""Text as word ids in a temporary file, so that memory follows the vocabulary and not the corpus."""

import hashlib
import logging
import tempfile
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

import numpy as np

from embedding.word2vec.sources import Sources, Text, is_private, read_texts
from gaixie.segmenting import Segmenter

log = logging.getLogger(__name__)

LINE_END, NO_ROW = -1, -2
_IDS_AT_ONCE = 1 << 20


class Corpus:
    """Ids number the words in order of appearance, and id 0 is the line end.

    Blanks count as never seen. So do long numbers and addresses, unless they are among the user's `terms`.
    """

    def __init__(self, texts: Iterable[Text], file: IO[bytes], terms: Collection[str] = ()) -> None:
        ids = defaultdict(count(1).__next__, {"\n": 0})
        counts = np.zeros(1, np.int64)
        self.texts: list[tuple[str, range]] = []  # each text's fingerprint, and where its ids lie
        for text in texts:
            start, fingerprint = file.tell() // 4, hashlib.sha256()
            for data, pieces in text:
                block = np.fromiter(map(ids.__getitem__, pieces), np.int32, len(pieces))
                if len(ids) > len(counts):
                    counts = np.pad(counts, (0, len(ids)))
                np.add.at(counts, block, 1)
                file.write(block.tobytes())
                fingerprint.update(data)
            file.write(np.int32(0).tobytes())
            self.texts.append((fingerprint.hexdigest()[:16], range(start, file.tell() // 4)))
        self.words = list(ids)
        counted = [bool(word.strip()) and (word in terms or not is_private(word)) for word in ids]
        self.counts = counts[: len(ids)] * np.array(counted)  # [words]
        self._file, self._lock, self._length = file, threading.Lock(), file.tell() // 4
        self._stretch = min(max(self._length // 512, 1 << 10), 1 << 15)  # short enough to shuffle a small corpus well
        self.stretches = -(-self._length // self._stretch)

    def stretch(self, number: int) -> np.ndarray:
        """One of the equal parts in which threads take the corpus, as a fresh array of ids."""
        return self._read(self._stretch * number, self._stretch)

    def sample(self, most_ids: int) -> range:
        """The numbers of evenly spaced stretches, or of all in a small corpus."""
        return range(0, self.stretches, max(-(-self._length // most_ids), 1))

    def rows_in(self, words: Sequence[str]) -> np.ndarray:
        """For each id its word's place in `words`, or LINE_END, or NO_ROW."""
        index = {word: row for row, word in enumerate(words)}
        rows = np.array([index.get(word, NO_ROW) for word in self.words], np.int32)
        rows[self.counts == 0] = NO_ROW
        rows[0] = LINE_END
        return rows

    def counts_of(self, words: Sequence[str], without: Collection[str] = ()) -> np.ndarray:
        """How often each of `words` occurs, leaving out repeated texts and those with the fingerprints `without`."""
        by_id, seen = self.counts.copy(), set(without)
        for fingerprint, span in self.texts:
            if fingerprint in seen:
                for start in span[::_IDS_AT_ONCE]:
                    np.subtract.at(by_id, self._read(start, min(_IDS_AT_ONCE, span.stop - start)), 1)
            seen.add(fingerprint)
        rows, counts = self.rows_in(words), np.zeros(len(words), np.int64)
        counts[rows[rows >= 0]] = by_id[rows >= 0]
        return counts

    def _read(self, start: int, length: int) -> np.ndarray:
        with self._lock:
            self._file.seek(4 * start)
            return np.frombuffer(bytearray(self._file.read(4 * length)), np.int32)


@contextmanager
def read_corpus(
    sources: Sources, segmenter: Segmenter, folder: Path | None, *, detect: bool = True, encoding: str | None = None
) -> Iterator[Corpus]:
    """The corpus of files, folders or sentences. With `detect`, text that is segmented is not cut again.

    The ids lie in `folder`, as the system's own temporary folder is often held in memory.
    """
    with tempfile.TemporaryFile(dir=folder) as file:
        corpus = Corpus(read_texts(sources, segmenter, detect, encoding), file, set(segmenter.terms))
        log.info("read %s words, %s distinct", f"{corpus.counts.sum():,}", f"{np.count_nonzero(corpus.counts):,}")
        yield corpus
