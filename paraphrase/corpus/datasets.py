"""Published training sets, fetched and unpacked into a folder that `--data` reads."""

import re
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from gaixie.downloads import Resource, fetch
from gaixie.errors import UserError
from gaixie.storage import atomic_file

DATASETS = {
    "lcqmc": Resource(
        "LCQMC (Liu et al. 2018): 260,000 labelled pairs of questions, as PaddleNLP publishes them",
        "for academic research only; get its authors' permission before any commercial use",
        "https://bj.bcebos.com/paddlenlp/datasets/",
        {"lcqmc.zip": "md5:7069fa0cffbd2110845869c61f83814a"},
    )
}
_SPLITS = ("test.tsv", "dev.tsv", "train.tsv")  # train comes last, so an unfinished folder is no training set
_LABELLED_ROW = re.compile(rb"\t.*\t[01]\r?$", re.MULTILINE)


def prepare(dataset: Resource, folder: Path | None = None, mirror: str | None = None) -> Path:
    """The folder of a dataset's splits, by default beside its archive in the cache."""
    (archive,) = fetch(dataset, mirror=mirror)
    folder = folder or archive.with_suffix("")
    files = {folder / name: content for name, content in _labelled_splits(archive).items()}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise UserError("differs from the published file; move it away, or name another folder with -o", path)
    for path, content in files.items():
        with atomic_file(path) as file:
            file.write(content)
    return folder


def _labelled_splits(archive: Path) -> dict[str, bytes]:
    """Found by name at any depth. One without labels is left out, since its pairs would pass for paraphrases."""
    with ZipFile(archive) as packed:
        members = {PurePosixPath(name).name: name for name in packed.namelist()}
        splits = {name: packed.read(members[name]) for name in _SPLITS if name in members}
    labelled = {name: content for name, content in splits.items() if _LABELLED_ROW.search(content)}
    if "train.tsv" not in labelled:
        raise UserError("holds no train.tsv of labelled pairs; unpack it yourself, and give that to --data", archive)
    return labelled
