"""`Paraphraser` in the hands of other programs: processes, threads, empty cells and long lists."""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from paraphrase import Paraphraser, UserError
from paraphrase.generators.gru.backend import paddle
from paraphrase.generators.gru.decoding import SearchSetup
from paraphrase.language import spans

QUESTION = "怎么修改收货地址"
FORKING = f"""
import multiprocessing, sys
from paraphrase import Paraphraser

paraphraser = Paraphraser.load(sys.argv[1])

def reword(text):
    return paraphraser.explain([text], fast=sys.argv[2] == "True")[0]

first = reword("{QUESTION}")
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(reword, ["{QUESTION}"] * 2).get(200) == [first] * 2
print(len(first))
"""


@pytest.fixture(scope="module")
def paraphraser(model_dir):
    return Paraphraser.load(model_dir)


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
@pytest.mark.parametrize("fast", [True, False])
def test_it_works_again_in_a_forked_pool(model_dir, fast):
    run = subprocess.run([sys.executable, "-c", FORKING, model_dir, str(fast)], capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) > 0


def test_pickling_says_why_not(paraphraser):
    with pytest.raises(UserError, match=r"cannot be pickled; call Paraphraser\.load in each process"):
        pickle.dumps(paraphraser)


def test_empty_cells_get_no_results(paraphraser):
    *nothing, last = paraphraser.generate([None, float("nan"), 7, QUESTION], fast=True)
    assert nothing == [[], [], []]
    assert last


def test_a_frame_is_refused_and_its_column_reworded(paraphraser):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"怎么申请退款": pandas.array([QUESTION, None], "string")})
    with pytest.raises(UserError, match="give one of its columns"):
        paraphraser.generate(frame, fast=True)
    assert list(map(bool, paraphraser.generate(frame["怎么申请退款"], fast=True))) == [True, False]


def test_a_long_list_of_kept_terms_is_compiled_once(paraphraser):
    terms = [f"产品{number}" for number in range(50_000)] + ["修改收货"]
    before = spans.cached_terms.cache_info().misses
    for _ in range(3):
        (results,) = paraphraser.generate([QUESTION], keep=terms, fast=True)
        assert results and all("修改收货" in result.text for result in results)
    assert spans.cached_terms.cache_info().misses == before + 1


def test_on_a_gpu_threads_take_turns(paraphraser, monkeypatch):
    searching, propose = threading.Lock(), SearchSetup.propose

    def alone(*arguments):
        assert searching.acquire(blocking=False)
        try:
            return propose(*arguments)
        finally:
            searching.release()

    monkeypatch.setattr(paddle, "get_device", lambda: "gpu:0")
    monkeypatch.setattr(SearchSetup, "propose", alone)
    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(lambda text: paraphraser.generate([text], fast=True)[0], [QUESTION] * 8))
