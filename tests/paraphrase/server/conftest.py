"""A stand-in for the model, and a server on loopback that uses it."""

import threading
import time
from types import SimpleNamespace

import pytest

from gaixie.segmenting import Segmenter
from paraphrase.faq.meaning import Judge
from paraphrase.results import Candidate
from paraphrase.server.app import create_app
from paraphrase.server.listening import Server, listen
from paraphrase.server.service import Service

SWAPS = [("怎么", "如何", "gru"), ("怎么", "怎样", "rewriter"), ("退款", "退钱", "lexicon")]
SAME = {"怎么申请退款", "退款要到哪里申请"}


class StandIn:
    """Rewords by `SWAPS`. With `allow`, it is a slow model that waits before each batch."""

    def __init__(self):
        self.model, self.pipeline = SimpleNamespace(segmenter=Segmenter()), self
        self.calls, self.turns = [], None

    def allow(self, batches):
        self.turns = self.turns or threading.Semaphore(0)
        for _ in range(batches):
            self.turns.release()

    def stream(self, texts, options, slots=None):
        self.calls.append((texts, options))
        if self.turns:
            assert self.turns.acquire(timeout=60)
        if "坏" in texts:
            raise RuntimeError("broken")
        return [self.candidates(text, options) for text in texts]

    def candidates(self, text, options):
        listed = options.synonyms.rewrites(text, self.model.segmenter)
        swaps = [swap for swap in SWAPS if swap[0] in text and not options.keep.spans(swap[0])]
        found = [Candidate(rewrite, "synonym", 0.0) for rewrite in listed]
        found += [Candidate(text.replace(old, new), origin, -0.5) for old, new, origin in swaps]
        return [*found[: options.n], Candidate("错的", "rewriter", None, "it is wrong")]


class Live:
    """A server in a thread, which can be stopped and started again on its port."""

    def __init__(self, app):
        self.app, self.port = app, 0
        self.start()

    def start(self):
        listener, self.server = listen("127.0.0.1", self.port), Server(self.app)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()

    def stop(self):
        self.until(lambda: self.server.started)
        self.server.should_exit = True
        self.thread.join(60)
        assert not self.thread.is_alive()

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def model():
    return StandIn()


@pytest.fixture
def app(model):
    judge = Judge(lambda pairs: [float(set(pair) == SAME) for pair in pairs], 0.5)
    return create_app(Service(model, ["会员"], ["包裹,快递"], load_judge=lambda threshold: judge), ["FAQ.test"])


@pytest.fixture
def live(app, model):
    live = Live(app)
    yield live
    model.allow(1000)
    live.stop()
