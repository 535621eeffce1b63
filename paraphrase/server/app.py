"""The application: the JSON endpoint, the health check, the pages, and how a refusal is worded."""

import io
import mimetypes
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from gaixie.errors import UserError
from paraphrase.faq.writing import Sheet, write_delimited
from paraphrase.limits import MAX_CHARACTERS, MAX_RESULTS
from paraphrase.options import strings
from paraphrase.results import Candidate
from paraphrase.server import review
from paraphrase.server.batcher import MAX_WAITING_SENTENCES, Overloaded
from paraphrase.server.gate import MAX_BODY_BYTES, Gate
from paraphrase.server.hangups import CancelOnHangUp
from paraphrase.server.messages import (
    MAX_TERMS,
    MAX_TEXTS,
    MAX_TOTAL_RESULTS,
    Answer,
    Health,
    Pairs,
    Query,
    Refusal,
    Result,
    Rewrite,
)
from paraphrase.server.service import Service

_STATIC = Path(__file__).parent / "static"
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_DESCRIPTION = f"""
把句子发到 `POST /paraphrase`，得到意思相同的其他说法。Send sentences to `POST /paraphrase`, and get their paraphrases.

[回到审核页 Back to the review page](./)

| 每次请求的上限 Limits of a request | |
|---|---|
| 句子 `texts` | {MAX_TEXTS:,} |
| 每句字数 Characters in each | {MAX_CHARACTERS} |
| 每句的改写 `n` | {MAX_RESULTS} |
| 句子数 × `n` | {MAX_TOTAL_RESULTS:,} |
| 保留词 `keep`，同义词组 `synonyms` | {MAX_TERMS:,} |
| 字节 Bytes of JSON | {MAX_BODY_BYTES:,} |
"""
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request is malformed, or past a limit."},
    503: {"model": Refusal, "description": f"Over {MAX_WAITING_SENTENCES:,} sentences are waiting."},
}

mimetypes.add_type("text/javascript", ".js")  # Windows' registry may name a type that browsers will not run


def create_app(service: Service, names: Sequence[str] = ()) -> FastAPI:
    """The routes of a service. It answers to these host `names` too."""
    app = FastAPIOffline(  # FastAPI's own API page loads its scripts from another site
        title="gaixie",
        description=_DESCRIPTION,
        version="1",  # of the API
        redoc_url=None,
        responses=_REFUSALS,
        exception_handlers={RequestValidationError: _explain, UserError: _refuse, Overloaded: _put_off},
    )
    app.add_middleware(CancelOnHangUp)
    app.add_middleware(Gate, names=names)

    @app.post("/paraphrase", response_model_exclude_none=True)
    async def paraphrase(query: Query) -> Answer:
        """Reword sentences, exactly as `paraphrase generate` does."""
        answers = await service.batcher.reword(strings(query.texts), service.options(query))
        return await run_in_threadpool(_answer, query, answers, service) if query.mark else _answer(query, answers)

    @app.post("/pairs", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
    def pairs(chosen: Pairs) -> Response:
        """Turn pairs into a CSV file that `paraphrase train` reads. Nothing is stored."""
        file = io.BytesIO()
        write_delimited(Sheet(["source", "paraphrase"], chosen.pairs), file)
        return Response(file.getvalue(), media_type="text/csv")

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded and warm."""
        return Health(status="ok")

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        html = Template((_STATIC / "review.html").read_text("utf-8")).substitute(
            max_characters=MAX_CHARACTERS, max_file_bytes=review.MAX_FILE_BYTES, fast="checked" * service.defaults.fast
        )
        return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})

    app.include_router(review.routes(service), prefix="/faq", include_in_schema=False)
    app.mount("/static", _FreshFiles(directory=_STATIC))
    return app


class _FreshFiles(StaticFiles):
    """Browsers ask again each time, so that an upgrade never mixes old scripts with new ones."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _answer(query: Query, answers: list[list[Candidate]], marker: Service | None = None) -> Answer:
    def rewrite(source: str, one: Candidate) -> Rewrite:
        origin, parts = (one.origin, marker.parts(source, one.text)) if marker else (None, None)
        return Rewrite(text=one.text, score=one.score or 0.0, origin=origin, parts=parts)

    results = [
        Result(source=source, paraphrases=[rewrite(source, one) for one in candidates if not one.refusal])
        for source, candidates in zip(query.texts, answers, strict=True)
    ]
    return Answer(results=results)


async def _refuse(_: Request, error: UserError) -> JSONResponse:
    choices = error.choices if isinstance(error, review.Unclear) else {}
    return JSONResponse({"detail": str(error), **choices}, 422)


async def _put_off(_: Request, error: Overloaded) -> JSONResponse:
    return JSONResponse({"detail": "the server has too much work; try again shortly"}, 503, {"Retry-After": "5"})


async def _explain(_: Request, error: RequestValidationError) -> JSONResponse:
    """One sentence on the first mistake. FastAPI's own answer lists them all, each with a copy of the input."""
    mistake = error.errors()[0]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in mistake["loc"][1:])
    if mistake["type"] == "json_invalid":
        return JSONResponse({"detail": f"the body is not JSON: {mistake['ctx']['error']}"}, 400)
    place = place[1:100].encode(errors="replace").decode() or "the body"
    return JSONResponse({"detail": f"{place}: {mistake['msg'].removeprefix('Value error, ')}"}, 422)
