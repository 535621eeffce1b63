"""Benchmarks must not handicap a peer."""

import os
import subprocess
import sys
from pathlib import Path

CODE = "from processes import measure; print(measure('-c', 'import os; print(*os.environ)')[2])"


def test_a_peer_inherits_no_blas_setting_or_thread_limit():
    settings = {"OPENBLAS_CORETYPE": "Prescott", "OPENBLAS_L2_SIZE": "1", "OMP_NUM_THREADS": "1", "KEPT": "1"}
    environment = os.environ | settings | {"PYTHONPATH": str(Path(__file__).parents[2] / "benchmarks")}
    inherited = subprocess.check_output([sys.executable, "-c", CODE], env=environment, text=True)
    assert settings.keys() & inherited.split() == {"KEPT"}
