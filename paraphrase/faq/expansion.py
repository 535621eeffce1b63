"""Rewording labelled sentences, and sifting out the results that would harm a classifier or its test."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gaixie.progress import progress
from paraphrase.faq.nearness import LabelledRows
from paraphrase.language.normal_forms import core
from paraphrase.limits import is_too_long
from paraphrase.results import Paraphrase

Reword: TypeAlias = Callable[[list[str]], list[list[Paraphrase]]]

COUNTS = ("rows", "added", "repeated", "off-label", "excluded")
_ROWS_AT_ONCE = 5000


@dataclass
class Expansion:
    added: list[list[Paraphrase]]  # for each row
    counts: dict[str, Counter[str]]  # for each label, each of COUNTS

    def summary(self) -> str:
        """A line for each label and one for all. Labels come last, where their width disturbs no column."""
        total = sum(self.counts.values(), Counter[str]())
        labelled = self.counts.items() if any(self.counts) else ()
        lines = [(counts, " ".join(label.split()) or "(no label)") for label, counts in labelled]
        table = [[*COUNTS, "label"]]
        table += [[*(str(counts[name]) for name in COUNTS), label] for counts, label in [*lines, (total, "(all)")]]
        return "\n".join("".join(f"{cell:>10}" for cell in cells) + f"  {label}" for *cells, label in table)


def expand(texts: Sequence[str], labels: Sequence[str], reword: Reword, excluded: Iterable[str] = ()) -> Expansion:
    """The paraphrases to add for each text. An empty label is none, and such a row's results cannot be off-label."""
    usable = ["" if is_too_long(text) else text for text in texts]
    cores = [core(text) for text in usable]
    seen, banned = set(cores), set(map(core, excluded))
    index = LabelledRows(cores, labels) if len(set(labels) - {""}) > 1 else None
    expansion = Expansion([[] for _ in texts], defaultdict(Counter))
    for label, rows in Counter(labels).items():
        expansion.counts[label]["rows"] = rows

    with progress("rewording", len(texts)) as report:
        for start in range(0, len(texts), _ROWS_AT_ONCE):
            answers = reword(usable[start : start + _ROWS_AT_ONCE])
            sources = [row for row, results in enumerate(answers, start) for _ in results]
            results = [result for results in answers for result in results]
            identities = [core(result.text) for result in results]
            strays = index.strays(identities, sources).tolist() if index else [False] * len(results)
            for row, result, identity, is_stray in zip(sources, results, identities, strays, strict=True):
                if identity in seen:
                    outcome = "repeated"
                elif identity in banned:
                    outcome = "excluded"
                elif is_stray and labels[row]:
                    outcome = "off-label"
                else:
                    outcome = "added"
                    seen.add(identity)
                    expansion.added[row].append(result)
                expansion.counts[labels[row]][outcome] += 1
            report(start + len(answers))
    return expansion
