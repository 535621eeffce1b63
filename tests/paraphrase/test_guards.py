"""What a rewrite must keep. The rules are checked on chosen rewrites, and on all that an untrained network proposes."""

import random
import re
from collections import Counter
from dataclasses import replace
from functools import partialmethod

import numpy as np
import pytest

from gaixie.segmenting import Segmenter
from paraphrase import Paraphraser, UserError
from paraphrase.corpus.preprocess import preprocess
from paraphrase.corpus.recipe import Recipe
from paraphrase.evaluation import metrics
from paraphrase.generators.gru import pointer
from paraphrase.generators.gru.critic import critic
from paraphrase.generators.gru.decoding import Proposal, SearchSetup
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.rule_filter import RuleFilter
from paraphrase.generators.gru.selection import Selector
from paraphrase.generators.gru.source import Source
from paraphrase.generators.gru.substitutions import Substitutions
from paraphrase.language import grammar
from paraphrase.language.normal_forms import core, simplified
from paraphrase.language.sentence import Sentence
from paraphrase.language.spans import Terms
from paraphrase.training.edits import find_edits
from paraphrase.training.mining import learn_edits

SUBSTITUTIONS = Substitutions(
    [(("怎么",), ("如何",)), (("可以", "吗"), ("能不能",)), (("连接",), ("连",)), (("不要",), ("别",))]
)
LONG = "我上周在你们店里买了一台扫地机器人，到现在一直都没有发货，"
LONG += "客服也总是联系不上，请问怎么查询物流，订单号是20240517AB889"


@pytest.fixture(scope="module")
def paraphraser(model_dir):
    return Paraphraser.load(model_dir)


@pytest.fixture(scope="module")
def reckless(model_dir):
    """Gives every rewrite that the rules allow an overconfident, scrambled network, with no critic to help."""
    model, rng = Model.load(model_dir), np.random.default_rng(0)
    noisy = {name: w + rng.normal(0, 0.04, w.shape).astype("float32") for name, w in model.network.weights().items()}
    model.network.set_weights(noisy)
    paraphraser = Paraphraser(model)

    def rewrites(text, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(critic.shipped(), "config", replace(critic.shipped().config, bias=1e6))
            patch.setattr(SearchSetup, "propose", partialmethod(SearchSetup.propose, floor=-200))
            results = [result.text for result in paraphraser.generate([text], 40, fast=True, **options)[0]]
        assert len(results) > 3
        return results

    return rewrites


def verdict(text, rewrite):
    source = Source(text, Segmenter())
    return RuleFilter(source, SUBSTITUTIONS, strict=True)(pointer.align_words(source.words, rewrite.split()))


@pytest.mark.parametrize("guards", ["strict", "loose"])
@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("转账三万元要多久到账", ["三万元"]),
        ("iPhone 15 Pro 降价8.5%是真的吗", ["iPhone 15 Pro", "8.5%"]),
        ("猫爪杯怎么买", ["猫爪杯"]),
        ("张三的订单在哪", ["张三"]),
        ("2024年3月5日买的维生素B-12怎么退", ["2024年3月5日", "B-12"]),
        ("《三体》在哪里可以买", ["《三体》"]),
        ("满100元减20元的券怎么领", ["100元", "20元"]),
        (LONG, ["20240517AB889", "一台"]),
    ],
)
def test_facts_survive_in_order_and_none_is_invented(reckless, guards, text, spans):
    def numbers(sentence):
        return re.findall(r"[0-9A-Za-z]+|[二两三四五六七八九十百千万亿]+", sentence)

    for result in reckless(text, guards=guards):
        assert all(span in result for span in spans), result
        assert numbers(result) == numbers(text)
        assert not re.search("<(unk|s|e)>", result)


@pytest.mark.parametrize("guards", ["strict", "loose"])
@pytest.mark.parametrize(("text", "count"), [("为什么不能退款", 1), ("可以退款吗", 0), ("订单有没有发货", 0)])
def test_negation_is_neither_lost_nor_added(reckless, guards, text, count):
    for result in reckless(text, guards=guards):
        assert len(re.findall("[不没无未]", re.sub(r"(?<!才)(.)[不没]\1|不同|不错", "", result))) == count, result


