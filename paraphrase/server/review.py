"""The review page's routes. The server keeps nothing between requests, so each one carries the user's file."""

import io
import math
from collections.abc import AsyncIterator, Sequence
from typing import Any, Literal

import orjson
from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Base64Bytes, BaseModel, Field, NonNegativeInt
from xopen import xopen

from gaixie.errors import UserError
from gaixie.tables import Table, read_table
from gaixie.tables.workbook import SeveralSheets
from paraphrase.corpus.questions import Question
from paraphrase.faq.conflicts import find_conflicts
from paraphrase.faq.document import Addition, Faq
from paraphrase.faq.expansion import Expansion
from paraphrase.limits import is_too_long
from paraphrase.options import Options
from paraphrase.results import Candidate
from paraphrase.server.batcher import batch_size
from paraphrase.server.messages import Settings, Text
from paraphrase.server.service import Service

MAX_FILE_BYTES = 10_000_000
MAX_QUESTIONS = 20_000  # rows that an earlier run added count too
Json = dict[str, Any]


class Unclear(UserError):
    """A file that may be read once the user has picked among its `sheets` or `columns`."""

    def __init__(self, error: UserError, **choices: list[str]) -> None:
        super().__init__(str(error))
        self.choices = choices


class Upload(BaseModel, extra="forbid"):
    name: str = Field(min_length=1, max_length=255, description="Only its suffix matters; it is never opened.")
    data: Base64Bytes
    sheet: Text | None = None
    text_column: Text | None = None
    label_column: Text | None = None

    def open(self, numbers: Sequence[int] = ()) -> Faq:
        """The FAQ, which must have a question at each of these positions."""
        data, columns = self._unpacked(), (self.text_column, self.label_column)
        try:
            table = read_table(self.name, names=columns, sheet=self.sheet, data=data)
        except SeveralSheets as error:
            raise Unclear(error, sheets=error.titles) from None
        try:
            faq = Faq(table, *columns)
        except UserError as error:
            raise Unclear(error, columns=_column_titles(table)) from None
        if len(faq.questions) > MAX_QUESTIONS:
            raise UserError(f"has over {MAX_QUESTIONS:,} questions; use `paraphrase augment`", self.name)
        if max(numbers, default=0) >= len(faq.questions):
            raise UserError(f"has no question {max(numbers)}; open it again", self.name)
        return faq

    def _unpacked(self) -> bytes:
        try:
            with xopen(io.BytesIO(self.data), "rb", threads=0) as stream:
                data = stream.read(MAX_FILE_BYTES + 1)
        except Exception as error:  # each decompressor has exceptions of its own
            raise UserError(f"cannot be unpacked ({error}); open the plain file", self.name) from None
        if len(data) > MAX_FILE_BYTES:
            raise UserError(f"is over {MAX_FILE_BYTES // 10**6} MB; use `paraphrase augment`", self.name)
        return data


class Run(BaseModel, extra="forbid"):
    file: Upload
    numbers: list[NonNegativeInt] = Field(max_length=MAX_QUESTIONS, description="The questions to reword.")
    settings: Settings
    known: list[Text] = Field([], description="Results that the page holds already, which are not given again.")


class Choice(BaseModel, extra="forbid", allow_inf_nan=False):
    number: NonNegativeInt
    text: Text
    score: float | None = None
    by: Literal["model", "user"] = "model"


class Review(BaseModel, extra="forbid"):
    file: Upload
    chosen: list[Choice] = []

    def open(self) -> Faq:
        return self.file.open([one.number for one in self.chosen])


