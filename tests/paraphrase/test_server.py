"""The HTTP service: in this process with a stand-in model, and once for real on loopback."""

import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import httpx
import pytest

from gaixie.segmenting import Segmenter
from paraphrase.corpus.pairs import read_examples
from paraphrase.corpus.recipe import Recipe
from paraphrase.results import Paraphrase
from paraphrase.server import batcher
from paraphrase.server.app import create_app

JSON = {"Content-Type": "application/json"}


class StandIn:
    model = SimpleNamespace(segmenter=Segmenter())

    def __init__(self):
        self.calls = []

    def generate(self, texts, **options):
        self.calls.append((texts, options))
        if "坏" in texts:
            raise RuntimeError("broken")
        return [[Paraphrase(text.replace("怎么", "如何"), -0.5)] * ("怎么" in text) for text in texts]


@pytest.fixture
def model():
    return StandIn()


@pytest.fixture
def ask(model):
    transport = httpx.ASGITransport(create_app(model, ["FAQ.test"], ["会员"]))

    async def request(path, **options):
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return await client.request("POST" if options.keys() & {"json", "content"} else "GET", path, **options)

    return lambda path, **options: asyncio.run(request(path, **options))


def test_the_model_is_warm_before_the_health_check_passes(ask, model):
    assert len(model.calls) == 1
    assert ask("/health").json() == {"status": "ok"}


def test_results_stay_aligned_and_options_reach_the_model(ask, model):
    assert ask("/paraphrase", json={"texts": ["", "怎么退款"], "n": 2, "keep": ["退款"]}).json()["results"] == [
        {"source": "", "paraphrases": []},
        {"source": "怎么退款", "paraphrases": [{"text": "如何退款", "score": -0.5}]},
    ]
    assert model.calls[-1][1] == {"n": 2, "keep": ["会员", "退款"]}


@pytest.mark.parametrize("segmenter", ["jieba-rs", "char", "none"])
def test_changed_words_are_marked(ask, model, segmenter):
    model.model = SimpleNamespace(segmenter=Segmenter(segmenter))
    (result,) = ask("/paraphrase", json={"texts": ["Apple Pay 怎么 退款"], "mark": True}).json()["results"]
    parts = result["paraphrases"][0]["parts"]
    assert "".join(part["text"] for part in parts) == "Apple Pay 如何 退款"
    assert [part["text"].strip() for part in parts if part["changed"]] == ["如何"]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"texts": ["好", "长" * 201]}, 422, "texts[1]: is over 200 characters"),
        ({"texts": [" " * 5000]}, 422, "at most 2000"),
        ({"texts": ["好"] * 1001}, 422, "at most 1000"),
        ({"texts": ["好"] * 51, "n": 100}, 422, "over 5,000 paraphrases"),
        ({"texts": ["好"], "n": 0}, 422, "n: "),
        ({"texts": ["好"], "n": float("nan")}, 422, "n: "),
        ({"texts": ["好"], "keep": ["词"] * 1001}, 422, "keep: "),
        ({"texts": ["好"], "keeps": []}, 422, "keeps: "),
        ({"texts": ["好"], "\ud800": 1}, 422, ""),
        ({"texts": "怎么退款"}, 422, "valid list"),
        ({"texts": ["\ud800"]}, 422, "texts[0]"),
        ([], 422, "the body"),
        ({"texts": ["好" * 200_000]}, 413, "1,000,000 bytes"),
        (b'{"texts": [', 400, "not JSON"),
        (b"[" * 100_000, 400, "body"),
        ('{"texts": ["怎么"]}'.encode("gbk"), 400, "body"),
    ],
    ids=range(16),
)
def test_bad_requests_are_refused_before_the_model(ask, model, body, status, message):
    response = ask("/paraphrase", content=body if isinstance(body, bytes) else json.dumps(body), headers=JSON)
    assert response.status_code == status
    assert message in response.json()["detail"]
    assert len(response.content) < 300
    assert len(model.calls) == 1


