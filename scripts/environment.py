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
# For each CUDA version that Paddle is built with, the lowest and highest compute capability that the build runs on.
CAPABILITIES = {(12, 6): (6.1, 9.0), (12, 9): (7.5, 12.1), (13, 0): (7.5, 12.1)}
GPU_TRIAL = "import paddle; paddle.set_device('gpu'); assert float(paddle.ones([2]).sum()) == 2"
PYTHONS = ("3.11", "3.12", "3.13")  # those that Paddle has wheels for


def set_up(*, test: bool, gpu: bool) -> None:
    """Once the GPU build is in, it stays: it also computes on the CPU."""
    if "{}.{}".format(*sys.version_info) not in PYTHONS:
        fail(f"gaixie needs Python {PYTHONS[0]} to {PYTHONS[-1]}; run this with one of those")
    if is_unusable():
        shutil.rmtree(VENV)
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

    extras = project["optional-dependencies"]
    cpu_build = [line for line in project["dependencies"] if line.startswith(CPU_BUILD)]
    wanted = [line for line in project["dependencies"] if not (gpu and line in cpu_build)] + extras["serve"]
    if test:
        wanted += [line for extra in extras.values() for line in extra] + groups["test"]
    pip("install", "--constraint", CONSTRAINTS, *wanted)
    pip("install", "--no-deps", "--editable", ROOT)  # with its dependencies, it would pull the CPU build back in
    if swap and subprocess.run([VENV / "bin/python", "-c", GPU_TRIAL]).returncode:
        pip("uninstall", "--yes", GPU_BUILD)
        pip("install", "--constraint", CONSTRAINTS, *cpu_build)
        fail("the GPU build does not run here, as shown above, so the CPU build is back; leave out --use_gpu")
    STAMP.write_text(f"{stamp} test" if test else stamp)


def is_unusable() -> bool:
    """Whether .venv was made by a Python that is gone, or by one that Paddle has no wheel for."""
    if not (config := VENV / "pyvenv.cfg").exists():
        return False
    version = re.search(r"^version\w* = (\d+\.\d+)", config.read_text("utf-8"), re.MULTILINE)
    return not (VENV / "bin/python").exists() or (version is not None and version[1] not in PYTHONS)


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
    """Paddle's index for the newest CUDA that suits the driver and every card."""
    if index := os.environ.get("GAIXIE_GPU_INDEX"):
        return index
    if not (cuda := re.search(r"CUDA (?:UMD )?Version *: *(\d+)\.(\d+)", nvidia_smi())):
        fail("nvidia-smi reports no GPU on this machine; install NVIDIA's driver, or leave out --use_gpu")
    if (driver := (int(cuda[1]), int(cuda[2]))) < min(CAPABILITIES):
        fail(f"the driver supports CUDA {cuda[1]}.{cuda[2]}, but Paddle needs 12.6; update it, or leave out --use_gpu")
    cards = re.findall(r"^\d+\.\d+", nvidia_smi("--query-gpu=compute_cap", "--format=csv,noheader"), re.MULTILINE)
    builds = [build for build, (low, high) in CAPABILITIES.items() if all(low <= float(card) <= high for card in cards)]
    # Failing that, a driver also runs programs built with a later minor version of its CUDA.
    fit = [build for build in builds if build <= driver] or [build for build in builds if build[0] == driver[0]]
    if not fit:
        fail(f"no build of Paddle runs on compute capability {' and '.join(cards)}; leave out --use_gpu")
    return GPU_INDEX.format(*max(fit))


def nvidia_smi(*flags: str) -> str:
    program = shutil.which("nvidia-smi")
    return subprocess.run([program, *flags], capture_output=True, text=True).stdout if program else ""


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
