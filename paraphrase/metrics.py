"""Scores of paraphrases against human ones. docs/benchmarks.md defines each."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import fmean

from sacrebleu import BLEU

from paraphrase.sentences import core, key

COUNTED = 5  # results for each source

_FACT = re.compile(r"\d+(?:\.\d+)?|[a-z]+")
_STUTTER = re.compile(r"(.{2,})\1")


def score(
    sources: Sequence[str], references: Sequence[Sequence[str]], outputs: Sequence[Sequence[str]]
) -> dict[str, float]:
    """Every metric, as a percentage except for `per source`."""
    outputs = [results[:COUNTED] for results in outputs]
    hits = []
    for source, humans, results in zip(sources, references, outputs, strict=True):
        if wanted := set(map(core, humans)) - {core(source)}:
            hits.append(not wanted.isdisjoint(map(core, results)))
    pairs = [(source, result) for source, results in zip(sources, outputs, strict=True) for result in results]
    firsts = [key(results[0] if results else source) for source, results in zip(sources, outputs, strict=True)]
    against_humans = bleu(firsts, [[key(human) for human in humans] for humans in references])
    against_source = bleu(firsts, [[key(source)] for source in sources])
    return {
        "hit@5": _share(hits),
        "BLEU": against_humans,
        "self-BLEU": against_source,
        "iBLEU": 0.8 * against_humans - 0.2 * against_source,
        "answered": _share([bool(results) for results in outputs]),
        "per source": fmean(map(len, outputs)),
        "copies": _share([core(result) == core(source) for source, result in pairs]),
        "facts changed": _share([_facts(result) != _facts(source) for source, result in pairs]),
        "stutters": _share([stutters(result) and not stutters(source) for source, result in pairs]),
    }


def bleu(results: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Corpus BLEU over characters. Each result may have its own number of references."""
    streams = [[some[at] if at < len(some) else None for some in references] for at in range(max(map(len, references)))]
    return BLEU(tokenize="char").corpus_score(results, streams).score  # type: ignore[arg-type]


def stutters(text: str) -> bool:
    return _STUTTER.search(key(text)) is not None


def _facts(text: str) -> list[str]:
    return sorted(_FACT.findall(unicodedata.normalize("NFKC", text).lower()))


def _share(flags: Sequence[bool]) -> float:
    return 100 * fmean(flags) if flags else 0.0