def routes(service: Service) -> APIRouter:
    router = APIRouter()

    @router.post("/open")
    def open_file(file: Upload) -> Json:
        """The questions, the columns that they were read from, and the lines that could not be used."""
        faq = file.open()
        used = {one.line for one in faq.questions}
        return {
            "questions": [_described(one) for one in faq.questions],
            "columns": _column_titles(faq.table),
            "text_column": faq.columns.text + 1,
            "label_column": None if faq.label is None else faq.label + 1,
            "ragged": [line for line, row in faq.rows.items() if line not in used and faq.table.is_ragged(row)],
            "suffix": faq.suffix,
        }

    @router.post("/reword")
    async def reword(run: Run) -> StreamingResponse:
        """A line of JSON for each question as soon as it is ready, with the results that `augment` would add."""
        options = service.options(run.settings)

        def prepare() -> Expansion:
            faq, judge = run.file.open(run.numbers), service.judge() if options.uses_transformer else None
            if any(is_too_long(faq.questions[number].text) for number in run.numbers):
                raise UserError("has a question that is too long to reword; leave it out", run.file.name)
            return Expansion(faq.questions, judge, run.known, faq.refusal)

        lines = _reworded(service, await run_in_threadpool(prepare), run.numbers, options)
        return StreamingResponse(lines, media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})

    @router.post("/refusals")
    def refusals(review: Review) -> list[str | None]:
        """For each chosen text, why the file cannot take it, if it cannot."""
        faq = review.open()
        return [faq.refusal(one.number, one.text) for one in review.chosen]

    @router.post("/check")
    def check(review: Review, fast: bool = False) -> Json:
        """What `paraphrase check` finds in the FAQ with the chosen texts."""
        questions = review.open().questions
        added = [
            Question(one.text, source.intent, line=source.line, is_added=one.by == "model")
            for one in review.chosen
            for source in [questions[one.number]]
        ]
        findings = find_conflicts([*questions, *added], None if fast else service.judge("conflict"))
        kinds = {"conflicts": findings.conflicts, "duplicates": findings.duplicates}
        pairs = {kind: [[a._asdict(), b._asdict()] for a, b, _ in matches] for kind, matches in kinds.items()}
        return {**pairs, "unscored": findings.unscored}

    @router.post("/write")
    def write(review: Review) -> Response:
        """The file as it came, with the chosen texts added."""
        additions: dict[int, list[Addition]] = {}
        for one in review.chosen:
            additions.setdefault(one.number, []).append(Addition(one.text, one.score))
        return Response(review.open().write(additions), media_type="application/octet-stream")

    return router


async def _reworded(
    service: Service, expansion: Expansion, numbers: list[int], options: Options
) -> AsyncIterator[bytes]:
    def lines(answers: dict[int, list[Candidate]]) -> bytes:
        offers = [
            (number, Addition(one.text, one.score, one.origin))
            for number, candidates in answers.items()
            for one in candidates
            if not one.refusal
        ]
        replies: dict[int, Json] = {number: {"number": number, "results": [], "dropped": 0} for number in answers}
        for (number, addition), dropped in zip(offers, expansion.offer(offers), strict=True):
            if not dropped:
                parts = [part.model_dump() for part in service.parts(expansion.questions[number].text, addition.text)]
                chance = math.exp(addition.score) if addition.score and options.uses_transformer else None
                replies[number]["results"].append({**addition._asdict(), "chance": chance, "parts": parts})
            elif dropped.kind != "excluded":
                replies[number]["dropped"] += 1
        return b"".join(orjson.dumps(reply, default=float) + b"\n" for reply in replies.values())

    size = batch_size(options)
    for start in range(0, len(numbers), size):
        asked = {number: expansion.questions[number] for number in numbers[start : start + size]}
        texts, slots = [one.text for one in asked.values()], [one.values for one in asked.values()]
        answers = await service.batcher.reword(texts, options, slots)
        yield await run_in_threadpool(lines, dict(zip(asked, answers, strict=True)))


def _described(question: Question) -> Json:
    return {
        "text": question.text,
        "intent": question.intent,
        "wordings": question.wordings,
        "line": question.line,
        "isAdded": question.is_added,
        "isTooLong": is_too_long(question.text),
    }


def _column_titles(table: Table) -> list[str]:
    """Each column's name or, where it has none, its first cell."""
    names = dict(enumerate(table.header or ()))
    return [str(names.get(column) or "".join(table.values(column)[:1]))[:30] for column in range(table.width)]
