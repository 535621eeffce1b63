"""Several processes training one model through `paddle.distributed`: gloo on CPUs, NCCL on GPUs."""

import io
import logging
import multiprocessing
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass

import numpy as np

from gaixie.console import show_messages
from gaixie.cores import CORES
from gaixie.errors import UserError
from paraphrase.generators.gru.backend import paddle, to_host, use_device, use_threads

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among those training. Only rank 0, the main one, reports and writes."""

    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls) -> "ProcessGroup":
        """The group that Paddle's launcher started, if it did, with this machine's cores shared out."""
        group = cls(paddle.distributed.get_rank(), paddle.distributed.get_world_size())
        if group.size > 1:
            os.environ.setdefault("PADDLE_DISTRI_BACKEND", _backend())
            with redirect_stderr(io.StringIO()):  # a banner of Paddle's own flags
                paddle.distributed.init_parallel_env()
        use_threads(max(CORES // int(os.environ.get("PADDLE_LOCAL_SIZE", group.size)), 1))
        return group

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def wrap(self, network: paddle.nn.Layer) -> paddle.nn.Layer:
        """The network, with its gradients averaged over the group."""
        return paddle.DataParallel(network) if self.size > 1 else network

    def shard(self, examples: np.ndarray) -> np.ndarray:
        """This rank's part of a batch; never empty, since every rank must take every step."""
        return examples[self.rank % len(examples) :: self.size]

    def broadcast(self, value: float) -> float:
        """Rank 0's value, so that clocks and rounding never make the ranks decide differently."""
        if self.size == 1:
            return value
        tensor = paddle.to_tensor([value], "float64")
        paddle.distributed.broadcast(tensor, 0)
        return float(to_host(tensor)[0])


def spawn(work: Callable[[], None], count: int, gpu: bool | None) -> None:
    """Run `work` in `count` processes on this machine. If one fails, all end."""
    use_device(gpu)
    if paddle.get_device() == "cpu" and sys.platform != "linux":
        raise UserError("Paddle joins CPU processes only on Linux; leave out --trainer_count, as one uses every core")
    if paddle.get_device() != "cpu" and count > (gpus := paddle.device.cuda.device_count()):
        raise UserError(f"--trainer_count is {count}, but each trainer needs a GPU of its own; give {gpus} or fewer")
    if paddle.distributed.get_world_size() > 1:
        raise UserError("Paddle's launcher has started the trainers already; leave out --trainer_count")
    log.warning("Paddle's rendezvous port listens on every interface, with no password; use a trusted network")
    verbose = log.isEnabledFor(logging.INFO)
    with _starting_ranks():
        ranks = paddle.distributed.spawn(_serve, (work, verbose), count, join=False, daemon=True, backend=_backend())
    try:
        while not ranks.join():
            pass
    except Exception as error:
        # Paddle hands back only the text of the rank's traceback.
        if mistake := re.search(r"UserError: (.*)", str(error)):
            raise UserError(mistake[1]) from None
        cause = str(error).strip().splitlines()[-1]
        raise UserError(f"a trainer process failed ({cause}); run the same command again with --resume") from error


@contextmanager
def _starting_ranks() -> Iterator[None]:
    """What the ranks must inherit, since each imports Paddle before any code of ours runs."""
    for interface in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ.setdefault(interface, "lo")  # or they would look up this machine's name and use that address
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C would crash gloo; the parent ends the ranks
    logging.disable(logging.INFO)  # Paddle logs the ports that it picks
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
        signal.signal(signal.SIGINT, on_interrupt)


def _backend() -> str:
    return "gloo" if paddle.get_device() == "cpu" else "nccl"


def _serve(work: Callable[[], None], verbose: bool) -> None:
    """One rank. It ends with its parent, even one that was killed, so that no orphan goes on writing."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    if verbose:
        show_messages()
    work()
