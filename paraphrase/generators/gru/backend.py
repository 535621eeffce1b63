"""Paddle, imported quietly and on its fast CPU path. Every module takes `paddle` from here."""

import logging
import os
import warnings
from pathlib import Path

import numpy as np

from gaixie.errors import UserError


def _choose_instructions() -> None:
    """Paddle's old MKL takes a slow path on AMD unless told which instructions the processor has."""
    cpu = Path("/proc/cpuinfo")
    features = set(cpu.read_text().partition("\n\n")[0].split()) if cpu.exists() else set()
    if {"AuthenticAMD", "avx2", "fma"} <= features:
        wide = {"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"} <= features
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "7" if wide else "5")


_choose_instructions()
os.environ.setdefault("GLOG_minloglevel", "2")
os.environ.setdefault("KMP_BLOCKTIME", "1")  # or idle threads spin for 200 ms, which cripples a busy machine
_level, _handlers = logging.root.level, logging.root.handlers[:]
with warnings.catch_warnings(action="ignore"):
    import paddle
    from paddle import Tensor, nn
logging.root.setLevel(_level)  # Paddle configures the log of whichever program imports it
logging.root.handlers[:] = _handlers

__all__ = ["Tensor", "nn", "paddle", "to_host", "use_device", "use_threads"]


def use_threads(count: int) -> None:
    """How many cores a matrix product takes."""
    paddle.base.core.set_num_threads(count)


def use_device(gpu: bool | None) -> None:
    """Compute on the GPU, on the CPU, or by default on the GPU if Paddle has one."""
    available = paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > 0
    if gpu and not available:
        raise UserError("Paddle sees no GPU; set one up with ./train.sh --use_gpu true, or pass --use_gpu false")
    paddle.set_device("gpu" if available and gpu is not False else "cpu")


def to_host(tensor: Tensor) -> np.ndarray:
    """A tensor's values, copied from whichever device holds them."""
    return tensor.cpu().numpy()
