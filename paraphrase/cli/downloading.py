"""The command that fetches a training set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gaixie.console import Mirror
from gaixie.downloads import catalogue, choose


def download(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Leave it out to list the choices.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The folder to fill; one in the download cache by default.")
    ] = None,
    mirror: Mirror = None,
) -> None:
    """Fetch a published training set, and print the folder to give to --data."""
    from paraphrase.corpus.datasets import DATASETS, prepare

    print(catalogue(DATASETS) if name is None else prepare(choose(name, DATASETS), output, mirror))
