"""Opening the port, and serving on it until interrupted."""

import ipaddress
import logging
import socket
from collections.abc import Sequence
from typing import TYPE_CHECKING

import uvicorn

from gaixie.errors import UserError, check_range
from paraphrase.server.app import create_app

if TYPE_CHECKING:
    from paraphrase import Paraphraser

log = logging.getLogger(__name__)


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


def serve(paraphraser: "Paraphraser", listener: socket.socket, names: Sequence[str], keep: Sequence[str]) -> None:
    app = create_app(paraphraser, names, keep)
    address, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(address).is_loopback:
        log.warning("other machines can reach this server, and it asks for no password")
    url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    log.info("serving on %s, with the API described at /docs; stop with Ctrl-C", url)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])
