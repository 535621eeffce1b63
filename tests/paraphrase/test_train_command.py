"""`paraphrase train`: settings, resuming, and never losing a model."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gaixie.cores import CORES
from gaixie.errors import UserError
from paraphrase.corpus.recipe import SAMPLE
from paraphrase.generators.gru.backend import use_threads
from paraphrase.generators.gru.model import Model
from paraphrase.training import distributed, job
from paraphrase.training.checkpoint import Run
from paraphrase.training.schedule import Schedule
from paraphrase.training.settings import Settings, read_config
from paraphrase.training.trainer import Trainer

STORED = Path(__file__).parents[1] / "stored/preprocessed"


@pytest.fixture
def train(paraphrase, tiny, tmp_path, monkeypatch):
    """Train `model` in a new working directory, on one thread and 12 groups."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(distributed, "CORES", 1)
    groups = (SAMPLE / "shopping.tsv").read_text("utf-8").splitlines(keepends=True)
    Path("pairs.tsv").write_text("".join(groups[:12]), "utf-8")
    Path("other.tsv").write_text("".join(groups[12:24]), "utf-8")
    usual = ["--data", "pairs.tsv", "--num_passes", 3, *tiny]
    yield lambda *flags, status=0: paraphrase("train", *usual, *flags, status=status).err
    use_threads(CORES)


@pytest.fixture
def interrupt(train, monkeypatch):
    """Train until Ctrl-C, which comes just after a checkpoint in the middle of a pass."""

    def interrupt(*flags):
        run, share_done, checkpoints = Trainer.run, Schedule.share_done, []

        def interrupted_run(trainer, deadline, checkpoint):
            checkpoints.append(checkpoint)
            run(trainer, deadline, checkpoint)

        def before_a_step(schedule, state, batches):
            if (state.passes, state.batch) == (1, 1):
                checkpoints[0]()
                raise KeyboardInterrupt
            return share_done(schedule, state, batches)

        with monkeypatch.context() as patch:
            patch.setattr(Trainer, "run", interrupted_run)
            patch.setattr(Schedule, "share_done", before_a_step)
            train(*flags, status=130)

    return interrupt


def weights(folder="model"):
    return [(Path(folder) / name).read_bytes() for name in ("weights.safetensors", "training.safetensors")]


def test_a_resumed_run_ends_with_the_weights_of_an_uninterrupted_one(paraphrase, train, interrupt):
    train("--save_dir", "whole", "--seed", 7)
    interrupt("--seed", 7)
    assert "--resume" in paraphrase("generate", "怎么退款", "--fast", status=2).err
    assert "resuming in pass 2" in paraphrase("train", "--resume").err
    assert weights() == weights("whole")
    assert sorted(path.name for path in Path().iterdir()) == ["model", "other.tsv", "pairs.tsv", "whole"]


def test_an_unfinished_run_gives_way_only_to_its_own_command(train, interrupt):
    interrupt()
    assert "holds an unfinished run" in train("--seed", 2, status=2)
    assert "trained on other pairs" in train("--data", "other.tsv", "--resume", status=2)
    assert "resuming in pass 2" in train()


def test_a_model_is_replaced_only_on_request_and_only_at_the_end(train, interrupt):
    train()
    first = weights()
    Path("model/notes.txt").write_text("mine")
    assert "--overwrite" in train("--seed", 2, status=2)
    interrupt("--seed", 2, "--overwrite")
    assert weights() == first
    train("--seed", 2, "--resume")
    assert weights() != first
    assert Path("model/notes.txt").read_text() == "mine"


def test_the_users_files_beside_a_checkpoint_outlast_the_run_and_hinder_no_other(train, interrupt):
    interrupt()
    Path("model.partial/notes.txt").write_text("mine")
    train()
    assert not Path("model.partial/weights.safetensors").exists()
    train("--overwrite")
    assert Path("model.partial/notes.txt").read_text() == "mine"


def test_a_model_saved_in_the_working_directory_is_there(train, tmp_path, monkeypatch):
    Path("here").mkdir()
    monkeypatch.chdir("here")
    for flags in ([], ["--overwrite"]):
        train("--data", tmp_path / "pairs.tsv", "--save_dir", ".", *flags)
        assert Path("weights.safetensors").exists()


def test_a_symlink_loop_is_named(paraphrase, train):
    Path("loop").symlink_to("loop")
    assert "leads back to itself" in train("--save_dir", "loop", status=2)
    assert "leads back to itself" in paraphrase("preprocess", "-i", "pairs.tsv", "-o", "loop", status=2).err


