"""Files and directories appear whole or not at all, and are checked when read."""

import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest

from gaixie.errors import UserError
from gaixie.storage import MANIFEST, Kind, atomic_file, check_output, writer_lock

KIND = Kind("test", 2)
FAILURES = [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]


def write(directory, content, kind=KIND):
    with kind.write(directory, {"setting": 1}) as draft:
        (draft / "part").write_text(content)


@pytest.fixture
def stored(tmp_path):
    write(tmp_path / "d", "old")
    return tmp_path / "d"


def test_a_directory_is_replaced_but_the_users_additions_stay(stored):
    (stored / "notes.txt").write_text("mine")
    with KIND.write(stored, {"setting": 2}) as draft:
        (draft / "other").write_text("new")
    assert KIND.read(stored)["setting"] == 2
    assert sorted(path.name for path in stored.parent.rglob("*")) == ["d", MANIFEST, "notes.txt", "other"]


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_write_leaves_the_previous_directory_and_no_litter(stored, failure):
    with pytest.raises(type(failure)), KIND.write(stored, {}) as draft:
        (draft / "part").write_text("new")
        raise failure
    assert (KIND.read(stored)["setting"], (stored / "part").read_text()) == (1, "old")
    assert list(stored.parent.iterdir()) == [stored]


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_write_leaves_the_previous_file_and_no_litter(tmp_path, failure):
    (tmp_path / "f").write_text("old")
    with pytest.raises(type(failure)), atomic_file(tmp_path / "f") as file:
        file.write(b"new")
        raise failure
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    (tmp_path / "f").touch(0o600)
    (tmp_path / "link").symlink_to("f")
    with atomic_file(tmp_path / "link") as file:
        file.write(b"new")
    assert ((tmp_path / "f").read_text(), (tmp_path / "f").stat().st_mode & 0o777) == ("new", 0o600)


def test_a_replaced_directory_keeps_its_modes_and_new_files_follow_them(stored):
    for path, mode in {stored: 0o750, stored / "part": 0o640, stored / MANIFEST: 0o600}.items():
        path.chmod(mode)
    with KIND.write(stored, {}) as draft:
        for name in ("part", "extra"):
            (draft / name).write_text("new")
    modes = {path.name: path.stat().st_mode & 0o777 for path in (stored, *stored.iterdir())}
    assert modes == {"d": 0o750, "part": 0o640, MANIFEST: 0o600, "extra": 0o600}


def test_an_output_replaces_nothing_unasked_and_never_an_input(tmp_path):
    mine = tmp_path / "mine.csv"
    check_output(mine, overwrite=False, inputs=[None, tmp_path / "absent"])
    check_output(tmp_path, overwrite=False)  # an empty folder
    mine.write_text("edited")
    with pytest.raises(UserError, match=r"mine\.csv: exists already.*--overwrite"):
        check_output(mine, overwrite=False)
    check_output(mine, overwrite=True, inputs=[__file__])
    (tmp_path / "soft").symlink_to(mine)
    (tmp_path / "hard").hardlink_to(mine)
    for name in ("mine.csv", "soft", "hard"):
        with pytest.raises(UserError, match="both an input and the output"):
            check_output(mine, overwrite=True, inputs=[tmp_path / name])


def test_a_directorys_own_files_are_no_input_but_the_users_additions_may_be(stored):
    (stored / "corpus.txt").write_text("mine")
    KIND.check_writable(stored, replace=True, inputs=[stored / "corpus.txt"])
    with pytest.raises(UserError, match="part: is both an input and the output"):
        KIND.check_writable(stored, replace=True, inputs=[stored / "part"])


def test_the_working_directory_is_filled_not_swapped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", "first")
    assert Path("part").read_text() == "first"
    Path("notes.txt").write_text("mine")
    with KIND.write(".", {}) as draft:
        (draft / "deep").mkdir()
        (draft / "deep/other").write_text("second")
    assert list(KIND.read(".")["files"]) == ["deep/other"]
    assert sorted(path.name for path in Path().iterdir()) == ["deep", MANIFEST, "notes.txt"]


@pytest.mark.parametrize("name", ["loop", "loop/below"])
def test_a_symlink_loop_is_named(tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    for use in (lambda path: check_output(path, overwrite=True), lambda path: write(path, "new")):
        with pytest.raises(UserError, match="leads back to itself"):
            use(tmp_path / name)


def test_removing_spares_the_users_files_and_their_folder_can_be_written_again(stored):
    (stored / "notes.txt").write_text("mine")
    KIND.remove(stored)
    assert not KIND.holds(stored) and not (stored / "part").exists()
    KIND.check_writable(stored, replace=False)
    write(stored, "new")
    assert (stored / "notes.txt").read_text() == "mine"
    (stored / "notes.txt").unlink()
    KIND.remove(stored)
    assert not list(stored.parent.iterdir())


def test_a_second_writer_is_refused_until_the_first_dies(stored):
    code = "import sys; from gaixie.storage import Kind\nwith Kind('test', 2).write(sys.argv[1], {}): input('!')"
    with subprocess.Popen([sys.executable, "-c", code, stored], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.read(1) == b"!"
        with pytest.raises(UserError, match="being written by another command"):
            write(stored, "second")
        first.kill()
    assert (stored / "part").read_text() == "old"
    with writer_lock(stored):
        write(stored, "new")
    assert (stored / "part").read_text() == "new"
    assert list(stored.parent.iterdir()) == [stored]


def test_places_that_are_not_ours_are_refused(stored):
    for place in (stored.parent, stored / "part"):
        with pytest.raises(UserError, match="is not a test directory"):
            write(place, "new")
    with pytest.raises(UserError, match="is not a model directory"):
        write(stored, "new", Kind("model", 1))
    with pytest.raises(UserError, match="--overwrite"):
        KIND.check_writable(stored, replace=False)


def test_a_newer_format_is_refused_and_an_older_one_read(stored):
    with pytest.raises(UserError, match="has format 2, newer than this release's 1; upgrade"):
        Kind("test", 1).read(stored)
    assert Kind("test", 3).read(stored)["format"] == 2


@pytest.mark.parametrize("content", ["ol", "odd", None])
def test_a_cut_altered_or_missing_file_is_named(stored, content):
    (stored / "part").unlink()
    if content:
        (stored / "part").write_text(content)
        assert KIND.read(stored, editable=["part"])["setting"] == 1
    with pytest.raises(UserError, match="part: was cut short, altered or removed"):
        KIND.read(stored)


def test_no_damage_to_the_manifest_passes(stored, mutations):
    clean, expected = (stored / MANIFEST).read_bytes(), KIND.read(stored)
    for content in [json.dumps(json.loads(clean) | {"setting": 2}).encode(), b"[]", *mutations(clean)]:
        (stored / MANIFEST).write_bytes(content)
        try:
            assert KIND.read(stored) == expected
        except UserError as error:
            assert str(stored) in str(error)
