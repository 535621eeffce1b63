"""A round of labelling: list the pipeline's own candidates, then file the answers in data/labels.

    python scripts/build/transformer/labelling.py propose SENTENCES.txt LIST.txt
    python scripts/build/transformer/labelling.py collect LIST.txt ANSWERS.txt data/labels/NAME.tsv

data/instructions/labels.md tells a model how to answer. A list does not name its candidates' origins.
"""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import ascii_lowercase

from gaixie.console import application, run
from gaixie.cores import CORES
from gaixie.files import read_lines
from paraphrase.generators import lexicon, phrasebook
from paraphrase.generators.rewriter import Rewriter
from paraphrase.language import encoder
from paraphrase.language.normal_forms import core
from paraphrase.language.sentence import Sentence
from paraphrase.ranking.facts import Facts
from paraphrase.transformer import runtime

_QUOTAS = (15, 7, 4)  # candidates from the rewriter, the lexicon and the phrasebook: one for each letter

app = application(__doc__)


@app.command()
def propose(sentences: Path, listing: Path, width: int = 14) -> None:
    """Write a list of candidates for sentences that no weights have seen. A width of 0 spares the slow rewriter."""
    rewriter = Rewriter(runtime.bundled(), encoder.bundled())

    def candidates(sentence: Sentence) -> tuple[str, list[str]]:
        shuffler, facts, chosen = random.Random(sentence.text), Facts(sentence), dict[str, str]()
        rewrites = rewriter.rewrites(sentence, width) if width else []
        sources = rewrites, lexicon.swaps(sentence, rewrites[:2]), phrasebook.bundled().wordings(sentence)
        for quota, some in zip(_QUOTAS, sources, strict=True):
            passing = [one for one in some if not facts.refusal(one)]
            chosen |= {core(one): one for one in shuffler.sample(passing, min(quota, len(passing)))}
        return sentence.text, shuffler.sample(list(chosen.values()), len(chosen))

    with ThreadPoolExecutor(CORES) as workers:
        write_list(listing, list(workers.map(candidates, map(Sentence, read_lines(sentences)))))


@app.command()
def letter(unlabelled: Path, listing: Path) -> None:
    """Write a list from lines of a source and its candidates, such as a benchmark leaves."""
    rows = [line.split("\t") for line in unlabelled.read_text("utf-8").splitlines()]
    write_list(listing, [(source, candidates) for source, *candidates in rows])


@app.command()
def collect(listing: Path, answers: Path, labels: Path) -> None:
    """Write a line for each answered source: the source, then each candidate behind + or -."""
    right = dict(re.findall(r"(?m)^\s*(\d+)\s+([a-z]+|-)\s*$", answers.read_text("utf-8")))
    lines = []
    for number, source, *lettered in (line.split("\t") for line in listing.read_text("utf-8").splitlines()):
        if number in right:
            lines.append("\t".join([source, *("-+"[one[0] in right[number]] + one[2:] for one in lettered)]) + "\n")
    labels.write_text("".join(lines), "utf-8")


def write_list(path: Path, rows: list[tuple[str, list[str]]]) -> None:
    lettered = [[source, *map("{} {}".format, ascii_lowercase, some)] for source, some in rows if some]
    path.write_text("".join("\t".join([str(at), *row]) + "\n" for at, row in enumerate(lettered, 1)), "utf-8")


if __name__ == "__main__":
    run(app)
