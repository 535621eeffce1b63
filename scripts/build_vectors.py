"""Rebuild data/vectors, the embedded default, by distilling a sentence encoder into one vector a word.

This script alone needs PyTorch: pip install torch transformers
"""

import logging
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from embedding.console import run_script
from embedding.files import read_lines
from embedding.formats import native
from embedding.progress import progress
from embedding.text import Segmenter

log = logging.getLogger("embedding")

ROOT = Path(__file__).resolve().parent.parent
TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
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


def encode(words: list[str], tokenizer: Any, model: Any) -> np.ndarray:
    """Each word's mean-pooled encoding, at unit length."""
    ids = tokenizer(words)["input_ids"]
    order = np.argsort([len(word_ids) for word_ids in ids], kind="stable")  # equal lengths need no padding
    encodings = np.empty((len(words), model.config.hidden_size), np.float32)
    with progress("encoding", len(words)) as report:
        for start in range(0, len(words), BATCH):
            rows = order[start : start + BATCH]
            batch = tokenizer([words[row] for row in rows], padding=True, return_tensors="pt")
            states = model(**batch).last_hidden_state  # [B, T, H]
            encodings[rows] = (states * batch["attention_mask"][..., None]).sum(1).numpy()
            report(start)
    return encodings / np.linalg.norm(encodings, axis=1, keepdims=True)


def principal_components(matrix: np.ndarray, dim: int) -> np.ndarray:
    """The centred rows along their `dim` widest axes, widest first."""
    centred = matrix - matrix.mean(0)
    _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    return centred @ axes[:, ::-1][:, :dim]


def build(output: Path = ROOT / "data/vectors", size: int = 50_000, dim: int = 128) -> None:
    """Rebuild the embedded word vectors."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(TEACHER), AutoModel.from_pretrained(TEACHER)
    words = choose_words({token.removeprefix("▁") for token in tokenizer.get_vocab()}, size)
    matrix = principal_components(encode(words, tokenizer, model.eval().requires_grad_(False)), dim)
    scale = float(np.abs(matrix).max() / 127)
    with native.KIND.write(output, {"scale": scale, "distilled_from": TEACHER}) as draft:
        native.write_arrays(draft, words, np.round(matrix / scale).astype(np.int8))
    log.info("wrote %d words of %d dimensions to %s", len(words), dim, output)


if __name__ == "__main__":
    run_script(build)
