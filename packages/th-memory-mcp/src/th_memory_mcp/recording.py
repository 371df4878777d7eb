"""The SDK's replies to the handshake and the lists, kept on disk so that the next start can give them at once.

A recording names the source files that produced it, and is ignored once one of them changes. That holds for an upgrade
and for an edit in a development install alike.
"""

import json
import os
import sys
import time
import zlib
from contextlib import suppress
from typing import Any

Message = dict[str, Any]
Replies = dict[str, Any]
"""Results, by `key`."""

_LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
_PACKAGES = ("th_memory_mcp", "th_memory_core", "mcp", "mcp_types", "pydantic", "pydantic_core")
_VERSION, _CLIENT, _CAPABILITIES = (
    f"io.modelcontextprotocol/{name}" for name in ("protocolVersion", "clientInfo", "clientCapabilities")
)
_INSTALLATION = [sys.version, *sys.path]
_STARTED_NS = time.time_ns()


def requests(version: str, *, stateless: bool) -> list[Message]:
    """Return what there is to record of one connection."""
    client = {"name": "th-memory", "version": "0"}
    if stateless:
        envelope = {"_meta": {_VERSION: version, _CLIENT: client, _CAPABILITIES: {}}}
        calls: Message = dict.fromkeys(("server/discover", *_LISTS), envelope)
    else:
        hello = {"protocolVersion": version, "clientInfo": client, "capabilities": {}}
        calls = {"initialize": hello} | {method: {} for method in ("ping", *_LISTS)}
    return [{"jsonrpc": "2.0", "id": method, "method": method, "params": params} for method, params in calls.items()]


def key(request: Message, opening: Message) -> str | None:
    """Name the reply to a plain request, on a connection that began with `opening`. Others are for the SDK to judge."""
    protocol, stated = _protocol(opening), _protocol(request)
    params = request.get("params", {})
    if not protocol or not isinstance(params, dict) or not isinstance(meta := params.get("_meta", {}), dict):
        return None
    if request["method"] == "initialize":
        is_plain = request is opening
    elif opening["method"] == "initialize":
        is_plain = params.keys() <= {"_meta"} and meta.keys() <= {"progressToken"}
    else:
        is_plain = params.keys() == {"_meta"} and stated == protocol
    return f"{protocol} {request['method']}" if is_plain else None


def load() -> Replies:
    """Return nothing if the recording is missing, damaged or out of date."""
    with suppress(OSError, ValueError), open(_path(), "rb") as file:
        checksum, content = int(file.readline()), file.read()
        if checksum == zlib.crc32(content):
            recorded = json.loads(content)
            if recorded["installation"] == _INSTALLATION and all(
                _stamp(path) == stamp for path, stamp in recorded["sources"].items()
            ):
                return dict(recorded["replies"])
    return {}


def can_save() -> bool:
    folder = os.path.dirname(_path())
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.access(folder, os.W_OK)


def save(replies: Replies) -> None:
    """A failure only makes the next start slower."""
    from th_memory_core.system import whole_files  # Here, so that a start from the recording does not pay for it.

    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in _PACKAGES]
    paths = [path for module in modules if (path := getattr(module, "__file__", None))]
    with suppress(OSError):
        sources = {path: _stamp(path) for path in paths}
        # An upgrade under a starting server would pair the old replies with the new files.
        if any(_STARTED_NS < os.stat(path).st_mtime_ns < time.time_ns() for path in paths):
            return
        content = json.dumps({"installation": _INSTALLATION, "sources": sources, "replies": replies}).encode()
        with whole_files.writing(_path(), durable=False) as file:
            file.write(b"%d\n%b" % (zlib.crc32(content), content))


def discard() -> None:
    """Delete this installation's recording, and the folder unless another installation uses it."""
    with suppress(OSError):
        os.unlink(_path())
    with suppress(OSError):
        os.rmdir(os.path.dirname(_path()))


def _protocol(request: Message) -> str | None:
    match request:
        case {
            "method": "initialize",
            "params": {
                "protocolVersion": str(version),
                "clientInfo": {"name": str(), "version": str()},
                "capabilities": dict(),
            },
        }:
            return f"handshake {version}"
        case {"method": method, "params": {"_meta": dict(meta)}} if method != "initialize":
            match meta.get(_VERSION), meta.get(_CLIENT), meta.get(_CAPABILITIES):
                case str(version), None | {"name": str(), "version": str()}, dict():
                    return f"stateless {version}"
    return None


def _stamp(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_mtime_ns, status.st_size]


def _path() -> str:
    if sys.platform == "win32":
        folder = os.path.join(os.environ.get("LOCALAPPDATA") or "~/AppData/Local", "th-memory", "cache")
    elif sys.platform == "darwin":
        folder = "~/Library/Caches/th-memory"
    else:
        configured = os.environ.get("XDG_CACHE_HOME", "")
        folder = os.path.join(configured if os.path.isabs(configured) else "~/.cache", "th-memory")
    return os.path.join(os.path.expanduser(folder), f"server-{zlib.crc32(os.fsencode(sys.prefix)):08x}")
