"""The `embedding` command. Each command imports what it needs, so that help appears at once."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from embedding.published import VECTORS
from embedding.updates.cli import update
from embedding.word2vec.cli import train
from gaixie import downloads
from gaixie.console import AsJson, Encoding, Mirror, Overwrite, application, run
from gaixie.errors import UserError

if TYPE_CHECKING:
    from embedding.vectors import Neighbor, WordVectors

log = logging.getLogger(__name__)

_VECTORS_HELP = "Vectors in any format; the embedded ones by default."
Vectors = Annotated[Path | None, Option("--vectors", "-v", help=_VECTORS_HELP)]
Dictionary = Annotated[Path | None, Option("--dict", help="The words of a Paddle table, if not beside it.")]
Limit = Annotated[int | None, Option(help="Read only the first so many words.")]
Count = Annotated[int, Option("-n", help="Words in each answer.")]

app = application("Train, update, convert and explore Chinese word vectors.")
app.command()(train)
app.command()(update)


@app.command()
def convert(
    source: Annotated[Path, Argument(metavar="IN", help="Vectors in any format.")],
    target: Annotated[Path, Argument(metavar="OUT", help="NAME.vec, .txt, .bin, .emb, .emb.txt, or a directory.")],
    dictionary: Dictionary = None,
    limit: Limit = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Rewrite vectors in the format that OUT's name asks for."""
    from embedding import formats

    shape = formats.convert(source, target, dictionary=dictionary, limit=limit, encoding=encoding, overwrite=overwrite)
    log.info("wrote %s words of %d dimensions to %s", f"{shape[0]:,}", shape[1], target)


@app.command()
def info(
    path: Annotated[Path | None, Argument(metavar="[VECTORS]", help=_VECTORS_HELP)] = None,
    vectors: Annotated[Path | None, Option("--vectors", "-v", hidden=True)] = None,
    dictionary: Dictionary = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Check vectors, and show their format and size."""
    from embedding.formats import describe
    from embedding.formats.native import locate

    facts = describe(locate(path or vectors), dictionary, encoding)
    if as_json:
        _print_json(facts)
    else:
        for name, fact in facts.items():
            print(f"{name:<12}{' '.join(fact) if isinstance(fact, list) else fact}")


@app.command()
def neighbors(
    words: Annotated[list[str] | None, Argument(metavar="[WORD]...", help="Words to look up.")] = None,
    file: Annotated[Path | None, Option("-i", "--input", help="More words, one a line.")] = None,
    vectors: Vectors = None,
    n: Count = 10,
    dictionary: Dictionary = None,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """List each word's nearest words: query, neighbour and cosine."""
    from gaixie.segmenting import read_kept_terms

    queries = [*(words or []), *(read_kept_terms(file, encoding) if file else [])]
    if not queries:
        raise UserError("no words to look up; name some, or a file of them with -i")
    table = _load(vectors, dictionary, limit, encoding, queries)
    if not table.embed(queries).any():  # a word with no vector is an error only if there is no other to answer
        table.queries(queries)
    answers = dict(zip(queries, table.neighbors(queries, n), strict=True))
    if as_json:
        _print_json({word: _records(answer) for word, answer in answers.items()})
    else:
        for word, answer in answers.items():
            print("".join(f"{word}\t{neighbor}\t{score:.4f}\n" for neighbor, score in answer), end="")


@app.command()
def similarity(
    a: Annotated[str, Argument(metavar="A", help="A word or a sentence.")],
    b: Annotated[str, Argument(metavar="B", help="Another.")],
    vectors: Vectors = None,
    dictionary: Dictionary = None,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Print the cosine of two words or two sentences."""
    table = _load(vectors, dictionary, limit, encoding, [a])
    score = table.similarity(a, b)
    if as_json:
        _print_json({"score": round(score, 6), "composed": [text for text in (a, b) if text not in table]})
    else:
        print(f"{score:.4f}")


@app.command()
def analogy(
    a: Annotated[str, Argument(metavar="A")],
    b: Annotated[str, Argument(metavar="B")],
    c: Annotated[str, Argument(metavar="C")],
    vectors: Vectors = None,
    n: Count = 5,
    dictionary: Dictionary = None,
    limit: Limit = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what? For example: 男人 国王 女人"""
    answer = _load(vectors, dictionary, limit, encoding).analogy(a, b, c, n)
    if as_json:
        _print_json(_records(answer))
    else:
        print("".join(f"{word}\t{score:.4f}\n" for word, score in answer), end="")


@app.command()
def evaluate(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Rated pairs (a b 4.5) or analogies (a b c d).")],
    vectors: Vectors = None,
    dictionary: Dictionary = None,
    limit: Limit = None,
    encoding: Annotated[str | None, Option(help="Encoding of each FILE; detected by default.")] = None,
    compose: Annotated[bool, Option("--compose", help="Score all rated pairs, composing unknown words.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score vectors on similarity and analogy files, with coverage."""
    from embedding import evaluation

    table = _load(vectors, dictionary, limit, None, [str(file) for file in files])
    scores = {str(file): evaluation.evaluate(table, file, encoding, compose=compose) for file in files}
    if as_json:
        _print_json({file: asdict(score) for file, score in scores.items()})
    else:
        for file, score in scores.items():
            value = "n/a" if score.value is None else f"{score.value:.1f}"
            print(f"{file}\t{score.metric} {value}\tcovered {score.covered} of {score.total}")


@app.command()
def plot(
    words: Annotated[list[str], Argument(metavar="WORD...", help="Words to draw.")],
    output: Annotated[Path, Option("-o", "--output", help="A .png, .svg or .pdf file.")] = Path("words.png"),
    vectors: Vectors = None,
    n: Annotated[int, Option("-n", help="Neighbours to draw around each word.")] = 8,
    dictionary: Dictionary = None,
    limit: Limit = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw words among their neighbours, in two dimensions."""
    from embedding.plot import save_figure, word_map
    from gaixie.storage import check_output

    check_output(output, overwrite=overwrite)
    save_figure(word_map(_load(vectors, dictionary, limit, encoding, words), words, n), output)
    print(output)


@app.command()
def download(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Leave it out to list the choices.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="A folder; GAIXIE_CACHE or the user's cache by default.")
    ] = None,
    mirror: Mirror = None,
) -> None:
    """Fetch published vectors, and print their paths."""
    if name is None:
        print(downloads.catalogue(VECTORS))
    else:
        print(*downloads.fetch(downloads.choose(name, VECTORS), output, mirror), sep="\n")


def _load(
    path: Path | None, dictionary: Path | None, limit: int | None, encoding: str | None, given: list[str] | None = None
) -> "WordVectors":
    """The vectors that a command asks for. Vectors `given` among its arguments would silently go unused."""
    from embedding.formats.native import KIND
    from embedding.vectors import WordVectors
    from gaixie.files import suffix

    for first in (given or [])[:1]:
        if path is None and (KIND.holds(first) or suffix(first) in (".vec", ".bin", ".emb")):
            raise UserError(f"to use the vectors in {first}, write --vectors {first}")
    return WordVectors.load(path, dictionary=dictionary, limit=limit, encoding=encoding)


def _records(answer: "list[Neighbor]") -> list[dict[str, object]]:
    return [{"word": word, "score": round(score, 6)} for word, score in answer]


def _print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def main() -> None:
    """The console entry point."""
    run(app)