@pytest.mark.parametrize("guards", ["strict", "loose"])
def test_no_result_is_a_copy_or_a_stutter(reckless, guards):
    results = reckless("会员到期了会自动续费吗", guards=guards)
    assert len({core(text) for text in ["会员到期了会自动续费吗", *results]}) == len(results) + 1
    assert not any(map(metrics.stutters, results))


def test_content_words_are_neither_dropped_nor_doubled(reckless):
    for result in reckless("石家庄的快递公司哪个好"):
        assert [result.count(word) for word in ("石家庄", "快递", "公司")] == [1, 1, 1], result


def test_places_keep_their_roles(reckless):
    assert all(re.search("北京.*上海", result) and "到北京" not in result for result in reckless("从北京到上海怎么走"))


def test_a_function_word_stays_where_it_is_the_verb(reckless):
    assert all("在" in result for result in reckless("武夷山在哪里"))


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("快递员把包裹弄丢了怎么办", "把"),
        ("我把卖家投诉了卖家会知道吗", "我.*把"),
        ("满十八岁才可以注册吗", "才"),
        ("两个都可以退吗", "都"),
        ("学生可以注册吗", "^[^都才就]*$"),
    ],
)
def test_words_of_role_and_scope_neither_go_nor_come(reckless, text, pattern):
    assert [result for result in reckless(text) if not re.search(pattern, result)] == []


def test_real_reduplication_stays(reckless):
    assert all("谢谢" in result for result in reckless("看看谢谢怎么说"))


def test_a_kept_term_stays_whole_across_words(reckless):
    assert not all("怎么申请" in result for result in reckless("怎么申请退款"))
    assert all("怎么申请" in result for result in reckless("怎么申请退款", keep=["怎么申请"]))


def test_a_term_of_the_models_dictionary_is_never_replaced(model_dir):
    model = Model.load(model_dir)
    (free,) = Paraphraser(model).generate(["怎么申请退款"], guards="loose")
    (kept,) = Paraphraser(replace(model, segmenter=Segmenter(terms=["怎么"]))).generate(
        ["怎么申请退款"], guards="loose"
    )
    assert not all("怎么" in result.text for result in free)
    assert kept and all("怎么" in result.text for result in kept)


def test_a_result_stays_in_its_script(reckless):
    results = reckless("為什麼我的訂單還沒有發貨")
    assert not any(set(result) & set("为么订单还没发货样这里") for result in results)
    assert all("訂單" in result for result in results)
    assert simplified("乾隆的订单") == "乾隆的订单"


@pytest.mark.parametrize(
    ("text", "rewrite", "spelt"),
    [
        ("怎么申请退款？", "退款 如何 申请", "退款如何申请？"),
        ("可以退款吗", "能不能 退款", "能不能退款"),
        ("怎么 申请 退款", "如何 申请 退款", "如何申请退款"),
        ("你好 怎么申请退款啊", "你好 ， 如何 申请 退款", "你好 如何申请退款啊"),
        ("Apple Pay 怎么 用", "如何 用 Apple Pay", "如何用Apple Pay"),
        ("有什么优惠吗", "有 什么 优惠", "有什么优惠"),
        ("生日送什么好", "生日 送 什么", "生日送什么"),
        ("会员的权益", "会员 的 权益 有 哪些", "会员的权益有哪些"),
        ("手机和电脑怎么连接", "电脑 和 手机 怎么 连接", "电脑和手机怎么连接"),
    ],
)
def test_the_rule_filter_accepts(text, rewrite, spelt):
    assert verdict(text, rewrite) == (spelt, core(spelt))


