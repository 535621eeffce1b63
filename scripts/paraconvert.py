"""Convert a Paddle parameter file between its binary and text forms."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gaixie.console import Encoding, Overwrite, run_script
from gaixie.errors import UserError


def paraconvert(
    source: Annotated[Path, Option("-i", "--input", help="The file to read.")],
    target: Annotated[Path, Option("-o", "--output", help="The file to write.")],
    b2t: Annotated[bool, Option("--b2t", help="Binary to text; needs -d.")] = False,
    t2b: Annotated[bool, Option("--t2b", help="Text, with or without its header line, to binary.")] = False,
    dim: Annotated[int | None, Option("-d", "--dim", help="Values a row.")] = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Convert a Paddle parameter file between its binary and text forms, exactly."""
    from embedding.formats import paddle
    from gaixie.storage import check_output

    check_output(target, overwrite=overwrite, inputs=[source])
    if t2b and not b2t:
        paddle.text_to_binary(source, target, encoding)
    elif b2t and not t2b and dim is not None:
        paddle.binary_to_text(source, target, dim)
    else:
        raise UserError("give either --b2t with -d DIM, or --t2b")


if __name__ == "__main__":
    run_script(paraconvert)
