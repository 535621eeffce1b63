"""Paddle, imported quietly and on its fast CPU path. Every module takes `paddle` from here."""

import logging
import os
import signal
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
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
_on_sigterm = signal.getsignal(signal.SIGTERM)
with warnings.catch_warnings(action="ignore"):
    import paddle
    from paddle import Tensor, nn
logging.root.setLevel(_level)  # Paddle configures the log of whichever program imports it
logging.root.handlers[:] = _handlers
paddle.disable_signal_handler()  # it answers a plain SIGTERM with a C++ stack trace
if callable(_on_sigterm) and threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGTERM, _on_sigterm)

_gpu_lock = threading.Lock()

__all__ = ["Tensor", "device_turn", "nn", "paddle", "to_host", "use_device", "use_threads"]


def use_threads(count: int) -> None:
    """How many cores a matrix product takes."""
    paddle.base.core.set_num_threads(count)


def use_device(gpu: bool | None) -> None:
    """Compute on the GPU, on the CPU, or by default on the GPU if Paddle has one."""
    available = paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > 0
    if gpu and not available:
        raise UserError("Paddle sees no GPU; set one up with ./train.sh --use_gpu true, or pass --use_gpu false")
    paddle.set_device("gpu" if available and gpu is not False else "cpu")


def device_turn() -> AbstractContextManager[object]:
    """Held while a thread computes. Threads take turns on a GPU, where they would share one cuDNN handle."""
    return nullcontext() if paddle.get_device() == "cpu" else _gpu_lock


def to_host(tensor: Tensor) -> np.ndarray:
    """A tensor's values, copied from whichever device holds them."""
    return tensor.cpu().numpy()
