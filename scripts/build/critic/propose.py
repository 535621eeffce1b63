"""Step 1 of building the critic: gather rewrites of the bundled sentences, mostly those that it is unsure of."""

import random
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import examples
from examples import Example

from gaixie.console import run_script
from gaixie.files import read_lines, visible_files
from gaixie.segmenting import Segmenter
from paraphrase.generators.gru.critic import critic
from paraphrase.generators.gru.critic.packing import pack
from paraphrase.generators.gru.decoding import SearchSetup
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.optional_words import may_add, may_drop
from paraphrase.generators.gru.pointer import Tokens
from paraphrase.generators.gru.rule_filter import RuleFilter
from paraphrase.generators.gru.source import Source
from paraphrase.language import grammar

BEAM, FLOOR, BATCH = 24, -10.0, 100
EDITED, KEPT = 40, 7  # rewrites of a sentence: made at random, and chosen from all
JITTER = 3  # added at random to each rewrite's distance from doubt, in log-odds
LONGEST = 32  # characters


def sentences(rng: random.Random) -> list[str]:
    """Those of data/judgements, and one of each group in the sample."""
    groups = (line.split("\t") for file in visible_files(examples.DATA / "sample") for line in read_lines(file))
    texts = chain((example.text for example in examples.judgements()), map(rng.choice, groups))
    return [text for text in dict.fromkeys(texts) if len(text) <= LONGEST]


def edited(source: Source, start: Tokens, addable: list[str], rng: random.Random) -> Tokens:
    """A rewrite with a block moved, or a small word added or dropped. It stands for the habits of other models."""
    tokens, draw = list(start), rng.random()
    if draw < 0.45 and len(tokens) > 1:
        a, b, c = sorted(rng.sample(range(len(tokens) + 1), 3))
        return tokens[:a] + tokens[b:c] + tokens[a:b] + tokens[c:]
    spare = [token for token in tokens if isinstance(token, str) or may_drop(source, token)]
    if draw < 0.6 and spare and len(tokens) > 1:
        tokens.remove(rng.choice(spare))
    else:
        tokens.insert(rng.randint(0, len(tokens)), addable[int(len(addable) * rng.random() ** 3)])
    return tokens


def pool(source: Source, proposed: list[Tokens], outputs: list[str], rng: random.Random) -> list[Tokens]:
    addable = list(filter(may_add(source).__contains__, outputs))  # commonest first, and those are added most
    starts = [*proposed[:4], *[range(len(source.words))] * 5]
    return [*proposed, *(edited(source, rng.choice(starts), addable, rng) for _ in range(EDITED))]


def doubtful(
    source: Source, scored: list[tuple[Tokens, float]], rule_filter: RuleFilter, rng: random.Random
) -> list[list[str]]:
    """Rewrites that the rule filter accepts, and that differ by more than which question word of a kind they use."""
    by_wording: dict[tuple[str, ...], list[str]] = {}
    for tokens, _ in sorted(scored, key=lambda pair: abs(pair[1]) + rng.uniform(0, JITTER)):
        words = source.words_of(tokens)
        wording = tuple(grammar.question_kind(word) or word for word in words)
        if len(by_wording) < KEPT and wording not in by_wording and rule_filter(tokens):
            by_wording[wording] = words
    return list(by_wording.values())


def gather(sources: list[Source], setup: SearchSetup, rng: random.Random) -> Iterator[Example]:
    for start in range(0, len(sources), BATCH):
        batch = sources[start : start + BATCH]
        pools = [
            pool(source, [proposal.tokens for proposal in proposals], setup.outputs, rng)
            for source, proposals in zip(batch, setup.propose(batch, BEAM, FLOOR), strict=True)
        ]
        logits = iter(critic.shipped().logits(pack([source.words for source in batch], pools)).tolist())
        for source, rewrites in zip(batch, pools, strict=True):
            rule_filter = RuleFilter(source, setup.model.substitutions, strict=True)
            yield Example(
                source.text, doubtful(source, list(zip(rewrites, logits, strict=False)), rule_filter, rng), []
            )


def main(output: Path, models: list[Path]) -> None:
    """The models share the sentences. Train them on bundled data only; a weak one supplies useful mistakes."""
    rng, segmenter = random.Random(0), Segmenter()
    sources = [source for text in sentences(rng) if (source := Source(text, segmenter)).can_change()]
    sources.sort(key=lambda source: len(source.words))
    setups = [SearchSetup(Model.load(model), strict=True) for model in models]
    found = [
        example
        for at, setup in enumerate(setups)
        for example in gather(sources[at :: len(setups)], setup, rng)
        if example.rewrites
    ]
    examples.write(output, rng.sample(found, len(found)))


if __name__ == "__main__":
    run_script(main)
