"""Claude Code."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from th_memory_hooks.payload import Payload

FOLDER = hosts.user_folder("CLAUDE_CONFIG_DIR", ".claude")
NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain", "toolUseResult")


def _conversation(payload: Payload) -> tuple[str, str] | None:
    # Cursor runs Claude Code's hooks as well as its own, which would capture everything twice.
    return None if "cursor_version" in payload else hosts.session_and_cwd(payload)


def _prompts(_: str, records: Iterable[Payload]) -> Iterator[hosts.PastPrompt]:
    for record in records:
        if record.get("type") == "user" and not any(map(record.get, NOT_TYPED)):
            yield hosts.PastPrompt(
                session_id=text(record, "sessionId"),
                directory=text(record, "cwd"),
                at=record.get("timestamp"),
                text=text(record, "message", "content"),
            )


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
    transcripts=hosts.Transcripts(folder=FOLDER, patterns=("projects/*/*.jsonl",), prompts=_prompts),
)
