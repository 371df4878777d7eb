"""Trial runs of what a host starts: the hook, with an event that stores nothing, and the server, for its tools."""

import json
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

from th_memory_core import __version__
from th_memory_core.errors import ThMemoryError
from th_memory_hooks.dispatch import PROBE

# The hosts are told to wait this long.
_HOOK_TIMEOUT_S = 10
_ECHO = "ทดสอบ"
# Most hosts give a server this long to start.
_SERVER_TIMEOUT_S = 30
_INITIALIZE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "th-memory doctor", "version": "1"},
}


def hook_fault(process: Sequence[str] | str) -> str | None:
    """Say what went wrong, if anything. A string is a line for the system's shell."""
    payload = json.dumps({"hook_event_name": PROBE, "echo": _ECHO}, ensure_ascii=False).encode()
    try:
        done = subprocess.run(
            process,
            shell=isinstance(process, str),
            input=payload,
            capture_output=True,
            timeout=_HOOK_TIMEOUT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"it did not answer within {_HOOK_TIMEOUT_S} seconds"
    except (OSError, ValueError) as error:
        return f"it cannot be started: {getattr(error, 'strerror', None) or error}"
    try:
        reply = json.loads(done.stdout)
        version, echo = reply["version"], reply["echo"]
    except (ValueError, TypeError, KeyError):
        if done.stdout.strip() not in (b"", b"{}"):
            return "something prints before it, such as a shell profile, so the host cannot read its replies"
        complaint = done.stderr.decode(errors="replace").strip().splitlines()
        return (
            f"it said: {complaint[-1][:200]}"
            if complaint
            else "it gave no answer, so it may be an older installation's"
        )
    if version != __version__:
        return f"it belongs to version {version}, not {__version__}"
    return None if echo == _ECHO else "the shell garbles text that is not ASCII"


class HandshakeError(ThMemoryError):
    """The server does not behave as hosts need it to."""


def warm_up(server: str) -> None:
    """A server's first start after an installation is slow, and some hosts would not wait for its tools."""
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run([server], input=b"", capture_output=True, timeout=_SERVER_TIMEOUT_S, check=False)


def tool_names(argv: Sequence[str]) -> list[str]:
    try:
        server = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    except OSError as error:
        raise HandshakeError(f"it cannot be started: {error.strerror}") from None
    assert server.stdin
    assert server.stdout
    watchdog = threading.Timer(_SERVER_TIMEOUT_S, server.kill)
    watchdog.start()
    try:
        with server:  # Leaving closes its stdin, on which it must exit.
            _send(server.stdin, id=1, method="initialize", params=_INITIALIZE)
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
    raise HandshakeError(f"it exited, or did not answer within {_SERVER_TIMEOUT_S} seconds")
