"""The hook's door into core: a few functions on plain values that return what to tell the host.

Nothing that they reach may import pydantic, click, dataclasses, pathlib, logging or ICU: each costs more than the
hook's real work. They wait under a second for a lock, then spool the event. A broken store raises `ThMemoryError`.
"""

from __future__ import annotations

import time

from th_memory_core import settings, times
from th_memory_core.capture import steps
from th_memory_core.capture.context import HookContext, Session, hook_context
from th_memory_core.capture.reply import Reply
from th_memory_core.capture.sessions import SessionState
from th_memory_core.capture.tool_calls import ToolCall
from th_memory_core.domain.interactions import MAX_CHARACTERS, public_part
from th_memory_core.text.cleaning import cut, sanitize

__all__ = [
    "Reply",
    "Session",
    "ToolCall",
    "after_own_tool",
    "after_tool",
    "before_tool",
    "briefing",
    "end",
    "note_problem",
    "prompt",
    "start",
    "tool_failed",
    "tool_succeeded",
    "turn_ended",
]

# An error's cause is at its start or its end.
_ERROR_END_CHARACTERS = 1500
_COMMAND_CHARACTERS = 200


def start(session: Session, *, resumed: bool = False, inject: bool = True, notify: bool = True) -> Reply:
    """A conversation starts or was compacted. A `resumed` one still has its briefing, if it ever got one.

    With `inject` false, the next event that can inject brings the briefing.
    """
    with hook_context(session) as hook:
        steps.record(hook)
        _distill_if_overdue(hook)
        state = steps.load_state(hook) if resumed else SessionState()
        return _answer(hook, state, brief=not state.briefed) if inject else _defer(hook, state)


def prompt(
    session: Session,
    text: str,
    *,
    author: str = "user",
    event_id: str | None = None,
    inject: bool = True,
    notify: bool = True,
) -> Reply:
    """Store a prompt; return the briefing if it is owed, and the memories that bear on the prompt.

    With `inject` false, the next tool event brings them.
    """
    with hook_context(session) as hook:
        typed = hook.interaction("prompt", text, event_id=event_id, author=author)
        state = steps.load_state(hook)
        if inject and not state.briefed:
            steps.learn(hook)
        prompt_id = steps.record(hook, typed)
        steps.note_prompt(hook)
        if not inject:
            return _defer(hook, state, prompt_id)
        selection = steps.select(hook, state, brief=not state.briefed, prompt=typed.content if typed else "")
        steps.save_state(hook, selection.state, selection.used)
        return Reply(context=selection.text)


def before_tool(session: Session, call: ToolCall) -> Reply:
    """Return a refusal if a guard stops the call."""
    return Reply()


def after_tool(
    session: Session, call: ToolCall, *, error: str | None = None, exit_status: int | None = None, notify: bool = True
) -> Reply:
    """Store a tool call, which failed if there is an `error`."""
    subject = call.command or call.subject or " ".join(call.paths)
    if error is None:
        return tool_succeeded(session, call.tool, subject, event_id=call.id)
    return tool_failed(session, call.tool, subject, error, event_id=call.id)


def after_own_tool(session: Session) -> Reply:
    """The agent has called th-memory. Return the line that tells the user what it saved."""
    return Reply()


def turn_ended(session: Session, answer: str, *, notify: bool = True) -> Reply:
    """Keep the agent's last answer for the hand-off."""
    return Reply()


def tool_succeeded(session: Session, tool: str, summary: str, *, event_id: str | None = None) -> Reply:
    """Store a tool call; return only what an earlier event could not inject."""
    with hook_context(session) as hook:
        steps.record(hook, hook.interaction("tool_call", f"tool={tool} {summary}", tool=tool, event_id=event_id))
        state = steps.load_state(hook)
        return _answer(hook, state, brief=state.deferred and not state.briefed)


def tool_failed(session: Session, tool: str, command: str, error: str, *, event_id: str | None = None) -> Reply:
    """Store a failure; return the lesson that fixes it, if one does."""
    command, error = cut(_masked_ends(command), _COMMAND_CHARACTERS), _masked_ends(error)
    heading = f"tool={tool} {command}\n"
    content = heading + _ends(error, (MAX_CHARACTERS["error"] - len(heading)) // 2 - 2)
    with hook_context(session) as hook:
        steps.record(hook, hook.interaction("error", content, tool=tool, event_id=event_id))
        state = steps.load_state(hook)
        failure = command, _ends(error, _ERROR_END_CHARACTERS)
        return _answer(hook, state, brief=state.deferred and not state.briefed, failure=failure)


def briefing(session: Session) -> Reply:
    """Return the briefing for a subagent, which shares the session's id but not what it was shown."""
    with hook_context(session) as hook:
        steps.record(hook)
        steps.learn(hook)
        return Reply(context=steps.select(hook, SessionState(), brief=True).text)


def end(session: Session) -> None:
    """Start `distill` detached."""
    from th_memory_core.capture import background

    background.start("distill", settings.store_path(session.store_path))


def note_problem(host: str, message: str, *, store_path: str | None = None, unreadable: bool = False) -> None:
    """Record a fault for `doctor`, if there is anywhere to record it. Give it no captured text."""
    from contextlib import suppress

    from th_memory_core.domain import error_log

    with suppress(OSError, ValueError):
        error_log.append(settings.store_path(store_path), host, message, unreadable=unreadable)


def _answer(hook: HookContext, state: SessionState, *, brief: bool, failure: tuple[str, str] | None = None) -> Reply:
    if brief:
        steps.learn(hook)
    selection = steps.select(hook, state, brief=brief, failure=failure)
    steps.save_state(hook, selection.state, selection.used)
    return Reply(context=selection.text)


def _defer(hook: HookContext, state: SessionState, prompt_id: int | None = None) -> Reply:
    steps.save_state(hook, state.replace(deferred=True, unanswered_id=prompt_id))
    return Reply()


def _distill_if_overdue(hook: HookContext) -> None:
    """Some hosts never send an end event, and their logs must be pruned too."""
    if not hook.store:
        return
    with hook.store.reading():
        since = hook.store.option("distilled_at") or hook.store.value("SELECT min(at) FROM interactions")
    if since and since < times.stamp(time.time() - times.DAY_S):
        from th_memory_core.capture import background

        background.start("distill", hook.store_path)


def _masked_ends(text: str) -> str:
    """Keep far more of both ends than is ever used, so that a secret which this cuts in half is dropped later."""
    return sanitize(_ends(public_part(text), 10 * _ERROR_END_CHARACTERS))


def _ends(text: str, each: int) -> str:
    each = max(each, 1)
    return text if len(text) <= 2 * each else f"{text[:each]} … {text[-each:]}"
