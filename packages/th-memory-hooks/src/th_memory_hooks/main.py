"""`th-memory-hook HOST [--db PATH]`: one event in on stdin, the text for the model out on stdout.

It exits 0 whatever happens, because hosts take other codes as an order to block the user's prompt. What went wrong is
recorded for `th-memory doctor`.
"""

from __future__ import annotations

import gc
import os
import sys

from th_memory_hooks import hosts, payload, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from th_memory_hooks.events import Event

USAGE = "usage: th-memory-hook HOST [--db PATH] < payload.json\n`th-memory setup` makes coding hosts run this command."


class UsageError(Exception):
    """The command line is wrong. The message never quotes it."""


def main() -> NoReturn:
    gc.disable()  # The process is too short to gain from collecting.
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(0)  # Also skips the interpreter's clean-up, which takes longer than a typical event.


def _run(arguments: list[str]) -> None:
    if not arguments or "--help" in arguments or "-h" in arguments or sys.stdin.isatty():
        print(USAGE, file=sys.stderr)
        return
    name, store_path, surplus = _parse(arguments)
    try:
        host = hosts.load(name)
    except LookupError as error:
        print(f"th-memory-hook: {error}", file=sys.stderr)
        return

    try:
        message = payload.read(sys.stdin.buffer)
        if surplus:  # Perhaps a misspelt --db, so the default store may be the wrong one.
            raise UsageError("the hook's command has an unknown argument; run `th-memory setup` again")
        reply = _answer(host, message, store_path)
    except Exception as error:
        from th_memory_core import capture

        unreadable = isinstance(error, payload.UnreadablePayloadError)
        capture.note_problem(host.name, _describe(error), store_path=store_path, unreadable=unreadable)
    else:
        if reply is not None:
            print(wire.dumps(reply))


def _parse(arguments: list[str]) -> tuple[str, str | None, list[str]]:
    """Return the host, the store's path and whatever else there is."""
    store_path, others = None, []
    remaining = iter(arguments)
    for argument in remaining:
        flag, _, value = argument.partition("=")
        if flag == "--db" and (value := value or next(remaining, "")):
            store_path = value
        else:
            others.append(argument)
    name = next((other for other in others if not other.startswith("-")), "")
    return name, store_path, [other for other in others if other != name]


def _answer(host: hosts.Host, message: payload.Payload, store_path: str | None) -> payload.Payload | None:
    if (conversation := host.conversation(message)) is None:
        return None
    name = payload.text(message, "hook_event_name")
    if not name:
        raise payload.UnreadablePayloadError('the payload has no "hook_event_name"')
    event = host.events[name](message) if name in host.events else None
    return host.reply(name, _capture(event, host.name, *conversation, store_path) if event else "")


def _capture(event: Event, host: str, session_id: str, directory: str, store_path: str | None) -> str:
    from th_memory_core import capture  # Here, so that an event which we ignore does not pay for it.

    conversation = capture.Session(host=host, session_id=session_id, directory=directory or None, store_path=store_path)
    match event.moment:
        case "start" | "resume":
            return capture.start(conversation, resumed=event.moment == "resume", inject=event.inject).context
        case "subagent":
            return capture.briefing(conversation).context
        case "prompt":
            return capture.prompt(conversation, event.text, event_id=event.id, inject=event.inject).context
        case "success":
            return capture.tool_succeeded(conversation, event.tool, event.subject, event_id=event.id).context
        case "failure":
            return capture.tool_failed(conversation, event.tool, event.subject, event.text, event_id=event.id).context
        case "end":
            capture.end(conversation)
            return ""


def _describe(error: Exception) -> str:
    """Only our own messages are known to be free of captured text. For the others, say what was raised and where."""
    from th_memory_core.errors import ThMemoryError

    if isinstance(error, ThMemoryError | UsageError | payload.UnreadablePayloadError):
        return str(error)
    import traceback

    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"unexpected {type(error).__name__} in {os.path.basename(place.filename)}, line {place.lineno}"