@pytest.mark.parametrize(
    ("text", "rewrite"),
    [
        ("怎么申请退款", "怎么 申请 的 退款 呢"),  # a copy
        ("怎么申请退款", "如何 退款"),  # a word dropped
        ("怎么申请退款", "如何 取消 退款"),  # swapped
        ("怎么申请退款", "如何 申请 退款 退款"),  # doubled
        ("可以退款吗", "可以 退款"),  # no longer a question
        ("补卡要带什么证件", "补卡 可以 带 什么 证件"),
        ("借款什么时候还", "借款 是 什么 时候"),
        ("他的订单怎么查", "我 他 的 订单 怎么 查"),
        ("快递公司哪个好", "快递 公司 哪个"),
        ("退款麻烦吗", "退款 吗"),
        ("什么时候可以续保", "什么 时候 续保"),
        ("一般商品怎么退", "商品 怎么 退"),
        ("订单没有发货", "订单 有 没有 发货"),
        ("谢谢用英语怎么说", "用 英语 怎么 说"),
        ("还能用多久", "还 能 用 多久 吗"),
        ("妈妈感冒了", "我 妈妈 感冒 了"),
        ("怎么查上一期账单", "怎么 查 一期 账单"),
        ("箱子能放在床上吗", "箱子 能 放在 床下 吗"),
        ("猫在桌子上怎么办", "猫 在 桌子 下 怎么办"),
        ("可以退款吗", "可以 退款 哪些 吗"),
        ("孕妇可以吃西瓜吗", "孕妇 吃 西瓜 吗"),
        ("手机怎么连接电脑", "电脑 如何 连 手机"),
        ("怎么把美元换成日元", "如何 把 日元 换成 美元"),
        ("苹果比香蕉贵吗", "香蕉 比 苹果 贵 吗"),
        ("老师的孩子怎么报名", "孩子 的 老师 如何 报名"),
        ("付款了不发货怎么投诉", "不 付款 发货 了 如何 投诉"),
        ("副卡不要了", "副卡 别 了"),
        ("我把他拉黑了还能看到吗", "把 他 拉黑 了 还 能 看到 吗"),
        ("房东给我退钱了吗", "房东 给 退钱 了 吗"),
        ("注册就可以领红包吗", "注册 可以 领 红包 吗"),
        ("只能用微信支付吗", "微信 支付 只能 用 吗"),
        ("怎么只关闭声音不关闭震动", "声音 不 关闭 震动 怎么 只 关闭"),
        ("怎么关闭声音不关闭震动", "声音 不 关闭 震动 怎么 关闭"),
        ("怎么删除订单不删除评价", "评价 怎么 删除 订单 不 删除"),
        ("手机丢了，怎么挂失银行卡", "银行卡 丢 了 ， 如何 挂失 手机"),
    ],
)
def test_the_rule_filter_refuses(text, rewrite):
    assert verdict(text, rewrite) is None


def test_substitutions_are_learned_and_negative_pairs_veto_them(tmp_path):
    things = ["发票", "订单", "账号", "密码", "地址", "会员", "积分", "快递", "账单", "礼物", "优惠券", "银行卡"]
    rows = [(f"怎么查询{thing}", f"如何查询{thing}", 1) for thing in things]
    rows += [(f"{thing}可以开通吗", f"{thing}可以取消吗", 1) for thing in things]
    rows += [(f"{thing}能借款吗", f"{thing}能还款吗", 1) for thing in things]
    rows += [(f"{thing}在哪里打印", f"{thing}在哪里下载", at < 4) for at, thing in enumerate(things)]
    rows += [(f"{thing}适合男生吗", f"{thing}适合女生吗", 1) for thing in things]
    rows += [(f"{thing}保存三天吗", f"{thing}保存五天吗", 1) for thing in things]
    (tmp_path / "pairs.tsv").write_text("".join(f"{a}\t{b}\t{int(label)}\n" for a, b, label in rows), "utf-8")
    corpus = preprocess(Recipe(tmp_path / "pairs.tsv"))
    assert set(learn_edits(corpus, corpus.train, find_edits(corpus, corpus.train))) == {
        (("怎么",), ("如何",)),
        (("如何",), ("怎么",)),
    }


