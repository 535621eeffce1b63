"""The shell around the packages. Set-up runs offline, in a copy of the checkout whose dependencies are stand-ins."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]

PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
dependencies = ["paddlepaddle>=3.3,<4", "pip"]
optional-dependencies = {serve = ["server"]}
[dependency-groups]
gpu = ["paddlepaddle-gpu>=3.3,<4"]
"""
BACKEND = """
import pathlib, shutil
def build_editable(folder, *_, **__):
    return pathlib.Path(shutil.copy("gaixie-1-py3-none-any.whl", folder)).name
build_wheel = build_editable
"""
# Enough of Paddle for the set-up's trial of the GPU.
PADDLE = """
import os, types
BUILD = "gpu!"
def set_device(name):
    assert "BROKEN_GPU" not in os.environ
def ones(shape):
    return types.SimpleNamespace(sum=lambda: shape[0])
"""
# Stands in for Python: it prints what it was asked to run, and makes the folder that the test names.
RECORDER = f"""#!{sys.executable}
import json, os, sys
print(json.dumps([os.getcwd(), os.environ.get("GAIXIE_MODEL"), *sys.argv[3:]]))
os.makedirs(os.environ.get("MAKES", "."), exist_ok=True)
sys.exit(int(os.environ.get("STATUS", 0)))
"""


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy of the scripts. The working directory is another folder."""
    checkout = tmp_path / "改写 checkout"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    for name in ("train.sh", "generate.sh"):
        shutil.copy(ROOT / name, checkout)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for name in [name for name in os.environ if name.startswith(("PIP_", "GAIXIE_"))]:
        monkeypatch.delenv(name)
    return checkout


def run(*command, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")


def program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def wheel(folder, name, version, files, requires=""):
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    with ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
        archive.writestr(f"{info}/RECORD", "".join(f"{member},,\n" for member in [*files, f"{info}/RECORD"]))
    (folder / "index.html").write_text(f'<a href="{Path(archive.filename).name}">wheel</a>')


def test_the_set_up_mends_itself_and_swaps_in_only_a_gpu_build_that_runs(checkout, tmp_path, monkeypatch):
    (checkout / "pyproject.toml").write_text(PROJECT)
    (checkout / "backend.py").write_text(BACKEND)
    (checkout / "constraints.txt").write_text("paddlepaddle==3.3.1\n")
    main = {"paraphrase/__main__.py": "import paddle; print(paddle.BUILD)"}
    wheel(checkout, "gaixie", "1", main, "Requires-Dist: paddlepaddle\n")
    wheel(tmp_path / "cpu/paddlepaddle", "paddlepaddle", "3.3.1", {"paddle/__init__.py": "BUILD = 'cpu'"})
    wheel(tmp_path / "gpu/paddlepaddle-gpu", "paddlepaddle_gpu", "3.3.1", {"paddle/__init__.py": PADDLE})
    wheel(tmp_path / "cpu/server", "server", "1", {"server.py": ""})
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "cpu").as_uri())
    train, generate = checkout / "train.sh", checkout / "generate.sh"

    program(checkout / ".venv/pyvenv.cfg", "version = 3.14.0\n")  # as a failed set-up with that Python left it
    program(checkout / ".venv/bin/python", "#!/bin/sh\nexit 1\n")
    first = run(train)
    assert list(checkout.glob(".venv/lib/*/site-packages/server.py"))
    assert (first.stdout, "setting up" in first.stderr) == ("cpu\n", True), first.stderr
    assert run(train, "--use_gpu", "false").stderr == ""

    failed = run(train, "--use_gpu", "true", GAIXIE_GPU_INDEX=(tmp_path / "absent").as_uri())
    assert (failed.returncode, "could not fetch the GPU build" in failed.stderr) == (2, True)
    assert run(checkout / ".venv/bin/python", "-m", "paraphrase").stdout == "cpu\n"

    failed = run(train, "--use_gpu", "true", GAIXIE_GPU_INDEX=(tmp_path / "gpu").as_uri(), BROKEN_GPU=1)
    assert (failed.returncode, "the CPU build is back" in failed.stderr) == (2, True)
    assert run(checkout / ".venv/bin/python", "-m", "paraphrase").stdout == "cpu\n"

    assert run(train, "--use_gpu=true", GAIXIE_GPU_INDEX=(tmp_path / "gpu").as_uri()).stdout == "gpu!\n"
    (checkout / "constraints.txt").write_text("paddlepaddle==3.3.1\n# changed\n")
    again = run(generate)
    assert (again.stdout, "setting up" in again.stderr) == ("gpu!\n", True)
    assert not list(checkout.glob(".venv/lib/*/site-packages/paddlepaddle-*"))


@pytest.mark.parametrize(("report", "cause"), [("", "no GPU"), ("CUDA Version: 12.2", "supports CUDA 12.2")])
def test_without_a_fit_driver_the_set_up_says_why(checkout, tmp_path, report, cause):
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, checkout)
    program(tmp_path / "bin/nvidia-smi", f"#!/bin/sh\necho '{report}'\n")
    refused = run(checkout / "train.sh", "--use_gpu", "True", PATH=f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    assert (refused.returncode, cause in refused.stderr) == (2, True)
    assert not (checkout / ".venv").exists()


@pytest.mark.parametrize(
    ("report", "capability", "index"),
    [
        ("CUDA Version: 12.8", "8.9", "cu126"),
        ("CUDA UMD Version: 13.3", "9.0", "cu130"),
        ("CUDA Version: 12.8", "12.0", "cu129"),  # RTX 50
        ("CUDA Version: 13.0", "7.0", "cu126"),  # V100
        ("CUDA Version: 13.0", "8.6\n6.1", "cu126"),  # a GTX 10 beside a newer card
        ("CUDA Version: 13.0", "5.2", None),
    ],
)
def test_the_gpu_build_suits_the_driver_and_the_cards(checkout, tmp_path, report, capability, index):
    program(tmp_path / "bin/nvidia-smi", f"#!/bin/sh\n[ $# = 0 ] && echo '{report}' || echo '{capability}'\n")
    code = "import environment; print(environment.gpu_index())"
    chosen = run(sys.executable, "-c", code, PYTHONPATH=checkout / "scripts", PATH=tmp_path / "bin")
    assert chosen.stdout.endswith(f"/{index}/\n") if index else "compute capability 5.2" in chosen.stderr


@pytest.mark.parametrize("version", [(3, 10, 9), (3, 14, 0)])
def test_without_a_supported_python_the_set_up_names_one(checkout, tmp_path, version):
    program(
        tmp_path / "bin/python3", f"#!{sys.executable}\nimport sys; sys.version_info = {version}; exec(sys.argv[2])"
    )
    for tool in ("bash", "dirname"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    refused = run(checkout / "train.sh", PATH=tmp_path / "bin")
    assert (refused.returncode, "needs Python 3.11, 3.12 or 3.13" in refused.stderr) == (2, True)


def test_generate_uses_the_model_that_train_last_wrote(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("GAIXIE_PYTHON", str(program(tmp_path / "bin/python", RECORDER)))
    here = Path.cwd()

    def calls(script, *flags, **environment):
        return [json.loads(line) for line in run(checkout / script, *flags, **environment).stdout.splitlines()]

    training, showing = calls("train.sh", MAKES="model")
    assert training == [str(here), None, "train"]
    assert showing[2:6] == ["generate", "--model", "model", "怎么修改收货地址"]

    assert len(calls("train.sh", "--data", "a.tsv", "--save_dir", "我的 模型", MAKES="我的 模型")) == 1
    assert run(checkout / "train.sh", "--save_dir=failed", MAKES="failed", STATUS=2).returncode == 2
    assert len(calls("train.sh", "--help")) == 1
    monkeypatch.chdir(tmp_path)
    assert calls("generate.sh", "你 好") == [[str(tmp_path), str(here / "我的 模型"), "generate", "你 好"]]


@pytest.mark.parametrize(("machine", "paddle"), [("x86_64", "3.3.1"), ("arm64", "3.3.1"), ("aarch64", "3.2.2")])
def test_every_dependency_has_a_constraint(machine, paddle):
    def applying(lines):
        requirements = map(Requirement, lines)
        return [one for one in requirements if not one.marker or one.marker.evaluate({"platform_machine": machine})]

    table = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    project, groups = table["project"], table["dependency-groups"]
    constraints = applying((ROOT / "constraints.txt").read_text().splitlines()[1:])
    pinned = {canonicalize_name(one.name): str(one.specifier).removeprefix("==") for one in constraints}
    assert pinned["paddlepaddle"] == paddle
    for group in (project["dependencies"], *project["optional-dependencies"].values(), groups["test"], groups["gpu"]):
        for requirement in applying(group):
            assert pinned[canonicalize_name(requirement.name)] in requirement.specifier
