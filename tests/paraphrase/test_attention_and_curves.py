"""The attention picture, and the curves for TensorBoard."""

import numpy as np
import pytest
from matplotlib.image import imread

from embedding.plot import save_figure
from paraphrase.evaluation.attention import attention_map
from paraphrase.training.curves import write_curves


def test_the_grid_has_the_source_across_and_the_result_down(tmp_path):
    source, result, weights = ["$\\x$", "怎么", "退款"], ["如何", "退款"], np.array([[0, 1, 0], [0.2, 0, 0.8]])
    figure = attention_map(source, result, weights)
    (axes,) = figure.axes
    assert [label.get_text() for label in axes.get_xticklabels()] == source
    assert [label.get_text() for label in axes.get_yticklabels()] == result
    assert np.array_equal(axes.images[0].get_array(), weights)
    save_figure(figure, tmp_path / "a.png")  # the first word is no valid formula, so this fails unless it is text


def test_the_command_draws_and_still_prints(paraphrase, model_dir, tmp_path):
    command = ["generate", "怎么申请退款", "--model", model_dir, "--fast"]
    assert paraphrase(*command, "--attention", tmp_path / "a.png").out == paraphrase(*command).out
    assert imread(tmp_path / "a.png").std() > 0
    assert "--overwrite" in paraphrase(*command, "--attention", tmp_path / "a.png", status=2).err
    paraphrase(*command, "--attention", tmp_path / "a.png", "--overwrite")


@pytest.mark.parametrize(
    ("texts", "name", "message"),
    [
        (["怎么退款", "怎么付款"], "a.png", "one sentence"),
        (["😀"], "a.png", "no paraphrase"),
        (["怎么申请退款"], "a.doc", "no picture format"),
    ],
)
def test_mistakes_are_named(paraphrase, model_dir, tmp_path, texts, name, message):
    assert (
        message
        in paraphrase("generate", *texts, "--fast", "--model", model_dir, "--attention", tmp_path / name, status=2).err
    )
    assert not list(tmp_path.iterdir())


def scalars(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(folder)).Reload()
    return {tag: [(point.step, point.value) for point in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def test_tensorboard_reads_the_curves(tmp_path):
    write_curves(tmp_path / "curves", [("train", 10, 2.5), ("valid", 10, 3.0), ("train", 20, 1.25)])
    assert scalars(tmp_path / "curves") == {"train": [(10, 2.5), (20, 1.25)], "valid": [(10, 3.0)]}


def test_training_leaves_its_curves_in_the_model(model_dir):
    curves = scalars(model_dir / "curves")
    assert len(curves) >= 2
    assert all(points and all(value > 0 for _, value in points) for points in curves.values())
