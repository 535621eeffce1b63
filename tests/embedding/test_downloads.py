"""Downloads, against a loopback server only."""

import hashlib
import logging
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from embedding import UserError
from embedding.published import VECTORS
from gaixie.downloads import Resource, choose, fetch

BODY = "1 2\n退款 0.5 1\n".encode()
MD5 = f"md5:{hashlib.md5(BODY).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("Content-Length", str(len(BODY) + 9 * ("cut" in self.path)))
        self.send_header("Content-Type", "text/html" if "page" in self.path else "application/octet-stream")
        self.end_headers()
        self.wfile.write(BODY)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GAIXIE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GAIXIE_MIRROR", raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_files_are_fetched_once_and_the_licence_is_shown(server, tmp_path, caplog):
    caplog.set_level(logging.INFO, "gaixie")
    resource = Resource("test vectors", "CC0", server.url, {"a.vec": MD5, "b.vec": None})
    assert fetch(resource) == fetch(resource) == [tmp_path / "cache/a.vec", tmp_path / "cache/b.vec"]
    assert (tmp_path / "cache/a.vec").read_bytes() == BODY
    assert server.asked == ["/a.vec", "/b.vec"]
    assert "licence: CC0" in caplog.text


def test_the_mirror_flag_beats_the_variable_which_beats_the_publisher(server, tmp_path, monkeypatch):
    resource = Resource("test vectors", "CC0", server.url, {"a.vec": MD5})
    monkeypatch.setenv("GAIXIE_MIRROR", f"{server.url}/variable/")
    fetch(resource, tmp_path / "1")
    fetch(resource, tmp_path / "2", f"{server.url}/flag")
    assert server.asked == ["/variable/a.vec", "/flag/a.vec"]


@pytest.mark.parametrize(
    ("name", "checksum", "message"),
    [
        ("a.vec", "md5:" + "0" * 32, "does not match its published checksum"),
        ("missing.vec", None, "answered 404"),
        ("cut.vec", None, "could not download"),
        ("page.vec", None, "a web page"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, name, checksum, message):
    with pytest.raises(UserError, match=f"{message}.*--mirror"):
        fetch(Resource("test vectors", "CC0", server.url, {name: checksum}), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_different_file_of_the_same_name_is_not_replaced(server, tmp_path):
    (tmp_path / "a.vec").write_text("mine")
    with pytest.raises(UserError, match="differs from the published file"):
        fetch(Resource("test vectors", "CC0", server.url, {"a.vec": MD5}), tmp_path)
    assert (tmp_path / "a.vec").read_text() == "mine"


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(UserError, match="choose from baidu-32, "):
        choose("baidu", VECTORS)


def test_the_command_prints_paths_and_checks_baidus_checksums(server, tmp_path):
    def download(name):
        command = [sys.executable, "-m", "embedding", "download", name, "-o", tmp_path, "--mirror", server.url]
        return subprocess.run(command, capture_output=True, text=True)

    assert download("fasttext-wiki").stdout == f"{tmp_path / 'wiki.zh.vec'}\n"
    refused = download("baidu-32")
    assert (refused.returncode, "baidu.dict does not match" in refused.stderr) == (2, True)
