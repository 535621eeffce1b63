"""Opening the port, and serving on it until interrupted."""

import asyncio
import ipaddress
import logging
import socket
from collections.abc import Sequence

import uvicorn
from starlette.types import ASGIApp

from gaixie.errors import UserError, check_range
from paraphrase.server.app import create_app
from paraphrase.server.service import Service

log = logging.getLogger(__name__)

_GRACE_SECONDS = 2


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. It is opened before the model loads, so that a taken port is reported at once."""
    check_range("--port", port, 0, 65535)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise UserError(f"cannot listen on {host}, port {port} ({cause}); give another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms
    return listener


def serve(service: Service, listener: socket.socket, names: Sequence[str]) -> None:
    for name in ("gaixie.progress", "paraphrase.corpus"):  # what they say of a request is for its client
        logging.getLogger(name).setLevel(logging.ERROR)
    address, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(address).is_loopback:
        log.warning("other machines can reach this server, and it asks for no password")
    url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    log.info("serving on %s, with the API described at /docs; stop with Ctrl-C", url)
    Server(create_app(service, names)).run([listener])


class Server(uvicorn.Server):
    """When told to stop, it gives open requests a moment and then closes their connections."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", access_log=False, ws="none"))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn's own timeout_graceful_shutdown prints a traceback for each request that it ends.
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()
