"""The command that answers over HTTP."""

from typing import Annotated

from typer import Option

from gaixie.console import Encoding
from paraphrase.cli.options import Keep, KeepFile, ModelPath, kept_terms, load_paraphraser


def serve(
    model: ModelPath = None,
    port: Annotated[int, Option(help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(help="A name that clients or a proxy call this server by. Repeat for more.")
    ] = None,
    keep: Keep = None,
    keep_file: KeepFile = None,
    encoding: Encoding = None,
) -> None:
    """Serve a JSON endpoint, and a page for reviewing paraphrases."""
    from paraphrase.server import listening

    terms = kept_terms(keep, keep_file, encoding)
    with listening.listen(host, port) as listener:
        listening.serve(load_paraphraser(model), listener, allow_host or [], terms)
