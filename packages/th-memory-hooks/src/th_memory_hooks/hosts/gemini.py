"""Gemini CLI."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts, tools
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.hook import Reply
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("gemini")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="json with comments")
ENABLEMENT = hosts.SettingsFile(path=os.path.join(FOLDER, "mcp-server-enablement.json"), dialect="json")


def _after_tool(payload: Payload) -> events.Event:
    response = payload.get("tool_response")
    error = text(response, "error", "message") or None
    if payload.get("tool_name") == "run_shell_command" and (report := shell_error(text(response, "llmContent"))):
        return tools.after(payload, error=report, exit_status=tools.exit_status(report.rpartition("Exit Code: ")[2]))
    return tools.after(payload, error=error)


def shell_error(report: str) -> str | None:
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


def _reply(event: str, reply: Reply) -> list[Payload]:
    if reply.refusal:
        return [hosts.without_blanks(decision="deny", reason=reply.refusal, systemMessage=reply.notice)]
    return hosts.claude_reply(event, hosts.for_escaping(reply))


HOST = hosts.Host(
    name="gemini",
    events={
        "SessionStart": events.start,
        "BeforeAgent": events.prompt,
        "BeforeTool": tools.before,
        "AfterTool": _after_tool,
        "AfterAgent": lambda payload: events.turn_end(payload, "prompt_response"),
        "PreCompress": _compress,
        "SessionEnd": events.end,
    },
    conversation=hosts.conversation,
    reply=_reply,
    server=hosts.ServerSlot(file=SETTINGS),
    hooks=hosts.HookSlot(
        file=SETTINGS,
        matchers={"BeforeTool": "^(run_shell_command|write_file|replace)$", "PreCompress": "manual"},
        timeout=10_000,  # Milliseconds.
        blocks_if_missing=True,
    ),
    approvals=hosts.ApprovalSlot(file=SETTINGS, path=("tools", "allowed"), spelling="mcp_{server}_{tool}"),
    off_switches=(
        hosts.OffSwitch(file=SETTINGS, path=("hooksConfig", "enabled"), when="false", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("hooksConfig", "disabled"), when="names us", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "allowed"), when="omits us", stops="server"),
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "excluded"), when="names us", stops="server"),
        hosts.OffSwitch(file=ENABLEMENT, path=("th-memory", "enabled"), when="false", stops="server"),
    ),
)
