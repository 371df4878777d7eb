"""Qwen Code."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.user_folder("QWEN_HOME", ".qwen")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="jsonc")


def _start(payload: Payload) -> events.Event:
    # Our reply goes into the system prompt, which a resumed conversation builds anew and a compacted one keeps.
    return events.compacted_silently(payload) if payload.get("source") == "compact" else events.Event(moment="start")


def _prompt(payload: Payload) -> events.Event | None:
    # The event also fires after every tool call, with an empty `prompt` and nothing submitted.
    return events.prompt(payload, "submitted_prompt" if "submitted_prompt" in payload else "prompt")


def _failure(payload: Payload) -> events.Event | None:
    error = text(payload, "error")
    if error.startswith("Command: "):  # The shell's report repeats the command, and labels every field, empty or not.
        lines = error.partition("\nOutput: ")[2].split("\n")
        kept = (line for line in lines if not line.endswith(": (none)") and not line.startswith("Process Group PGID"))
        payload = {**payload, "error": "\n".join(kept) or error}
    return events.failure(payload)


HOST = hosts.Host(
    name="qwen",
    title="Qwen Code",
    folder=FOLDER,
    program="qwen",
    events={
        "SessionStart": _start,
        "UserPromptSubmit": _prompt,
        "PostToolUse": events.success,
        "PostToolUseFailure": _failure,
        "SessionEnd": events.end,
    },
    conversation=hosts.session_and_cwd,
    reply=hosts.context_for_escaping,
    server=hosts.ServerSlot(file=SETTINGS, options={"alwaysLoadTools": True}),
    hooks=hosts.HookSlot(file=SETTINGS, off_switches={("disableAllHooks",): True}),
)
