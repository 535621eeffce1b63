"""The HTTP service: in this process with a stand-in model, and once for real on loopback."""

import asyncio
import base64
import gzip
import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest

from gaixie.segmenting import Segmenter
from paraphrase.corpus.pairs import read_examples
from paraphrase.corpus.recipe import Recipe
from paraphrase.faq import job
from paraphrase.faq.document import open_faq
from paraphrase.options import Options
from paraphrase.server.app import create_app
from paraphrase.server.batcher import MAX_WAITING_SENTENCES, Batcher, Overloaded, batch_size
from paraphrase.server.service import Service

JSON = {"Content-Type": "application/json"}


def client(app):
    transport = httpx.ASGITransport(app)

    async def request(path, **options):
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return await client.request("POST" if options.keys() & {"json", "content"} else "GET", path, **options)

    return lambda path, **options: asyncio.run(request(path, **options))


@pytest.fixture
def ask(app):
    return client(app)


def upload(text, name="faq.csv"):
    return {"name": name, "data": base64.b64encode(text.encode()).decode()}


def test_the_model_is_warm_before_the_health_check_passes(ask, model):
    assert len(model.calls) == 1
    assert ask("/health").json() == {"status": "ok"}


def test_results_stay_aligned_and_options_reach_the_model(ask, model):
    assert ask("/paraphrase", json={"texts": ["", "怎么退款"], "n": 1, "keep": ["退款"]}).json()["results"] == [
        {"source": "", "paraphrases": []},
        {"source": "怎么退款", "paraphrases": [{"text": "如何退款", "score": -0.5}]},
    ]
    assert model.calls[-1][1].keep.spans("会员要退款") == [(0, 2), (3, 5)]


@pytest.mark.parametrize(
    ("started", "asked", "used"), [(False, None, False), (True, None, True), (False, True, True), (True, False, False)]
)
def test_fast_is_as_the_server_was_started_unless_a_request_says(model, started, asked, used):
    client(create_app(Service(model, fast=started)))("/paraphrase", json={"texts": ["好"], "fast": asked})
    assert [options.fast for _, options in model.calls] == [started, used]


@pytest.mark.parametrize("group", [["运费", "邮费"], "运费，邮费", "运费 => 邮费"])
def test_synonyms_join_the_servers_own_for_one_request(ask, group):
    def reworded(**fields):
        results = ask("/paraphrase", json={"texts": ["运费多少", "包裹丢了"], **fields}).json()["results"]
        return [[(one["text"], one["score"]) for one in result["paraphrases"]] for result in results]

    assert reworded(synonyms=[group]) == [[("邮费多少", 0)], [("快递丢了", 0)]]
    assert reworded() == [[], [("快递丢了", 0)]]


def test_no_request_reads_a_path_on_the_server(ask, tmp_path):
    (path := tmp_path / "synonyms.csv").write_text("运费,邮费\n", "utf-8")
    for synonyms in (str(path), [str(path)], [[str(path)]]):
        assert ask("/paraphrase", json={"texts": ["运费多少"], "synonyms": synonyms}).status_code == 422
    assert "is empty" in ask("/faq/open", json={"name": str(path), "data": ""}).json()["detail"]


@pytest.mark.parametrize("segmenter", ["jieba-rs", "char", "none"])
def test_changed_words_are_marked(model, segmenter):
    model.model.segmenter = Segmenter(segmenter)
    ask = client(create_app(Service(model)))
    (result,) = ask("/paraphrase", json={"texts": ["Apple Pay 怎么 退款"], "mark": True}).json()["results"]
    assert [one["origin"] for one in result["paraphrases"]] == ["gru", "rewriter", "lexicon"]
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
        ({"texts": ["好"], "fast": "no"}, 422, "fast: "),
        ({"texts": ["好"], "synonyms": ["甲,乙"] * 1001}, 422, "synonyms: "),
        ({"texts": ["好"], "synonyms": ["甲 => 乙 => 丙"]}, 422, "two arrows"),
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
    ids=range(19),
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


def test_the_page_may_load_nothing_from_outside(ask):
    assert "default-src 'self'" in ask("/").headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("open", {"name": "faq.csv", "data": "a"}, "data: "),
        ("open", upload("好" * 3_400_000), "over 10 MB"),
        ("open", upload("".join(f"怎么退{number}\n" for number in range(20_001))), "over 20,000 questions"),
        ("reword", {"file": upload("怎么退款"), "numbers": [1], "settings": {}}, "no question 1"),
        ("reword", {"file": upload("长" * 201), "numbers": [0], "settings": {}}, "too long"),
        ("write", {"file": upload("怎么退款"), "chosen": [{"number": 0, "text": "如何\n退款"}]}, "line break"),
    ],
    ids=range(6),
)
def test_the_pages_routes_refuse_before_the_model(ask, model, path, body, message):
    response = ask(f"/faq/{path}", json=body)
    assert (response.status_code, len(model.calls)) == (422, 1)
    assert message in response.json()["detail"]


