"""The viewer's loopback server: the page, its assets, and `POST /api/VERB`, which is one call to the facade."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from th_memory_cli.viewer.guard import ASSETS, LOOPBACK, Guard, refusal
from th_memory_core import ChangedError, InvalidInputError, Memory, NotFoundError, ThMemoryError, api
from th_memory_core.api import MAX_METADATA_BYTES, as_json, camel_case, error_line, parameters
from th_memory_hooks import hosts

# An unfinished request may not hold up Ctrl+C for longer.
_SHUTDOWN_S = 3
# None of these opens a file that the caller names.
_VERBS = (
    *("browse", "show", "review", "briefing", "handoff", "activity", "stats", "sync_status", "data_version"),
    *("conversations", "transcript", "followed_files", "followed_sections"),
    *("act", "revert", "forget_many", "forget_conversation"),
    # For users' programs. The page has no use for these, which act on a memory whatever has become of it.
    *("remember", "update", "confirm", "merge", "link", "forget"),
)
_STATUSES = ((ChangedError, 409), (NotFoundError, 404), (InvalidInputError, 400), (ThMemoryError, 503))
# The largest argument, with room for JSON's escapes.
_MAX_BODY_BYTES = 4 * MAX_METADATA_BYTES
# Not `mimetypes`: on Windows it reads the registry, which may call a module plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def serve(memory: Memory, port: int, announce: Callable[[str], None], *, opens_browser: bool) -> None:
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
        announce(guard.address())
        if opens_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(guard.address_for_once(),), daemon=True).start()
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


def application(memory: Memory) -> Starlette:
    calls = [Route(f"/api/{verb}", partial(_call, getattr(memory, verb)), methods=["POST"]) for verb in _VERBS]
    offered = {
        "types": api.MEMORY_TYPES,
        "statuses": api.STATUSES,
        "categories": api.CATEGORIES,
        "hosts": hosts.names(),
        "pinnedImportance": api.PINNED_IMPORTANCE,
        "firstLogId": api.FIRST_LOG_ID,
    }
    choices = Route("/api/choices", JSONResponse(offered), methods=["POST"])
    return Starlette(routes=[*calls, choices, *_files()], max_body_size=_MAX_BODY_BYTES)


def _files() -> list[Route]:
    """One route for each file, so that no request ever names a path."""
    return [
        Route(
            "/" if file.name == "index.html" else ASSETS + file.name,
            Response(file.read_bytes(), media_type=media_type),
            methods=["GET"],
        )
        for file in files("th_memory_cli.viewer").joinpath("static").iterdir()
        if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
    ]


async def _call(verb: Callable[..., object], request: Request) -> Response:
    names = {camel_case(parameter.name): parameter.name for parameter in parameters(verb)}
    try:
        arguments = {names.get(name, name): value for name, value in (await _arguments(request)).items()}
        return JSONResponse(as_json(await run_in_threadpool(partial(verb, **arguments)), revisions=True))
    except ThMemoryError as error:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        return refusal(status, error_line(error, lambda name: name.replace("_", " ")))


async def _arguments(request: Request) -> dict[str, Any]:
    try:
        arguments = await request.json()
    except (ValueError, RecursionError, ClientDisconnect):
        arguments = None
    if not isinstance(arguments, dict) or not all(name.isidentifier() for name in arguments):
        raise InvalidInputError("the body must be a JSON object of named arguments")
    return arguments
