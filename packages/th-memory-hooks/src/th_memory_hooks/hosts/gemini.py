"""Gemini CLI."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = os.path.join(hosts.user_folder("GEMINI_CLI_HOME"), ".gemini")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="jsonc")


def _tool_call(payload: Payload) -> events.Event | None:
    response = payload.get("tool_response")
    error = text(response, "error", "message") or None
    if payload.get("tool_name") == "run_shell_command":
        error = _shell_error(text(response, "llmContent")) or error
    return events.tool_call(payload, error=error)


def _shell_error(report: str) -> str | None:
    """The report ends with labelled lines, and names the exit code only if it is not 0."""
    report = report.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    lines = report.removeprefix("Output: ").split("\n")
    while lines and lines[-1].startswith(("Process Group PGID: ", "Background PIDs: ", "Signal: ")):
        lines.pop()
    failed = lines and lines[-1].startswith("Exit Code: ") and lines[-1] != "Exit Code: 0"
    return "\n".join(lines) if failed else None


def _compress(payload: Payload) -> events.Event | None:
    # The "auto" trigger fires before every model call, whether or not anything is compressed.
    return events.compacted_silently(payload) if payload.get("trigger") == "manual" else None


HOST = hosts.Host(
    name="gemini",
    title="Gemini CLI",
    folder=FOLDER,
    program="gemini",
    events={
        "SessionStart": events.start,
        "BeforeAgent": events.prompt,
        "AfterTool": _tool_call,
        "PreCompress": _compress,
        "SessionEnd": events.end,
    },
    conversation=hosts.session_and_cwd,
    reply=hosts.context_for_escaping,
    server=hosts.ServerSlot(file=SETTINGS),
    hooks=hosts.HookSlot(
        file=SETTINGS,
        matchers={"PreCompress": "manual"},
        timeout=10_000,  # Milliseconds.
        powershell=True,
        blocks_if_missing=True,
        off_switches={("hooksConfig", "enabled"): False},
    ),
)
