"""Sharing the pipeline between requests: short ones go together, and long ones take turns."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from gaixie.cores import CORES
from paraphrase.options import Options
from paraphrase.results import Candidate

Slots = Sequence[Sequence[str]]  # for each text, the values that its paraphrases must hold
Stream = Callable[[Sequence[str], Options, Slots], Iterable[list[Candidate]]]

MAX_WAITING_SENTENCES = 20_000
_PAUSE_SECONDS, _MAX_PAUSES = 0.002, 10


class Overloaded(Exception):
    """Too much work is waiting already."""


def batch_size(options: Options) -> int:
    """The sentences in one turn: few enough that the next request does not wait long."""
    return 2 * CORES if options.uses_transformer else 64


@dataclass(eq=False)
class _Job:
    left: list[tuple[str, Sequence[str]]]  # texts and their slots
    options: Options
    finished: asyncio.Future[None]
    answers: list[list[Candidate]] = field(default_factory=list)


_Batch = dict[_Job, int]  # how many of each job's sentences


class Batcher:
    """Requests that arrive while the pipeline is busy go together next. A lone client never waits for company."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._waiting: list[_Job] = []
        self._worker: asyncio.Task[None] | None = None

    async def reword(self, texts: Sequence[str], options: Options, slots: Slots | None = None) -> list[list[Candidate]]:
        """What `stream` gives. If the caller is cancelled, its remaining sentences are dropped."""
        if sum(len(job.left) for job in self._waiting) + len(texts) > MAX_WAITING_SENTENCES:
            raise Overloaded
        asked = list(zip(texts, slots or [()] * len(texts), strict=True))
        job = _Job(asked, options, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        await job.finished
        return job.answers

    async def _work(self) -> None:
        while batch := self._next_batch():
            await self._run(batch)
            self._waiting.sort(key=batch.__contains__)  # those that had their turn go to the back
            if len(batch) > 1:
                await self._await_returns()

    def _next_batch(self) -> _Batch:
        """Sentences of the first request in line, and of later ones with its options."""
        self._waiting = [job for job in self._waiting if not job.finished.done()]
        batch: _Batch = {}
        for job in self._waiting:
            room = batch_size(job.options) - sum(batch.values())
            if room and job.options == self._waiting[0].options:
                batch[job] = min(room, len(job.left))
        return batch

    async def _await_returns(self) -> None:
        """Clients that were just answered often ask again at once, and one full batch costs less than two halves."""
        expected = len(self._waiting) + sum(job.finished.done() for job in self._waiting)
        for pause in range(_MAX_PAUSES):
            before = len(self._waiting)
            await asyncio.sleep(_PAUSE_SECONDS)
            if len(self._waiting) >= expected or (pause and len(self._waiting) == before):
                return

    async def _run(self, batch: _Batch) -> None:
        first, asked = next(iter(batch)), [one for job, count in batch.items() for one in job.left[:count]]
        texts, slots = [text for text, _ in asked], [values for _, values in asked]
        try:
            answers = iter(await asyncio.to_thread(lambda: list(self._stream(texts, first.options, slots))))
        except Exception as error:
            if len(batch) > 1:
                for job, count in batch.items():  # one request's failure must not be the others'
                    await self._run({job: count})
            elif not first.finished.done():
                first.finished.set_exception(error)
            return
        for job, count in batch.items():
            job.answers += islice(answers, count)
            del job.left[:count]
            if not job.left and not job.finished.done():
                job.finished.set_result(None)
