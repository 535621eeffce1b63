"""Fit the encoder on the corpus's groups. Run scoring.py afterwards.

python scripts/build/transformer/encoding.py
"""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from corpus import Line, read_lines
from torch.nn import functional

from embedding import WordVectors
from embedding.geometry import unit
from gaixie.console import run_script
from paraphrase.language.encoder import Encoder, framed
from paraphrase.language.retrieval import grams

_DIMENSIONS, _LEAST_GROUPS, _COMMON_WORDS = 80, 4, 20_000
_BLOCK, _BLOCKS, _WORDINGS = 64, 4, 4  # a batch: blocks of neighbouring groups, which are alike, and wordings of each
_RATE, _SHARPNESS, _DROPOUT = 0.25, 10, 0.1


def fit(passes: int = 10) -> None:
    """Each wording is drawn towards the others of its group, and away from the rest of its batch."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    groups = read_lines("corpus") + read_lines("sample")
    encoder = _initial(groups)
    table, squares = torch.from_numpy(encoder.table), torch.full((len(encoder.codes),), 1e-5)
    counts = encoder.counts(framed([wording for group in groups for wording in group]))
    for rows in _batches(groups, passes):
        batch = counts[rows]
        used, places = torch.from_numpy(batch.indices).unique(return_inverse=True)
        vectors, weights = table[used].requires_grad_(), functional.dropout(torch.from_numpy(batch.data), _DROPOUT)
        starts = torch.from_numpy(batch.indptr[:-1]).long()
        _loss(functional.embedding_bag(places, vectors, starts, mode="sum", per_sample_weights=weights)).backward()
        squares[used] += vectors.grad.square().mean(1)  # AdaGrad, with one rate for each vector
        table[used] -= _RATE * vectors.grad / squares[used, None].sqrt()
    encoder.save()

    held_out = read_lines("corpus", held_out=True)
    firsts, lasts = (unit(encoder.sentences([group[at] for group in held_out])) for at in (0, -1))
    found = np.mean((lasts @ firsts.T).argmax(1) == np.arange(len(held_out)))
    print(
        f"{len(encoder.codes):,} vectors; {found:.1%} of {len(held_out)} held-out wordings lie nearest to their group"
    )


def _initial(groups: Sequence[Line]) -> Encoder:
    """A character or pair that is a word starts from its embedded vector, the shorter the commoner it is."""
    held = np.concatenate([np.unique(grams(framed(group))[1]) for group in groups])
    codes, frequencies = np.unique(held, return_counts=True)
    frequency_of, words = dict(zip(codes.tolist(), frequencies.tolist(), strict=True)), WordVectors.load()
    rows = {
        int(grams([word])[1][-1]): row
        for row, word in enumerate(words.words)
        if len(word) == 1 or (len(word) == 2 and row < _COMMON_WORDS)
    }
    codes = np.union1d(codes[frequencies >= _LEAST_GROUPS], list(rows)).astype(np.uint32)
    table = np.random.default_rng(0).normal(0, 0.01, (len(codes), _DIMENSIONS)).astype(np.float32)
    directions = unit((words.matrix - words.matrix.mean(0))[:, :_DIMENSIONS])
    for code, row in rows.items():
        rarity = 1 - np.log1p(frequency_of.get(code, 0)) / np.log(len(groups))
        table[codes.searchsorted(np.uint32(code))] = 1.5 * rarity * directions[row]
    return Encoder(codes, table)


def _batches(groups: Sequence[Line], passes: int) -> Iterator[list[int]]:
    """Positions among all wordings, with those of a group side by side."""
    generator, starts = random.Random(0), np.cumsum([0, *map(len, groups)]).tolist()
    wordings = [list(range(start, stop)) * (1 + (stop - start < _WORDINGS)) for start, stop in pairwise(starts)]
    for _ in range(passes):
        blocks = list(range(generator.randrange(_BLOCK), len(groups), _BLOCK))
        generator.shuffle(blocks)
        for at in range(0, len(blocks), _BLOCKS):
            chosen = (rows for block in blocks[at : at + _BLOCKS] for rows in wordings[block : block + _BLOCK])
            yield [row for rows in chosen for row in generator.sample(rows, _WORDINGS)]


def _loss(vectors: torch.Tensor) -> torch.Tensor:
    directions, groups = functional.normalize(vectors), torch.arange(len(vectors)) // _WORDINGS
    logits, same = _SHARPNESS * directions @ directions.T, groups[:, None] == groups
    rivals = logits.masked_fill(same, -1e4).logsumexp(1, keepdim=True)
    fellows = logits[same & ~torch.eye(len(same), dtype=torch.bool)].view(-1, _WORDINGS - 1)
    return functional.softplus(rivals - fellows).mean()


if __name__ == "__main__":
    run_script(fit)
