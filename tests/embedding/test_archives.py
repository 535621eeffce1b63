"""Vectors inside zip and tar archives."""

import shutil

import numpy as np
import pytest

from embedding import UserError, WordVectors

VECTORS = WordVectors([f"词{i}" for i in range(30)], np.random.default_rng(0).normal(size=(30, 4)))
KINDS = ["gztar", "tar", "zip"]


@pytest.fixture
def pack(tmp_path):
    """Packs vector files among the other files that publishers include."""

    def pack(kind, *names):
        folder = tmp_path / "tencent"
        folder.mkdir()
        (folder / "README.txt").write_text("Version 0.2\n2021 12\n")
        (folder / "._v.txt").write_bytes(b"\0\5\26\7")
        (folder / "counts.txt").write_text("词0 12\n词1 7\n", "utf-8")
        for name in names:
            VECTORS.save(folder / name)
        return tmp_path / shutil.make_archive(tmp_path / "packed", kind, tmp_path, "tencent")

    return pack


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_the_vector_file_is_found_by_its_content(pack, kind, name):
    archive = pack(kind, name)
    vectors = WordVectors.load(archive)
    assert (vectors.words, vectors.matrix.tobytes()) == (VECTORS.words, VECTORS.matrix.tobytes())
    assert WordVectors.load(archive, limit=2).words == VECTORS.words[:2]


@pytest.mark.parametrize("kind", KINDS)
def test_two_vector_files_are_ambiguous(pack, kind):
    with pytest.raises(UserError, match=r"holds both tencent/\d+d.txt and"):
        WordVectors.load(pack(kind, "50d.txt", "100d.txt"))


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_archives_load_soundly_or_are_refused(pack, mutations, kind):
    archive, refused = pack(kind, "v.txt"), 0
    for content in mutations(archive.read_bytes()):
        archive.write_bytes(content)
        try:
            assert np.isfinite(WordVectors.load(archive).matrix).all()
        except UserError:
            refused += 1
    assert refused
