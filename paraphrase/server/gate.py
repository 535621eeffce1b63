"""What a request must pass before its body is read: it is meant for this server, is JSON, and is small."""

import ipaddress
import re
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1_000_000
MAX_FAQ_BODY_BYTES = 30_000_000  # on the routes that carry a whole FAQ


class Gate:
    """Keeps other sites' pages out, though they run in a browser that can reach this server.

    Such a page cannot post JSON without a CORS permission, which is never given. It could point a name of its own
    at this address (DNS rebinding), so only addresses, `localhost` and the given names are answered.
    """

    def __init__(self, app: ASGIApp, names: Iterable[str] = ()) -> None:
        self._app = app
        self._names = {"localhost", *map(_name_in, names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = MAX_FAQ_BODY_BYTES if scope.get("path", "").startswith(("/faq/", "/pairs")) else MAX_BODY_BYTES
        if scope["type"] == "http" and (refusal := self._refusal(scope["method"], Headers(scope=scope), limit)):
            status, detail = refusal
            await JSONResponse({"detail": detail}, status)(scope, receive, send)
            return
        received = 0

        async def counted() -> Message:  # a chunked body declares no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(*_too_large(limit))
            return message

        await self._app(scope, counted, send)

    def _refusal(self, method: str, headers: Headers, limit: int) -> tuple[int, str] | None:
        name = _name_in(headers.get("host", ""))
        if name not in self._names and not _is_address(name):
            return 403, "this server does not go by that name; use its address, or start it with --allow-host NAME"
        if int(headers.get("content-length", 0)) > limit:
            return _too_large(limit)
        if method == "POST" and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return 415, "send JSON, with the header Content-Type: application/json"
        return None


def _too_large(limit: int) -> tuple[int, str]:
    return 413, f"the body is over {limit:,} bytes; send fewer sentences at a time"


def _name_in(host: str) -> str:
    """`LocalHost:80` gives `localhost`, and `[::1]:80` gives `::1`."""
    return re.sub(r":\d+$", "", host).strip("[]").lower()


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
