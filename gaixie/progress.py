"""Progress of long jobs: a bar on a terminal, an occasional log line elsewhere, and silence in a library."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(job: str, total: float) -> Iterator[Callable[[float], None]]:
    """A function to call with the amount done so far."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        # Results that are printed to the same terminal meanwhile go above the bar.
        with Progress(
            console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(job, total=total)
            yield lambda done: bar.update(task, completed=done)
        return

    started = last_line = time.monotonic()

    def report(done: float) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            share = min(max(done, 1e-9) / max(total, 1e-9), 1)
            left = f", {timedelta(seconds=round((last_line - started) * (1 / share - 1)))} left" if done else ""
            log.info("%s: %.0f%%%s", job, 100 * share, left)

    yield report
