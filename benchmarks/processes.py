"""Timing whole processes."""

import os
import subprocess
import sys
import time
from pathlib import Path

# Paddle sets OMP_NUM_THREADS=1 and a shell may pin OpenBLAS to slow code; either would handicap a peer.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "OMP_", "MKL_"))}


def measure(*arguments: str | Path) -> tuple[float, float, str]:
    """The seconds, peak megabytes and output of a Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True, env=ENVIRONMENT)
    output = process.stdout.read() if process.stdout else ""  # before waiting, or a full pipe would block both
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {arguments}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), output


def embedding(*arguments: object) -> tuple[float, float, str]:
    """The seconds, peak megabytes and output of an `embedding` command."""
    return measure("-m", "embedding", *map(str, arguments))


def paraphrase(*arguments: object) -> tuple[float, float, str]:
    """The seconds, peak megabytes and output of a `paraphrase` command."""
    return measure("-m", "paraphrase", *map(str, arguments))
