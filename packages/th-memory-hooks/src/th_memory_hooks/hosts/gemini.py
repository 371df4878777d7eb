"""Gemini CLI."""

from __future__ import annotations

import os

from th_memory_core import times
from th_memory_hooks import events, hosts, launches, tools
from th_memory_hooks.payload import field, file_tail, json_line, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.hook import Reply
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("gemini")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="json with comments")
ENABLEMENT = hosts.SettingsFile(path=os.path.join(FOLDER, "mcp-server-enablement.json"), dialect="json")
# When a hook refuses to let a turn end, its reason comes back as a prompt. The screen and the transcript first get this
# warning, with the reason or else with any hook's line for the user.
BLOCKED = "Agent execution blocked: "
# The prompt was seen 0.4 s after the warning. A person who was stopped by a hook takes longer to type again.
CONTINUED_WITHIN_S = 3
TRANSCRIPT_TAIL_BYTES = 1 << 18
NO_ANSWER = "[no response text]"
DELEGATION, BUILT_IN_AGENTS = "invoke_agent", ("generalist", "codebase_investigator")


def _start(payload: Payload) -> events.Event:
    """The prompt of `gemini -i` may overtake this event. As on a resume, what it has brought is not owed again."""
    event = events.Event(moment="resume") if payload.get("source") == "startup" else events.start(payload)
    # A headless run would put our reply before its prompt. It would then not run that as a slash command, and would
    # leave it out of the conversation when that is resumed. So the briefing waits for the prompt's own event.
    return event.replace(inject=False) if launches.headless("gemini") else event


def _prompt(payload: Payload) -> events.Event | None:
    event = events.prompt(payload)
    return None if not event or _is_continued(payload, event.text) else event


def _is_continued(payload: Payload, words: str) -> bool:
    tail = file_tail(text(payload, "transcript_path"), TRANSCRIPT_TAIL_BYTES)
    _, answered, since = tail.rpartition(b'"type":"gemini"')
    if not answered or has_start_context(text(payload, "prompt")):
        return False
    if launch := launches.headless("gemini"):  # It warns of nothing, but takes only one prompt.
        return not launch.has(("-r", "--resume")) or words.split()[-1] not in " ".join(launch.words)
    warnings = [line for line in since.rpartition(b'"type":"user"')[2].split(b"\n") if BLOCKED.encode() in line]
    return bool(warnings) and follows_block(json_line(warnings[-1]), words, text(payload, "timestamp"))


def follows_block(warning: object, words: str, at: str) -> bool:
    """Whether a prompt is the reason of the hook that the transcript's `warning` is about."""
    if not (shown := text(warning, "content")).startswith(BLOCKED):
        return False
    if shown.removeprefix(BLOCKED).strip() == words:
        return True
    try:
        return times.epoch_s(at) - times.epoch_s(text(warning, "timestamp")) < CONTINUED_WITHIN_S
    except (ValueError, OverflowError, OSError):
        return False


def has_start_context(prompt: str) -> bool:
    """Only a headless run puts what the SessionStart hooks replied into its prompt."""
    return prompt.startswith("<hook_context>")


def _is_headless(payload: Payload) -> bool:
    return has_start_context(text(payload, "prompt")) or bool(launches.headless("gemini"))


def _before_tool(payload: Payload) -> events.Event | None:
    """A subagent has no start event, and its calls look like its parent's. So its briefing goes into its task."""
    if payload.get("tool_name") != DELEGATION:
        return tools.before(payload)
    agent_type = text(payload, "tool_input", "agent_name")
    definition = hosts.agent_definition("gemini", payload, agent_type)
    # An agent with a card runs on somebody's server, and so may one that we find no definition of.
    is_local = b"agent_card" not in definition if definition else agent_type in BUILT_IN_AGENTS
    has_task = isinstance(field(payload, "tool_input", "prompt"), str)
    return events.Event(moment="subagent", agent_type=agent_type) if is_local and has_task else None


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


def _turn_end(payload: Payload) -> events.Event | None:
    event = events.turn_end(payload, "prompt_response")
    return event.replace(text="") if event and event.text == NO_ANSWER else event


def _compress(payload: Payload) -> events.Event | None:
    # The "auto" trigger fires before every model call, whether or not anything is compressed.
    return events.compacted_silently(payload) if payload.get("trigger") == "manual" else None


def _reply(payload: Payload, reply: Reply) -> list[Payload]:
    if reply.refusal:
        return [hosts.without_blanks(decision="deny", reason=reply.refusal, systemMessage=reply.notice)]
    if reply.context and payload.get("hook_event_name") == "BeforeTool":
        task = f"{text(payload, 'tool_input', 'prompt')}\n\n{reply.context}"
        arguments = {"agent_name": text(payload, "tool_input", "agent_name"), "prompt": task}
        return [{"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": arguments}}]
    return hosts.claude_reply(payload, hosts.for_escaping(reply))


HOST = hosts.Host(
    name="gemini",
    events={
        "SessionStart": _start,
        "BeforeAgent": _prompt,
        "BeforeTool": _before_tool,
        "AfterTool": _after_tool,
        "AfterAgent": _turn_end,
        "PreCompress": _compress,
        "SessionEnd": events.end,
    },
    conversation=hosts.conversation,
    reply=_reply,
    is_headless=_is_headless,
    server=hosts.ServerSlot(file=SETTINGS),
    hooks=hosts.HookSlot(
        file=SETTINGS,
        matchers={"BeforeTool": "^(run_shell_command|write_file|replace|invoke_agent)$", "PreCompress": "manual"},
        former_matchers=(("BeforeTool", "^(run_shell_command|write_file|replace)$"),),
        later_events=("BeforeTool", "AfterAgent"),
        options={"name": "th-memory-hook"},  # Otherwise its screen shows the whole command.
        timeout=10_000,  # Milliseconds.
        blocks_if_missing=True,
    ),
    policy=os.path.join(FOLDER, "policies", "th-memory.toml"),
    former_approvals=hosts.ToolList(file=SETTINGS, path=("tools", "allowed"), spelling="mcp_{server}_{tool}"),
    off_switches=(
        hosts.OffSwitch(file=SETTINGS, path=("hooksConfig", "enabled"), when="false", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("hooksConfig", "disabled"), when="names us", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "allowed"), when="omits us", stops="server"),
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "excluded"), when="names us", stops="server"),
        hosts.OffSwitch(file=ENABLEMENT, path=("th-memory", "enabled"), when="false", stops="server"),
    ),
)
