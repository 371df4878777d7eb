"""Codex."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts, tools
from th_memory_hooks.payload import file_head, file_tail, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("codex")
CONFIG = hosts.SettingsFile(path=os.path.join(FOLDER, "config.toml"), dialect="toml")
# The transcript's first record says within this many bytes how Codex was started.
TRANSCRIPT_HEAD_BYTES = 1 << 12
# A command's record is among the last in the transcript when its hook runs, and Codex keeps up to 1 MiB of its output.
# Most are found in the shorter tail.
TRANSCRIPT_TAIL_BYTES = (1 << 16, 4 << 20)
# Used only when the transcript is silent. A wrong guess costs little: a lesson still has to match the output.
SIGNS_OF_FAILURE = ("error", "fail", "fatal", "traceback", "exception", "not found", "no such", "denied", "cannot")
# The IDE extension puts the open files and the selection before this heading.
REQUEST_HEADING = "\n## My request for Codex:"


def _conversation(payload: Payload) -> hosts.Conversation | None:
    """The agent that rewrites Codex's notes runs the hooks too. Briefed, it would copy our memories into those."""
    found, notes = hosts.conversation(payload), os.path.join(FOLDER, "memories")
    return (
        None if found.directory.endswith("memories") and found.directory in (notes, os.path.realpath(notes)) else found
    )


def _prompt(payload: Payload) -> events.Event | None:
    event = events.prompt(payload)
    return event and event.replace(text=request(event.text))


def _is_headless(payload: Payload) -> bool:
    head = file_head(text(payload, "transcript_path"), TRANSCRIPT_HEAD_BYTES)
    return b'"source":"exec"' in head.partition(b"\n")[0]


def request(prompt: str) -> str:
    return prompt.rpartition(REQUEST_HEADING)[2].strip()


def _after_tool(payload: Payload) -> events.Event:
    if payload.get("tool_name") != "Bash":
        return tools.after(payload, error=None)
    output, status = text(payload, "tool_response"), _exit_status(payload)
    failed = any(map(output.lower().__contains__, SIGNS_OF_FAILURE)) if status is None else status != 0
    return tools.after(payload, error=output if failed else None, exit_status=status)


def _exit_status(payload: Payload) -> int | None:
    """The payload has none, but the transcript does."""
    opening = f'"CommandExecution","id":"{text(payload, "tool_use_id")}"'.encode(errors="replace")
    for size in TRANSCRIPT_TAIL_BYTES:
        _, found, rest = file_tail(text(payload, "transcript_path"), size).rpartition(opening)
        if found:
            written = rest.partition(b"\n")[0].partition(b'"exit_code":')[2].partition(b",")[0].rstrip(b"}")
            return 0 if written == b"null" else tools.exit_status(written.decode(errors="replace"))
    return None


HOST = hosts.Host(
    name="codex",
    events={
        "SessionStart": events.start,
        "SubagentStart": events.subagent,
        "UserPromptSubmit": _prompt,
        "PreToolUse": tools.before,
        "PostToolUse": _after_tool,
        "Stop": events.turn_end,
        "SessionEnd": events.end,
    },
    conversation=_conversation,
    reply=hosts.claude_reply,
    is_headless=_is_headless,
    server=hosts.ServerSlot(
        file=CONFIG,
        table="mcp_servers",
        options={"omit_tools_from": ["deferred"]},
    ),
    hooks=hosts.HookSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "hooks.json"), dialect="json"),
        matchers={"PreToolUse": "Bash|apply_patch"},
        later_events=("SubagentStart", "PreToolUse", "Stop"),
        timeouts={"SessionEnd": 3},  # The most that Codex allows.
        shell=os.environ.get("SHELL", "sh"),
        trust_table=("hooks", "state"),
    ),
    off_switches=(
        hosts.OffSwitch(file=CONFIG, path=("features", "hooks"), when="false", stops="hooks"),
        hosts.OffSwitch(file=CONFIG, path=("features", "codex_hooks"), when="false", stops="hooks"),
        hosts.OffSwitch(file=CONFIG, path=("mcp_servers", "th-memory", "enabled"), when="false", stops="server"),
    ),
    advice="Start Codex, open /hooks and trust the th-memory hooks. Until then it skips them without a word.",
)