def test_a_character_with_many_uses_gets_no_substitute_from_a_few_of_them(tmp_path):
    things = ["发票", "订单", "账号", "密码", "地址", "会员", "积分", "快递", "账单", "礼物"]
    things += ["电影", "直播", "视频", "比赛", "新闻", "通知"]
    rows = [(f"怎么看{thing}", f"如何看{thing}") for thing in things]
    rows += [(f"{thing}在哪里看", f"{thing}在哪里观看") for thing in things[10:14]]
    rows += [(f"{thing}在哪里查", f"{thing}在哪里查询") for thing in things[:4]]
    (tmp_path / "pairs.tsv").write_text("".join(f"{a}\t{b}\t1\n" for a, b in rows), "utf-8")
    corpus = preprocess(Recipe(tmp_path / "pairs.tsv"))
    learned = learn_edits(corpus, corpus.train, find_edits(corpus, corpus.train))
    changes = {f"{old}→{new}" for (old,), (new,) in learned}
    assert changes == {"怎么→如何", "如何→怎么", "查→查询", "查询→查", "观看→看"}


def test_only_two_optional_words_may_come_or_go():
    assert SUBSTITUTIONS.explain(("怎么", "我"), ("关于", "如何")) is not None
    assert SUBSTITUTIONS.explain(("一般", "怎么", "我"), ("关于", "如何")) is None


def test_questions_are_not_negations():
    assert [word for word in ["能不能", "有没有", "不能", "没有", "无法", "不错"] if grammar.is_negative(word)] == [
        "不能",
        "没有",
        "无法",
    ]


def test_inputs_with_nothing_to_reword_get_nothing(paraphraser):
    texts = ["好", "", "😀", "how do I get a refund", "？？", "长" * 201]
    *nothing, last = paraphraser.generate([*texts, "怎么修改收货地址"], fast=True)
    assert nothing == [[]] * len(texts)
    assert last


def test_asking_for_many_gives_only_the_good_ones(paraphraser):
    few, more = paraphraser.generate(["运费谁出", "运费怎么算"], 50, fast=True)
    assert len(few) < 10 and 1 < len(more) < 20
    assert more == sorted(more, key=lambda result: -result.score)


@pytest.mark.parametrize("options", [{"n": 0}, {"n": 101}, {"beam_size": 201}, {"guards": "none"}])
def test_options_outside_their_limits_are_refused(paraphraser, options):
    with pytest.raises(UserError, match="give"):
        paraphraser.generate(["怎么退款"], **options)


def test_any_text_is_survived_and_keeps_its_letters_and_digits(paraphraser):
    rng = random.Random(0)
    parts = [
        *"，。？ \t\n\u3000\u00a0\u200b《》()%-#😀𠀀１ａé0",
        "怎么",
        "退款",
        "能",
        "不能",
        "吗",
        "三",
        "元",
        "QQ",
        "訂單",
        "<unk>",
        "呢",
    ]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 12))) + rng.choice(["", "怎么修改地址"]) for _ in range(1500)]
    answers = paraphraser.generate(texts, keep=["退款", "("], fast=True)
    assert sum(map(len, answers)) > 100
    for text, results in zip(texts, answers, strict=True):
        for result in results:
            assert Counter(re.findall("[0-9A-Za-z１ａé三]", result.text)) == Counter(
                re.findall(
                    "[0-9A-Za-z１ａé三]", Sentence(text.strip(), [Terms(["退款", "("])]).text
                )  # less any list marker
            )


def test_a_sentence_with_no_proposal_gets_no_filler():
    sources = [Source(text, Segmenter()) for text in ["发票在哪里下载？", "人工客服"]]
    assert list(map(list, Selector(SUBSTITUTIONS, strict=True)(sources, [[], []]))) == [[], []]


def test_a_new_order_overtakes_a_small_variation():
    source = Source("怎么修改收货地址", Segmenter())
    rewrites = {"如何 修改 收货 地址": -1.0, "该 怎么 修改 收货 地址": -1.2, "收货 地址 怎么 修改": -1.6}
    proposals = [Proposal(pointer.align_words(source.words, text.split()), total) for text, total in rewrites.items()]
    (results,) = Selector(SUBSTITUTIONS, strict=True)([source], [proposals])
    assert [result.text for result in results][:2] == ["如何修改收货地址", "收货地址怎么修改"]
