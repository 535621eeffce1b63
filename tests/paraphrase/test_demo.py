"""PaddlePaddle's demo, script by script."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from embedding.formats.paddle import read_parameter, write_parameter
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.network import SOURCE_TABLE, TARGET_TABLE

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, script):
    data = tmp_path_factory.mktemp("演示 data")
    script(SCRIPTS / "paraphrase_data.sh", data)
    script(sys.executable, SCRIPTS / "preprocess.py", "-i", data / "paraphrase", "--mergeDict")
    (data / "paraphrase_model").mkdir()  # the demo's script failed on this
    script(SCRIPTS / "paraphrase_model.sh", data)
    return data


@pytest.fixture
def train(paraphrase, prepared, tmp_path, monkeypatch):
    """Save the initial model, in a copy of the prepared folder."""
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "data"))
    usual = ["--data", "pre-paraphrase", "--init_model_path", "paraphrase_model", "--num_passes", 0]
    return lambda *flags, status=0: paraphrase("train", *usual, *flags, status=status).err


def extracted(name):
    return read_parameter(Path("paraphrase_model", name)).reshape(-1, 32)


def test_the_whole_sequence_learns_the_sets_rewordings(paraphrase, train, script):
    counts = [len(Path(f"paraphrase/{split}/demo.src").read_bytes().splitlines()) for split in ("train", "test", "gen")]
    assert counts == [20, 5, 2]
    flags = "--load_missing_parameter_strategy=rand --use_gpu=false --num_passes=16 --log_period=10 --dot_period=5"
    train(*flags.split(), "--show_parameter_stats_period=100", "--job=train")
    assert "如何修改昵称" in paraphrase("generate", "--fast", "怎么修改昵称").out

    results = paraphrase(
        "generate", "--fast", "-i", "pre-paraphrase/gen/gen", "--format", "paddle", "--beam-size", 3
    ).out
    Path("gen_result").write_text(results, "utf-8")
    score = script(SCRIPTS / "eval_bleu.sh", "gen_result", "3", "pre-paraphrase/gen/gen")
    assert 0 < float(score.removeprefix("BLEU = ")) <= 100


def test_the_demos_data_script_spares_edited_files(script, tmp_path):
    for _ in range(2):
        script(SCRIPTS / "paraphrase_data.sh", tmp_path)
    (edited := tmp_path / "paraphrase/train/demo.src").write_text("mine")
    with pytest.raises(AssertionError, match="differs from the bundled file"):
        script(SCRIPTS / "paraphrase_data.sh", tmp_path)
    assert edited.read_text() == "mine"


def test_the_network_starts_from_exactly_the_extracted_rows(train):
    report = train("--config", "demo")
    assert f"loaded: {SOURCE_TABLE}, {TARGET_TABLE}\nnot loaded (rand): " in report
    model = Model.load("model")
    assert model.source.words == Path("pre-paraphrase/src.dict").read_text("utf-8").split()
    assert list(model.network.tables()) == [SOURCE_TABLE]  # shared, so stored once
    np.testing.assert_array_equal(model.network.tables()[SOURCE_TABLE], extracted(SOURCE_TABLE))


def test_separate_dictionaries_get_their_own_tables(paraphrase, train, script):
    paraphrase("preprocess", "-i", "paraphrase")
    assert "was not made for this dictionary" in train(status=2)
    script(SCRIPTS / "paraphrase_model.sh", ".")
    train()
    tables = Model.load("model").network.tables()
    assert len(tables[SOURCE_TABLE]) < len(tables[TARGET_TABLE])
    for name in (SOURCE_TABLE, TARGET_TABLE):
        np.testing.assert_array_equal(tables[name], extracted(name))
    train("--num_passes", 16, "--overwrite")
    assert "如何" in paraphrase("generate", "--fast", "怎么修改密码").out


def test_a_table_for_the_same_words_in_another_order_is_refused(train):
    words = Path("pre-paraphrase/src.dict").read_text("utf-8").split()
    Path("pre-paraphrase/src.dict").write_text("\n".join(words[:3] + words[:2:-1]), "utf-8")
    assert f"{SOURCE_TABLE}: was not made for this dictionary" in train(status=2)


def test_each_strategy_for_missing_parameters(train):
    flag, name = "--load_missing_parameter_strategy", "decoder.weight_hh_l0"
    assert name in train(flag, "fail", status=2)
    train(flag, "zero", "--save_dir", "zero")
    train(flag, "rand", "--save_dir", "rand")
    zero, rand = (load_file(f"{folder}/weights.safetensors") for folder in ("zero", "rand"))
    assert not zero[name].any()
    deviations = rand[name] / rand[name].std()
    assert np.mean(abs(deviations) < 1) == pytest.approx(0.683, abs=0.02)  # normal, not uniform

    for parameter, values in Model.load("rand").network.weights().items():
        write_parameter(Path("paraphrase_model", parameter), values)
    assert "not loaded (fail): nothing" in train(flag, "fail", "--seed", 2)
    np.testing.assert_array_equal(load_file("model/weights.safetensors")[name], rand[name])


def test_a_path_without_parameters_is_an_error_even_under_rand(train):
    assert "holds no model" in train("--init_model_path", "paraphrase", status=2)


def test_a_folder_that_the_old_demo_preprocessed_keeps_its_dictionaries(train):
    old = shutil.copytree("pre-paraphrase", "old", ignore=shutil.ignore_patterns("ids", "manifest.json"))
    words = Path(old, "src.dict").read_text("utf-8").split()
    words = words[:3] + words[:2:-1]  # it ordered ties in its own way
    for name in ("src.dict", "trg.dict"):
        Path(old, name).write_text("\n".join(words) + "\n", "utf-8")
    for beside in Path("paraphrase_model").glob("*.dict"):
        beside.unlink()
    assert "kept 20 pairs for training, 5 for validation and 2" in train("--data", old)
    assert Model.load("model").source.words == words


def test_baidus_table_is_used_once_it_is_there(train, script):
    Path("baidu").mkdir()
    Path("baidu/baidu.dict").write_text("<s> 9\n如何 8\n怎么 7\n", "utf-8")
    table = np.arange(96, dtype=np.float32).reshape(3, 32)
    write_parameter(Path("baidu/model_32.emb"), table)
    script(SCRIPTS / "paraphrase_model.sh", ".")
    row = Path("pre-paraphrase/trg.dict").read_text("utf-8").split().index("如何")
    np.testing.assert_array_equal(extracted(TARGET_TABLE)[row], table[1])
