"""GitHub Copilot CLI. The agent in VS Code reads the same hooks; for it, this follows the documentation only."""

from __future__ import annotations

import os
import time

from th_memory_hooks import events, hosts, launches, tools
from th_memory_hooks.payload import field, file_tail, json_line, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.hook import Reply
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("copilot")
HOOKS = hosts.SettingsFile(path=os.path.join(FOLDER, "hooks", "th-memory.json"), dialect="json")
SETTINGS = hosts.SettingsFile(path=os.path.join(FOLDER, "settings.json"), dialect="jsonc")
# The answer is among the last records of the transcript when the turn ends.
TRANSCRIPT_TAIL_BYTES = 1 << 18
# The transcript is written a moment late.
FLUSH_WAIT_S, FLUSH_POLL_S = 0.5, 0.025
STOP_HOOK = b'"hookType":"agentStop"'
MESSAGES = (b'{"type":"assistant.message"', b'{"type":"session.task_complete"', b'{"type":"user.message"')


def _conversation(payload: Payload) -> hosts.Conversation:
    found = hosts.conversation(payload, "COPILOT_PROJECT_DIR")
    return found.replace(id=text(payload, "parent_agent_id") or found.id, started_in=found.directory)


def _start(payload: Payload) -> events.Event:
    # The CLI runs this hook and that of the first prompt at once, and both would bring the briefing.
    is_prompted = "COPILOT_HOOK_DIR" in os.environ and events.typed(text(payload, "initial_prompt"))
    return events.Event(moment="resume", inject=False) if is_prompted else events.start(payload)


def _prompt(payload: Payload) -> events.Event | None:
    # The payload of SubagentStart does not name its event, so a subagent is briefed at its prompt.
    if payload.get("agent_id"):
        return events.subagent(payload)
    event = events.prompt(payload)
    return None if not event or event.text == events.typed(_stop_reason(text(payload, "session_id"))) else event


def _stop_reason(session_id: str) -> str:
    """Return what a hook answered to the last turn's end. If it said to go on, that comes back as a prompt."""
    transcript = os.path.join(FOLDER, "session-state", os.path.basename(session_id), "events.jsonl")
    tail = _flushed_tail(transcript, is_stopping=False)
    before, found, rest = tail.rpartition(STOP_HOOK)
    if not found:
        return ""
    return text(json_line(before.rpartition(b"\n")[2] + found + rest), "data", "output", "reason")


def _success(payload: Payload) -> events.Event:
    output, status = shell_outcome(text(payload, "tool_result", "text_result_for_llm"))
    if text(payload, "tool_name").lower() not in tools.SHELLS:
        status = None
    return tools.after(payload, error=output if status else None, exit_status=status)


def shell_outcome(result: str) -> tuple[str, int | None]:
    """A command that ran to its end is a successful tool call, and the last line of its result has the exit status."""
    output, _, last_line = result.rstrip().rpartition("\n")
    written = last_line.removesuffix(">").rpartition(" exit code ")[2]
    return output, tools.exit_status(written) if last_line.startswith("<") else None


def _turn_end(payload: Payload) -> events.Event | None:
    event = events.turn_end(payload)
    return event and event.replace(text=_last_answer(text(payload, "transcript_path")))


def _last_answer(transcript: str) -> str:
    """A subagent in the background may have written since. An answer from before the prompt is another turn's."""
    for line in reversed(_flushed_tail(transcript, is_stopping=True).split(b"\n")):
        record = json_line(line) if line.startswith(MESSAGES) else None
        if record and not field(record, "agentId"):
            if field(record, "type") == "user.message":
                break
            if words := text(record, "data", "content") or text(record, "data", "summary"):
                return words
    return ""


def _flushed_tail(transcript: str, *, is_stopping: bool) -> bytes:
    """Wait until the transcript shows the Stop hooks running, or done. Else an earlier turn would pass for the last."""
    deadline = time.monotonic() + FLUSH_WAIT_S
    while "COPILOT_HOOK_DIR" in os.environ and time.monotonic() < deadline:
        tail = file_tail(transcript, TRANSCRIPT_TAIL_BYTES)
        if tail.rpartition(STOP_HOOK)[2].startswith(b',"input"') == is_stopping:
            return tail
        time.sleep(FLUSH_POLL_S)
    return b""


def _reply(payload: Payload, reply: Reply) -> list[Payload]:
    # The CLI looks for the context at the top, and VS Code where Claude Code does.
    lines = [
        line | hosts.without_blanks(additionalContext=reply.context) for line in hosts.claude_reply(payload, reply)
    ]
    # The CLI ignores `systemMessage`, and VS Code takes only one line.
    is_cli = "COPILOT_HOOK_DIR" in os.environ
    return [{"type": "progress", "message": reply.notice}, *lines] if is_cli and reply.notice else lines


HOST = hosts.Host(
    name="copilot",
    events={  # Spelled so, their payloads have Claude Code's fields.
        "SessionStart": _start,
        "UserPromptSubmit": _prompt,
        "PreToolUse": tools.before,
        "PostToolUse": _success,
        "PostToolUseFailure": tools.failure,
        "PreCompact": events.compacted_silently,
        "Stop": _turn_end,
        "SessionEnd": events.end,
    },
    conversation=_conversation,
    reply=_reply,
    is_headless=lambda _: bool(launches.headless("copilot")),
    server=hosts.ServerSlot(
        file=hosts.SettingsFile(path=os.path.join(FOLDER, "mcp-config.json"), dialect="jsonc"),
        options={"type": "local", "tools": ["*"], "deferTools": "never"},
    ),
    hooks=hosts.HookSlot(
        file=HOOKS,
        grouped=False,
        matchers={"PreToolUse": "Bash|Edit|Write"},
        options={"type": "command"},
        required={"version": 1},
        blocks_if_missing=True,
    ),
    off_switches=(
        hosts.OffSwitch(file=HOOKS, path=("disableAllHooks",), when="true", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("disableAllHooks",), when="true", stops="hooks"),
        hosts.OffSwitch(file=SETTINGS, path=("disabledMcpServers",), when="names us", stops="server"),
    ),
)
