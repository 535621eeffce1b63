"""A model stored in format 1 keeps loading, giving the same results, and training further."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from paraphrase import Paraphraser, UserError
from paraphrase.corpus.recipe import SAMPLE
from paraphrase.generators.gru import embedded
from paraphrase.generators.gru.critic import critic
from paraphrase.generators.gru.locations import BUNDLED
from paraphrase.generators.gru.model import Model
from paraphrase.language import grammar
from paraphrase.training.checkpoint import Run

STORED = Path(__file__).parents[1] / "stored"


def test_it_gives_the_same_results():
    expected = json.loads((STORED / "model-results.json").read_bytes())["loose"]
    answers = Paraphraser.load(STORED / "model").generate(list(expected), 2, guards="loose")
    for results, stored in zip(answers, expected.values(), strict=True):
        assert results == [(text, pytest.approx(score, abs=0.02)) for text, score in stored]


def test_its_strict_results_are_still_found():
    """Their scores and order follow the package's critic, which is not part of a model."""
    expected = json.loads((STORED / "model-results.json").read_bytes())["strict"]
    for results, stored in zip(
        Paraphraser.load(STORED / "model").generate(list(expected), fast=True), expected.values(), strict=True
    ):
        assert {text for text, _ in stored} <= {result.text for result in results}


def test_its_run_can_be_resumed(paraphrase, tmp_path):
    model = shutil.copytree(STORED / "model", tmp_path / "model")
    passes = Run.read(model)[1].passes
    paraphrase("train", "--data", SAMPLE / "shopping.tsv", "--save_dir", model, "--resume", "--num_passes", passes + 1)
    assert Run.read(model)[1].passes == passes + 1


def test_another_order_of_tags_changes_no_model_and_not_the_critic(model_dir, monkeypatch):
    def results():
        critic.shipped.cache_clear()
        return [
            Paraphraser.load(one).generate(["怎么修改收货地址"], fast=True)[0] for one in (STORED / "model", model_dir)
        ]

    before = results()
    monkeypatch.setattr(grammar, "TAGS", ("new", *grammar.TAGS[::-1]))
    assert all(before) and results() == before


def test_other_embedded_vectors_are_refused(monkeypatch):
    monkeypatch.setattr(embedded, "checksum", lambda: 0)
    for load in (lambda: Model.load(BUNDLED), lambda: critic.Critic([], critic.CriticConfig.load())):
        with pytest.raises(UserError, match="trained on other embedded vectors"):
            load()


def test_a_compact_model_has_the_same_table_and_weights(model_dir, tmp_path):
    whole = Model.load(model_dir)
    whole.save_compactly(tmp_path / "compact")
    compact = Model.load(tmp_path / "compact").network
    for name, values in (compact.tables() | compact.weights()).items():
        np.testing.assert_allclose(values, (whole.network.tables() | whole.network.weights())[name], 1e-3, 1e-6)


def test_the_bundled_model_is_small_and_its_script_builds_one_like_it(tmp_path, monkeypatch):
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) < 5e6
    script = runpy.run_path(str(STORED.parents[1] / "scripts/build/gru.py"))["main"]
    monkeypatch.setitem(script.__globals__, "PASSES", 0)
    monkeypatch.setitem(script.__globals__, "BUNDLED", tmp_path / "built")
    script()
    built, bundled = Model.load(tmp_path / "built"), Model.load(BUNDLED)
    assert built.source.words[:500] == bundled.source.words[:500]


def test_it_can_be_fine_tuned(paraphrase, tmp_path):
    flags = ["--init_model_path", STORED / "model", "--save_dir", tmp_path / "model", "--num_passes", 0]
    paraphrase("train", "--data", SAMPLE / "travel.tsv", *flags)
    old, new = (Paraphraser.load(folder / "model") for folder in (STORED, tmp_path))
    assert new.model.source.words[: len(old.model.source)] == old.model.source.words
    assert "签证" in new.model.source and "签证" not in old.model.source
    before, after = (one.generate(["怎么修改收货地址"], 1, fast=True)[0][0].text for one in (old, new))
    assert before == after


def test_fine_tuning_ends_halfway_from_it_even_when_resumed(paraphrase, tmp_path):
    (tmp_path / "group.tsv").write_text("怎么办签证\t如何办签证\t签证怎么办理\n", "utf-8")  # too little to validate on
    flags = ["--data", tmp_path / "group.tsv", "--save_dir", tmp_path / "model"]
    paraphrase("train", *flags, "--init_model_path", STORED / "model", "--num_passes", 0)
    paraphrase("train", *flags, "--resume", "--num_passes", 5)
    files = STORED / "model/weights", tmp_path / "model/training", tmp_path / "model/weights"
    old, trained, kept = (load_file(f"{file}.safetensors")["blend.weight"] for file in files)
    assert not np.allclose(old, trained)
    np.testing.assert_allclose(kept, (old + trained) / 2)
