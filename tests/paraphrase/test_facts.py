"""What no rewrite may change: the protected spans of a sentence, and the fact checks on a candidate."""

import pytest

from paraphrase.language import grammar
from paraphrase.language.sentence import Sentence
from paraphrase.language.spans import Terms
from paraphrase.ranking.facts import Facts


def refusal(text, rewrite, keep=()):
    return Facts(Sentence(text, [Terms(keep)])).refusal(rewrite)


@pytest.mark.parametrize(
    ("text", "rewrite", "reason"),
    [
        ("怎么申请退款", "怎么申请退款呢？", "copy"),
        ("怎么停机了", "如何停机", "why"),
        ("自动续费怎么开启了", "怎么开启自动续费", "why"),
        ("怎么收不到验证码", "怎样才能收不到验证码", "why"),
        ("怎么多扣费", "如何多扣费", "why"),
        ("咋又断网", "又如何断网", "why"),
        ("怎么停机", "怎么停机了呀，麻烦看看", "why"),
        ("我把卖家投诉了卖家会知道吗", "卖家投诉了卖家会知道吗", "who"),
        ("余额转到银行卡要多久", "银行卡转到余额要多久", "who"),
        ("从北京飞上海多少钱", "从上海飞北京多少钱", "names"),
        ("谁都可以申请吗", "谁可以申请吗", "scope"),
        ("连客服都联系不上怎么办", "连客服联系不上怎么办", "scope"),
        ("会员也要付运费吗", "会员要付运费吗", "scope"),
        ("满一百就可以包邮吗", "满一百就能不能包邮", "grammatical"),
        ("我不明白为什么要实名", "为什么我不明白要实名", "clause"),
        ("为什么不能退款", "为什么能退款", "negation"),
        ("可以退款吗", "不可以退款吗", "negation"),
        ("满100减20怎么用", "满20减100如何用", "number"),
        ("三天能到吗", "五天能到吗", "number"),
        ("怎么退款", "7天内如何退款", "number"),
        ("怎么查询{订单编号}", "如何查询{订单的编号}", "{订单编号}"),
        ("怎么申请退款", "如何申请申请退款", "repeats"),
    ],
)
def test_a_changed_fact_is_refused_and_named(text, rewrite, reason):
    assert reason in refusal(text, rewrite)


@pytest.mark.parametrize(
    ("text", "rewrite"),
    [
        ("怎么停机了", "为啥给我停机"),
        ("怎么查有没有发货", "如何查看是否已经寄出"),
        ("付不了款", "支付失败"),
        ("可以退款吗", "能退钱不"),
        ("订单发货了吗", "订单发货了没有"),
        ("无线耳机怎么连接", "蓝牙耳机如何配对"),
        ("两边的价格一致吗", "两边的价钱相同吗"),
        ("谁都可以申请吗", "任何人都能办吗"),
        ("查一下话费", "帮我查查话费"),
        ("怎么还信用卡", "信用卡如何还款"),
    ],
)
def test_a_faithful_rewrite_passes(text, rewrite):
    assert refusal(text, rewrite) is None


@pytest.mark.parametrize(
    ("text", "piece"),
    [
        ("怎么查询{订单编号}", "{订单编号}"),
        ("怎么开通<会员类型>", "<会员类型>"),
        ("${城市}的天气怎么样", "${城市}"),
        ("www.example.com/退款怎么登录", "www.example.com/退款"),
        ("设置>隐私>定位服务在哪里", "设置>隐私>定位服务"),
        ("在我的>设置>账号安全里找不到", "我的>设置>账号安全"),
        ("报销单模板.xlsx怎么下载", "报销单模板.xlsx"),
        ("#新年活动#怎么参加", "#新年活动#"),
        ("@小助手 怎么退款", "@小助手"),
        ("播放[怎么忘记你](song)", "[怎么忘记你](song)"),
    ],
)
def test_markup_is_protected_whole(text, piece):
    sentence = Sentence(text)
    assert sentence.pieces(sentence.protected) == [piece]


@pytest.mark.parametrize("label", ["1. ", "12、", "（3）", "三、", "- ", "Q：", "Q2: ", "客户：", "1. 问："])
def test_a_label_is_no_part_of_the_sentence(label):
    assert Sentence(f"{label}怎么购买会员").text == "怎么购买会员"


@pytest.mark.parametrize("text", ["1.5米的床有吗", "3、4月有活动吗", "问题出在哪里", "-5度能用吗"])
def test_what_only_looks_like_a_label_stays(text):
    assert Sentence(text).text == text


def test_a_kept_term_is_found_in_any_case_and_script_and_keeps_its_final_mark():
    sentence = Sentence("哪裡可以下載雲盤和Yahoo!", [Terms(["云盘", "yahoo!"])])
    assert sentence.pieces(sentence.kept) == ["云盘", "Yahoo!"]
    assert sentence.with_ending("Yahoo!和云盘在哪下载？") == "Yahoo!和云盘在哪下载"
    assert sentence.in_own_script("云盘在哪里下载") == "雲盤在哪裡下載"


def test_negation_numbers_and_opposites_are_judged_by_word():
    assert list(filter(grammar.is_negative, ["无线", "非洲", "别墅", "未来", "无法", "未到"])) == ["无法", "未到"]
    assert list(filter(grammar.is_literal, ["三明治", "一致", "一下", "三天", "周五", "两百"])) == [
        "三天",
        "周五",
        "两百",
    ]
    assert not grammar.are_opposed("消息", "信息")
    assert grammar.are_opposed("开通", "取消") and grammar.are_opposed("借款", "还款")
