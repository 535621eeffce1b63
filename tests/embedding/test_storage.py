"""Files and directories appear whole or not at all, and are checked when read."""

import errno
import json
import subprocess
import sys

import pytest

from embedding import UserError
from gaixie.storage import MANIFEST, Kind, atomic_file, writer_lock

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
