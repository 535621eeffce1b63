"""Imports run one way, and the heavy ones wait until they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(file):
    """The top-level names that a module imports anywhere."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


def importers(package, names):
    files = sorted((ROOT / package).rglob("*.py"))
    assert files
    return [file.relative_to(ROOT).as_posix() for file in files if set(imports(file)) & names]


def test_imports_run_from_scripts_to_paraphrase_to_embedding():
    assert importers("embedding", {"paraphrase", "paddle", "scripts", "benchmarks", "tests"}) == []
    assert importers("paraphrase", {"scripts", "benchmarks", "tests"}) == []


def test_one_module_imports_paddle_and_none_unpickles():
    assert importers("paraphrase", {"paddle"}) == ["paraphrase/backend.py"]
    assert importers("paraphrase", {"pickle"}) + importers("embedding", {"pickle"}) == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", "import embedding, paraphrase"],
        ["-m", "embedding", "--help"],
        ["-m", "paraphrase", "--help"],
        ["-m", "paraphrase", "train", "--help"],
    ],
)
def test_importing_and_help_load_nothing_heavy(arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "embedding" in loaded
    assert loaded.isdisjoint({"paddle", "numba", "numpy"})
