"""The command that answers over HTTP."""

from typing import Annotated

from typer import Option

from gaixie.console import Encoding
from gaixie.files import read_lines
from paraphrase.cli.options import (
    Fast,
    Keep,
    KeepFile,
    ModelPath,
    SynonymsFile,
    VectorsPath,
    kept_terms,
    load_paraphraser,
)


def serve(
    model: ModelPath = None,
    port: Annotated[int, Option(help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(help="A name that clients or a proxy call this server by. Repeat for more.")
    ] = None,
    keep: Keep = None,
    keep_file: KeepFile = None,
    synonyms: SynonymsFile = None,
    vectors: VectorsPath = None,
    fast: Fast = False,
    encoding: Encoding = None,
) -> None:
    """Serve a page for reviewing a FAQ's paraphrases, and a JSON endpoint."""
    from paraphrase.generators.synonyms import Synonyms
    from paraphrase.server import listening
    from paraphrase.server.service import Service

    terms = kept_terms(keep, keep_file, encoding)
    groups = list(read_lines(synonyms, encoding)) if synonyms and Synonyms.of(synonyms, encoding) else []
    with listening.listen(host, port) as listener:
        service = Service(load_paraphraser(model, vectors), terms, groups, fast=fast)
        listening.serve(service, listener, allow_host or [])
