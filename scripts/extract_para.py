"""Write the Paddle table for a user's dictionary, from pretrained vectors."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gaixie.console import Encoding, Overwrite, run_script


def extract_para(
    output: Annotated[Path, Option("--usrModel", help="The table to write.")],
    words: Annotated[Path, Option("--usrDict", help="The user's dictionary, one word a line.")],
    source: Annotated[
        Path | None, Option("--preModel", help="Vectors in any format; embedded ones by default.")
    ] = None,
    dictionary: Annotated[Path | None, Option("--preDict", help="The words of a Paddle --preModel.")] = None,
    dim: Annotated[int | None, Option("-d", "--dim", help="Values a word; the vectors' own by default.")] = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the Paddle table for a user's dictionary, from pretrained vectors."""
    from embedding.extraction import extract_table

    extract_table(words, output, source, dictionary=dictionary, dim=dim, encoding=encoding, overwrite=overwrite)


if __name__ == "__main__":
    run_script(extract_para)
