"""Compare one client with 32 on a server that this script starts on loopback, and their results with `generate`'s.

Each client keeps its connection and sends one sentence of LCQMC's test set at a time.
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

COMMAND = [sys.executable, "-m", "paraphrase"]


class Reply(NamedTuple):
    text: str
    paraphrases: str | None  # as a line of `--format tsv`; None for an error
    seconds: float


def client(port: int, texts: list[str]) -> list[Reply]:
    replies = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        for text in texts:
            start, body = time.perf_counter(), json.dumps({"texts": [text]}).encode()
            connection.request("POST", "/paraphrase", body, {"Content-Type": "application/json"})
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


def main(
    model: Annotated[Path, Argument(help="A trained model's directory.")],
    data: Annotated[Path, Argument(help="The folder that holds lcqmc/test.tsv.")],
    requests: Annotated[int, Option(help="Requests at each number of clients.")] = 2000,
) -> None:
    """Load the server, and print a Markdown table."""
    texts = [line.partition("\t")[0] for line in read_lines(data / "lcqmc/test.tsv")][:requests]
    generate = [*COMMAND, "generate", "--format", "tsv", "--model", str(model)]
    printed = subprocess.check_output(generate, input="\n".join(texts), encoding="utf-8")
    expected = dict(zip(texts, printed.split("\n"), strict=False))

    with subprocess.Popen([*COMMAND, "serve", "--port", "0", "--model", model], stderr=subprocess.PIPE) as server:
        try:
            announcement = server.stderr.readline().decode() if server.stderr else ""
            if not (address := re.search(r"127\.0\.0\.1:(\d+)", announcement)):
                sys.exit(announcement)
            port = int(address[1])
            load(port, texts[:64], 32)
            runs = {clients: load(port, texts, clients) for clients in (1, 32)}
        finally:
            server.terminate()
    print("| Clients | Requests a second | Against one | Median | 99th percentile | Errors | Unlike generate |")
    print(f"{'|---' * 7}|")
    for clients, (speed, replies) in runs.items():
        times = [1000 * reply.seconds for reply in replies]
        errors = sum(reply.paraphrases is None for reply in replies)
        unlike = sum(reply.paraphrases != expected[reply.text] for reply in replies)
        latency = f"{median(times):.0f} ms | {quantiles(times, n=100)[98]:.0f} ms"
        print(f"| {clients} | {speed:.0f} | {speed / runs[1][0]:.1f}× | {latency} | {errors} | {unlike} |")


if __name__ == "__main__":
    run_script(main)
