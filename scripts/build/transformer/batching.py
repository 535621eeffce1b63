"""The transformer's training examples: choosing which come next, and packing them into batches."""

import random
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import rjieba
import torch
from corpus import Line
from network import Batch

from paraphrase.language.normal_forms import unpadded
from paraphrase.transformer.coverage import features
from paraphrase.transformer.tokens import END, Tokenizer, Tokens, Vocabulary, is_placeholder, novelty_of

ROW = 128  # tokens
_TARGETS = 4  # for each source
_KEPT_TERM = 0.15  # the share of sources in which a word that all targets hold becomes a placeholder


class Example(NamedTuple):
    """A prefix that sees itself, and targets that each see the prefix and their own past."""

    prefix: Tokens
    targets: list[Tokens]

    def size(self) -> int:
        return sum(len(run.ids) for run in (self.prefix, *self.targets))


def least_used(read: Callable[[], list[Line]], uses: Counter[int], generator: random.Random) -> Iterator[Line]:
    """Lines for ever, those used least first. The files are read again now and then, so new data joins a run."""
    while True:
        for line in sorted(read(), key=lambda line: (uses[_digest(line)], generator.random()))[:1500]:
            uses[_digest(line)] += 1
            yield line


def example_of(group: Line, vocabulary: Vocabulary, generator: random.Random) -> Example | None:
    """One wording as the source, and others as targets, the nearer ones more often."""
    text = group[0] if generator.random() < 0.3 else generator.choice(group)
    others = [other for other in dict.fromkeys(map(unpadded, group)) if other and other != unpadded(text)]
    others = sorted(others, key=lambda other: novelty_of(text, other) + generator.gauss(0, 0.2))[:_TARGETS]
    shared = [word for word in rjieba.cut(text) if len(word) > 1 and all(word in other for other in others)]
    term = re.escape(generator.choice(shared)) if shared and generator.random() < _KEPT_TERM else "(?!)"
    tokenizer = Tokenizer(vocabulary)
    source, *targets = (tokenizer.cut(one, [m.span() for m in re.finditer(term, one)]) for one in (text, *others))
    literals = set(filter(is_placeholder, source))
    targets = [target for target in targets if source and target and set(filter(is_placeholder, target)) == literals]
    example = Example(vocabulary.source(source), [vocabulary.target(source, target) for target in targets])
    while example.targets and example.size() > ROW:
        example.targets.pop()
    return example if example.targets else None


def batches(examples: Iterable[Example | None], rows: int, vocabulary: Vocabulary) -> Iterator[Batch]:
    """Packs each example into the first row with room for it, looking some way ahead so that rows are full."""
    waiting: list[Example] = []
    for example in filter(None, examples):
        waiting.append(example)
        if sum(map(Example.size, waiting)) > 3 * rows * ROW:
            yield _tensors([_fill_row(waiting) for _ in range(rows)], vocabulary.ids[END])
    while waiting:
        yield _tensors([_fill_row(waiting) for _ in range(rows) if waiting], vocabulary.ids[END])


def _fill_row(waiting: list[Example]) -> list[Example]:
    row = [waiting.pop(0)]
    while fitting := [one for one in waiting if one.size() <= ROW - sum(map(Example.size, row))]:
        row.append(max(fitting, key=Example.size))
        waiting.remove(row[-1])
    return row


def _tensors(rows: list[list[Example]], end: int) -> Batch:
    columns = torch.zeros(4, len(rows), ROW, dtype=torch.long)
    columns[3] = -1
    visible = torch.eye(ROW, dtype=torch.bool).repeat(len(rows), 1, 1)
    for row, examples in enumerate(rows):
        done = 0
        for example in examples:
            prefix = slice(done, done + len(example.prefix.ids))
            for run in (example.prefix, *example.targets):
                span = slice(done, done := done + len(run.ids))
                columns[:3, row, span] = torch.tensor(run)
                visible[row, span, prefix] = True
                if run is not example.prefix:
                    columns[3, row, span] = torch.tensor([*run.ids[1:], end])
                    visible[row, span, span] = torch.ones(len(run.ids), len(run.ids), dtype=torch.bool).tril()
    steps = [
        features(example.prefix.ids[1:-1], target.ids[1:stop], end)
        for example in chain(*rows)
        for target in example.targets
        for stop in range(1, len(target.ids) + 1)
    ]
    coverage = torch.tensor([(step, *entry) for step, entries in enumerate(steps) for entry in entries])
    return Batch._make([*columns, visible, coverage])


def _digest(line: Line) -> int:
    return zlib.crc32("\t".join(line).encode())
