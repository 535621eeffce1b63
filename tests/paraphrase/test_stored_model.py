"""A model stored in format 1 keeps loading, giving the same results, and training further."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from paraphrase import Paraphraser
from paraphrase.corpus.recipe import SAMPLE

STORED = Path(__file__).parents[1] / "stored"


def test_it_gives_the_same_results():
    expected = json.loads((STORED / "model-results.json").read_bytes())["loose"]
    answers = Paraphraser.load(STORED / "model").generate(expected, 2, guards="loose")
    for results, stored in zip(answers, expected.values(), strict=True):
        assert results == [(text, pytest.approx(score, abs=0.02)) for text, score in stored]


def test_its_strict_results_are_still_found():
    """Their scores and order follow the package's critic, which is not part of a model."""
    expected = json.loads((STORED / "model-results.json").read_bytes())["strict"]
    for results, stored in zip(Paraphraser.load(STORED / "model").generate(expected), expected.values(), strict=True):
        assert {text for text, _ in stored} <= {result.text for result in results}


def test_it_can_be_fine_tuned(paraphrase, tmp_path):
    flags = ["--init_model_path", STORED / "model", "--save_dir", tmp_path / "model", "--num_passes", 0]
    paraphrase("train", "--data", SAMPLE / "travel.tsv", *flags)
    old, new = (Paraphraser.load(folder / "model") for folder in (STORED, tmp_path))
    assert new.model.source.words[: len(old.model.source)] == old.model.source.words
    assert "签证" in new.model.source and "签证" not in old.model.source
    assert new.generate(["怎么修改收货地址"], 1)[0][0].text == old.generate(["怎么修改收货地址"], 1)[0][0].text


def test_fine_tuning_ends_halfway_from_it_even_when_resumed(paraphrase, tmp_path):
    (tmp_path / "group.tsv").write_text("怎么办签证\t如何办签证\t签证怎么办理\n", "utf-8")  # too little to validate on
    flags = ["--data", tmp_path / "group.tsv", "--save_dir", tmp_path / "model"]
    paraphrase("train", *flags, "--init_model_path", STORED / "model", "--num_passes", 0)
    paraphrase("train", *flags, "--resume", "--num_passes", 5)
    files = STORED / "model/weights", tmp_path / "model/training", tmp_path / "model/weights"
    old, trained, kept = (load_file(f"{file}.safetensors")["blend.weight"] for file in files)
    assert not np.allclose(old, trained)
    np.testing.assert_allclose(kept, (old + trained) / 2)
