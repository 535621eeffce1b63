"""`check`, and the search of logs. A stand-in scorer knows which sentences mean the same, but in the last tests."""

import json
import random

import pandas as pd
import pytest

from gaixie.errors import UserError
from paraphrase import Paraphraser
from paraphrase.corpus.questions import Question
from paraphrase.faq import logs
from paraphrase.faq.conflicts import find_conflicts
from paraphrase.faq.expansion import Expansion
from paraphrase.faq.meaning import Judge, may_agree, sameness
from paraphrase.language.personal import is_personal

FAQ = [Question("怎么申请退款", "退款"), Question("怎么修改收货地址", "地址"), Question("怎么开发票", "发票")]


def judge_of(*groups):
    return Judge(lambda pairs: [0.9 * any(set(pair) <= set(group) for group in groups) for pair in pairs], 0.5)


def texts(matches):
    return [(match.first.text, match.second.text) for match in matches]


def test_conflicts_mean_the_same_and_duplicates_are_copies():
    questions = [
        Question("怎么申请退款", "退款", wordings=("如何退款", "怎么申请退款呢？")),
        Question("退款如何申请", "售后"),
        Question("如何退款", "退货"),
        Question("怎么停机", "停机"),
        Question("怎么停机了", "欠费"),
    ]
    findings = find_conflicts(questions, judge_of(["怎么申请退款", "退款如何申请"]))
    assert texts(findings.duplicates) == [("怎么申请退款", "怎么申请退款呢？")]
    assert texts(findings.conflicts) == [("如何退款", "如何退款"), ("怎么申请退款", "退款如何申请")]


def test_without_intents_the_same_meaning_is_a_duplicate():
    findings = find_conflicts([Question("怎么退款"), Question("如何退款")], judge_of(["怎么退款", "如何退款"]))
    assert (texts(findings.duplicates), findings.conflicts) == ([("怎么退款", "如何退款")], [])


def test_sameness_is_the_same_both_ways_and_finds_distant_wordings():
    pairs = [("如何注册账号", "新用户怎么创建账户"), ("如何注册账号", "如何注销账号"), ("如何注册账号", "今天下雨吗")]
    same, opposite, unrelated = chances = sameness(pairs)
    assert same > 0.5 > opposite >= unrelated
    assert sameness([pair[::-1] for pair in pairs]) == pytest.approx(chances, abs=1e-4) and sameness([]) == []


@pytest.mark.parametrize(
    "pair",
    [
        ("怎么开通会员", "怎么取消会员"),
        ("满99包邮吗", "满59包邮吗"),
        ("PDF打不开", "PPT打不开"),
        ("怎么停机", "为啥停机"),
    ],
)
def test_different_facts_need_no_scorer(pair):
    assert not may_agree(*pair)
    assert may_agree(pair[0], f"请问{pair[0].lower()}")


def test_the_budget_goes_to_the_likeliest_pairs():
    rng = random.Random(0)
    sentences = ["".join(rng.sample("订单发票地址会员积分物流密码商品客服红包余额", 7)) for _ in range(400)]
    planted = [(text, f"请问{text}") for text in sentences[::40]]
    questions = [Question(text, text) for text in [*sentences, *(second for _, second in planted)]]
    findings = find_conflicts(questions, judge := judge_of(*planted), budget=200)
    assert sorted(texts(findings.conflicts)) == sorted(planted)
    assert judge.spent == 200 and findings.unscored > 500


def test_the_command_reports_accuracy_without_and_with_the_added_rows(paraphrase, tmp_path):
    rows = ["问题,意图,source_text,score", "怎么退款,退款,,", "咋还钱,退款,怎么退款,-1", "把钱还我,退款,怎么退款,-1"]
    (tmp_path / "faq.csv").write_text("\n".join([*rows, "我要发票,发票,,", "我要发票！,发票,,"]), "utf-8")
    (tmp_path / "test.tsv").write_text(
        "text\tlabel\n把钱还我\t退款\n我想还钱\t退款\n开发票\t发票\n你好\t问候\n", "utf-8"
    )
    command = ["check", tmp_path / "faq.csv", "--test", tmp_path / "test.tsv", "--fast"]
    report = json.loads(paraphrase(*command, "--json").out)
    assert (report["duplicates"], report["conflicts"]) == ([["我要发票", "我要发票！"]], [])
    accuracy = report["accuracy"]
    assert [accuracy[name] for name in ("tested", "added", "unknown", "leaked", "after")] == [3, 1, 1, 1, 100]
    assert accuracy["interval"][0] < accuracy["after"] - accuracy["before"] == pytest.approx(200 / 3)
    assert "33.3% without the 1 added, 100.0% with them" in paraphrase(*command).out


def test_the_original_file_shows_what_was_added_to_cells(paraphrase, tmp_path):
    for name, wordings in (("old", "如何退款|退款流程"), ("new", "如何退款|退款流程|开个票据")):
        (tmp_path / f"{name}.csv").write_text(f"标准问,相似问\n怎么退款,{wordings}\n怎么开票,\n", "utf-8")
    (tmp_path / "test.csv").write_text("问题,意图\n给我开个票据,怎么开票\n退款,怎么退款\n", "utf-8")
    command = ["check", tmp_path / "new.csv", "--test", tmp_path / "test.csv", "--fast"]
    assert "--original" in paraphrase(*command).out
    assert "1 to 0 right of 1  怎么开票" in paraphrase(*command, "--original", tmp_path / "old.csv").out


