"""The routes: the JSON endpoint, the health check, and the pages."""

import io
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from gaixie.segmenting import Segmenter
from paraphrase.faq.writing import Sheet, write_delimited
from paraphrase.limits import MAX_CHARACTERS
from paraphrase.server.batcher import Batcher, Overloaded
from paraphrase.server.gate import Gate
from paraphrase.server.messages import Answer, Health, Pairs, Part, Query, Refusal, Result, Rewrite

if TYPE_CHECKING:
    from paraphrase import Paraphraser

_STATIC = Path(__file__).parent / "static"
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


def create_app(paraphraser: "Paraphraser", names: Sequence[str] = (), keep: Sequence[str] = ()) -> FastAPI:
    """The service for a model. It answers to these host `names` too, and keeps these terms in every request."""
    paraphraser.generate(["怎么申请退款"])  # the first call compiles kernels and loads dictionaries
    batcher = Batcher(paraphraser.generate)
    app = FastAPI(
        title="gaixie",
        summary="Chinese paraphrases.",
        version="1",  # of the API
        docs_url=None,  # FastAPI's own pages load scripts from other sites
        redoc_url=None,
        responses={"4XX": {"model": Refusal, "description": "The request is malformed, or past a limit."}},
        exception_handlers={RequestValidationError: _explain},
    )
    app.add_middleware(Gate, names=names)

    @app.post("/paraphrase", response_model_exclude_none=True)
    async def paraphrase(query: Query) -> Answer:
        """Reword sentences, exactly as `paraphrase generate` does."""
        try:
            answers = await batcher.generate(query.texts, n=query.n, keep=[*keep, *query.keep])
        except Overloaded:
            raise HTTPException(503, "the server has too much work; try again shortly", {"Retry-After": "5"}) from None
        results = [
            Result(source=source, paraphrases=[Rewrite(text=text, score=score, parts=None) for text, score in found])
            for source, found in zip(query.texts, answers, strict=True)
        ]
        if query.mark:
            await run_in_threadpool(_mark, results, paraphraser.model.segmenter)
        return Answer(results=results)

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
    def review() -> HTMLResponse:
        return _page("review.html")

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return _page("docs.html")

    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


def _page(name: str) -> HTMLResponse:
    html = (_STATIC / name).read_text("utf-8").replace("$MAX_CHARACTERS", str(MAX_CHARACTERS))
    return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})


def _mark(results: list[Result], segmenter: Segmenter) -> None:
    """Give each paraphrase its `parts`, by comparing its words with its source's."""
    for result in results:
        for rewrite in result.paraphrases:
            words = segmenter.pieces(rewrite.text)
            edits = SequenceMatcher(None, segmenter.pieces(result.source), words, autojunk=False).get_opcodes()
            gap = " " if segmenter.name == "none" else ""  # which alone leaves the spaces out of its pieces
            rewrite.parts = [
                Part(text=gap * (start > 0) + gap.join(words[start:end]), changed=edit != "equal")
                for edit, _, _, start, end in edits
                if start < end
            ]


async def _explain(_: Request, error: RequestValidationError) -> JSONResponse:
    """One sentence on the first mistake. FastAPI's own answer lists them all, each with a copy of the input."""
    mistake = error.errors()[0]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in mistake["loc"][1:])
    if mistake["type"] == "json_invalid":
        return JSONResponse({"detail": f"the body is not JSON: {mistake['ctx']['error']}"}, 400)
    place = place[1:100].encode(errors="replace").decode() or "the body"
    return JSONResponse({"detail": f"{place}: {mistake['msg'].removeprefix('Value error, ')}"}, 422)
