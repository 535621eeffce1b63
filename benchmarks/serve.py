"""Compare one client with 32 on a server that this script starts on loopback, and their results with `generate`'s.

Each client keeps its connection and sends one sentence of LCQMC's test set at a time. The last row is one
client while a request of 1,000 sentences is being answered.
"""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from typing import Annotated, NamedTuple

from typer import Argument, Option

from gaixie.console import run_script
from gaixie.files import read_lines
from paraphrase.cli.options import Fast, ModelPath

COMMAND = [sys.executable, "-m", "paraphrase"]
JSON = {"Content-Type": "application/json"}


class Reply(NamedTuple):
    text: str
    paraphrases: str | None  # as a line of `--format tsv`; None for an error
    seconds: float


def client(port: int, texts: list[str]) -> list[Reply]:
    replies = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        for text in texts:
            start, body = time.perf_counter(), json.dumps({"texts": [text]}).encode()
            connection.request("POST", "/paraphrase", body, JSON)
            response = connection.getresponse()
            answer, line = response.read(), None
            if response.status == 200:
                line = "\t".join(found["text"] for found in json.loads(answer)["results"][0]["paraphrases"])
            replies.append(Reply(text, line, time.perf_counter() - start))
    return replies


def load(port: int, texts: list[str], clients: int) -> tuple[float, list[Reply]]:
    """Requests a second, and every reply."""
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(lambda number: client(port, texts[number::clients]), range(clients))
        replies = [reply for share in shares for reply in share]
    return len(replies) / (time.perf_counter() - start), replies


def behind_long_request(port: int, texts: list[str], long: list[str]) -> tuple[float, list[Reply]]:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/paraphrase", json.dumps({"texts": long}).encode(), JSON)
        return load(port, texts, 1)


def main(
    data: Annotated[Path, Argument(help="The folder that holds lcqmc/test.tsv.")],
    model: ModelPath = None,
    fast: Fast = False,
    requests: Annotated[int | None, Option(help="At each number of clients; 128, or 2,000 with --fast.")] = None,
) -> None:
    """Load the server, and print a Markdown table."""
    sentences = [line.partition("\t")[0] for line in read_lines(data / "lcqmc/test.tsv")]
    texts = sentences[: requests or (2000 if fast else 128)]
    flags = ["--fast"] * fast + (["--model", str(model)] if model else [])
    generate = [*COMMAND, "generate", "--format", "tsv", *flags]
    printed = subprocess.check_output(generate, input="\n".join(texts), encoding="utf-8")
    expected = dict(zip(texts, printed.split("\n"), strict=False))

    with subprocess.Popen([*COMMAND, "serve", "--port", "0", *flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(found[1]) for line in server.stderr or () if (found := re.search(r"\.1:(\d+)", line)))
            load(port, texts[:32], 32)
            runs = {str(clients): load(port, texts, clients) for clients in (1, 32)}
            runs["1, beside a long request"] = behind_long_request(port, texts[:5], sentences[-1000:])
        finally:
            server.terminate()
    print("| Clients | Requests a second | Against one | Median | 99th percentile | Errors | Unlike generate |")
    print(f"{'|---' * 7}|")
    for clients, (speed, replies) in runs.items():
        times = [1000 * reply.seconds for reply in replies]
        errors = sum(reply.paraphrases is None for reply in replies)
        unlike = sum(reply.paraphrases != expected[reply.text] for reply in replies)
        latency = f"{median(times):.0f} ms | {quantiles(times, n=100, method='inclusive')[98]:.0f} ms"
        print(f"| {clients} | {speed:.0f} | {speed / runs['1'][0]:.1f}× | {latency} | {errors} | {unlike} |")


if __name__ == "__main__":
    run_script(main)
