"""The whole pipeline with the bundled weights: floors on its quality, and the faults that no path may make."""

import json
import math
import re
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from paraphrase import Paraphraser, UserError
from paraphrase.generators.rewriter import Rewriter
from paraphrase.language import encoder
from paraphrase.language.normal_forms import content_characters, core
from paraphrase.language.sentence import Sentence
from paraphrase.language.spans import Terms
from paraphrase.transformer import runtime

HELD_OUT = Path(__file__).parents[2] / "data/labels/held-out/trades-a.tsv"
QUESTIONS = ["怎么修改收货地址", "退款多久能到账", "家里没网了", "转人工", "狗粮开封后能放多久", "图书逾期要交多少罚款"]

# A sentence, what each of its results must hold, and what none may.
FAULTS = [
    ("怎么停机了", "为|原因|了|回事|干嘛", "如何|怎样"),
    ("自动续费怎么开启了", "为|原因|了|回事|干嘛", "如何|怎样"),
    ("怎么收不到验证码", "[不没无未]", "如何|怎样"),
    ("怎么多扣费", "多", "如何|怎样"),
    ("我把卖家投诉了卖家会知道吗", "我", "^卖家投诉|卖家把我"),
    ("谁都可以申请吗", "都|任何|所有", "^$"),
    ("连客服都联系不上怎么办", "[都也]", "^$"),
    ("满一百就可以包邮吗", "一百", "就(能不能|可不可以|是否)"),
    ("我不明白为什么要实名", "实名", "为什么我?不明白"),
    ("怎么只关闭声音不关闭震动", "声.*[震振]动", "^声"),
    ("副卡不要了", "副卡", "别了"),
    ("我想看通话记录", "通话|电话", "观看"),
    ("可唔可以退貨呀", "可唔可以", "^$"),
    ("怎么查询{订单编号}", r"\{订单编号\}", "^$"),
    ("怎么开通<会员类型>", "<会员类型>", "^$"),
    ("怎么登录www.example.com/退款", "www.example.com/退款", "^$"),
    ("设置>隐私>定位服务怎么打开", "设置>隐私>定位服务", "^$"),
    ("1. 怎么购买会员", "会员", r"1|\."),
    ("Q：天气会不会很热", "热", "Q|："),
    ("什么是美啦", "美啦", "^$"),
    ("在哪里可以下载Yahoo!", "Yahoo!", "!.*!"),
    ("人工客服", "人工|真人", "^求|^关于|有哪些$|是什么$"),
]


@pytest.fixture(scope="module")
def paraphraser():
    return Paraphraser.load()


@pytest.fixture(scope="module")
def explained(paraphraser):
    return paraphraser.explain(QUESTIONS, 10)


def results_of(candidates):
    return [one for one in candidates if not one.refusal]


def test_every_question_is_answered_with_new_words(explained):
    new = [
        sum(bool(content_characters(one.text) - content_characters(text)) for one in results_of(candidates))
        for text, candidates in zip(QUESTIONS, explained, strict=True)
    ]
    assert min(new) >= 1 and sum(new) >= 4 * len(QUESTIONS), new


def test_the_scorer_tells_right_from_wrong_in_trades_that_it_never_saw(paraphraser):
    lines = [line.split("\t") for line in HELD_OUT.read_text("utf-8").splitlines()[:50]]
    pairs, right = zip(*(((line[0], one[1:]), one[0] == "+") for line in lines for one in line[1:]), strict=True)
    chances = paraphraser.score(pairs)
    assert roc_auc_score(right, chances) > 0.87
    assert sum((chance > 0.5) == label for chance, label in zip(chances, right, strict=True)) > 0.78 * len(right)


def test_results_are_distinct_and_come_best_first_with_the_scorers_log_probability(paraphraser, explained):
    results = results_of(explained[0])
    assert len({core(one.text) for one in results}) == len(results) > 3
    assert [one.score for one in results] == sorted((one.score for one in results), reverse=True)
    chances = paraphraser.score([(QUESTIONS[0], one.text) for one in results])
    assert [one.score for one in results] == pytest.approx(list(map(math.log, chances)), abs=0.01)


def test_a_group_of_the_phrasebook_is_given_only_for_its_own_meaning(paraphraser):
    known, other = (
        [one.text for one in results_of(some) if one.origin == "phrasebook"]
        for some in paraphraser.explain(["如何取消订单", "怎么恢复已取消的订单"], 10)
    )
    assert len(known) >= 4 and set(known).isdisjoint(other)


def test_every_source_takes_part(explained):
    assert {one.origin for some in explained for one in some} == {"rewriter", "phrasebook", "lexicon", "gru"}


def test_a_sentence_gets_the_same_results_alone(paraphraser, explained):
    assert paraphraser.generate(QUESTIONS[1], 10) == [[(one.text, one.score) for one in results_of(explained[1])]]


@pytest.mark.parametrize("fast", [False, True])
def test_no_path_makes_a_known_fault(paraphraser, fast):
    answers = paraphraser.generate([text for text, *_ in FAULTS], keep=["美啦", "Yahoo!"], fast=fast)
    assert sum(map(bool, answers)) >= 12
    faults = [
        (text, result.text)
        for (text, needed, barred), results in zip(FAULTS, answers, strict=True)
        for result in results
        if not re.search(needed, result.text) or re.search(barred, result.text)
    ]
    assert faults == []


def test_the_rewriter_keeps_every_literal_by_construction():
    sentence = Sentence("X7 Pro分12期怎么用星耀券😀抵扣{金额}", [Terms(["星耀券"])])
    rewrites = Rewriter(runtime.bundled(), encoder.bundled()).rewrites(sentence, 10)
    assert len(rewrites) > 3
    assert {text.count(piece) for text in rewrites for piece in ("X7 Pro", "12", "星耀券", "😀", "{金额}")} == {1}


def test_explain_names_origins_and_refusals(paraphrase):
    record = json.loads(paraphrase("generate", "怎么申请退款", "-n", 2, "--explain", "--format", "jsonl").out)
    assert [sorted(one) for one in record["paraphrases"]] == [["origin", "score", "text"]] * 2
    assert record["refused"] and all(one["refusal"] for one in record["refused"])
    assert "text or jsonl" in paraphrase("generate", "退款", "--explain", "--format", "tsv", status=2).err


def test_the_score_command_prints_a_line_for_each_pair(paraphrase, tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "句子1,句子2,标签\n怎么开通会员,如何開通會員,1\n怎么开通会员,怎么取消会员,0\n", "utf-8"
    )
    same, opposite = map(float, paraphrase("score", "-i", tmp_path / "pairs.csv").out.split())
    assert 0 <= opposite < 0.5 < same <= 1


@pytest.mark.parametrize("pair", [["退款"], ["退款", "退钱", "退费"], ["退款", "长" * 201]])
def test_only_pairs_of_sentences_are_scored(paraphraser, pair):
    with pytest.raises(UserError, match="two sentences"):
        paraphraser.score([pair])
