"""Starting the MCP server as a host would, and asking for its tools."""

import json
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

from th_memory_core.errors import ThMemoryError

# Most hosts give a server this long to start.
TIMEOUT_S = 30
INITIALIZE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "th-memory doctor", "version": "1"},
}


class HandshakeError(ThMemoryError):
    """The server does not behave as hosts need it to."""


def warm_up(server: str) -> None:
    """A server's first start after an installation is slow, and some hosts would not wait for its tools."""
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run([server], input=b"", capture_output=True, timeout=TIMEOUT_S, check=False)


def tool_names(argv: Sequence[str]) -> list[str]:
    try:
        server = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    except OSError as error:
        raise HandshakeError(f"it cannot be started: {error.strerror}") from None
    assert server.stdin
    assert server.stdout
    watchdog = threading.Timer(TIMEOUT_S, server.kill)
    watchdog.start()
    try:
        with server:  # Leaving closes its stdin, on which it must exit.
            _send(server.stdin, id=1, method="initialize", params=INITIALIZE)
            _result(server.stdout, 1)
            _send(server.stdin, method="notifications/initialized")
            _send(server.stdin, id=2, method="tools/list")
            return [tool["name"] for tool in _result(server.stdout, 2)["tools"]]
    except OSError:
        raise HandshakeError("it exited without answering") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise HandshakeError("its answer is not MCP") from None
    finally:
        watchdog.cancel()


def _send(stream: IO[bytes], **message: object) -> None:
    stream.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    stream.flush()


def _result(stream: IO[bytes], request_id: int) -> Any:
    for message in map(json.loads, stream):
        if message.get("id") == request_id and "method" not in message:
            return message["result"]
    raise HandshakeError(f"it exited, or did not answer within {TIMEOUT_S} seconds")
