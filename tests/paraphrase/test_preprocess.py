"""From raw pairs to `pre-NAME/`, without the faults of the demo's preprocess.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from gaixie.errors import UserError
from paraphrase.corpus.clusters import find_clusters
from paraphrase.corpus.prepared import Corpus
from paraphrase.corpus.preprocess import preprocess
from paraphrase.corpus.recipe import SAMPLE, Recipe
from paraphrase.language.normal_forms import core

STORED = Path(__file__).parents[1] / "stored/preprocessed"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def pairs(corpus, split="train"):
    return [(" ".join(corpus.sentence(a)), " ".join(corpus.sentence(b))) for a, b, _ in getattr(corpus, split)]


def lines(file):
    return file.read_text("utf-8").split("\n")[:-1]


@pytest.fixture
def raw(tmp_path):
    """The demo's layout, with the blemishes that broke the demo."""
    files = {
        "train/train.src": "\ufeff怎么 退款",
        "train/train.trg": "如何 退款",
        "train/more.src": "怎么 退货\n为什么 扣\t钱\n",
        "train/more.trg": "退货 怎么 办\n为啥 扣 钱\n\n",
        "train/.DS_Store": "\0\0",
        "test/a.src": "怎么 换货\n",
        "test/a.trg": "如何 换货\n",
        "gen/a.src": "怎么 付款\n",
        "gen/a.trg": "如何 付款\n",
    }
    return write(tmp_path / "我的 $(数据)", files)


def test_the_demo_layout_gives_the_demo_files(paraphrase, raw):
    before = sorted(raw.rglob("*"))
    report = paraphrase("preprocess", "-i", f"{raw}/", "--mergeDict").err
    output = raw.with_name(f"pre-{raw.name}")
    assert lines(output / "train/train") == [
        "怎么 退货\t退货 怎么 办",
        "为什么 扣 钱\t为啥 扣 钱",
        "怎么 退款\t如何 退款",
    ]
    assert lines(output / "test/test") == ["怎么 换货\t如何 换货"]
    assert lines(output / "gen/gen") == ["怎么 付款\t如何 付款"]
    assert lines(output / "train.list") == ["train/train"]
    assert " ".join(lines(output / "src.dict")) == "<s> <e> <unk> 怎么 退货 扣 钱 退款 办 为什么 为啥 如何"
    assert lines(output / "src.dict") == lines(output / "trg.dict")
    assert "already segmented" in report
    assert sorted(raw.rglob("*")) == before


def test_a_second_run_follows_its_own_flags(paraphrase, raw, tmp_path):
    paraphrase("preprocess", "-i", raw, "-o", tmp_path / "out", "-m")
    paraphrase("preprocess", "-i", raw, "-o", tmp_path / "out", "-d", 5)
    assert lines(tmp_path / "out/src.dict") == ["<s>", "<e>", "<unk>", "怎么", "退货"]
    assert lines(tmp_path / "out/trg.dict") == ["<s>", "<e>", "<unk>", "怎么", "退货"]
    assert "为啥" in lines(tmp_path / "out/train/train")[1]
    assert "give 4 or more" in paraphrase("preprocess", "-i", raw, "-d", 3, status=2).err


def test_an_edited_dictionary_is_replaced_only_on_request(paraphrase, raw, tmp_path):
    command, edited = ["preprocess", "-i", raw, "-o", tmp_path / "out"], {"out/src.dict": "<s>\n<e>\n<unk>\n我的\n"}
    paraphrase(*command)
    write(tmp_path, edited)
    assert "--overwrite" in paraphrase(*command, status=2).err
    assert lines(tmp_path / "out/src.dict")[-1] == "我的"
    paraphrase(*command, "--overwrite")
    assert "我的" not in lines(tmp_path / "out/src.dict")


@pytest.mark.parametrize("source", ["out/train/train", "out"])
def test_its_own_input_is_never_replaced(paraphrase, raw, tmp_path, source):
    paraphrase("preprocess", "-i", raw, "-o", tmp_path / "out")
    refused = paraphrase("preprocess", "-i", tmp_path / source, "-o", tmp_path / "out", "--overwrite", status=2)
    assert "both an input and the output" in refused.err


def test_each_side_has_its_own_dictionary_unless_merged(raw):
    corpus = preprocess(Recipe(raw, merge=False))
    assert ("为啥" in corpus.source, "为啥" in corpus.target) == (False, True)


def test_a_folder_that_is_not_ours_is_left_alone(paraphrase, raw):
    assert "is not a preprocessed data directory" in paraphrase("preprocess", "-i", raw, "-o", raw, status=2).err
    assert (raw / "train/more.src").exists()


def test_unequal_sides_are_refused_with_both_counts(raw):
    write(raw, {"train/more.trg": "退货 怎么 办\n"})
    with pytest.raises(UserError, match=r"more\.src: has 2 lines but more\.trg has 1"):
        preprocess(Recipe(raw))
    (raw / "train/more.trg").unlink()
    with pytest.raises(UserError, match=r"has no more\.trg"):
        preprocess(Recipe(raw))


