"""Answering concurrent requests with one call of the model."""

import asyncio
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

_BATCH_SENTENCES = 256  # a batch closes at this size, so that a short request never waits long
_MAX_WAITING_SENTENCES = 20_000
_PAUSE_SECONDS, _MAX_PAUSES = 0.002, 10


class Overloaded(Exception):
    """Too much work is waiting already."""


class _Job(NamedTuple):
    texts: list[str]
    options: dict[str, Any]
    answer: asyncio.Future[list[Any]]


class Batcher:
    """Requests that arrive while the model is busy go together next. A lone client never waits for company."""

    def __init__(self, generate: Callable[..., list[Any]]) -> None:
        self._generate = generate
        self._waiting: list[_Job] = []
        self._worker: asyncio.Task[None] | None = None

    async def generate(self, texts: list[str], **options: Any) -> list[Any]:
        """What `generate(texts, **options)` gives."""
        if sum(len(job.texts) for job in self._waiting) + len(texts) > _MAX_WAITING_SENTENCES:
            raise Overloaded
        job = _Job(texts, options, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await asyncio.shield(job.answer)

    async def _work(self) -> None:
        while self._waiting:
            await self._run(batch := self._take())
            if len(batch) > 1:
                await self._await_returns(len(batch))

    async def _await_returns(self, answered: int) -> None:
        """Clients that were just answered often ask again at once, and one full batch costs less than two halves."""
        expected = len(self._waiting) + answered
        for pause in range(_MAX_PAUSES):
            before = len(self._waiting)
            await asyncio.sleep(_PAUSE_SECONDS)
            if len(self._waiting) >= expected or (pause and len(self._waiting) == before):
                return

    def _take(self) -> list[_Job]:
        """The oldest request, and later ones with its options."""
        batch, left, size = [], [], 0
        for job in self._waiting:
            if job.options == self._waiting[0].options and size < _BATCH_SENTENCES:
                batch.append(job)
                size += len(job.texts)
            else:
                left.append(job)
        self._waiting = left
        return batch

    async def _run(self, batch: list[_Job]) -> None:
        texts = [text for job in batch for text in job.texts]
        try:
            answers = iter(await asyncio.to_thread(self._generate, texts, **batch[0].options))
        except Exception as error:
            if len(batch) == 1:
                batch[0].answer.set_exception(error)
                return
            for job in batch:  # one request's failure must not be the others'
                await self._run([job])
            return
        for job in batch:
            job.answer.set_result(list(islice(answers, len(job.texts))))