def test_data_on_another_drive_is_found_again(train, monkeypatch):
    def no_relative_path(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr("os.path.relpath", no_relative_path)
        train()
    assert Run.read(Path("model"))[0].recipe.data == Path("pairs.tsv").resolve()


def test_sigterm_ends_in_one_message(train, tiny):
    command = [sys.executable, "-m", "paraphrase", "train", "--data", "pairs.tsv", "--num_passes", "100000", *tiny]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as job:
        assert any(line.startswith("pass ") for line in job.stderr)
        job.send_signal(signal.SIGTERM)
        (last,) = [line for line in job.stderr if not line.startswith(("pass ", "training: "))]
    assert (job.returncode, last.startswith("stopped; run the same command again")) == (143, True)


def test_with_no_limit_training_stops_when_patience_runs_out_and_keeps_the_best_weights(
    paraphrase, train, tiny, monkeypatch
):
    losses, seen = [9, 5, 4, 4.5, 3, 2.999, 3.5, 3.5, 3.5, 3.5, 1], []  # 2.999 is the best, but gains too little

    def validation_loss(trainer):
        seen.append(trainer.model.network.weights()["blend.bias"])
        return losses[len(seen) - 1]

    monkeypatch.setattr(Trainer, "validation_loss", validation_loss)
    paraphrase("train", "--data", STORED, *tiny)
    assert len(seen) == len(losses) - 1
    saved = Model.load("model").network.weights()["blend.bias"]
    assert [at for at, scored in enumerate(seen) if (scored == saved).all()] == [5]


def test_fine_tuning_saves_the_weights_that_it_scored(train, model_dir, monkeypatch):
    seen = []

    def validation_loss(trainer):
        seen.append(trainer.model.network.weights()["blend.bias"])
        return 1 / len(seen)

    monkeypatch.setattr(Trainer, "validation_loss", validation_loss)
    train("--init_model_path", model_dir)
    assert (seen[0] != seen[-1]).any()
    assert (Model.load("model").network.weights()["blend.bias"] == seen[-1]).all()


def test_a_finished_run_can_go_on_for_more_passes(train):
    train()
    train("--resume", "--num_passes", 5)
    assert Run.read(Path("model"))[1].passes == 5


@pytest.mark.parametrize("folder", ["model", "model.partial"])
def test_a_folder_that_is_not_ours_is_never_replaced(train, folder):
    Path(folder).mkdir()
    Path(folder, "thesis.doc").write_text("mine")
    assert "is not a paraphrase model directory" in train("--overwrite", status=2)
    assert [path.name for path in Path(folder).iterdir()] == ["thesis.doc"]


def test_a_run_on_the_sample_replaces_only_its_like(paraphrase, train, tiny, monkeypatch):
    monkeypatch.setattr(job, "preprocess", lambda recipe: job.Corpus.load(STORED))  # the sample takes seconds
    for _ in range(2):
        paraphrase("train", "--num_passes", 0, *tiny)
    train("--overwrite")
    assert "--overwrite" in paraphrase("train", "--num_passes", 0, *tiny, status=2).err


def test_a_second_writer_is_refused(paraphrase, train):
    hold = "from gaixie.storage import writer_lock\nwith writer_lock('model'): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert "being written by another command" in train(status=2)
        assert "being written" in paraphrase("preprocess", "-i", "pairs.tsv", "-o", "model", status=2).err
        writer.communicate(b"\n")
    train()


def test_fine_tuning_keeps_the_old_words_and_adds_the_new(train, model_dir):
    Path("terms.txt").write_text("Apple Pay\n")
    Path("pairs.tsv").write_text("怎么开通Apple Pay\t如何开通Apple Pay\n", "utf-8")
    train("--init_model_path", model_dir, "--user-dict", "terms.txt")
    old, new = Model.load(model_dir), Model.load("model")
    assert new.source.words[: len(old.source)] == old.source.words
    assert "Apple Pay" in new.source
    train("--init_model_path", "model", "--data", STORED, "--save_dir", "again")
    assert new.segmenter.terms == Model.load("again").segmenter.terms == ("Apple Pay",)


def test_flags_override_the_file_and_the_model_tells_no_absolute_path(train, tmp_path):
    Path("mine.toml").write_text("Width = 16\nhidden = 16\nspare-words = 0\nseed = 3\nnum_passes = 9\n", "utf-16")
    assert "pass 1, batch 2: loss" in train("--config", "mine.toml", "--log_period", 2)
    settings = Run.read(Path("model"))[0].settings
    assert (settings.width, settings.spare_words, settings.seed, settings.num_passes) == (16, 0, 3, 3)
    assert str(tmp_path) not in Path("model/manifest.json").read_text("utf-8")


def test_a_time_limit_too_short_to_train_leaves_no_model(train):
    assert "ran out before training began" in train("--max-minutes", 0.001, status=2)
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--data", "absent.tsv"], "absent.tsv: no such file"),
        (["--num_passes", -1], "num_passes is -1"),
        (["--max-minutes", "nan"], "max_minutes is nan"),
        (["--trainer_count", 0], "--trainer_count is 0"),
        (["--vectors", "absent.vec"], "absent.vec: no such file"),
        (["--init_model_path", "absent"], "absent: holds no model"),
        (["--load_missing_parameter_strategy", "guess"], "'guess' is not one of"),
        (["--text-column", "1"], "needs --label-column"),
        (["--data", STORED, "-d", 10], "is preprocessed already"),
        (["--job=test"], "paraphrase generate"),
        (["--config=paraphrase/train.conf"], "--config demo"),
        (["--start_pass=3"], "--resume"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(train, flags, cause):
    assert cause in train(*flags, status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["other.tsv", "pairs.tsv"]


def test_preprocessed_data_trains_the_same_model_as_raw_data(paraphrase, train):
    train()
    paraphrase("preprocess", "-i", "pairs.tsv", "-m")
    train("--data", shutil.move("pre-pairs", "moved"), "--save_dir", "second")
    assert weights() == weights("second")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("batchsize = 5", "did you mean batch_size"),
        ("batch_size = 2.5", "whole number"),
        ('dropout = "high"', "give a number"),
        ("hidden = 1000000", "from 2 to"),
        ("batch_size: 5", "is not TOML"),
    ],
)
def test_a_mistake_in_the_settings_names_the_file(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UserError, match=rf"mine\.toml: .*{cause}"):
        read_config(tmp_path / "mine.toml")


def test_damaged_settings_are_valid_or_refused(mutations, tmp_path):
    for content in mutations(b"# mine\nbatch_size = 50\nlearning_rate = 5e-4\nhidden = 64\n"):
        (tmp_path / "mine.toml").write_bytes(content)
        try:
            values = read_config(tmp_path / "mine.toml")
        except UserError as error:
            assert "mine.toml" in str(error)
        else:
            assert Settings(**values).hidden % 2 == 0
