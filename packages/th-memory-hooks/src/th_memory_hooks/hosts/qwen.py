"""Qwen Code."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts, launches, tools
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("qwen")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="json with comments")
# It adds what hooks reply to the prompt, inside this.
CONTEXT_TAG = "qwen:user-prompt-submit-context"


def _start(payload: Payload) -> events.Event:
    # Our reply goes into the system prompt, which a resumed conversation builds anew and a compacted one keeps.
    if payload.get("source") == "compact":
        return events.compacted_silently(payload)
    return events.start(payload).replace(moment="start")


def _prompt(payload: Payload) -> events.Event | None:
    # The event also fires after every tool call, with an empty `prompt` and nothing submitted.
    key = "submitted_prompt" if "submitted_prompt" in payload else "prompt"
    event = events.prompt(payload, key)
    if not (event and (words := without_context(event.text))):
        return None
    # If nothing was submitted, it was scheduled or continued by the host, or else typed in Vim mode.
    return event.replace(text=words, author="unknown" if key == "prompt" else "user")


def without_context(prompt: str) -> str:
    words = events.without_blocks(prompt, CONTEXT_TAG).strip()
    return "" if words.startswith(f"<{CONTEXT_TAG}>") else words


def _subagent(payload: Payload) -> events.Event | None:
    """Our reply reaches only an agent whose definition has a place for it, which the built-in ones lack."""
    has_place = b"${hook_context}" in hosts.agent_definition("qwen", payload, text(payload, "agent_type"))
    return events.subagent(payload) if has_place else None


def _of_any_agent(payload: Payload, event: events.Event | None) -> events.Event | None:
    """A tool's event names no type, but an agent's id starts with that. A fork has its parent's briefing."""
    agent_id = text(payload, "agent_id")
    return event.replace(may_brief=True) if event and agent_id and not agent_id.startswith("fork-") else event


def _is_headless(payload: Payload) -> bool:
    """Versions that tell hooks the session in a variable also keep a file beside an interactive one's transcript."""
    transcript = text(payload, "transcript_path")
    if not transcript or os.environ.get("QWEN_CODE_SESSION_ID") != text(payload, "session_id"):
        return bool(launches.headless("qwen"))
    if os.path.exists(f"{transcript.removesuffix('.jsonl')}.runtime.json"):
        return False
    launch = launches.of("qwen")
    return not (launch and launch.has(launches.EDITOR_FLAGS))


def _failure(payload: Payload) -> events.Event | None:
    error = text(payload, "error")
    if error.startswith("Command: "):  # The shell's report repeats the command, and labels every field, empty or not.
        lines = error.partition("\nOutput: ")[2].split("\n")
        kept = (line for line in lines if not line.endswith(": (none)") and not line.startswith("Process Group PGID"))
        payload = {**payload, "error": "\n".join(kept) or error}
    return tools.failure(payload, tools.exit_status(error.rpartition("\nExit Code: ")[2]))


HOST = hosts.Host(
    name="qwen",
    events={
        "SessionStart": _start,
        "SubagentStart": _subagent,
        "UserPromptSubmit": _prompt,
        "PreToolUse": tools.before,
        "PostToolUse": lambda payload: _of_any_agent(payload, tools.success(payload)),
        "PostToolUseFailure": lambda payload: _of_any_agent(payload, _failure(payload)),
        "Stop": events.turn_end,
        "SessionEnd": events.end,
    },
    conversation=hosts.conversation,
    reply=lambda payload, reply: hosts.claude_reply(payload, hosts.for_escaping(reply)),
    is_headless=_is_headless,
    shows_notice=lambda payload: payload.get("hook_event_name") == "Stop",
    server=hosts.ServerSlot(file=SETTINGS, former_options={"alwaysLoadTools": True}),
    always_loaded=hosts.ToolList(file=SETTINGS, path=("tools", "visible"), spelling="mcp__{server}__{tool}"),
    hooks=hosts.HookSlot(
        file=SETTINGS,
        matchers={"PreToolUse": "^(run_shell_command|monitor|write_file|edit|notebook_edit)$"},
        later_events=("SubagentStart", "PreToolUse", "Stop"),
        windows="powershell if named",  # It would be cmd, to which Qwen Code cannot pass a quotation mark.
    ),
    approvals=hosts.ToolList(file=SETTINGS, path=("permissions", "allow"), spelling="mcp__{server}__{tool}"),
    off_switches=(
        hosts.OffSwitch(file=SETTINGS, path=("disableAllHooks",), when="true", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "allowed"), when="omits us", stops="server"),
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "excluded"), when="names us", stops="server"),
        hosts.OffSwitch(file=SETTINGS, path=("permissions", "deny"), when="names us", stops="server"),
    ),
)