@pytest.mark.parametrize(("declared", "most_read"), [({"Content-Length": "10000000"}, 0), ({}, 11)])
def test_an_oversize_body_is_not_read(ask, declared, most_read):
    read = []

    async def chunks():
        for number in range(100):
            read.append(number)
            yield b" " * 100_000

    assert ask("/paraphrase", content=chunks(), headers=JSON | declared).status_code == 413
    assert len(read) <= most_read


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:80", "127.0.0.1", "[::1]:8000", "[::1]", "faq.test:443")),
        *((host, 403) for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80", "")),
    ],
)
def test_only_known_names_are_answered(ask, host, status):
    assert ask("/health", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("kind", [None, "text/plain", "multipart/form-data", "text/plain; x=application/json"])
def test_what_another_sites_page_can_post_is_refused(ask, kind):
    response = ask("/paraphrase", content='{"texts": []}', headers={"Content-Type": kind} if kind else {})
    assert response.status_code == 415
    assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_pages_load_nothing_from_outside(ask, path):
    page = ask(path)
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assets = [ask(f"/{name}") for name in re.findall(r'"(static/[^"]+)"', page.text)]
    assert [asset.status_code for asset in assets] == [200, 200]
    assert not any(re.search("https?://|innerHTML", response.text) for response in [page, *assets])


def test_openapi_describes_the_routes(ask):
    assert ask("/openapi.json").json()["paths"].keys() == {"/paraphrase", "/pairs", "/health"}


@pytest.mark.parametrize(
    "pairs", [[["怎么退款", "如何退款"]], [["=1+1怎么算", "=1+1如何算"], ['"A,B"怎么选', '"A,B"咋选']]]
)
def test_ticked_pairs_are_training_data(ask, tmp_path, pairs):
    (path := tmp_path / "pairs.csv").write_bytes(ask("/pairs", json={"pairs": pairs}).content)
    assert [example.sentences for example in read_examples(path, Recipe(path))] == pairs


def together(model, *requests):
    async def gather():
        shared = batcher.Batcher(model.generate)
        return await asyncio.gather(*(shared.generate(texts, n=n) for texts, n in requests), return_exceptions=True)

    return asyncio.run(gather())


def test_concurrent_requests_with_the_same_options_share_a_call(model):
    requests = [([f"怎么退{number}"] * (number % 3), 1 + number % 2) for number in range(32)]
    assert together(model, *requests) == [StandIn().generate(texts) for texts, _ in requests]
    assert [options for _, options in model.calls] == [{"n": 1}, {"n": 2}]


def test_one_failure_spares_the_rest_of_its_batch(model):
    good, bad = together(model, (["怎么退"], 1), (["坏"], 1))
    assert good == [[("如何退", -0.5)]]
    assert isinstance(bad, RuntimeError)


def test_a_full_queue_is_refused(ask, monkeypatch):
    monkeypatch.setattr(batcher, "_MAX_WAITING_SENTENCES", 1)
    assert ask("/paraphrase", json={"texts": ["一", "二"]}).status_code == 503
    assert ask("/paraphrase", json={"texts": ["一"]}).status_code == 200


def test_a_taken_or_impossible_port_is_named(paraphrase):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in paraphrase("serve", "--port", taken.getsockname()[1], status=2).err
    assert "--port is 70000" in paraphrase("serve", "--port", 70000, status=2).err


def test_32_clients_get_what_the_command_gives(paraphrase, model_dir):
    texts = [
        f"{thing}{asked}" for thing in ("衣服", "鞋子", "订单", "商品") for asked in ("怎么退款", "可以退货吗")
    ] * 4
    printed = paraphrase("generate", *texts, "--model", model_dir, "--format", "tsv").out.splitlines()
    assert any(printed)
    command = [sys.executable, "-m", "paraphrase", "serve", "--model", model_dir, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", server.stderr.readline())[1])

            def ask(text):
                connection = HTTPConnection("127.0.0.1", port, timeout=60)
                connection.request("POST", "/paraphrase", json.dumps({"texts": [text]}), JSON)
                (result,) = json.load(connection.getresponse())["results"]
                connection.close()
                return "\t".join(found["text"] for found in result["paraphrases"])

            with ThreadPoolExecutor(32) as clients:
                assert list(clients.map(ask, texts)) == printed
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=30)[1]
        finally:
            server.kill()
