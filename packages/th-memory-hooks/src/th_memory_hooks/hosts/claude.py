"""Claude Code."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts, tools
from th_memory_hooks.payload import field, file_tail, loads, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("claude")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="json")
# Where a project keeps the scheduled prompts that outlast their conversation.
TASKS_FILE, MAX_TASKS_BYTES = os.path.join(".claude", "scheduled_tasks.json"), 1 << 20


def _conversation(payload: Payload) -> hosts.Conversation | None:
    # Cursor and Copilot can run Claude Code's hooks as well as their own, which would capture everything twice.
    is_copilot = "timestamp" in payload and "CLAUDE_CODE_ENTRYPOINT" not in os.environ
    return None if is_copilot or "cursor_version" in payload else hosts.conversation(payload, "CLAUDE_PROJECT_DIR")


def _prompt(payload: Payload) -> events.Event | None:
    source = payload.get("source")
    if source not in (None, "", "user", "sdk") or not (event := events.prompt(payload)):
        return None
    if source:
        return event
    return None if event.text in _lasting_tasks(payload) else event.replace(maybe_scheduled=True)


def _lasting_tasks(payload: Payload) -> tuple[str, ...]:
    """They may come before any turn of this conversation has ended."""
    project = os.environ.get("CLAUDE_PROJECT_DIR") or text(payload, "cwd")
    content = file_tail(os.path.join(project, TASKS_FILE), MAX_TASKS_BYTES)
    try:
        return _prompts_of(content and field(loads(content.decode()), "tasks")) or ()
    except (ValueError, RecursionError):
        return ()


def _subagent(payload: Payload) -> events.Event | None:
    """A fork has its parent's whole conversation, and so the briefing."""
    return None if payload.get("agent_type") == "fork" else events.subagent(payload)


def _turn_end(payload: Payload) -> events.Event | None:
    event = events.turn_end(payload)
    return event and event.replace(scheduled=_prompts_of(payload.get("session_crons")))


def _prompts_of(tasks: object) -> tuple[str, ...] | None:
    return tuple(events.typed(text(task, "prompt")) for task in tasks) if isinstance(tasks, list) else None


def _is_headless(payload: Payload) -> bool:
    return payload.get("source") == "sdk" or os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _failure(payload: Payload) -> events.Event | None:
    return tools.failure(payload, tools.exit_status(text(payload, "error").removeprefix("Exit code ")))


HOST = hosts.Host(
    name="claude",
    events={
        "SessionStart": events.start,  # Also follows a compaction, whose own events cannot inject.
        "SubagentStart": _subagent,
        "UserPromptSubmit": _prompt,
        "PreToolUse": tools.before,
        "PostToolUse": tools.success,
        "PostToolUseFailure": _failure,
        "Stop": _turn_end,
        "SessionEnd": events.end,
    },
    conversation=_conversation,
    reply=hosts.claude_reply,
    is_headless=_is_headless,
    shows_notice=lambda payload: not (payload.get("agent_id") or _is_headless(payload)),
    server=hosts.ServerSlot(
        file=hosts.SettingsFile(
            path=os.path.join(hosts.user_folder("CLAUDE_CONFIG_DIR"), ".claude.json"), dialect="json"
        ),
        former_options={"alwaysLoad": True},  # The server now marks single tools.
    ),
    hooks=hosts.HookSlot(
        file=SETTINGS,
        matchers={"PreToolUse": "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit"},
        later_events=("PreToolUse", "Stop"),
        shell="sh",
        windows="no shell",  # It would be Git Bash or PowerShell, and no quoted line suits both.
    ),
    approvals=hosts.ToolList(file=SETTINGS, path=("permissions", "allow"), spelling="mcp__{server}__{tool}"),
    off_switches=(
        hosts.OffSwitch(file=SETTINGS, path=("disableAllHooks",), when="true", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("permissions", "deny"), when="names us", stops="server"),
    ),
)
