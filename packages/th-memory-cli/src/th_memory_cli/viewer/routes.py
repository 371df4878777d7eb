"""The page, its assets, and `POST /api/VERB`, which is one call to the facade."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from th_memory_cli.viewer.guard import ASSETS, refusal
from th_memory_core import ChangedError, InvalidInputError, Memory, NotFoundError, ThMemoryError, api
from th_memory_core.api import MAX_METADATA_BYTES, as_json, camel_case, error_line, parameters
from th_memory_hooks import hosts

# None of these names a file.
_VERBS = (
    *("browse", "show", "review", "briefing", "handoff", "activity", "stats", "sync_status", "data_version"),
    *("act", "revert", "forget_many"),
    # For users' programs. The page has no use for these, which act on a memory whatever has become of it.
    *("remember", "update", "confirm", "merge", "link", "forget"),
)
_STATUSES = ((ChangedError, 409), (NotFoundError, 404), (InvalidInputError, 400), (ThMemoryError, 503))
# The largest argument, with room for JSON's escapes.
_MAX_BODY_BYTES = 4 * MAX_METADATA_BYTES
# Not `mimetypes`: on Windows it reads the registry, which may call a module plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def application(memory: Memory) -> Starlette:
    calls = [Route(f"/api/{verb}", partial(_call, getattr(memory, verb)), methods=["POST"]) for verb in _VERBS]
    offered = {
        "types": api.MEMORY_TYPES,
        "statuses": api.STATUSES,
        "categories": api.CATEGORIES,
        "hosts": hosts.names(),
        "pinnedImportance": api.PINNED_IMPORTANCE,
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
