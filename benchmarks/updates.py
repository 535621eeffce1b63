"""Score `embedding update` by the twin test beside gensim, and by thirty updates in a row.

Vectors are trained on the first 80% of the corpus. In the rest, k occurrences of each of 300 words are renamed to a
meaningless twin. After an update with every old word frozen, a twin scores if its nearest old word is its original.
"""

import random
import tempfile
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
from processes import embedding, measure
from typer import Option
from vector_peers import Data, Threads, load_gensim, prepare, similarity, train_gensim

from embedding import WordVectors, update
from embedding.word2vec.settings import Thresholds
from gaixie.console import run_script

TWINS, OCCURRENCES, UPDATES = 300, (5, 20), 30
GENSIM_UPDATE = """
import sys
import numpy as np
from gensim.models import Word2Vec
source, corpus, output = sys.argv[1:]
model = Word2Vec.load(source)
old = len(model.wv)
model.build_vocab(corpus_file=corpus, update=True)
model.wv.vectors_lockf = (np.arange(len(model.wv)) >= old).astype(np.float32)
model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=5)
model.save(output)
"""


def with_twins(lines: list[str], originals: list[str], k: int, seed: int) -> str:
    """The text in which k random occurrences of original number i have become `twin{i}`."""
    words, chooser = " \n ".join(lines).split(" "), random.Random(seed)
    places: dict[str, list[int]] = {word: [] for word in originals}
    for at, word in enumerate(words):
        if word in places:
            places[word].append(at)
    for number, word in enumerate(originals):
        for at in chooser.sample(places[word], k):
            words[at] = f"twin{number}"
    return " ".join(words)


def twin_score(old: WordVectors, new: WordVectors, originals: list[str]) -> float:
    """The percentage of twins whose nearest old word is their original."""
    twins = new.unit(new.rows([f"twin{number}" for number in range(len(originals))]))
    nearest = (twins @ new.unit(new.rows(old.words)).T).argmax(axis=1)
    return 100 * float(np.mean(nearest == old.rows(originals)))


def train_on_the_start(corpus: Path, folder: Path, threads: int) -> tuple[Counter[str], list[str]]:
    """Train `old` on `first.txt`, the first 80% of the corpus. Returns that part's counts and the other lines."""
    lines = corpus.read_text("utf-8").splitlines()
    cut = len(lines) * 4 // 5
    (folder / "first.txt").write_text("\n".join(lines[:cut]), "utf-8")
    embedding("train", folder / "first.txt", "-o", folder / "old", "--threads", threads)
    embedding("convert", folder / "old", folder / "old.vec")
    return Counter(word for line in lines[:cut] for word in line.split()), lines[cut:]


def twin_test(folder: Path, counts: Counter[str], lines: list[str], threads: int, seed: int, peer: bool) -> None:
    """Print each method's score and whole-process time."""
    later = Counter(word for line in lines for word in line.split())
    eligible = [
        w for w, count in counts.items() if len(w) >= 2 and 100 <= count <= 1000 and later[w] >= max(OCCURRENCES)
    ]
    old = WordVectors.load(folder / "old")
    eligible = [word for word in eligible if word in old]
    originals = random.Random(seed).sample(eligible, min(TWINS, len(eligible)))
    text, new, cells = folder / "twins.txt", folder / "new", dict[str, list[str]]()
    for k in OCCURRENCES:
        text.write_text(with_twins(lines, originals, k, seed), "utf-8")
        for name, source in (("gaixie, from its directory", "old"), ("gaixie, from a bare .vec", "old.vec")):
            flags = ["--overwrite", "--fix-count", 0, "--output-count", 5, "--threads", threads]
            seconds = embedding("update", folder / source, text, "-o", new, *flags)[0]
            score = twin_score(old, WordVectors.load(new), originals)
            cells.setdefault(name, []).append(f"{score:.1f} | {seconds:.1f} s")
        if peer:
            seconds = measure("-c", GENSIM_UPDATE, folder / "peer", text, folder / "peer-new")[0]
            score = twin_score(load_gensim(folder / "peer"), load_gensim(folder / "peer-new"), originals)
            cells.setdefault("gensim, old rows locked", []).append(f"{score:.1f} | {seconds:.1f} s")
    print("| Twin test |" + "".join(f" k = {k} | Time |" for k in OCCURRENCES) + "\n" + "|---" * 5 + "|")
    print("\n".join(f"| {name} | {' | '.join(row)} |" for name, row in cells.items()), end="\n\n", flush=True)


def successive_updates(folder: Path, counts: Counter[str], lines: list[str], data: Path, threads: int) -> None:
    """Feed the text in thirty parts, in place and with default settings, and compare the end with the start."""
    old, part = WordVectors.load(folder / "old"), folder / "part.txt"
    common = [word for word in old.words if counts[word] >= Thresholds.fix_count]
    print(f"| After {UPDATES} updates | Frozen rows identical | Words added or waiting | Similarity before | After |")
    print("|---" * 5 + "|")
    for name, start, frozen in (("from its directory", "old", common), ("from a bare .vec", "old.vec", old.words)):
        source, latest = folder / start, folder / f"latest-{start}.d"
        first = WordVectors.load(source)
        for number in range(UPDATES):
            part.write_text("\n".join(lines[number::UPDATES]), "utf-8")
            report = update(source, part, latest, threads=threads)
            source = latest
        last, rows = WordVectors.load(latest), first.rows(frozen)
        same = (first.matrix[rows].view(np.uint32) == last.matrix[rows].view(np.uint32)).all(axis=1).sum()
        scores = f"{similarity(first, data):.1f} | {similarity(last, data):.1f}"
        new_words = len(last) - len(first) + len(report.waiting)
        print(f"| {name} | {same:,} of {len(rows):,} | {new_words:,} | {scores} |", flush=True)


def main(
    data: Data,
    peer: Annotated[bool, Option(help="Run gensim too, whose first training takes most of the time.")] = True,
    successive: Annotated[bool, Option(help="Run the thirty updates too.")] = True,
    threads: Threads = 2,
    seed: Annotated[int, Option(help="Seed of the choice of words and occurrences.")] = 0,
) -> None:
    """Print Markdown tables of both tests."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        counts, lines = train_on_the_start(prepare(data, folder), folder, threads)
        if peer:
            train_gensim(folder / "first.txt", folder / "peer", threads)
        twin_test(folder, counts, lines, threads, seed, peer)
        if successive:
            successive_updates(folder, counts, lines, data, threads)


if __name__ == "__main__":
    run_script(main)
