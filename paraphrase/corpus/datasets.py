"""Published training sets, fetched and unpacked into a folder that `--data` reads."""

from pathlib import Path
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


def prepare(dataset: Resource, folder: Path | None = None, mirror: str | None = None) -> Path:
    """The folder of a dataset's splits, by default beside its archive in the cache."""
    (archive,) = fetch(dataset, mirror=mirror)
    folder = folder or archive.with_suffix("")
    with ZipFile(archive) as packed:
        files = {folder / name: packed.read(f"{archive.stem}/{name}") for name in _SPLITS}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise UserError("differs from the published file; move it away, or name another folder with -o", path)
    for path, content in files.items():
        with atomic_file(path) as file:
            file.write(content)
    return folder
