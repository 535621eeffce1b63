"""Step 2 of building the critic: fine-tune BERT on data/judgements, and have it label the proposed rewrites.

BERT filters well, but is a hundred times too slow for generation. Needs: pip install torch transformers
"""

import random
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import examples
import numpy as np
import torch
from examples import Example
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from gaixie.console import run_script
from gaixie.progress import progress
from paraphrase.language.grammar import ENDING

ENCODER = "google-bert/bert-base-chinese"
LAYERS, FROZEN = 9, 2  # of its twelve
RATE, WARM_UP, CHARACTERS_AT_ONCE = 5e-5, 40, 440
_SOURCE, _FOLLOWS, _FOLLOWS_ANEW, _ADDED = range(4)  # marks on characters


class Teacher(torch.nn.Module):
    """Reads a sentence once, and all its rewrites after it. Each rewrite sees the sentence and itself."""

    def __init__(self) -> None:
        super().__init__()
        bert, self._tokenizer = AutoModel.from_pretrained(ENCODER), AutoTokenizer.from_pretrained(ENCODER)
        self.embeddings = bert.embeddings.requires_grad_(False)
        self.layers = bert.encoder.layer[:LAYERS]
        self.layers[:FROZEN].requires_grad_(False)
        self.marks = torch.nn.Embedding.from_pretrained(0.2 * torch.randn(4, bert.config.hidden_size), freeze=False)
        self.verdict = torch.nn.Linear(bert.config.hidden_size, 1)

    def forward(self, batch: list[Example]) -> torch.Tensor:
        """Each rewrite's log-odds: halfway between its characters' mean and their soft minimum."""
        ids, positions, marks, sentences, rewrites = torch.tensor(list(self._places(batch))).T[:, None]
        sees = (sentences == sentences.T) & ((rewrites < 0) | (rewrites == rewrites.T))
        states = self.embeddings(ids, token_type_ids=(rewrites >= 0).long(), position_ids=positions)
        for number, layer in enumerate(self.layers):
            states = layer(states + self.marks(marks) if number == FROZEN else states, sees[None, None])
        logits = self.verdict(states)[:, :, 0].float()
        own = rewrites == torch.arange(rewrites.max() + 1)[:, None]
        sizes = own.sum(1)
        return ((logits * own).sum(1) / sizes + sizes.log() - (-logits).where(own, -torch.inf).logsumexp(1)) / 2

    def _places(self, batch: list[Example]) -> Iterator[tuple[int, int, int, int, int]]:
        """For each character its id, position, mark, sentence, and rewrite or -1."""
        number, rewrite = self._tokenizer.convert_tokens_to_ids, 0
        for sentence, example in enumerate(batch):
            source = ["[CLS]", *_characters(example.text), "[SEP]"]
            yield from ((number(token), at, _SOURCE, sentence, -1) for at, token in enumerate(source))
            pairs = set(pairwise(source))
            for words in example.rewrites:
                for at, pair in enumerate(pairwise(["[CLS]", *_characters("".join(words)), "[SEP]"]), len(source)):
                    mark = _FOLLOWS if pair in pairs else _FOLLOWS_ANEW if pair[1] in source else _ADDED
                    yield number(pair[1]), at, mark, sentence, rewrite
                rewrite += 1


def _characters(text: str) -> str:
    return re.sub(f"{ENDING.pattern}$| ", "", text.lower())


def batches(some: list[Example]) -> list[list[Example]]:
    found: list[list[Example]] = []
    room = 0
    for example in some:
        size = (len(example.text) + 2) * (len(example.rewrites) + 1)
        if size > room:
            found.append([])
            room = CHARACTERS_AT_ONCE
        found[-1].append(example)
        room -= size
    return found


def train(teacher: Teacher, labelled: list[Example]) -> None:
    """One pass, with a step for every two batches."""
    optimizer = torch.optim.AdamW([weight for weight in teacher.parameters() if weight.requires_grad], fused=True)
    parts = batches(random.Random(0).sample(labelled, len(labelled)))
    with progress("training", len(parts)) as show:
        for done, batch in enumerate(parts):
            chances = torch.tensor([chance for example in batch for chance in example.chances])
            with torch.autocast("cpu", torch.bfloat16):
                loss = functional.binary_cross_entropy_with_logits(teacher(batch), chances, reduction="sum")
            (loss / 64).backward()
            if done % 2:
                optimizer.param_groups[0]["lr"] = RATE * min(done / 2 / WARM_UP, 1 - done / len(parts))
                torch.nn.utils.clip_grad_norm_(teacher.parameters(), 2)
                optimizer.step()
                optimizer.zero_grad()
            show(done)


@torch.inference_mode()
def labelled_by(teacher: Teacher, proposed: list[Example]) -> Iterator[Example]:
    parts = batches(proposed)
    with progress("labelling", len(parts)) as show:
        for done, batch in enumerate(parts):
            chances = iter(teacher(batch).sigmoid().tolist())
            yield from (one._replace(chances=[round(next(chances), 3) for _ in one.rewrites]) for one in batch)
            show(done)


def main(proposed: Path, output: Path) -> None:
    """Label the rewrites that propose.py wrote."""
    teacher = Teacher()
    labelled, held_out = examples.split(examples.judgements())
    train(teacher, labelled)
    teacher.bfloat16()
    examples.report(held_out, np.concatenate([example.chances for example in labelled_by(teacher, held_out)]))
    examples.write(output, labelled_by(teacher, examples.read(proposed)))


if __name__ == "__main__":
    run_script(main)
