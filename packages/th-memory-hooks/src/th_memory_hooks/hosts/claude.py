"""Claude Code."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.user_folder("CLAUDE_CONFIG_DIR", ".claude")


def _conversation(payload: Payload) -> tuple[str, str] | None:
    # Cursor runs Claude Code's hooks as well as its own, which would capture everything twice.
    return None if "cursor_version" in payload else hosts.session_and_cwd(payload)


HOST = hosts.Host(
    name="claude",
    title="Claude Code",
    folder=FOLDER,
    program="claude",
    events={
        "SessionStart": events.start,  # Also follows a compaction, whose own events cannot inject.
        "SubagentStart": events.subagent,
        "UserPromptSubmit": events.prompt,
        "PostToolUse": events.success,
        "PostToolUseFailure": events.failure,
        "SessionEnd": events.end,
    },
    conversation=_conversation,
    reply=hosts.additional_context,
    server=hosts.ServerSlot(
        file=hosts.SettingsFile(
            path=os.path.join(hosts.user_folder("CLAUDE_CONFIG_DIR"), ".claude.json"), dialect="json"
        ),
        options={"alwaysLoad": True},
    ),
    hooks=hosts.HookSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="json"),
        off_switches={("disableAllHooks",): True},
    ),
)
