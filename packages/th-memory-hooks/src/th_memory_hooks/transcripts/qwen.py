"""Qwen Code's transcripts."""

import os
from collections.abc import Iterator
from pathlib import Path

from th_memory_core import PastEvent
from th_memory_hooks import tools
from th_memory_hooks.hosts.qwen import FOLDER, without_context
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Record, records_at
from th_memory_hooks.transcripts.memory_folders import MemoryFolder, of_projects
from th_memory_hooks.transcripts.source import Source
from th_memory_hooks.transcripts.transcript import Transcript

# The other kinds of "user" record are notices, scheduled prompts and a goal's continuations.
TYPED = (None, "mid_turn_user_message")


def _read(here: Transcript) -> Iterator[PastEvent]:
    calls: dict[str, object] = {}
    is_template_next = False
    for record in here.lines("type"):
        if record.get("isSidechain"):
            continue
        # A fork starts with a copy of the conversation that it came from.
        here.session_id = text(record, "forkedFrom", "sessionId") or text(record, "sessionId")
        here.directory, here.at, here.branch = text(record, "cwd"), record.get("timestamp"), text(record, "gitBranch")
        if record.get("subtype") == "slash_command" and field(record, "systemPayload", "sentToModel"):
            is_template_next = True
            yield from here.prompt(text(record, "systemPayload", "rawCommand"))
        elif record.get("type") == "user" and record.get("subtype") in TYPED:
            if record.get("provenance", "real_user") == "real_user" and not is_template_next:
                words = text(record, "systemPayload", "displayText") or text(record, "message", "parts")
                yield from here.prompt(without_context(words))
            is_template_next = False
        for part in records_at(record, "message", "parts"):
            if "functionCall" in part:
                calls[text(part, "functionCall", "id")] = part["functionCall"]
                yield from here.plan(text(part, "functionCall", "name"), field(part, "functionCall", "args"))
            elif call := calls.pop(text(part, "functionResponse", "id"), None):
                yield from here.call(text(call, "name"), field(call, "args"), _error(part))
            elif record.get("type") == "assistant" and not part.get("thought"):
                yield from here.answer(text(part, "text"))


def _error(part: Record) -> str | None:
    """The shell's report repeats the command. Older versions call it a success whatever the exit status."""
    response = field(part, "functionResponse", "response")
    report = text(response, "error") or text(response, "output")
    has_failed = text(response, "error") or tools.exit_status(report.rpartition("\nExit Code: ")[2])
    return (report.partition("\nOutput: ")[2] or report) if has_failed else None


def _memory_folders(folder: Path) -> Iterator[MemoryFolder]:
    yield MemoryFolder(folder / "memories", None, "**/*.md")
    yield from of_projects(folder / "projects", "chats/*.jsonl", "**/*.md")


SOURCE = Source(
    folder=os.environ.get("QWEN_RUNTIME_DIR") or FOLDER,
    readers={"projects/*/chats/*.jsonl": _read},
    memory_folders=_memory_folders,
)
