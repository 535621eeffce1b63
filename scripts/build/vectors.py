"""Rebuild data/vectors, the embedded default, by distilling two encoders into one vector a word.

It needs PyTorch: pip install torch transformers
"""

import logging
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from embedding.formats import native
from gaixie.console import run_script
from gaixie.files import read_lines
from gaixie.progress import progress
from gaixie.segmenting import Segmenter

log = logging.getLogger("embedding")

ROOT = Path(__file__).resolve().parent.parent
MEANING = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # knows what a word is about
USAGE, USAGE_LAYERS = "google-bert/bert-base-chinese", 6  # its lower layers know how a word is used
COMMON_CHARACTERS = 4500
SYMBOLS = "，。？！、：；“”（）《》,.?!%0123456789"  # jieba's list has none, and nearly every text does
BATCH = 256


def choose_words(tokens: set[str], size: int) -> list[str]:
    """Words of jieba's list, commonest first.

    Its counts come from old news and novels, so everyday and web words are let in ahead of their rank.
    """
    entries = (line.split(" ") for line in read_lines(str(files("jieba") / "dict.txt"), "utf-8"))
    counts = Counter({word: int(count) for word, count, _ in entries})
    ranked = [word for word, _ in counts.most_common()]
    cut = Segmenter().cut
    sample = {word for file in (ROOT / "data/sample").glob("*.tsv") for word in cut(file.read_text("utf-8"))}
    preferred = [
        *(word for word in ranked if word in sample),
        *(word for word in ranked if word in tokens and len(word) > 1),
        *[word for word in ranked if len(word) == 1][:COMMON_CHARACTERS],
        *ranked,
    ]
    chosen = set(list(dict.fromkeys(preferred))[: size - len(SYMBOLS)])
    return [*SYMBOLS, *(word for word in ranked if word in chosen)]


def encode(words: list[str], tokenizer: Any, model: Any, tokens: slice) -> np.ndarray:
    """Each word's encoding, pooled over some of its tokens, at unit length."""
    ids = tokenizer(words)["input_ids"]
    lengths = np.array(list(map(len, ids)))
    encodings = np.empty((len(words), model.config.hidden_size), np.float32)
    with progress("encoding", lengths.max()) as report:
        for length in np.unique(lengths):  # equal lengths need no padding
            alike = np.flatnonzero(lengths == length)
            for rows in np.array_split(alike, len(alike) // BATCH + 1):
                states = model(**tokenizer([words[row] for row in rows], return_tensors="pt")).last_hidden_state
                encodings[rows] = states[:, tokens].sum(1).numpy()
            report(length)
    return encodings / np.linalg.norm(encodings, axis=1, keepdims=True)


def principal_components(matrix: np.ndarray, dim: int) -> np.ndarray:
    """The centred rows along their `dim` widest axes, widest first, with a mean square length of 1."""
    centred = matrix - matrix.mean(0)
    _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    components = centred @ axes[:, ::-1][:, :dim]
    return components / np.sqrt(np.square(components).sum(1).mean())


def build(output: Path = ROOT / "data/vectors", size: int = 50_000, dim: int = 128) -> None:
    """Rebuild the embedded word vectors. The critic reads them, so build it again afterwards."""
    from transformers import AutoModel, AutoTokenizer

    tokenizers = [AutoTokenizer.from_pretrained(name) for name in (MEANING, USAGE)]
    models = AutoModel.from_pretrained(MEANING), AutoModel.from_pretrained(USAGE, num_hidden_layers=USAGE_LAYERS)
    words = choose_words({token.removeprefix("▁") for token in tokenizers[0].get_vocab()}, size)
    halves = [
        principal_components(encode(words, tokenizer, model.requires_grad_(False), tokens), dim)
        for tokenizer, model, tokens in zip(tokenizers, models, (slice(None), slice(1, -1)), strict=True)
    ]
    matrix = principal_components(np.hstack(halves), dim)
    scale = float(np.abs(matrix).max() / 127)
    with native.KIND.write(output, {"scale": scale, "distilled_from": [MEANING, USAGE]}) as draft:
        native.write_arrays(draft, words, np.round(matrix / scale).astype(np.int8))
    log.info("wrote %d words of %d dimensions to %s", len(words), dim, output)


if __name__ == "__main__":
    run_script(build)
