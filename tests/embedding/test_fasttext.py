"""fastText's models, as gensim writes and reads them."""

import gzip
from contextlib import suppress

import numpy as np
import pytest
from gensim.models.fasttext import FastText, save_facebook_model

from embedding import UserError, WordVectors, convert, extract

LINES = [["怎么", "申请", "退款", "refund"], ["提前", "还款", "手续费", "𠮷"]] * 5


@pytest.fixture(params=[(1, 3), (3, 6), (0, 0)])
def peer(request, tmp_path):
    shortest, longest = request.param
    model = FastText(LINES, vector_size=6, min_count=1, min_n=shortest, max_n=longest, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    return model.wv


@pytest.mark.parametrize("name", ["model.bin", "model.bin.gz"])
def test_words_get_their_ngrams(peer, tmp_path, name):
    (tmp_path / "model.bin.gz").write_bytes(gzip.compress((tmp_path / "model.bin").read_bytes()))
    vectors = WordVectors.load(tmp_path / name)
    assert vectors.words == peer.index_to_key
    np.testing.assert_allclose(vectors.matrix, peer.vectors, atol=1e-6)
    assert convert(tmp_path / name, tmp_path / "v.vec", limit=3) == (3, 6)


@pytest.mark.parametrize("peer", [(1, 3), (3, 6)], indirect=True)
def test_unknown_words_get_the_models_own_answer(peer, tmp_path):
    words = ["退款单", "猫", "refundable"]
    np.testing.assert_allclose(WordVectors.load(tmp_path / "model.bin").embed(words), peer[words], atol=1e-6)
    np.testing.assert_allclose(extract(words[:2], tmp_path / "model.bin").matrix, peer[words[:2]], atol=1e-6)


@pytest.mark.parametrize("peer", [(1, 3)], indirect=True)
def test_damaged_models_load_soundly_or_are_refused(peer, tmp_path, mutations):
    clean = (tmp_path / "model.bin").read_bytes()
    (tmp_path / "cut.bin").write_bytes(clean[:600])
    with pytest.raises(UserError, match="promises 58 rows"):
        WordVectors.load(tmp_path / "cut.bin")
    loaded = 0
    for number, content in enumerate(mutations(clean)):
        (tmp_path / str(number)).write_bytes(content)
        with suppress(UserError):
            loaded += np.isfinite(WordVectors.load(tmp_path / str(number)).matrix).all()
    assert loaded