def test_log_lines_go_to_one_intent_and_the_rest_are_gaps():
    lines = [
        "客户：退款咋申请",
        "退款咋申请啊",
        "怎么申请退款？",
        "客服：退款这样申请",
        "申请退款13812345678",
        "修改发票地址",
    ]
    lines += ["10:02 张三: 地址能修改吗", *["有优惠券吗"] * 3, "有没有优惠券", "今天下雨"]
    refund = ["怎么申请退款", "退款咋申请", "退款这样申请", "申请退款13812345678"]
    judge = judge_of(refund, ["怎么修改收货地址", "地址能修改吗", "修改发票地址"], ["怎么开发票", "修改发票地址"])
    gaps = logs.mine(expansion := Expansion(FAQ, judge), judge, lines)
    added = {number: [(one.text, one.origin) for one in some] for number, some in expansion.added.items()}
    assert added == {0: [("退款咋申请", "log")], 1: [("地址能修改吗", "log")]}
    assert [(one.addition.text, one.kind) for one in expansion.dropped] == [("修改发票地址", "off-label")]
    assert gaps == [(4, ["有优惠券吗", "有没有优惠券"])]


def test_the_search_of_logs_keeps_to_its_limits():
    lines = [f"申请退款{chr(0x5100 + number)}" for number in range(500)]
    judge = Judge(lambda pairs: [1.0] * len(pairs), 0.5)
    logs.mine(expansion := Expansion(FAQ[:1], judge), judge, lines)
    assert len(expansion.added[0]) == logs.MOST_ADDED
    assert judge.spent < len(lines)


def test_a_log_may_be_a_table(tmp_path):
    (tmp_path / "log.csv").write_text(
        "时间,角色,内容\n9:00,客户,退款咋申请呢亲\n9:01,客服,请点击订单页的退款\n", "utf-8"
    )
    assert list(logs.read_log(tmp_path / "log.csv")) == ["退款咋申请呢亲"]


PERSONAL = [
    *["电话138 1234 5678", "１３８１２３４５６７８", "138****5678", "幺三八一二三四五六七八"],
    *["订单A12B34C9没到", "尾号3186的卡", "单号是8812", "lin@example.com", "我叫王小明"],
    *["寄到浙江省杭州市", "杭州市西湖区能到吗", "改成文三路90号", "阳光花园3栋", "送到幸福小区"],
]
GENERAL = [
    *["怎么修改收货地址", "满199减20吗", "订单号在哪里看", "iPhone15有货吗"],
    *["3天能到吗", "能送到小区吗", "地址是不是错了", "偏远地区包邮吗"],
]


def test_personal_details_are_recognised():
    assert list(filter(is_personal, PERSONAL + GENERAL)) == PERSONAL


def test_python_takes_and_gives_rows_or_a_frame(model_dir):
    rows = [{"id": 1, "问题": "怎么申请退款", "意图": "退款"}, {"id": 2, "问题": None, "意图": "其他"}]
    paraphraser = Paraphraser.load(model_dir)
    expanded = paraphraser.augment(rows, 2, fast=True)
    blanks = {"source_text": None, "score": None}
    assert [expanded[0], expanded[-1]] == [row | blanks for row in rows] and len(rows[0]) == 3
    results = [one.text for one in paraphraser.generate(["怎么申请退款"], 2, fast=True)[0]]
    assert results and [(row["问题"], row["id"]) for row in expanded[1:-1]] == [(text, 1) for text in results]

    frame = paraphraser.augment(pd.DataFrame(rows, index=["a", "b"]).astype({"意图": "category"}), 2, fast=True)
    assert list(frame.columns) == list(expanded[0]) and list(frame.index) == [*"a" * (1 + len(results)), "b"]
    assert list(frame["问题"][1:-1]) == results and (frame["id"].dtype, frame["意图"].dtype) == (int, "category")
    with pytest.raises(UserError, match="list of dicts"):
        paraphraser.augment(["怎么申请退款"])


def test_with_the_real_scorer_opposites_are_no_conflict(paraphrase, tmp_path):
    questions = ["怎么开通会员", "怎么取消会员", "会员如何开通", "会员多少钱", "会员服务不想要了，在哪里关掉"]
    (tmp_path / "faq.csv").write_text(
        "问题,意图\n" + "".join(f"{text},i{at}\n" for at, text in enumerate(questions)), "utf-8"
    )
    conflicts = json.loads(paraphrase("check", tmp_path / "faq.csv", "--json").out)["conflicts"]
    assert [pair for pair in conflicts if "怎么取消会员" not in pair] == [["怎么开通会员", "会员如何开通"]]
    assert not any("怎么取消会员" in pair and "开通" in "".join(pair) for pair in conflicts)


def test_with_the_real_scorer_logs_are_mined(paraphrase, tmp_path):
    (tmp_path / "faq.csv").write_text("问题,意图\n怎么修改收货地址,地址\n怎么开发票,发票\n", "utf-8")
    (tmp_path / "log.txt").write_text("收货地址咋改\n发票丢了\n发票丢了\n", "utf-8")
    flags = ["-o", tmp_path / "out.jsonl", "--logs", tmp_path / "log.txt", "--fast"]
    assert "2  发票丢了" in paraphrase("augment", tmp_path / "faq.csv", *flags).out
    rows = map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())
    assert [(row["问题"], row["意图"]) for row in rows if row["origin"] == "log"] == [("收货地址咋改", "地址")]
