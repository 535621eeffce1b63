"""The user's synonyms: their file, and their place in the results on both paths."""

import random

import pytest

from gaixie.segmenting import Segmenter
from paraphrase import Paraphraser, UserError
from paraphrase.generators.synonyms import Synonyms


@pytest.fixture(scope="module")
def paraphraser():
    return Paraphraser.load()


def rewrites(groups, text):
    return Synonyms.of(groups).rewrites(text, Segmenter())


def test_a_group_goes_both_ways_and_an_arrow_one():
    groups = ["运费,邮费\t快递费", "发票 => 票据"]
    assert rewrites(groups, "邮费能开发票吗") == ["运费能开票据吗", "快递费能开票据吗"]
    assert rewrites(groups, "票据在哪") == []


def test_only_whole_words_are_replaced():
    assert rewrites([["卡", "卡片"]], "银行卡丢了") == []
    assert rewrites([["银行", "钱庄"]], "银行卡丢了") == []
    assert rewrites([["花呗", "月付"]], "能用花呗付吗") == ["能用月付付吗"]
    assert rewrites([["vip", "会员"]], "VIP和VIPKID") == ["会员和VIPKID"]


@pytest.mark.parametrize("seed", range(10))
def test_a_file_is_read_however_it_was_saved(tmp_path, seed):
    rng = random.Random(seed)
    groups = [["运费", "邮费", "快递费"], ["发票", "票据"], ["申请", "办理"]]
    lines = [rng.choice(["\t", ",", "，", ", ", "、"]).join(group) + rng.choice(["", ",,", " "]) for group in groups]
    text = rng.choice(["\n", "\r\n", "\n\n"]).join(lines)
    (tmp_path / "words.csv").write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"])))
    assert rewrites(tmp_path / "words.csv", "申请运费的发票") == ["办理邮费的票据", "办理快递费的票据"]


@pytest.mark.parametrize(("content", "cause"), [("运费 邮费\n", "tabs or commas"), ("甲 => 乙 => 丙\n", "two arrows")])
def test_a_file_that_is_not_understood_is_refused(tmp_path, content, cause):
    (tmp_path / "words.txt").write_text(content, "utf-8")
    with pytest.raises(UserError, match=cause):
        Synonyms.of(tmp_path / "words.txt")


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("n", [1, 3])
def test_every_member_is_replaced_in_some_result_whatever_the_scorer_thinks(paraphraser, fast, n):
    (results,) = paraphraser.generate(["怎么用积分抵运费"], n, fast=fast, synonyms=["积分,金豆", "运费,跑腿钱"])
    assert results[0] == ("怎么用金豆抵跑腿钱", 0.0)
    assert len(results) <= n


def test_a_kept_term_outranks_a_synonym_and_a_vocabulary_term_does_not(paraphraser):
    options = {"fast": True, "synonyms": ["星耀贷,星贷"]}
    (kept,) = paraphraser.generate(["怎么申请星耀贷"], keep=["星耀贷"], **options)
    assert kept and all("星耀贷" in result.text for result in kept)
    (listed,) = Paraphraser(paraphraser.model, ["星耀贷"]).generate(["怎么申请星耀贷"], **options)
    assert listed[0].text == "怎么申请星贷"
