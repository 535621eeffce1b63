"""Install this checkout into .venv, unless it is there already. Only the standard library is at hand here."""

import argparse
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROJECT, CONSTRAINTS, STAMP = ROOT / "pyproject.toml", ROOT / "constraints.txt", VENV / "installed.txt"

CPU_BUILD, GPU_BUILD = "paddlepaddle", "paddlepaddle_gpu"
GPU_INDEX = "https://www.paddlepaddle.org.cn/packages/stable/cu{}{}/"
CUDA_VERSIONS = [(12, 6), (12, 9), (13, 0)]


def set_up(*, test: bool, gpu: bool) -> None:
    """Once the GPU build is in, it stays: it also computes on the CPU."""
    if (VENV / "pyvenv.cfg").exists() and not (VENV / "bin/python").exists():
        shutil.rmtree(VENV)  # the Python that made it is gone
    stamp = hashlib.sha256(bytes(ROOT) + PROJECT.read_bytes() + CONSTRAINTS.read_bytes()).hexdigest()
    current = STAMP.exists() and STAMP.read_text() in (f"{stamp} test", f"{stamp} test" if test else stamp)
    gpu = gpu or is_installed(GPU_BUILD)
    swap = gpu and (is_installed(CPU_BUILD) or not is_installed(GPU_BUILD))
    if current and not swap:
        return

    index = gpu_index() if swap else None
    print(f"setting up {VENV}; the first time, this takes a few minutes", flush=True)
    STAMP.unlink(missing_ok=True)
    if not is_installed("pip"):
        run([sys.executable, "-m", "venv", VENV], "could not make .venv; on Debian or Ubuntu, install python3-venv")
    table = tomllib.loads(PROJECT.read_text("utf-8"))
    project, groups = table["project"], table["dependency-groups"]
    if index:
        swap_in_gpu(groups["gpu"], index)

    wanted = [line for line in project["dependencies"] if not (gpu and line.startswith(CPU_BUILD))]
    if test:
        wanted += [line for extra in project["optional-dependencies"].values() for line in extra] + groups["test"]
    pip("install", "--constraint", CONSTRAINTS, *wanted)
    pip("install", "--no-deps", "--editable", ROOT)  # with its dependencies, it would pull the CPU build back in
    STAMP.write_text(f"{stamp} test" if test else stamp)


def swap_in_gpu(requirements: list[str], index: str) -> None:
    """Both builds own the `paddle` folder, so one must go. It goes only once the other is on this disk."""
    with tempfile.TemporaryDirectory(dir=VENV) as wheels:
        failure = f"could not fetch the GPU build from {index}; set GAIXIE_GPU_INDEX, or leave out --use_gpu"
        sources = ["--extra-index-url", index, "--constraint", str(CONSTRAINTS)]
        pip("download", *sources, "--dest", wheels, *requirements, failure=failure)
        if builds := list(filter(is_installed, (CPU_BUILD, GPU_BUILD))):
            pip("uninstall", "--yes", *builds)
        pip("install", "--no-index", "--find-links", wheels, *requirements)


def gpu_index() -> str:
    """Paddle's index for the newest CUDA that the driver supports."""
    if index := os.environ.get("GAIXIE_GPU_INDEX"):
        return index
    report = shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi"], capture_output=True, text=True).stdout
    if not (cuda := re.search(r"CUDA Version: (\d+)\.(\d+)", report or "")):
        fail("nvidia-smi reports no GPU on this machine; install NVIDIA's driver, or leave out --use_gpu")
    supported = [version for version in CUDA_VERSIONS if version <= (int(cuda[1]), int(cuda[2]))]
    if not supported:
        fail(f"the driver supports CUDA {cuda[1]}.{cuda[2]}, but Paddle needs 12.6; update it, or leave out --use_gpu")
    return GPU_INDEX.format(*max(supported))


def is_installed(distribution: str) -> bool:
    return any(VENV.glob(f"lib/*/site-packages/{distribution}-*.dist-info"))


def pip(*arguments: str | Path, failure: str = "pip failed as shown above; mend that, and run this again") -> None:
    run([VENV / "bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments], failure)


def run(command: list[str | Path], failure: str) -> None:
    if subprocess.run(command).returncode:
        fail(failure)


def fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true", help="add the extras and the test tools")
    parser.add_argument("--gpu", action="store_true", help="replace Paddle with its GPU build")
    try:
        with Path(__file__).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # a second command waits for the first one's set-up
            set_up(**vars(parser.parse_args()))
    except KeyboardInterrupt:
        sys.exit(130)
