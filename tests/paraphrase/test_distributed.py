"""Two ranks on loopback, started by --trainer_count and by Paddle's launcher."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from paraphrase.training.checkpoint import Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Paddle has gloo only on Linux")

DATA = Path(__file__).parents[1] / "stored/preprocessed"

# The real command. Each rank also leaves its process id, and in the end its own weights, in the working directory.
PROGRAM = """
import os
from pathlib import Path

from paraphrase.cli import main
from paraphrase.training.trainer import Trainer

def observed(trainer, *arguments, run=Trainer.run):
    rank = os.environ["PADDLE_TRAINER_ID"]
    Path(f"pid-{rank}").write_text(str(os.getpid()))
    run(trainer, *arguments)
    Path(f"weights-{rank}").write_bytes(b"".join(map(bytes, trainer.model.network.weights().values())))

Trainer.run = observed
if __name__ == "__main__":
    main()
"""
# The launcher looks up this machine's name whatever it is told, so that name is made the loopback address.
LAUNCHER = """
import runpy, socket
socket.gethostname = socket.getfqdn = lambda *_: "127.0.0.1"
runpy.run_module("paddle.distributed.launch", run_name="__main__")
"""


@pytest.fixture
def train(tiny, tmp_path, monkeypatch):
    """The arguments of a Python that trains."""
    monkeypatch.chdir(tmp_path)
    Path("program.py").write_text(PROGRAM)
    return ["program.py", "train", "--data", DATA, "--use_gpu", "false", *tiny]


def run(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, encoding="utf-8", timeout=300)


def final_weights():
    weights = [Path(f"weights-{rank}") for rank in (0, 1)]
    contents = [file.read_bytes() for file in weights]
    for file in weights:
        file.unlink()
    return contents


def test_two_ranks_end_with_identical_weights_however_they_start(train):
    spawned = run(*train, "--num_passes", 4, "--trainer_count", 2)
    assert (spawned.returncode, spawned.stdout) == (0, ""), spawned.stderr
    warning, _, report = spawned.stderr.partition("\n")
    assert "listens on every interface" in warning
    assert not re.search(r"(?i)warn|flags|paddle|gloo|INFO|\.(py|cc)\b", report)
    assert spawned.stderr.count("saved the model") == 1
    first, second = final_weights()
    assert first == second

    launcher = ["-c", LAUNCHER, "--nproc_per_node", 2]
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "PADDLE_DISTRI_BACKEND": "gloo"}
    launched = run(*launcher, *train, "--num_passes", 4, "--overwrite", **loopback)
    assert launched.returncode == 0, launched.stdout + launched.stderr
    assert final_weights() == [first, first]


def test_a_killed_rank_ends_the_job_and_leaves_a_checkpoint_to_resume(paraphrase, train):
    command = [sys.executable, *map(str, train), "--num_passes", "100000", "--trainer_count", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as job:
        try:
            while not Path("model.partial").exists() and job.poll() is None:
                time.sleep(0.05)
            os.kill(int(Path("pid-1").read_text()), signal.SIGKILL)
            report = job.communicate(timeout=120)[1]
        finally:
            job.kill()
    assert job.returncode == 2
    assert "Traceback" not in report
    assert report.endswith("run the same command again with --resume\n")
    assert not Path("model").exists()

    passes = Run.read(Path("model.partial"))[1].passes
    assert "resuming" in paraphrase("train", "--resume", "--num_passes", passes + 2).err
    assert Run.read(Path("model"))[1].passes == passes + 2