def test_special_and_odd_words_keep_their_places(paraphrase, tmp_path):
    write(tmp_path, {"a.src": "怎么 <unk> 退\u3000款\n", "a.trg": "如何 <s> 退\u2028款 退\u00a0款\n"})
    paraphrase("preprocess", "-i", tmp_path / "a.src", "-m")
    words = ["<s>", "<e>", "<unk>", "怎么", "退\u3000款", "如何", "退\u2028款", "退\u00a0款"]
    assert Corpus.load(tmp_path / "pre-a").source.words == words


def test_every_loss_is_reported(paraphrase, tmp_path):
    rows = [
        "怎么退款\t如何退款\t1",
        "如何退款\t怎么退款？\t1",
        "怎么退款\t怎么退款啊\t1",
        "怎么退款\t怎么退货\t0",
        "怎么换货\t如何换货\t",
        "怎么付款\t\t1",
        f"怎么{'很' * 200}\t如何开票\t1",
    ]
    write(tmp_path, {"pairs.tsv": "\n".join(["q1\tq2\tlabel", *rows])})
    report = paraphrase("preprocess", "-i", tmp_path / "pairs.tsv").err
    assert lines(tmp_path / "pre-pairs/train/train") == ["怎么 退款\t如何 退款"]
    for loss in ("repeated", "pairs that differ only", "pairs labelled 0", "rows with no label", "sentences with no"):
        assert f"1 {loss}" in report
    assert "1 sentences over 200 characters" in report


def test_every_member_of_a_group_paraphrases_the_others(tmp_path):
    write(tmp_path, {"group.tsv": "怎么退款\t如何退款\t退款怎么办\n"})
    assert pairs(preprocess(Recipe(tmp_path))) == [
        ("怎么 退款", "如何 退款"),
        ("怎么 退款", "退款 怎么办"),
        ("如何 退款", "退款 怎么办"),
    ]


def test_segmentation_is_decided_for_each_file(tmp_path):
    write(tmp_path, {"a.tsv": "怎 么 申请退款\t如 何 申请退款\n", "b.tsv": "你好 怎么申请退货\t如何申请退货\n"})
    write(tmp_path, {"dev.tsv": "怎么付款\t如何付款\n"})
    corpus = preprocess(Recipe(tmp_path))
    assert [source for source, _ in pairs(corpus)] == ["怎 么 申请退款", "你好 怎么 申请 退货"]
    assert corpus.segmenter.cut("怎么申请退款") == ["怎么", "申请", "退款"]
    assert pairs(preprocess(Recipe(tmp_path, segmenter="char")), "test") == [("怎 么 付 款", "如 何 付 款")]


def test_user_terms_are_single_words_in_training_and_generation(paraphrase, tmp_path):
    terms = ["Apple Pay", "*ST金科", "维生素B-12"]
    rows = "".join(f"怎么买{term}\t{term}如何购买\n" for term in terms)
    write(tmp_path, {"pairs.tsv": rows, "terms.txt": "\n".join(terms)})
    paraphrase("preprocess", "-i", tmp_path / "pairs.tsv", "--user-dict", tmp_path / "terms.txt", "-m")
    corpus = Corpus.load(tmp_path / "pre-pairs")
    assert set(terms) <= set(corpus.words)
    assert all(term in corpus.segmenter.cut(f"哪里有{term}呢") for term in terms)


def test_the_held_out_split_shares_no_sentence_with_training():
    corpus = preprocess(Recipe(SAMPLE / "shopping.tsv"))
    train, test = ({core(text) for pair in pairs(corpus, split) for text in pair} for split in ("train", "test"))
    assert 0.02 < len(corpus.test) / len(corpus.train) < 0.08
    assert train.isdisjoint(test)


@pytest.mark.parametrize("seed", range(10))
def test_clusters_agree_with_a_plain_search(seed):
    links = np.random.default_rng(seed).integers(60, size=(40, 2))
    members = {number: {number} for number in range(60)}
    for a, b in links.tolist():
        members |= dict.fromkeys(joined := members[a] | members[b], joined)
    assert find_clusters(links).tolist() == [min(members[a]) for a, _ in links.tolist()]


def test_the_stored_sample_still_loads():
    corpus = Corpus.load(STORED)
    assert pairs(corpus, "gen") == [("怎么 修改 昵称", "如何 修改 昵称"), ("怎么 办理 签证", "签证 怎么 办理")]
    assert (len(corpus.train), len(corpus.test), len(corpus.source)) == (20, 5, 43)


def test_damaged_and_newer_data_is_refused(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "pre")
    (folder / "ids/tokens.npy").write_bytes(b"")
    with pytest.raises(UserError, match=r"tokens\.npy: was cut short"):
        Corpus.load(folder)
    write(folder, {"manifest.json": json.dumps({"kind": "preprocessed data", "format": 99})})
    with pytest.raises(UserError, match="has format 99"):
        Corpus.load(folder)