@pytest.mark.parametrize("name", ["array.json", "bio.txt", "hashes.csv", "markup.csv", "merged.xlsx", "offsets.jsonl"])
def test_the_page_adds_and_writes_what_augment_does(ask, model, name):
    path = Path(__file__).parents[2] / "cases" / name
    faq, file = open_faq(path), {"name": name, "data": base64.b64encode(path.read_bytes()).decode()}
    expansion, _ = job.expand(faq, model, Options.of(keep=["会员"], synonyms=["包裹,快递"], fast=True))
    assert expansion.added

    numbers = list(range(len(ask("/faq/open", json=file).json()["questions"])))
    lines = ask("/faq/reword", json={"file": file, "numbers": numbers, "settings": {"fast": True}}).text.splitlines()
    chosen = [
        {"number": reply["number"], "text": one["text"], "score": one["score"]}
        for reply in map(json.loads, lines)
        for one in reply["results"]
    ]
    written = ask("/faq/write", json={"file": file, "chosen": chosen}).content
    assert open_faq(name, data=written).rows == open_faq(name, data=faq.write(expansion.added)).rows


def test_a_compressed_upload_is_read_or_refused(ask):
    def opened(packed):
        return ask("/faq/open", json={"name": "faq.txt.gz", "data": base64.b64encode(packed).decode()}).json()

    packed = gzip.compress("怎么退款".encode())
    assert [one["text"] for one in opened(packed)["questions"]] == ["怎么退款"]
    assert "cannot be unpacked" in opened(packed[:-10])["detail"]
    assert "over 10 MB" in opened(gzip.compress(b"a" * 10_000_001))["detail"]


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
        shared = Batcher(model.stream)
        asked = (shared.reword(texts, options) for texts, options in requests)
        return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(gather())


def test_concurrent_requests_with_the_same_options_share_a_call(model):
    kinds = [Options(1, fast=True), Options(2, fast=True)]
    requests = [([f"怎么退{number}"] * (number % 3), kinds[number % 2]) for number in range(32)]
    answers = together(model, *requests)
    assert [options for _, options in model.calls] == kinds
    assert answers == [model.stream(*request) for request in requests]


@pytest.mark.parametrize("is_alike", [True, False])
def test_a_short_request_waits_one_turn_behind_a_long_one(model, is_alike):
    options = Options()
    long = [f"怎么退{number}" for number in range(10 * batch_size(options))]
    answers, _ = together(model, (long, options), (["短"], options if is_alike else Options(1)))
    assert [texts[0] for texts, _ in model.calls[:2]] == [long[0], "短"]
    assert max(len(texts) for texts, _ in model.calls) == batch_size(options)
    assert answers == model.stream(long, options)


def test_one_failure_spares_the_rest_of_its_batch(model):
    options = Options(1)
    good, bad = together(model, (["怎么退"], options), (["坏"], options))
    assert good[0][0].text == "如何退"
    assert isinstance(bad, RuntimeError)


def test_a_full_queue_is_refused(model):
    options = Options(fast=True)
    full, refused = together(model, (["一"] * MAX_WAITING_SENTENCES, options), (["二"], options))
    assert len(full) == MAX_WAITING_SENTENCES
    assert isinstance(refused, Overloaded)


def test_a_refusal_for_a_full_queue_says_when_to_return(model, monkeypatch):
    async def overloaded(*_):
        raise Overloaded

    monkeypatch.setattr(Batcher, "reword", overloaded)
    response = client(create_app(Service(model)))("/paraphrase", json={"texts": ["一"]})
    assert (response.status_code, response.headers["Retry-After"]) == (503, "5")


MANY = [f"怎么退{number}" for number in range(1000)]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/paraphrase", {"texts": MANY}),
        ("/faq/reword", {"file": upload("\n".join(MANY)), "numbers": list(range(1000)), "settings": {}}),
    ],
    ids=["api", "page"],
)
def test_the_work_of_a_client_that_hangs_up_is_dropped(live, model, capfd, path, body):
    model.allow(0)
    connection = HTTPConnection("127.0.0.1", live.port)
    connection.request("POST", path, json.dumps(body), JSON)
    live.until(lambda: len(model.calls) == 2)
    connection.close()
    live.until(lambda: not live.server.server_state.tasks)
    model.allow(1000)
    for text in ("甲", "乙"):
        assert httpx.post(f"{live.url}paraphrase", json={"texts": [text]}, timeout=60, trust_env=False).is_success
    assert [texts for texts, _ in model.calls[2:]] == [["甲"], ["乙"]]
    assert "Traceback" not in capfd.readouterr().err


def test_a_taken_or_impossible_port_is_named(paraphrase):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in paraphrase("serve", "--port", taken.getsockname()[1], status=2).err
    assert "--port is 70000" in paraphrase("serve", "--port", 70000, status=2).err


def test_32_clients_get_what_the_command_gives_and_ctrl_c_ends_a_stalled_upload(paraphrase, tmp_path):
    texts = [
        f"{thing}{asked}" for thing in ("衣服", "鞋子", "订单", "商品") for asked in ("怎么退款", "可以退货吗")
    ] * 4
    (tmp_path / "synonyms.txt").write_text("衣服,外套\n", "utf-8")
    flags = ["--fast", "--synonyms", tmp_path / "synonyms.txt"]
    printed = paraphrase("generate", *texts, *flags, "--format", "tsv").out.splitlines()
    assert "外套怎么退款" in printed[0]
    command = [sys.executable, "-m", "paraphrase", "serve", *flags, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(found[1]) for line in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
            stalled = HTTPConnection("127.0.0.1", port)
            stalled.request("POST", "/paraphrase", b'{"texts":', JSON | {"Content-Length": "100"})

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
            stalled.close()
        finally:
            server.kill()
