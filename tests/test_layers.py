"""Imports run one way, and the heavy ones wait until they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


# A part may import only those on later lines.
LAYERS = """
    scripts benchmarks tests
    paraphrase.__main__
    paraphrase.cli
    paraphrase.server
    paraphrase.__init__
    paraphrase.paraphraser
    paraphrase.faq
    paraphrase.evaluation
    paraphrase.pipeline
    paraphrase.options paraphrase.training
    paraphrase.ranking
    paraphrase.generators
    paraphrase.transformer paraphrase.corpus paraphrase.results
    paraphrase.language paraphrase.limits
    embedding.__main__
    embedding.cli
    embedding.__init__
    embedding.updates
    embedding.word2vec
    embedding
    embedding.formats
    embedding.vocabulary embedding.ngrams
    gaixie
"""
DEPTHS = {part: depth for depth, line in enumerate(LAYERS.splitlines()) for part in line.split()}
SOURCES = sorted(file for package in ("paraphrase", "embedding", "gaixie") for file in (ROOT / package).rglob("*.py"))


def imports(file):
    """The full names that a module imports anywhere."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_of(name):
    package, member, *_ = *name.split("."), "__init__"
    if package in ("paraphrase", "embedding") and not any((ROOT / package).glob(f"{member}*")):
        member = "__init__"
    return next((part for part in (f"{package}.{member}", package) if part in DEPTHS), None)


def importers(package):
    importing = (file for file in SOURCES if package in {name.partition(".")[0] for name in imports(file)})
    return [file.relative_to(ROOT).as_posix() for file in importing]


def test_imports_run_one_way_between_packages_and_folders():
    edges = {
        (part_of(".".join(file.relative_to(ROOT).with_suffix("").parts)), used)
        for file in SOURCES
        for used in map(part_of, imports(file))
        if used
    }
    assert ("paraphrase.pipeline", "paraphrase.ranking") in edges
    assert sorted((user, used) for user, used in edges if user != used and DEPTHS[user] >= DEPTHS[used]) == []


def test_one_module_imports_paddle_and_none_pickle_or_torch():
    assert importers("paddle") == ["paraphrase/generators/gru/backend.py"]
    assert importers("pickle") + importers("torch") == []


def test_the_architecture_names_every_folder():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    assert [file.parent for file in SOURCES if f"{file.parent.name}/" not in page] == []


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
    assert "embedding" in loaded or "paraphrase" in loaded
    assert loaded.isdisjoint({"paddle", "numba", "numpy"})
