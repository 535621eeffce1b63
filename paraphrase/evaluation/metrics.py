"""Scores of paraphrases against human ones. docs/generating.md defines each."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean

from sacrebleu import BLEU

from paraphrase.language.normal_forms import core, key

COUNTED = 5  # results for each source

_FACT = re.compile(r"\d+(?:\.\d+)?|[a-z]+")
_STUTTER = re.compile(r"(.{2,})\1")


class Scorer:
    """Scores any number of systems on the same sources, whose references it reads only once."""

    def __init__(self, sources: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        self._sources = sources
        self._wanted = [set(map(core, humans)) - {core(text)} for text, humans in zip(sources, references, strict=True)]
        self._bleu, self._self_bleu = Bleu(references), Bleu([[source] for source in sources])

    def __call__(self, outputs: Sequence[Sequence[str]]) -> dict[str, float]:
        """Every metric, as a percentage except for `per source`."""
        hits, copies, changed, stuttering, firsts = [], [], [], [], []
        for source, wanted, results in zip(self._sources, self._wanted, outputs, strict=True):
            counted, its_core, its_facts = results[:COUNTED], core(source), _facts(source)
            cores = list(map(core, counted))
            hits += [not wanted.isdisjoint(cores)] if wanted else []
            copies += [found == its_core for found in cores]
            changed += [_facts(result) != its_facts for result in counted]
            stuttering += [stutters(result) and not stutters(source) for result in counted]
            firsts.append(results[0] if results else source)
        against_humans, against_source = self._bleu(firsts), self._self_bleu(firsts)
        return {
            "hit@5": _share(hits),
            "BLEU": against_humans,
            "self-BLEU": against_source,
            "iBLEU": 0.8 * against_humans - 0.2 * against_source,
            "answered": _share([bool(results) for results in outputs]),
            "per source": len(copies) / len(outputs),
            "copies": _share(copies),
            "facts changed": _share(changed),
            "stutters": _share(stuttering),
        }


class Bleu:
    """Corpus BLEU over the characters of keys. Each result may have its own number of references."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        streams = list(zip_longest(*(map(key, some) for some in references)))
        self._metric = BLEU(tokenize="char", references=streams)

    def __call__(self, results: Sequence[str]) -> float:
        return self._metric.corpus_score(list(map(key, results)), None).score


def stutters(text: str) -> bool:
    return _STUTTER.search(key(text)) is not None


def _facts(text: str) -> list[str]:
    return sorted(_FACT.findall(unicodedata.normalize("NFKC", text).lower()))


def _share(flags: Sequence[bool]) -> float:
    return 100 * fmean(flags) if flags else 0.0
