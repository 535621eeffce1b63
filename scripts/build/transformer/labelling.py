"""A round of labelling: list the pipeline's own candidates, then file the answers in data/labels.

    python scripts/build/transformer/labelling.py propose LIST.txt --sources 250 --seed 1
    python scripts/build/transformer/labelling.py collect LIST.txt ANSWERS.txt data/labels/NAME.tsv

data/instructions/labels.md tells a model how to answer. A list does not name its candidates' origins.
"""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from string import ascii_lowercase

from corpus import read_lines

from gaixie.console import application, run
from gaixie.cores import CORES
from paraphrase.generators import lexicon
from paraphrase.generators.rewriter import Rewriter
from paraphrase.language.normal_forms import content_characters, core
from paraphrase.language.retrieval import Index
from paraphrase.language.sentence import Sentence
from paraphrase.ranking import screen
from paraphrase.ranking.facts import Facts
from paraphrase.transformer import runtime

_QUOTAS = (5, 4, 3, 1)  # candidates from the rewriter, the lexicon, a look-alike group and the source's own

app = application(__doc__)


@app.command()
def propose(
    lists: list[Path],
    sources: int = 200,
    seed: int = 0,
    held_out: bool = False,
    samples: int = 8,
    least: float | None = None,
) -> None:
    """Write lists of candidates for sentences of the corpus, and for others that the rewriter never saw.

    With --least, it lists only those that matter most: with a new word, and such log-odds from the screen.
    """
    generator, groups, rewriter = random.Random(seed), read_lines("corpus"), Rewriter(runtime.bundled())
    owners = [group for group in groups for _ in group]
    index = Index([wording for group in groups for wording in group])
    unseen = [line[:1] for line in read_lines("judgements")] + read_lines("sample")
    pools = [read_lines("corpus", held_out=True)] if held_out else [groups, unseen, unseen]

    def candidates(group: tuple[str, ...], text: str) -> list[str]:
        sentence, shuffler = Sentence(text), random.Random(text)
        near = [owners[at] for at, _ in index.nearest([text], 12, 0.4)[0] if owners[at] is not group]
        sampled = rewriter.sample(sentence, samples) if samples else []
        facts, chosen = Facts(sentence), dict[str, str]()
        for quota, some in zip(
            _QUOTAS, (sampled, lexicon.swaps(sentence), near[0] if near else (), group), strict=True
        ):
            passing = [one for one in some if not facts.refusal(one)]
            if least is not None:
                new = [one for one in passing if content_characters(one) - content_characters(text)]
                passing = list(compress(new, screen.bundled().logits([(text, one) for one in new]) >= least))
            chosen |= {core(one): one for one in shuffler.sample(passing, min(quota, len(passing)))}
        return shuffler.sample(list(chosen.values()), len(chosen))

    for path in lists:
        picked = [generator.choice(generator.choice(pools)) for _ in range(sources)]
        texts = [generator.choice(group[:1] + group).replace("|", "") for group in picked]
        with ThreadPoolExecutor(CORES) as workers:
            write_list(path, list(zip(texts, workers.map(candidates, picked, texts), strict=True)))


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
