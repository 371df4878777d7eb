"""Cursor. Everything here follows its documentation and its SDK: the host itself has not been run."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts, launches, tools
from th_memory_hooks.payload import field, loads, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.hook import Reply
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("cursor")


def _conversation(payload: Payload) -> hosts.Conversation:
    # User-level hooks run in ~/.cursor, so only the workspace tells the project.
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    if root[2:3] == ":":  # Windows paths arrive as /c:/code.
        root = root.removeprefix("/")
    directory = text(payload, "cwd") if os.path.isabs(text(payload, "cwd")) else root
    return hosts.Conversation(
        id=text(payload, "conversation_id") or text(payload, "session_id"), directory=directory, root=root
    )


def _success(payload: Payload) -> events.Event | None:
    # A command that ran to its end is a successful tool call, whatever it exited with.
    try:
        result = loads(text(payload, "tool_output"))
    except (ValueError, RecursionError):
        result = None
    error = "\n".join(filter(None, (text(result, key) for key in ("stdout", "stderr", "output"))))
    status = tools.exit_status(field(result, "exitCode"))
    return tools.after(payload, error=error if status else None, exit_status=status)


def _failure(payload: Payload) -> events.Event | None:
    if payload.get("failure_type") == "permission_denied":  # The user or a guard said no, and nothing ran.
        return None
    return tools.failure({**payload, "error": payload.get("error_message")})


def _of_any_agent(payload: Payload, event: events.Event | None) -> events.Event | None:
    """A subagent's calls come under a new id and without a transcript, and no start or prompt comes before them."""
    return event and event.replace(may_brief=payload.get("transcript_path", "") is None)


def _reply(payload: Payload, reply: Reply) -> list[Payload]:
    event = text(payload, "hook_event_name")
    if event == "preToolUse":
        # The documentation says that the model gets `agent_message`, and the SDK gives it `user_message`.
        denial = {"permission": "deny", "user_message": reply.refusal, "agent_message": reply.refusal}
        return [denial] if reply.refusal else []
    return [hosts.without_blanks(**{"continue": event == "beforeSubmitPrompt"}, additional_context=reply.context)]


HOST = hosts.Host(
    name="cursor",
    events={
        "sessionStart": events.start,
        "beforeSubmitPrompt": events.prompt,
        "preToolUse": tools.before,
        "postToolUse": lambda payload: _of_any_agent(payload, _success(payload)),
        "postToolUseFailure": lambda payload: _of_any_agent(payload, _failure(payload)),
        "afterAgentResponse": lambda payload: events.turn_end(payload, "text"),
        "preCompact": events.compacted_silently,
        "sessionEnd": events.end,
    },
    conversation=_conversation,
    reply=_reply,
    is_headless=lambda _: bool(launches.headless("cursor-agent", ("-p", "--print"))),
    shows_notice=lambda _: False,
    server=hosts.ServerSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "mcp.json"), dialect="jsonc"), workspace="${workspaceFolder}"
    ),
    hooks=hosts.HookSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "hooks.json"), dialect="json with comments"),
        grouped=False,
        matchers={"preToolUse": "Shell|Write|Delete"},
        later_events=("preToolUse", "afterAgentResponse"),
        required={"version": 1},
        shell="sh",
    ),
)
