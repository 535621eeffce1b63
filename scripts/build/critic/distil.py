"""Step 3 of building the critic: train it on data/judgements and on the rewrites that the teacher labelled."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import examples
import numpy as np
from examples import Example

from gaixie.console import run_script
from gaixie.progress import progress
from gaixie.segmenting import Segmenter
from paraphrase.generators.gru import embedded, pointer
from paraphrase.generators.gru.backend import nn, paddle, use_threads
from paraphrase.generators.gru.critic.critic import Critic, CriticConfig
from paraphrase.generators.gru.critic.packing import PackedBatch, pack
from paraphrase.generators.gru.source import Source
from paraphrase.language.grammar import TAGS

KNOWN_WORDS, ALWAYS_KNOWN = 2000, 150
SENTENCES_AT_ONCE = 32
RATE, WARM_UP, WEIGHT_DECAY = 3e-3, 50, 0.1
DROPOUT = 0.12  # of a word's features; twice as often, a known word is read as any other


class Batch(NamedTuple):
    packed: PackedBatch
    chances: np.ndarray


def batches(some: list[Example]) -> list[Batch]:
    segmenter, found = Segmenter(), []
    for start in range(0, len(some), SENTENCES_AT_ONCE):
        part = some[start : start + SENTENCES_AT_ONCE]
        sources = [Source(example.text, segmenter).words for example in part]
        rewrites = [
            [pointer.align_words(source, words) for words in example.rewrites]
            for source, example in zip(sources, part, strict=True)
        ]
        chances = np.concatenate([example.chances for example in part]).astype(np.float32)
        found.append(Batch(pack(sources, rewrites), chances))
    return found


def initialise(critic: Critic, random: np.random.Generator) -> None:
    for name, weight in critic.network.named_parameters():
        is_table = name.startswith(("classes", "joints"))
        deviation = 0 if "bias" in name else 0.2 if is_table else 0.5 / weight.shape[0] ** 0.5
        weight.set_value(random.normal(0, deviation, weight.shape).astype(np.float32))


def loss(critic: Critic, batch: Batch, random: np.random.Generator) -> paddle.Tensor:
    words = batch.packed.words
    features, classes = critic.features(words), critic.classes(words)
    features *= (random.random(features.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
    forgotten = (classes >= ALWAYS_KNOWN) & (random.random(len(words)) < 2 * DROPOUT)
    logits = critic.network(batch.packed, features, np.where(forgotten, critic.classes(words, plain=True), classes))
    return nn.functional.binary_cross_entropy_with_logits(logits, paddle.to_tensor(batch.chances))


def train(critic: Critic, parts: list[Batch], passes: int, random: np.random.Generator, rate: float = RATE) -> None:
    weights = critic.network.parameters()
    optimizer = paddle.optimizer.AdamW(0.0, beta2=0.99, epsilon=1e-6, parameters=weights, weight_decay=WEIGHT_DECAY)
    order = np.concatenate([random.permutation(len(parts)) for _ in range(passes)])
    with progress("training", len(order)) as show:
        for step, at in enumerate(order):
            loss(critic, parts[at], random).backward()
            optimizer.set_lr(rate * min((step + 1) / WARM_UP, 1 - step / len(order)))
            optimizer.step()
            optimizer.clear_grad(set_to_zero=False)
            show(step)


def main(taught: Path, passes: int = 12) -> None:
    """Train on what teach.py wrote, and replace the weights in the package."""
    use_threads(1)
    random = np.random.default_rng(0)
    labelled, held_out = examples.split(examples.judgements())
    everything = labelled + examples.split(examples.read(taught))[0]
    parts = batches([everything[at] for at in random.permutation(len(everything))])
    counts = Counter(chain.from_iterable(set(chain(*example.rewrites)) for example in everything))
    config = replace(CriticConfig.load(), tags=TAGS, vectors=embedded.checksum())
    critic = Critic([word for word, _ in counts.most_common(KNOWN_WORDS)], config)
    initialise(critic, random)
    train(critic, parts, passes, random)
    critic.save()
    examples.report(held_out, np.concatenate([critic.logits(batch.packed) for batch in batches(held_out)]))


if __name__ == "__main__":
    run_script(main)
