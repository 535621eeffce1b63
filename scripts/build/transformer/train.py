"""Train the transformer for some minutes, from BERT or from where the run's checkpoint stands.

    python scripts/build/transformer/train.py RUN --minutes 40 --rates 1e-4 0

Each core computes gradients for batches of its own and applies them in turn, so none waits for a slower one.
"""

import argparse
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import batching
import numpy as np
import torch
from corpus import Line, fed_back, read_lines
from network import Batch, Network, bundled, pretrained
from safetensors.torch import load_file, save_file

_ROWS = 8  # in a batch
_WARM_UP = 30  # steps
_REPORT, _SAVE = 50, 300  # steps between


class Trainer:
    """The network, the optimizer and how often each line was used, all of which a checkpoint holds."""

    def __init__(self, run: Path, frozen: int = 0, *, from_bundled: bool = False) -> None:
        """With some `frozen` layers, those and the embeddings stay as they are, and a step is cheaper."""
        torch.manual_seed(0)
        self.network, self._checkpoint = bundled() if from_bundled else pretrained(), run / "checkpoint.safetensors"
        if frozen:
            self.network.freeze(frozen)
        self._trained = {name: value for name, value in self.network.named_parameters() if value.requires_grad}
        # The optimizer changes aliases of the weights, so that autograd lets another thread's backward pass go on.
        self._aliases = {name: value.data for name, value in self._trained.items()}
        self._optimizer = torch.optim.AdamW(self._aliases.values(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self.steps, self.uses, self.lock = 0, Counter[int](), threading.Lock()
        if self._checkpoint.exists():
            self._restore()
        self.network.quantise(frozen_too=True)

    def step(self, batch: Batch, rate: float) -> tuple[int, float]:
        """Learn from a batch. Gives the step's number and its loss."""
        loss = self.network.loss(batch)
        gradients = torch.autograd.grad(loss, list(self._trained.values()), allow_unused=True)
        norm = sum(float(one.ravel() @ one.ravel()) for one in gradients if one is not None) ** 0.5
        with self.lock:
            self.steps += 1
            for alias, gradient in zip(self._aliases.values(), gradients, strict=True):
                alias.grad = gradient
            self._optimizer.param_groups[0]["lr"] = rate * min(1, self.steps / _WARM_UP)
            self._optimizer.grad_scale = torch.tensor(max(norm, 1.0))  # clips the norm to 1 within the fused step
            self._optimizer.step()
            self._optimizer.zero_grad()
            self.network.quantise()
            return self.steps, loss.item()

    def save(self) -> None:
        with self.lock:
            state = {f"weights/{name}": value for name, value in self.network.state_dict().items()}
            for name, alias in self._aliases.items():
                state |= {f"{kind}/{name}": value for kind, value in self._optimizer.state[alias].items()}
            state |= {"steps": torch.tensor(self.steps), "uses": torch.tensor(list(self.uses.copy().items()))}
            self._checkpoint.parent.mkdir(parents=True, exist_ok=True)
            save_file(state, draft := self._checkpoint.with_suffix(".partial"))
            draft.replace(self._checkpoint)

    def _restore(self) -> None:
        state = load_file(self._checkpoint)
        self.steps, self.uses = int(state.pop("steps")), Counter(dict(state.pop("uses").tolist()))
        for key, value in state.items():
            kind, name = key.split("/")
            if kind == "weights":
                self.network.get_parameter(name).data.copy_(value)
            elif name in self._aliases:
                self._optimizer.state[self._aliases[name]][kind] = value.clone()


@torch.no_grad()
def validate(network: Network) -> float:
    """The loss on a fixed sample of the held-out trades."""
    vocabulary, generator = network.vocabulary, random.Random(0)
    examples = [batching.example_of(group, vocabulary, generator) for group in read_lines("corpus", held_out=True)[::8]]
    return fmean(network.loss(batch).item() for batch in batching.batches(examples, _ROWS, vocabulary))


def train(trainer: Trainer, minutes: float, rates: tuple[float, float], workers: int) -> None:
    """The learning rate runs from one rate to the other."""
    vocabulary, generator = trainer.network.vocabulary, random.Random(trainer.steps)
    groups = batching.least_used(_training_groups, trainer.uses, generator)
    feed = batching.batches((batching.example_of(one, vocabulary, generator) for one in groups), _ROWS, vocabulary)
    started, stopped, feeding, losses = time.monotonic(), threading.Event(), threading.Lock(), list[float]()
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: stopped.set())

    def work(_: int) -> None:
        torch.set_num_threads(1)
        while not stopped.is_set() and (progress := (time.monotonic() - started) / 60 / minutes) < 1:
            with feeding:
                batch = next(feed)
            steps, loss = trainer.step(batch, float(np.interp(progress, (0, 1), rates)))
            losses.append(loss)
            if steps % _REPORT == 0:
                print(f"step {steps}, minute {progress * minutes:.1f}: {fmean(losses[-_REPORT:]):.3f}", flush=True)
            if steps % _SAVE == 0:
                trainer.save()
                print(f"held out: {validate(trainer.network):.3f}", flush=True)

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers)))
    trainer.save()


def _training_groups() -> list[Line]:
    return read_lines("corpus") + fed_back(read_lines("labels"))[::10]  # more would crowd out the varied groups


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="the checkpoint's folder")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--rates", type=float, nargs=2, default=(1.2e-4, 1.2e-4), help="the first and the last")
    parser.add_argument("--frozen", type=int, default=0, help="how many of the lowest layers stay as they are")
    parser.add_argument("--from-bundled", action="store_true", help="start a new run from the bundled weights")
    parser.add_argument("--workers", type=int, default=2)
    flags = parser.parse_args()
    torch.set_num_threads(1)
    train(Trainer(flags.run, flags.frozen, from_bundled=flags.from_bundled), flags.minutes, flags.rates, flags.workers)
