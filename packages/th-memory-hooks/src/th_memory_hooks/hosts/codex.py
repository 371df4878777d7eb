"""Codex."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.user_folder("CODEX_HOME", ".codex")
# A command's record is among the last in the transcript when its hook runs, and Codex keeps up to 1 MiB of its output.
TRANSCRIPT_TAIL_BYTES = 4 << 20
# Used only when the transcript is silent. A wrong guess costs little: a lesson still has to match the output.
SIGNS_OF_FAILURE = ("error", "fail", "fatal", "traceback", "exception", "not found", "no such", "denied", "cannot")
# The IDE extension puts the open files and the selection before this heading.
REQUEST_HEADING = "\n## My request for Codex:"


def _prompt(payload: Payload) -> events.Event | None:
    event = events.prompt(payload)
    return event and event.replace(text=request(event.text))


def request(prompt: str) -> str:
    return prompt.rpartition(REQUEST_HEADING)[2].strip()


def _tool_call(payload: Payload) -> events.Event | None:
    output = text(payload, "tool_response")
    failed = payload.get("tool_name") == "Bash" and _command_failed(payload, output)
    return events.tool_call(payload, error=output if failed else None)


def _command_failed(payload: Payload, output: str) -> bool:
    """The payload has no exit code, but the transcript does."""
    tail = _tail(text(payload, "transcript_path"))
    start = tail.rfind(f'"CommandExecution","id":"{text(payload, "tool_use_id")}"'.encode(errors="replace"))
    record = tail[start:].partition(b"\n")[0] if start >= 0 else b""
    if exit_code := record.partition(b'"exit_code":')[2]:
        return not exit_code.startswith((b"0", b"null"))
    return any(map(output.lower().__contains__, SIGNS_OF_FAILURE))


def _tail(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - TRANSCRIPT_TAIL_BYTES, 0))
            return file.read(TRANSCRIPT_TAIL_BYTES)
    except OSError:
        return b""


HOST = hosts.Host(
    name="codex",
    title="Codex",
    folder=FOLDER,
    program="codex",
    events={
        "SessionStart": events.start,
        "UserPromptSubmit": _prompt,
        "PostToolUse": _tool_call,
        "SessionEnd": events.end,
    },
    conversation=hosts.session_and_cwd,
    reply=hosts.additional_context,
    server=hosts.ServerSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "config.toml"), dialect="toml"),
        table="mcp_servers",
        options={"omit_tools_from": ["deferred"]},
    ),
    hooks=hosts.HookSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "hooks.json"), dialect="json"),
        timeouts={"SessionEnd": 3},  # The most that Codex allows.
        powershell=True,
        trust_table=("hooks", "state"),
    ),
    advice="Start Codex, open /hooks and trust the th-memory hooks. Until then it skips them without a word.",
)
