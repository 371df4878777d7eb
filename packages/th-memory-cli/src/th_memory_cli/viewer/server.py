"""Running the viewer on a loopback port until it is interrupted."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from th_memory_cli.viewer.guard import LOOPBACK, Guard
from th_memory_cli.viewer.routes import application
from th_memory_core import InvalidInputError, Memory

# An unfinished request may not hold up Ctrl+C for longer.
_SHUTDOWN_S = 3


def serve(memory: Memory, port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the address once the port takes connections."""
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        guard = Guard(application(memory), port=listener.getsockname()[1], token=secrets.token_urlsafe(24))
        # No access log: it would hold the token.
        config = uvicorn.Config(
            guard,
            lifespan="off",
            ws="none",
            workers=1,
            proxy_headers=False,
            access_log=False,
            log_level="error",
            timeout_graceful_shutdown=_SHUTDOWN_S,
        )
        announce(f"http://{LOOPBACK}:{guard.port}/?token={guard.token}")
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]  # `os.strerror` does not know Windows' socket errors.
        raise InvalidInputError(f"cannot listen on port {port} ({reason}); `port` 0 picks a free one") from None
    # asyncio leaves Nagle's algorithm on for such a socket, which would hold each reply back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
