"""The hook's door into core: a few functions on plain values that return the text to inject, or "".

Nothing that they reach may import pydantic, click, dataclasses, pathlib, logging or ICU: each costs more than the
hook's real work. They wait under a second for a lock, then spool the event. A broken store raises `ThMemoryError`.
"""

from __future__ import annotations

from th_memory_core import settings
from th_memory_core.capture.handler import HookHandler, Session
from th_memory_core.domain.interactions import MAX_CHARACTERS, public_part
from th_memory_core.text.cleaning import cut, sanitize

__all__ = ["Session", "briefing", "end", "note_problem", "prompt", "start", "tool_failed", "tool_succeeded"]

# An error's cause is at its start or its end.
_ERROR_END_CHARACTERS = 1500
_COMMAND_CHARACTERS = 200


def start(session: Session, *, resumed: bool = False, inject: bool = True) -> str:
    """A conversation starts or was compacted. A `resumed` one still has its briefing, if it ever got one.

    With `inject` false, the next event that can inject brings the briefing.
    """
    with HookHandler(session) as visit:
        visit.begin(afresh=not resumed, brief=inject)
        visit.distill_if_overdue()
        return visit.reply() if inject else visit.defer()


def prompt(session: Session, text: str, *, event_id: str | None = None, inject: bool = True) -> str:
    """Store a prompt; return the briefing if it is owed, and the memories that bear on the prompt.

    With `inject` false, the next tool event brings them.
    """
    with HookHandler(session) as visit:
        event = visit.event("prompt", text, event_id=event_id)
        event_row = visit.begin(event, brief=inject)
        return visit.reply(prompt=event.content if event else "") if inject else visit.defer(event_row)


def tool_succeeded(session: Session, tool: str, summary: str, *, event_id: str | None = None) -> str:
    """Store a tool call; return only what an earlier event could not inject."""
    with HookHandler(session) as visit:
        visit.begin(visit.event("tool_call", f"tool={tool} {summary}", tool=tool, event_id=event_id))
        return visit.reply()


def tool_failed(session: Session, tool: str, command: str, error: str, *, event_id: str | None = None) -> str:
    """Store a failure; return the lesson that fixes it, if one does."""
    command, error = cut(_masked_ends(command), _COMMAND_CHARACTERS), _masked_ends(error)
    with HookHandler(session) as visit:
        heading = f"tool={tool} {command}\n"
        content = heading + _ends(error, (MAX_CHARACTERS["error"] - len(heading)) // 2 - 2)
        visit.begin(visit.event("error", content, tool=tool, event_id=event_id))
        return visit.reply(failure=(command, _ends(error, _ERROR_END_CHARACTERS)))


def briefing(session: Session) -> str:
    """Return the briefing for a subagent, which shares the conversation's id but not what it was shown."""
    with HookHandler(session) as visit:
        visit.begin(afresh=True, brief=True)
        return visit.reply(remember=False)


def end(session: Session) -> None:
    """Start `distill` detached."""
    from th_memory_core.capture.background import start_detached

    start_detached(settings.store_path(session.store_path))


def note_problem(host: str, message: str, *, store_path: str | None = None, unreadable: bool = False) -> None:
    """Record a fault for `doctor`, if there is anywhere to record it. Give it no captured text."""
    from contextlib import suppress

    from th_memory_core.domain import error_log

    with suppress(OSError, ValueError):
        error_log.append(settings.store_path(store_path), host, message, unreadable=unreadable)


def _masked_ends(text: str) -> str:
    """Keep far more of both ends than is ever used, so that a secret which this cuts in half is dropped later."""
    return sanitize(_ends(public_part(text), 10 * _ERROR_END_CHARACTERS))


def _ends(text: str, each: int) -> str:
    each = max(each, 1)
    return text if len(text) <= 2 * each else f"{text[:each]} … {text[-each:]}"
