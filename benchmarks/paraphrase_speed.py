"""Time the GRU's training and generation (`--fast`) beside OpenNMT-py, and compare two ranks with one.

The data folder holds lcqmc/. The work folder keeps the peer's environment and its trained model, so that only the
first run pays the quarter of an hour that they take.
"""

import random
import time
from pathlib import Path
from statistics import median
from typing import Annotated

from opennmt import Peer
from paraphrase_quality import Data, Work, scores, train
from processes import paraphrase
from typer import Option

from gaixie.console import run_script
from gaixie.files import read_lines
from paraphrase import Paraphraser
from paraphrase.evaluation.report import evaluate
from paraphrase.training.checkpoint import Run


def compare_training(peer: Peer, data: Path, model: Path) -> None:
    pairs, test = data / "lcqmc/train.tsv.xz", data / "lcqmc/test.tsv"
    peer_seconds, peer_words = peer.train(pairs)
    seconds = train(model, "--data", pairs, "--max-minutes", peer_seconds / 600)
    state = Run.read(model)[1]
    speed, peer_speed = state.words / state.seconds, peer_words / peer_seconds
    print(f"| Training, whole process | {seconds:.0f} s | {peer_seconds:.0f} s | {peer_seconds / seconds:.1f}× |")
    print(f"| Target words a second | {speed:,.0f} | {peer_speed:,.0f} | {speed / peer_speed:.1f}× |")
    peer_hits = evaluate(test, lambda sources: peer.generate(sources)[1])["model"]["hit@5"]
    for guards in ("strict", "loose"):
        print(f"| hit@5 after that, {guards} guards | {scores(model, test, guards)['hit@5']:.1f} | {peer_hits:.1f} | |")


def compare_generation(peer: Peer, data: Path, model: Path) -> None:
    texts = sorted({line.split("\t")[0] for line in read_lines(data / "lcqmc/train.tsv.xz")})
    texts, file = random.Random(0).sample(texts, 10_000), model.with_name("sources.txt")
    for name, sources in (("Start-up (one line)", texts[:1]), ("10,000 lines", texts)):
        file.write_text("".join(f"{text}\n" for text in sources), "utf-8")
        seconds = paraphrase("generate", "-i", file, "--model", model, "--format", "tsv", "--fast")[0]
        peer_seconds = peer.generate(sources)[0]
        print(f"| {name}, whole process | {seconds:.1f} s | {peer_seconds:.1f} s | {peer_seconds / seconds:.1f}× |")

    paraphraser, times = Paraphraser.load(model), []
    for text in [text for text in texts if len(text) <= 12][:300]:
        start = time.perf_counter()
        paraphraser.generate([text], fast=True)
        times.append(time.perf_counter() - start)
    print(f"| One short sentence on a loaded model, median | {1000 * median(times):.1f} ms | | |")


def compare_ranks(data: Path, model: Path) -> None:
    print("\n| Ranks, one pass | Time | hit@5, strict | hit@5, loose |\n" + "|---" * 4 + "|")
    for ranks in (1, 2):
        seconds = train(model, "--data", data / "lcqmc/train.tsv.xz", "--num_passes", 1, "--trainer_count", ranks)
        hits = [scores(model, data / "lcqmc/test.tsv", guards)["hit@5"] for guards in ("strict", "loose")]
        print(f"| {ranks} | {seconds:.0f} s | {hits[0]:.1f} | {hits[1]:.1f} |")


def main(data: Data, work: Work, ranks: Annotated[bool, Option(help="Compare two ranks with one.")] = True) -> None:
    """Print Markdown tables of times."""
    peer, model = Peer(work / "peer"), work / "quick"
    train(model, "--data", data / "lcqmc/dev.tsv", "--num_passes", 1)  # to compile the kernels
    paraphrase("generate", "怎么修改收货地址", "--model", model, "--fast")
    print("| | gaixie | OpenNMT-py | Ratio |\n" + "|---" * 4 + "|")
    compare_training(peer, data, model)
    compare_generation(peer, data, model)
    if ranks:
        compare_ranks(data, work / "ranks")


if __name__ == "__main__":
    run_script(main)
