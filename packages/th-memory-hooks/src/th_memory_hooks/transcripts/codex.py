"""Codex's transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from th_memory_hooks.hosts.codex import FOLDER, request
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Skipped, lines, record
from th_memory_hooks.transcripts.memory_folders import MemoryFolder
from th_memory_hooks.transcripts.source import Entry, Source

SHELLS = ("shell", "shell_command", "exec_command")
# A call's result for the model has its status before the output.
EXIT_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)


def _read(path: Path, skipped: Skipped) -> Iterator[Entry]:
    session = None
    commands: dict[str, object] = {}
    for line in lines(path, skipped, "payload"):
        payload = line.get("payload")
        if line.get("type") == "session_meta":
            if field(payload, "source", "subagent"):
                return
            session = session or payload
        # A fork starts with a copy of the conversation that it came from.
        session_id = (text(session, "forked_from_id") and text(payload, "thread_id")) or text(session, "id")
        here = Entry(session_id, text(session, "cwd"), line.get("timestamp"))
        is_headless = field(session, "source") in ("exec", "mcp")
        # Codex keeps its history as items. Before that it had events for prompts, and only the model's view of calls.
        event = field(payload, "item") if field(payload, "type") == "item_completed" else payload
        match field(event, "type"):
            case "UserMessage" | "user_message":
                yield from here.prompt(request(text(event, "content") or text(event, "message")), headless=is_headless)
            case "CommandExecution":
                commands.pop(text(event, "id"), None)
                yield from _command(
                    here, field(event, "command"), field(event, "exit_code"), text(event, "aggregated_output")
                )
            case "function_call" if field(event, "name") in SHELLS:
                arguments = record(text(event, "arguments"))
                commands[text(event, "call_id")] = field(arguments, "cmd") or field(arguments, "command")
            case "function_call_output" if command := commands.pop(text(event, "call_id"), None):
                yield from _command(here, command, *_outcome(text(event, "output")))
            case kind if kind == "FileChange" or field(event, "name") == "apply_patch":
                yield from here.call("apply_patch", None, None)


def _outcome(output: str) -> tuple[object, str]:
    if wrapped := record(output):
        return field(wrapped, "metadata", "exit_code"), text(wrapped, "output")
    heading, _, rest = output.partition("\nOutput:\n")
    status = EXIT_STATUS.search(heading)
    return status and int(status[1]), rest


def _command(here: Entry, command: object, exit_status: object, output: str) -> Iterator[Entry]:
    """A command that is still running, or never ran, has no status."""
    if isinstance(command, list):
        words = list(map(str, command))
        is_script = len(words) > 2 and words[-2].lower() in ("-lc", "-c", "-command")
        command = words[-1] if is_script else " ".join(words)
    if isinstance(exit_status, int):
        yield from here.call("shell", {"command": command}, output if exit_status else None)


def _memory_folders(folder: Path) -> Iterator[MemoryFolder]:
    """The rest of what Codex writes there is a digest of past tasks, from all projects."""
    yield MemoryFolder(folder / "memories", None, "memory_summary.md", heading="User preferences")


SOURCE = Source(
    folder=FOLDER,
    # The patterns also find compressed files, so that they are named as unread.
    readers={"sessions/**/*.jsonl*": _read, "archived_sessions/**/*.jsonl*": _read},
    memory_folders=_memory_folders,
)
