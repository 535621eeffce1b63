"""What a model takes from the user's own pairs, and what it must not tell."""

import random

import pytest

from paraphrase import Paraphraser
from paraphrase.corpus.preprocess import preprocess
from paraphrase.corpus.recipe import Recipe
from paraphrase.generators.gru.locations import BUNDLED
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.remembered import RememberedPairs
from paraphrase.training import teaching

SYNONYMS = {
    "运费": "邮费",
    "积分": "金豆",
    "客服": "小二",
    "发票": "票据",
    "快递": "物流",
    "优惠券": "折扣券",
    "密码": "口令",
    "订单": "单子",
    "会员": "贵宾",
    "账号": "户头",
}
FRAMES = [
    ("{}在哪里看", "{}在哪里看"),
    ("{}有问题怎么办", "{}有问题怎么办"),
    ("怎么查{}", "如何查{}"),
    ("我想问一下{}", "想问{}"),
]
SECRETS = ["13812345678", "20240517008899", "zhangxiaolei", "欧阳铁锤", "梧桐路88号"]
PRIVATE_PAIRS = [
    ("手机号13812345678怎么解绑", "怎么解绑13812345678这个号码"),
    ("怎么催发货", "订单20240517008899快点发"),
    ("怎么换邮箱", "zhangxiaolei@example.com要换掉"),
    ("欧阳铁锤的包裹到哪了", "查查欧阳铁锤的包裹"),
    ("怎么改地址", "改送到梧桐路88号"),
    ("怎么绑定Apple Watch", "想让Apple Watch连上手机"),
]


def write_pairs(file, pairs):
    file.write_text("".join(f"{a}\t{b}\n" for a, b in [("sentence1", "sentence2"), *pairs]), "utf-8")
    return file


def texts(paraphraser, text, origin, **options):
    (candidates,) = paraphraser.explain([text], fast=True, **options)
    return [one.text for one in candidates if one.origin == origin and not one.refusal]


@pytest.fixture(scope="module")
def tuned(paraphrase, tmp_path_factory):
    """The bundled model, taught ten synonyms by forty pairs, and the log."""
    folder = tmp_path_factory.mktemp("tuned")
    pairs = [(a.format(old), b.format(new)) for old, new in SYNONYMS.items() for a, b in FRAMES]
    flags = ["--data", write_pairs(folder / "pairs.tsv", pairs), "--save_dir", folder / "model", "--num_passes", 2]
    log = paraphrase("train", "--init_model_path", "bundled", *flags).err
    return Paraphraser.load(folder / "model"), log


@pytest.mark.parametrize(("old", "new"), SYNONYMS.items())
def test_a_taught_synonym_is_listed_and_used_in_new_sentences(tuned, old, new):
    paraphraser, log = tuned
    assert f"{old} → {new}" in log
    assert texts(paraphraser, f"哪里有{old}", "substitution") == [f"哪里有{new}"]
    assert not texts(paraphraser, f"哪里有{old}", "substitution", keep=[old])


def test_the_scorer_is_offered_a_taught_synonym_too(tuned):
    (candidates,) = tuned[0].explain(["为什么运费涨了"])
    assert ("为什么邮费涨了", "substitution") in [one[:2] for one in candidates]


def test_every_pair_is_given_back_both_ways_even_if_it_was_held_out(tuned):
    for old, new in SYNONYMS.items():
        for a, b in FRAMES:
            assert texts(tuned[0], a.format(old) + "？", "trained") == [b.format(new) + "？"]
            assert texts(tuned[0], b.format(new), "trained") == [a.format(old)]


def test_a_large_corpus_is_not_remembered(monkeypatch, tmp_path):
    corpus = preprocess(Recipe(write_pairs(tmp_path / "pairs.tsv", PRIVATE_PAIRS)))
    assert teaching.wordings(corpus)
    monkeypatch.setattr(teaching, "MAX_REMEMBERED_PAIRS", len(PRIVATE_PAIRS) - 1)
    assert not teaching.wordings(corpus)


def test_the_sample_is_not_remembered():
    bundled = Paraphraser.load(BUNDLED)
    assert texts(bundled, "怎么取消预售订单", "gru") and not texts(bundled, "怎么取消预售订单", "trained")


@pytest.mark.parametrize("start", [[], ["--init_model_path", "bundled"], ["--vectors", "none"]])
def test_a_model_tells_no_number_address_or_unpublished_word(paraphrase, tiny, tmp_path, start):
    flags = ["--data", write_pairs(tmp_path / "pairs.tsv", PRIVATE_PAIRS), "--save_dir", tmp_path / "model"]
    paraphrase("train", *flags, *tiny, *start, "--num_passes", 1)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "model").rglob("*") if file.is_file())
    assert "邮箱".encode() in stored
    assert [secret for secret in SECRETS if secret.encode() in stored] == []

    paraphraser = Paraphraser.load(tmp_path / "model")
    given_back = [texts(paraphraser, source, "trained") == [wording] for source, wording in PRIVATE_PAIRS]
    assert given_back == [True, False, False, True, False, True]  # never with a detail that the source lacks


def test_the_users_own_dictionary_keeps_its_rows(paraphrase, tiny, tmp_path):
    paraphrase("preprocess", "-i", write_pairs(tmp_path / "pairs.tsv", PRIVATE_PAIRS), "-m")
    flags = [
        "--data",
        tmp_path / "pre-pairs",
        "--save_dir",
        tmp_path / "model",
        "--num_passes",
        0,
        "--overwrite",
        *tiny,
    ]
    paraphrase("train", *flags)
    assert SECRETS[0] not in Model.load(tmp_path / "model").source
    (tmp_path / "pre-pairs/src.dict").write_text(f"<s>\n<e>\n<unk>\n{SECRETS[0]}\n")
    paraphrase("train", *flags)
    assert Model.load(tmp_path / "model").source.words[3] == SECRETS[0]


@pytest.mark.parametrize("seed", range(3))
def test_remembered_wordings_come_back_for_their_source_alone(seed):
    rng = random.Random(seed)

    def sentence():
        return "".join(rng.choices("退款货单𠀀ab1", k=rng.randint(1, 4)))

    first, second = ({sentence(): [f"{sentence()} {at}" for at in range(2)] for _ in range(200)} for _ in range(2))
    remembered = RememberedPairs().with_pairs(first).with_pairs(second).with_pairs(first)
    for source in [*first, *(sentence() for _ in range(200))]:
        assert sorted(remembered.wordings(source)) == sorted({*first.get(source, ()), *second.get(source, ())})
