"""The default path's speed and memory, through the command and Python, and beside the same network in plain PyTorch."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from processes import paraphrase

from gaixie.console import application, run
from gaixie.cores import CORES
from gaixie.files import read_lines
from paraphrase.generators.rewriter import Rewriter
from paraphrase.language import encoder
from paraphrase.language.sentence import Sentence
from paraphrase.transformer import runtime
from paraphrase.transformer.tokens import Tokens

QUESTIONS = Path(__file__).with_name("sentences") / "standard.txt"
app = application(__doc__)


@app.command()
def whole() -> None:
    """The command on one question and on a hundred, and a loaded model."""
    from paraphrase import Paraphraser

    paraphrase("generate", "怎么退款")  # compiles the kernels
    print("| | Time | Peak memory |\n|---|---|---|")
    runs: dict[str, list[object]] = {"one question": ["怎么申请退款"], "100 questions": ["-i", QUESTIONS]}
    for name, flags in {**runs, "100 questions, --fast": ["-i", QUESTIONS, "--fast"]}.items():
        seconds, megabytes, _ = paraphrase("generate", "-n", 10, *flags)
        print(f"| The command, {name} | {seconds:.1f} s | {megabytes:,.0f} MB |")
    paraphraser, texts = Paraphraser.load(), list(read_lines(QUESTIONS))[:40]
    paraphraser.generate(["怎么退款"])
    for n, fast in ((10, False), (5, False), (10, True)):
        start = time.perf_counter()
        paraphraser.generate(texts, n, fast=fast)
        print(f"| Python, n={n}, fast={fast} | {len(texts) / (time.perf_counter() - start):.1f} questions a second | |")


@app.command()
def peer(questions: int = 16) -> None:
    """The rewriter's search for ten results, in both runtimes. Needs torch, transformers and onnx."""
    sentences, seconds = list(map(Sentence, read_lines(QUESTIONS)))[:questions], []
    for transformer in (runtime.bundled(), PlainTorch()):

        def reword(sentence: Sentence, transformer: runtime.Transformer = transformer) -> None:
            Rewriter(transformer, encoder.bundled()).rewrites(sentence, 10)

        start = time.perf_counter()
        with ThreadPoolExecutor(CORES) as workers:
            list(workers.map(reword, sentences))
        seconds.append(time.perf_counter() - start)
    print(f"ONNX Runtime {seconds[0]:.1f} s, PyTorch {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.1f}×")


class PlainTorch(runtime.Transformer):
    """The bundled weights in float32 PyTorch, with the same cache, and one thread to a sentence."""

    def __init__(self) -> None:
        import torch

        sys.path.append(str(Path(__file__).parents[1] / "scripts/build/transformer"))
        import network

        torch.set_num_threads(1)
        network.Linear.forward = torch.nn.Linear.forward  # type: ignore[method-assign]
        self._network, self._heads = network.bundled().requires_grad_(False), network.HEADS
        self.vocabulary = self._network.vocabulary
        self._table = torch.cat([self._network.output.weight, self._network.added])

    def read(
        self, tokens: Tokens, visible: np.ndarray, cache: list[np.ndarray] | None = None, *, predict: bool = False
    ) -> runtime.Reading:
        import torch
        from torch.nn.functional import gelu, scaled_dot_product_attention

        net, (ids, positions, types), kept = self._network, torch.tensor(tokens), list[np.ndarray]()
        hidden = net.input_norm(self._table[ids] + net.positions(positions) + net.types(types))
        for at, layer in enumerate(net.layers):
            queries, *pair = layer.attend(hidden).unflatten(-1, (3, self._heads, -1)).permute(1, 2, 0, 3)
            if cache:
                pair = [torch.cat([torch.from_numpy(cache[2 * at + part]), pair[part]], 1) for part in range(2)]
            kept += [one.numpy() for one in pair]
            context = scaled_dot_product_attention(queries, *pair, torch.from_numpy(visible))
            hidden = layer.first_norm(hidden + layer.merge(context.transpose(0, 1).flatten(1)))
            hidden = layer.second_norm(hidden + layer.narrow(gelu(layer.widen(hidden))))
        written = net.output(net.output_norm(gelu(net.transform(hidden if predict else hidden[:1]))))
        queries = net.pointer_query(hidden) / net.pointer_query.out_features**0.5
        heads = (written, queries, net.pointer_key(hidden), net.emphasis(hidden))
        return runtime.Reading._make([*(one.numpy() for one in heads), kept])


if __name__ == "__main__":
    run(app)
