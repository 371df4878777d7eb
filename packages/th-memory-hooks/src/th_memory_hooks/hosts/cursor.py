"""Cursor. Everything here follows its documentation: the host itself has not been run."""

from __future__ import annotations

import json
import os

from th_memory_hooks import events, hosts
from th_memory_hooks.payload import field, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = os.path.abspath(os.path.expanduser("~/.cursor"))


def _conversation(payload: Payload) -> tuple[str, str]:
    # User-level hooks run in ~/.cursor, so only the workspace tells the project.
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    if root[2:3] == ":":  # Windows paths arrive as /c:/code.
        root = root.removeprefix("/")
    return text(payload, "conversation_id") or text(payload, "session_id"), root


def _prompt(payload: Payload) -> events.Event | None:
    event = events.prompt(payload)
    return event and event.replace(inject=False)


def _success(payload: Payload) -> events.Event | None:
    # A command that ran to its end is a successful tool call, whatever it exited with.
    try:
        result = json.loads(text(payload, "tool_output"))
    except (ValueError, RecursionError):
        result = None
    error = "\n".join(filter(None, (text(result, key) for key in ("stdout", "stderr", "output"))))
    return events.tool_call(payload, error=error if field(result, "exitCode") else None)


def _failure(payload: Payload) -> events.Event | None:
    return events.failure({**payload, "error": payload.get("error_message")})


def _reply(event: str, context: str) -> Payload:
    if event == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": context} if context else {}


HOST = hosts.Host(
    name="cursor",
    title="Cursor",
    folder=FOLDER,
    program="cursor",
    events={
        "sessionStart": events.start,
        "beforeSubmitPrompt": _prompt,
        "postToolUse": _success,
        "postToolUseFailure": _failure,
        "preCompact": events.compacted_silently,
        "sessionEnd": events.end,
    },
    conversation=_conversation,
    reply=_reply,
    server=hosts.ServerSlot(file=hosts.SettingsFile(path=os.path.join(FOLDER, "mcp.json"), dialect="jsonc")),
    hooks=hosts.HookSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "hooks.json"), dialect="jsonc"),
        grouped=False,
        required={"version": 1},
        powershell=True,
    ),
)
