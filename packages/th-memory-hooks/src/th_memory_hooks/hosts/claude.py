"""Claude Code."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts, tools
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("claude")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="json")


def _conversation(payload: Payload) -> hosts.Conversation | None:
    # Cursor and Copilot can run Claude Code's hooks as well as their own, which would capture everything twice.
    is_copilot = "timestamp" in payload and "CLAUDE_CODE_ENTRYPOINT" not in os.environ
    return None if is_copilot or "cursor_version" in payload else hosts.conversation(payload, "CLAUDE_PROJECT_DIR")


def _prompt(payload: Payload) -> events.Event | None:
    source = payload.get("source") or "user"
    if source not in ("user", "sdk") or not (event := events.prompt(payload)):
        return None
    return event.replace(author=events.headless_author(event.text)) if source == "sdk" or _is_headless() else event


def _is_headless() -> bool:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _failure(payload: Payload) -> events.Event | None:
    return tools.failure(payload, tools.exit_status(text(payload, "error").removeprefix("Exit code ")))


HOST = hosts.Host(
    name="claude",
    events={
        "SessionStart": events.start,  # Also follows a compaction, whose own events cannot inject.
        "SubagentStart": events.subagent,
        "UserPromptSubmit": _prompt,
        "PreToolUse": tools.before,
        "PostToolUse": tools.success,
        "PostToolUseFailure": _failure,
        "Stop": events.turn_end,
        "SessionEnd": events.end,
    },
    conversation=_conversation,
    reply=hosts.claude_reply,
    shows_notice=lambda payload: not (payload.get("agent_id") or _is_headless()),
    server=hosts.ServerSlot(
        file=hosts.SettingsFile(
            path=os.path.join(hosts.user_folder("CLAUDE_CONFIG_DIR"), ".claude.json"), dialect="json"
        ),
        options={"alwaysLoad": True},
    ),
    hooks=hosts.HookSlot(
        file=SETTINGS,
        matchers={"PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"},
        shell="sh",
        windows="no shell",  # It would be Git Bash or PowerShell, and no quoted line suits both.
    ),
    approvals=hosts.ApprovalSlot(file=SETTINGS, path=("permissions", "allow"), spelling="mcp__{server}__{tool}"),
    off_switches=(
        hosts.OffSwitch(file=SETTINGS, path=("disableAllHooks",), when="true", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("permissions", "deny"), when="names us", stops="server"),
    ),
)
