"""What the commands share: common flags, messages on standard error, and exit statuses."""

import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gaixie.errors import UserError

Encoding = Annotated[str | None, typer.Option(help="Encoding of the text files; detected by default.")]
UserDict = Annotated[Path | None, typer.Option(help="Terms to keep as single words, one a line.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result in the same place.")]
Mirror = Annotated[str | None, typer.Option(help="An address that serves the same file names. Also GAIXIE_MIRROR.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_EXTRAS = dict.fromkeys(["anyio", "fastapi", "fastapi_offline", "starlette", "uvicorn"], "serve")
_EXTRAS |= dict.fromkeys(["matplotlib", "noto_cjk_sans_otc"], "plot")


def application(summary: str | None = None) -> typer.Typer:
    """A command line with plain help, which appears several times sooner than the decorated kind."""
    return typer.Typer(
        help=summary,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar stands in for sys.stderr while it shows.
        print("warning: " * (record.levelno >= logging.WARNING) + record.getMessage(), file=sys.stderr, flush=True)


def show_messages() -> None:
    """Send the packages' log to standard error."""
    for package in ("gaixie", "embedding", "paraphrase"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [_StandardError()], False
        logger.setLevel(logging.INFO)


def run(app: typer.Typer) -> None:
    """Run a command line. A mistake that the user can correct ends in one message and status 2."""
    show_messages()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
        return
    except UserError as error:
        message = str(error)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        message = f"{place}{error.strerror or error}; check the path, its permissions and the free space"
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        message = f"this needs {error.name}; in the gaixie checkout, run: pip install '.[{_EXTRAS[error.name]}]'"
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


@contextmanager
def stopping_on_sigterm(advice: str) -> Iterator[None]:
    """Meanwhile SIGTERM unwinds the command as Ctrl-C does, and ends it with one message."""

    def stop(number: int, _: object) -> None:
        print(f"stopped; {advice}", file=sys.stderr)
        sys.exit(128 + number)

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def run_script(command: object) -> None:
    """Run one function as a whole command line, as the files in `scripts/` do."""
    app = application()
    app.command()(command)  # type: ignore[type-var]
    run(app)
