"""The shipped critic's verdicts, and the packed that it reads."""

import random

import numpy as np
import pytest

from gaixie.segmenting import Segmenter
from paraphrase.generators.gru import pointer
from paraphrase.generators.gru.critic import critic
from paraphrase.generators.gru.critic.packing import EDGE, JUMPS, pack
from paraphrase.generators.gru.source import Source

WORDS = ["怎么", "如何", "申请", "退款", "的", "吗", "猫爪杯", "QQ", "𠀀", "，"]


def random_batch(seed):
    """Sources, each with up to three rewrites that copy some positions in any order and say some words."""
    rng = random.Random(seed)
    sources = [rng.choices(WORDS, k=rng.randint(1, 7)) for _ in range(6)]

    def rewrite(words):
        tokens = rng.sample(range(len(words)), rng.randint(0, len(words))) + rng.choices(WORDS, k=rng.randint(0, 2))
        return rng.sample(tokens, len(tokens))

    return sources, [[rewrite(words) for _ in range(rng.randint(at == 0, 3))] for at, words in enumerate(sources)]


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("怎么修改收货地址", "收货 地址 怎么 修改", "地址 怎么 修改 收货"),
        ("发票抬头写错了怎么办", "发票 抬头 写错 了 该 怎么办", "抬头 写错 发票 了 怎么办"),
        ("可以分期付款吗", "能不能 分期付款", "分期付款 吗 可以"),
        ("哪里可以下载电子发票", "电子 发票 在 哪里 下载", "电子 哪里 可以 下载 发票"),
    ],
)
def test_it_tells_good_from_scrambled(text, good, bad):
    source = Source(text, Segmenter()).words
    rewrites = [pointer.align_words(source, rewrite.split()) for rewrite in (good, bad)]
    for_good, for_bad = critic.shipped().logits(pack([source], [rewrites]))
    assert for_good > 0 > for_bad


@pytest.mark.parametrize("seed", range(5))
def test_a_verdict_does_not_depend_on_the_batch(seed):
    sources, rewrites = random_batch(seed)
    pairs = [([words], [[tokens]]) for words, some in zip(sources, rewrites, strict=True) for tokens in some]
    alone = np.concatenate([critic.shipped().logits(pack(*pair)) for pair in pairs])
    np.testing.assert_allclose(critic.shipped().logits(pack(sources, rewrites)), alone, atol=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_the_layout_holds_each_rewrite_and_what_it_dropped(seed):
    sources, rewrites = random_batch(seed)
    packed = pack(sources, rewrites)
    spelt = np.array(packed.words)[packed.ids]
    old, new = spelt[: len(packed.sources)], spelt[len(packed.sources) :]
    pairs = [(words, tokens) for words, some in zip(sources, rewrites, strict=True) for tokens in some]
    for number, (words, tokens) in enumerate(pairs):
        assert old[packed.sources == packed.owners[number]].tolist() == [*words, EDGE]
        assert new[packed.rewrites == number].tolist() == [
            p if isinstance(p, str) else words[p] for p in [*tokens, EDGE]
        ]
        lost = old[packed.dropped[packed.dropped[:, 0] == number, 1]]
        assert lost.tolist() == [word for at, word in enumerate(words) if at not in tokens]
    copies = packed.origins >= 0
    assert (old[packed.origins[copies]] == new[copies]).all()


def test_only_changed_neighbours_have_a_jump():
    packed = pack([["怎么", "申请", "退款"]], [[[0, 1, 2], ["如何", 1, 2], [2, 0, 1]]])
    assert (packed.jumps // JUMPS > 0).reshape(3, 4).tolist() == [[0, 0, 0, 0], [1, 1, 0, 0], [1, 1, 0, 1]]
