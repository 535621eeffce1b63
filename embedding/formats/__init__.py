"""Vector files, one module per format. An input's format is told by its content, and an output's by its name."""

import logging
import os
import re
import tempfile
from collections.abc import Callable, Container, Iterator, Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from embedding.formats import fasttext, lines, native, paddle, word2vec
from embedding.formats.blocks import Block, spans
from gaixie.errors import UserError
from gaixie.files import COMPRESSED, StrPath, real_path, suffix
from gaixie.storage import check_output

log = logging.getLogger(__name__)

_PRINTABLE = re.compile(rb"[!-~]+")
_PADDLE_ROW = re.compile(rb"(?i)(?>%s)(?:[ \t]*,[ \t]*(?>%s))*+,?" % (lines.NUMBER.pattern, lines.NUMBER.pattern))
_FOREIGN = {
    b"\x93NUMPY": "a NumPy array, which holds no words; in Python, call WordVectors(words, matrix).save(path)",
    **dict.fromkeys(
        [b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"],
        "a pickle, which could run code; in gensim, export it with save_word2vec_format",
    ),
}


class Format(StrEnum):
    """The formats that we read. All but fastText's are written too."""

    NATIVE = "gaixie directory"
    TEXT = "word2vec text"
    BINARY = "word2vec binary"
    FASTTEXT = "fastText model"
    PADDLE = "Paddle binary"
    PADDLE_TEXT = "Paddle text"


def identify(path: StrPath, encoding: str | None = None) -> Format:
    """The format of existing vectors, whatever their name."""
    if Path(path).is_dir():
        return Format.NATIVE
    if Path(path).exists() and not Path(path).is_file():
        raise UserError("is a pipe or a device, and vectors are read more than once; save them to a file", path)
    head = next(lines.read_chunks(path, encoding), b"")
    if head.startswith(paddle.MAGIC):
        return Format.PADDLE
    if head.startswith(fasttext.MAGIC):
        return Format.FASTTEXT
    for magic, what in _FOREIGN.items():
        if head.startswith(magic):
            raise UserError(f"is {what}", path)
    header, body = lines.split_header(head, word2vec.HEADER)
    sample = lines.first_lines(body, 50)
    if not header and sample and _PADDLE_ROW.fullmatch(sample[0].strip()):
        return Format.PADDLE_TEXT
    rows = [line.split() for line in sample]
    if 2 * sum(len(fields) > 1 and bool(lines.NUMBER.fullmatch(fields[-1])) for fields in rows) >= len(rows):
        return Format.TEXT
    if not header:
        raise UserError("is not a vector file: each line should hold a word and its numbers, parted by spaces", path)
    # Faulty text must not be taken for floats, which any bytes can spell.
    printable = all(_PRINTABLE.fullmatch(field) for fields in rows for field in fields[1:])
    return Format.TEXT if printable else Format.BINARY


def read_blocks(
    path: StrPath, dictionary: StrPath | None = None, encoding: str | None = None, wanted: Container[str] | None = None
) -> Iterator[Block]:
    """A table's rows in order, repeated words included. Past the first block, those not `wanted` may be left out."""
    kind = identify(path, encoding)
    blocks: Iterator[Block]
    if kind is Format.PADDLE:
        blocks = paddle.read_binary(path, dictionary or paddle.find_dictionary(path), encoding, wanted)
    elif kind is Format.PADDLE_TEXT:
        blocks = paddle.read_text(path, dictionary or paddle.find_dictionary(path), encoding)
    elif dictionary:
        raise UserError(f"holds its own words, unlike a Paddle table; leave out the dictionary {dictionary}", path)
    elif kind is Format.NATIVE:
        words, matrix = native.read_arrays(path)
        blocks = ((words[span], matrix[span]) for span in spans(*matrix.shape))
    elif kind is Format.FASTTEXT:
        blocks = fasttext.read(path, encoding)
    else:
        blocks = (word2vec.read_text if kind is Format.TEXT else word2vec.read_binary)(path, encoding)
    empty = True
    for block in blocks:
        if block[0]:
            empty = False
            yield block
    if empty:
        raise UserError("holds no whole word; name its encoding with --encoding", path)


def read_into(
    sink: IO[bytes], path: StrPath, dictionary: StrPath | None, limit: int | None, encoding: str | None
) -> tuple[list[str], int]:
    """The first `limit` distinct words, and the width of their float32 rows, which go to `sink`."""
    if limit is not None and limit < 1:
        raise UserError(f"--limit is {limit}; give 1 or more")
    seen: dict[str, None] = {}
    repeats = []
    for words, rows in read_blocks(path, dictionary, encoding):
        kept = []
        for row, word in enumerate(words):
            if len(seen) == limit:
                break
            if word in seen:
                repeats.append(word)
            else:
                seen[word] = None
                kept.append(row)
        sink.write(rows[kept].tobytes())
        if len(seen) == limit:
            break
    if repeats:
        log.warning(
            "%s: left out %d rows of repeated words such as %r; the first is kept", path, len(repeats), repeats[0]
        )
    return list(seen), rows.shape[1]


def describe(path: StrPath, dictionary: StrPath | None = None, encoding: str | None = None) -> dict[str, object]:
    """The format, size and first words of vectors, after checking every row."""
    with Path(os.devnull).open("wb") as nowhere:
        words, dim = read_into(nowhere, path, dictionary, None, encoding)
    return {"format": identify(path, encoding), "words": len(words), "dimensions": dim, "first": words[:10]}


def writer(
    path: StrPath, *, overwrite: bool = False, inputs: Sequence[StrPath | None] = ()
) -> Callable[[Sequence[str], np.ndarray], None]:
    """The function that writes words and a matrix to `path`. A place that cannot be used is refused now."""
    name, ending = Path(path).name.lower(), suffix(path)
    if name.endswith((".emb", ".emb.txt")):
        for file in (path, paddle.dictionary_beside(path)):
            check_output(file, overwrite=overwrite, inputs=inputs)
        return partial(paddle.write_table, path, text=ending == ".txt")
    if ending in (".vec", ".txt", ".bin") and ".emb.txt." not in name:
        check_output(path, overwrite=overwrite, inputs=inputs)
        return partial(word2vec.write_binary if ending == ".bin" else word2vec.write_text, path)
    if name.endswith((*COMPRESSED, ".csv", ".tsv", ".json", ".npy", ".npz", ".kv", ".zip")):
        raise UserError("names no format that can be written; use .vec, .txt, .bin, .emb, .emb.txt or a folder", path)
    native.KIND.check_writable(path, replace=overwrite, inputs=inputs)
    return partial(native.write, path)


def convert(
    source: StrPath,
    target: StrPath,
    *,
    dictionary: StrPath | None = None,
    limit: int | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> tuple[int, int]:
    """Rewrite vectors in the format that `target` names, with only the words in memory. Returns the shape."""
    source = native.locate(source)
    write = writer(target, overwrite=overwrite, inputs=[source, dictionary])
    # Rows wait on disk because headers come first and need the count; beside the output, as /tmp may be memory.
    folder = next(folder for folder in real_path(target).parents if folder.is_dir())
    with tempfile.TemporaryFile(dir=folder) as spool:
        words, dim = read_into(spool, source, dictionary, limit, encoding)
        spool.flush()
        matrix = np.asarray(np.memmap(spool, np.float32, "r")).reshape(-1, dim)
        write(words, matrix)
        return len(words), dim
