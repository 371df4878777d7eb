"""Codex's transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from th_memory_core import PastEvent
from th_memory_hooks.hosts.codex import FOLDER, request
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import record
from th_memory_hooks.transcripts.memory_folders import MemoryFolder
from th_memory_hooks.transcripts.source import Source
from th_memory_hooks.transcripts.transcript import Events, Transcript

SHELLS = ("shell", "shell_command", "exec_command")
# A call's result for the model has its status before the output.
EXIT_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)


def _read(here: Transcript) -> Iterator[PastEvent]:
    calls: dict[str, object] = {}
    for line in here.lines("payload"):
        payload, here.at = line.get("payload"), line.get("timestamp")
        if line.get("type") != "session_meta":
            if here.parent_id:  # It may start with a copy of the conversation that it came from.
                here.session_id = text(payload, "thread_id") or here.session_id
            item = field(payload, "item") if field(payload, "type") == "item_completed" else payload
            yield from _events(here, item, calls)
        elif field(payload, "source", "subagent"):
            return
        elif not here.session_id:
            here.session_id, here.directory = text(payload, "id"), text(payload, "cwd")
            here.branch, here.headless = text(payload, "git", "branch"), field(payload, "source") in ("exec", "mcp")
            here.parent_id = text(payload, "forked_from_id")


def _events(here: Transcript, item: object, calls: dict[str, object]) -> Events:
    """Codex keeps its history as items. Before that it had events for messages, and only the model's view of calls."""
    match field(item, "type"):
        case "UserMessage" | "user_message":
            return here.prompt(request(text(item, "content") or text(item, "message")))
        case "AgentMessage" | "agent_message" | "Plan":
            return here.answer(text(item, "content") or text(item, "message") or text(item, "text"))
        case "CommandExecution":
            calls.pop(text(item, "id"), None)
            return _command(here, item, field(item, "exit_code"), text(item, "aggregated_output"))
        case "FileChange" | "patch_apply_end":
            calls.pop(text(item, "id") or text(item, "call_id"), None)
            changes = field(item, "changes")
            if isinstance(changes, dict) and (field(item, "status") == "completed" or field(item, "success")):
                return here.edit([*changes, *filter(None, (text(one, "move_path") for one in changes.values()))])
        case "function_call" if field(item, "name") in SHELLS:
            calls[text(item, "call_id")] = record(text(item, "arguments"))
        case "function_call" | "custom_tool_call" if field(item, "name") == "apply_patch":
            patch = text(item, "input") or text(record(text(item, "arguments")), "input")
            calls[text(item, "call_id")] = {"command": ["apply_patch", patch]}
        case "function_call_output" | "custom_tool_call_output" if call := calls.pop(text(item, "call_id"), None):
            return _command(here, call, *_outcome(text(item, "output")))
    return ()


def _outcome(output: str) -> tuple[object, str]:
    if wrapped := record(output):
        return field(wrapped, "metadata", "exit_code"), text(wrapped, "output")
    heading, _, rest = output.partition("\nOutput:\n")
    status = EXIT_STATUS.search(heading)
    return status and int(status[1]), rest


def _command(here: Transcript, call: object, exit_status: object, output: str) -> Events:
    """A command that is still running, or never ran, has no status."""
    if not isinstance(exit_status, int):
        return ()
    command = field(call, "cmd") or field(call, "command")
    if isinstance(command, list):
        words = list(map(str, command))
        is_script = len(words) > 2 and words[-2].lower() in ("-lc", "-c", "-command")
        command = words[-1] if is_script else " ".join(words)
    return here.call("shell", {"command": command, "workdir": field(call, "workdir")}, output if exit_status else None)


def _memory_folders(folder: Path) -> Iterator[MemoryFolder]:
    """The rest of what Codex writes there is a digest of past tasks, from all projects."""
    yield MemoryFolder(folder / "memories", None, "memory_summary.md", heading="User preferences")


SOURCE = Source(
    folder=FOLDER,
    # After a week, Codex may compress a transcript into `.jsonl.zst`.
    readers={
        f"{folder}/**/*{ending}": _read
        for folder in ("sessions", "archived_sessions")
        for ending in (".jsonl", ".jsonl.zst")
    },
    memory_folders=_memory_folders,
)
