"""Several processes training one model through `paddle.distributed`: gloo on CPUs, NCCL on GPUs."""

import os
from dataclasses import dataclass

import numpy as np

from paraphrase.backend import CORES, paddle, to_host, use_threads


@dataclass(frozen=True)
class Team:
    """This process's place among those training. Rank 0 leads: it alone reports and writes."""

    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls) -> "Team":
        """The team that Paddle's launcher started, if it did, with this machine's cores shared out."""
        team = cls(paddle.distributed.get_rank(), paddle.distributed.get_world_size())
        if team.size > 1:
            os.environ.setdefault("PADDLE_DISTRI_BACKEND", "gloo" if paddle.get_device() == "cpu" else "nccl")
            paddle.distributed.init_parallel_env()
        use_threads(max(CORES // int(os.environ.get("PADDLE_LOCAL_SIZE", team.size)), 1))
        return team

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def wrap(self, network: paddle.nn.Layer) -> paddle.nn.Layer:
        """The network, with its gradients averaged over the team."""
        return paddle.DataParallel(network) if self.size > 1 else network

    def shard(self, examples: np.ndarray) -> np.ndarray:
        """This rank's part of a batch; never empty, since every rank must take every step."""
        return examples[self.rank % len(examples) :: self.size]

    def agree(self, value: float) -> float:
        """The leader's value, so that clocks and rounding never make the ranks decide differently."""
        if self.size == 1:
            return value
        tensor = paddle.to_tensor([value], "float64")
        paddle.distributed.broadcast(tensor, 0)
        return float(to_host(tensor)[0])
