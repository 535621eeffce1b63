"""fastText's `.bin` model. A word's vector is the mean of its own row and the rows of its hashed n-grams."""

import io
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from embedding.formats.blocks import BLOCK_BYTES, Block, check_count, check_dim, check_finite, spans
from embedding.formats.word2vec import MAX_WORD_BYTES, WordDecoder
from gaixie.errors import UserError
from gaixie.files import StrPath, open_bytes

MAGIC = struct.pack("<i", 793712314)
# Magic, version, dim, six training settings, model, buckets, shortest and longest n-gram, two more settings.
_ARGUMENTS = struct.Struct("<4x2i24x4i12x")
_DICTIONARY = struct.Struct("<2i12xq")  # entries, words among them, pruned n-grams
_ENTRY_TAIL = 9  # a count and a kind follow each word
_MATRIX = struct.Struct("<?2q")  # quantised, rows, columns
_SUPERVISED, _MAX_NGRAM = 3, 64
_LINE_END = b"</s>"
_DAMAGED = "is a fastText model that was cut short or damaged; fetch it again"


class Model:
    """A model's words and input matrix. The matrix is mapped, unless the file is compressed."""

    def __init__(self, path: StrPath) -> None:
        with Path(path).open("rb") as file:
            is_compressed = file.read(len(MAGIC)) != MAGIC
        with open_bytes(path) as stream:
            version, dim, kind, self._buckets, shortest, longest = _unpack(_ARGUMENTS, stream, path)
            entries, count, pruned = _unpack(_DICTIONARY, stream, path)
            check_dim(dim, path)
            if version not in (11, 12):
                raise UserError(f"is a fastText model of version {version}, not 11 or 12; use its .vec file", path)
            labelled = [_read_entry(stream, path) for _ in range(entries)]
            is_quantised, rows, columns = _unpack(_MATRIX, stream, path)
            if is_quantised or pruned >= 0:
                raise UserError("is a quantised fastText model; use the .bin or .vec that it was made from", path)
            if not 0 < count <= entries or self._buckets < 0 or (rows, columns) != (count + self._buckets, dim):
                raise UserError(_DAMAGED, path)
            if is_compressed:
                data = np.frombuffer(_read_at_most(stream, 4 * rows * dim), np.uint8)
            else:
                words = sum(len(word) + 1 + _ENTRY_TAIL for word in labelled)
                start = _ARGUMENTS.size + _DICTIONARY.size + words + _MATRIX.size
                data = np.asarray(np.memmap(path, mode="r"))[start : start + 4 * rows * dim]
        check_count(rows, len(data) // (4 * dim), "rows", path)
        self.words, self.matrix = labelled[:count], data.view("<f4").reshape(rows, dim)
        has_ngrams = self._buckets and (version, kind) != (11, _SUPERVISED)
        self._sizes = range(max(shortest, 1), min(longest, _MAX_NGRAM) + 1 if has_ngrams else 0)

    def unknown(self, words: Sequence[str]) -> np.ndarray:
        """[words, D]: the means of the words' n-grams, as fastText answers for words outside its vocabulary."""
        sums, counts = self.ngram_sums([word.encode() for word in words])
        return sums / np.maximum(counts, 1)

    def ngram_sums(self, words: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
        """The sums [words, D] and the numbers [words, 1] of the words' n-gram rows."""
        grams = [self._ngrams(word) for word in words]
        counts = np.array([len(each) for each in grams], np.int64)
        rows = len(self.words) + _hashes([gram for each in grams for gram in each]) % max(self._buckets, 1)
        sums, starts = np.zeros((len(words), self.matrix.shape[1]), np.float32), counts.cumsum() - counts
        for nth in range(counts.max(initial=0)):
            having = np.flatnonzero(counts > nth)
            sums[having] += self.matrix[rows[starts[having] + nth]]
        return sums, counts[:, None].astype(np.float32)

    def _ngrams(self, word: bytes) -> list[bytes]:
        if word == _LINE_END:
            return []
        marked = b"<%s>" % word
        cuts = [at for at, byte in enumerate(marked) if byte & 0xC0 != 0x80] + [len(marked)]  # between characters
        grams = ((n, at) for n in self._sizes for at in range(len(cuts) - n))
        return [marked[cuts[at] : cuts[at + n]] for n, at in grams if n > 1 or 0 < at < len(cuts) - 2]


def read(path: StrPath, encoding: str | None = None) -> Iterator[Block]:
    """The blocks of a model's word vectors, as its `.vec` file would hold them."""
    model, decode = Model(path), WordDecoder(path, encoding, "row")
    for span in spans(len(model.words), model.matrix.shape[1]):
        with np.errstate(over="ignore", invalid="ignore"):  # such values are refused below
            sums, counts = model.ngram_sums(model.words[span])
            rows = (model.matrix[span] + sums) / (counts + 1)
        check_finite(rows, span.start, path)
        yield decode(model.words[span], rows, range(span.start + 1, span.stop + 1))


def _hashes(grams: list[bytes]) -> np.ndarray:
    """32-bit FNV-1a, with fastText's quirk that bytes are signed."""
    lengths = np.array([len(gram) for gram in grams], np.int64)
    data, starts = np.frombuffer(b"".join(grams), np.int8).astype(np.uint32), lengths.cumsum() - lengths
    hashes = np.full(len(grams), 2166136261, np.uint32)
    for nth in range(lengths.max(initial=0)):
        having = np.flatnonzero(lengths > nth)
        hashes[having] = (hashes[having] ^ data[starts[having] + nth]) * np.uint32(16777619)
    return hashes.astype(np.int64)


def _unpack(layout: struct.Struct, stream: io.BufferedReader, path: StrPath) -> tuple[int, ...]:
    if len(data := stream.read(layout.size)) < layout.size:
        raise UserError(_DAMAGED, path)
    return layout.unpack(data)


def _read_entry(stream: io.BufferedReader, path: StrPath) -> bytes:
    word = b""
    while (byte := stream.read(1)) != b"\0":
        if not byte or len(word) > MAX_WORD_BYTES:
            raise UserError(_DAMAGED, path)
        word += byte
    stream.read(_ENTRY_TAIL)
    return word


def _read_at_most(stream: io.BufferedReader, size: int) -> bytearray:
    """Read in blocks, so that a false size in a header allocates nothing."""
    data = bytearray()
    while block := stream.read(min(BLOCK_BYTES, size - len(data))):
        data += block
    return data
