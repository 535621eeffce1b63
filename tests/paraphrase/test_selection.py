"""Choosing among scored candidates."""

import math
import random

from paraphrase.ranking.selection import DOUBTED, IDLE, SURPLUS, varied
from paraphrase.results import Candidate

SOURCE, THRESHOLDS = "怎么申请退款", (0.8, 0.6)


def refusals(chances, n, trusted=()):
    own = [Candidate(text, "synonym", 0.0) for text in trusted]
    found = [Candidate(text, "lexicon", math.log(chance)) for text, chance in chances.items()]
    return {one.text: one.refusal for one in varied(SOURCE, own, found, n, THRESHOLDS)}


def test_a_result_must_pass_and_add_something():
    chances = {"怎么办理退款": 0.95, "怎么申请退货": 0.3, "请问怎么办理退款": 0.9, "我想知道怎么申请退款": 0.99}
    assert list(map(refusals(chances, 5).get, chances)) == [None, DOUBTED, IDLE, IDLE]


def test_a_sentence_with_no_sure_result_keeps_its_best_fair_one():
    assert refusals({"怎么办理退款": 0.65, "怎么申请退钱": 0.7}, 5) == {"怎么申请退钱": None, "怎么办理退款": DOUBTED}
    assert refusals({"怎么申请退货": 0.5}, 5) == {"怎么申请退货": DOUBTED}


def test_the_users_own_leave_half_of_the_places():
    own = ["怎么申请返款", "怎么申请返钱", "怎么申请还款"]
    expected = {own[0]: None, "怎么办理退款": None, own[1]: SURPLUS, own[2]: SURPLUS}
    assert refusals({"怎么办理退款": 0.9}, 2, own) == expected


def test_every_place_is_filled_that_can_be():
    rng = random.Random(0)
    for n in range(1, 12):
        chances = {SOURCE + chr(0x5100 + at): rng.choice([0.2, 0.9, 0.95]) for at in range(14)}
        results = [text for text, refusal in refusals(chances, n).items() if not refusal]
        assert len(results) == min(n, sum(one > 0.8 for one in chances.values()))
        assert min(map(chances.get, results)) > 0.8
