"""`paraphrase download`, against a loopback server only."""

import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from zipfile import ZipFile

import pytest

from paraphrase.corpus.datasets import DATASETS
from paraphrase.corpus.pairs import find_files

SPLITS = {
    "train.tsv": "怎么退款\t如何退款\t1\n怎么退款\t怎么付款\t0\n在哪改地址\t地址在哪改\t1\n",
    "dev.tsv": "怎么开发票\t如何开发票\t1\n",
}
UNLABELLED = {"test.tsv": "多久发货\t怎么退货\n"}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def archive(tmp_path, monkeypatch):
    (path := tmp_path / "site/lcqmc.zip").parent.mkdir()
    with ZipFile(path, "w") as packed:
        for name, content in (SPLITS | UNLABELLED | {"../../stray.tsv": ""}).items():
            packed.writestr(f"lcqmc/lcqmc/{name}", content)
    files = {path.name: f"md5:{hashlib.md5(path.read_bytes()).hexdigest()}"}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GAIXIE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GAIXIE_MIRROR", raising=False)
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=path.parent)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setitem(DATASETS, "lcqmc", replace(DATASETS["lcqmc"], url=url, files=files))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield path
        server.shutdown()


def test_the_folder_is_ready_for_training_and_the_licence_is_shown(paraphrase, archive, tmp_path):
    outcome, folder = paraphrase("download", "lcqmc"), tmp_path / "cache/lcqmc"
    assert outcome.out == f"{folder}\n"
    assert "research" in outcome.err
    assert {path.name: path.read_text("utf-8") for path in folder.iterdir()} == SPLITS
    assert not list(tmp_path.rglob("stray.tsv"))
    assert find_files(folder)["train"] == [folder / "train.tsv"]
    paraphrase("preprocess", "-i", folder, "-o", tmp_path / "prepared")
    archive.unlink()
    assert paraphrase("download", "LCQMC").out == outcome.out


def test_a_users_file_is_not_replaced(paraphrase, archive, tmp_path):
    (mine := tmp_path / "train.tsv").write_text("mine")
    assert "move it away" in paraphrase("download", "lcqmc", "-o", tmp_path, status=2).err
    assert list(tmp_path.glob("*.tsv")) == [mine]
    assert mine.read_text() == "mine"


def test_a_damaged_download_leaves_nothing(paraphrase, archive, tmp_path):
    archive.write_bytes(archive.read_bytes()[:-1])
    assert "checksum" in paraphrase("download", "lcqmc", status=2).err
    assert not list((tmp_path / "cache").iterdir())


def test_the_choices_are_listed(paraphrase):
    assert "research" in paraphrase("download").out
    assert "choose from lcqmc" in paraphrase("download", "other", status=2).err
