"""Fixtures for the tests of `paraphrase`."""

import io
import logging
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from paraphrase.cli import main
from paraphrase.corpus.recipe import SAMPLE


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def paraphrase():
    """Run the command in this process. `paraphrase("train", ...)` must end with `status`, 0 unless given."""

    def paraphrase(*arguments, status=0):
        out, err = io.StringIO(), io.StringIO()
        with (
            patch.object(sys, "argv", ["paraphrase", *map(str, arguments)]),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as end,
        ):
            main()
        for logger in map(logging.getLogger, ("gaixie", "embedding", "paraphrase")):  # as a library user finds them
            logger.handlers, logger.propagate = [], True
            logger.setLevel(logging.NOTSET)
        assert end.value.code == status, err.getvalue()
        return Outcome(status, out.getvalue(), err.getvalue())

    return paraphrase


@pytest.fixture(scope="session")
def script():
    """Run a program that must succeed, with the shell scripts using this interpreter. Gives its output."""

    def script(*command):
        environment = os.environ | {"GAIXIE_PYTHON": sys.executable}
        run = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        assert run.returncode == 0, run.stderr
        return run.stdout

    return script


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The flags for a network that trains in seconds."""
    config = tmp_path_factory.mktemp("settings") / "tiny.toml"
    config.write_text("width = 32\nhidden = 48\ndim = 32\nspare_words = 500\nbatch_size = 64\nlearning_rate = 0.02\n")
    return ["--config", config]


@pytest.fixture(scope="session")
def model_dir(tmp_path_factory, paraphrase, tiny):
    """A tiny model that rewords simple shopping questions. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    paraphrase("train", "--data", SAMPLE / "shopping.tsv", "--save_dir", folder, "--num_passes", 4, *tiny)
    return folder
