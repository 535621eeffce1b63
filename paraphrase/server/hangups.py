"""Dropping the work of a client that has hung up."""

import asyncio

import anyio
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class CancelOnHangUp:
    """Cancels a request's handler when its connection closes. Starlette would let it run to its end."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handling = anyio.CancelScope()
        watcher: asyncio.Task[None] | None = None

        async def watch() -> None:
            await receive()  # after the body, the only message is that the connection has closed
            handling.cancel()

        async def body() -> Message:
            nonlocal watcher
            if watcher:
                await anyio.sleep_forever()
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                watcher = asyncio.create_task(watch())
            return message

        try:
            with handling:
                await self._app(scope, body, send)
        finally:
            if watcher:
                watcher.cancel()
