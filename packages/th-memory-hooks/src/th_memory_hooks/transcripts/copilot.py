"""Copilot CLI's transcripts."""

from collections.abc import Iterator
from pathlib import Path

from th_memory_hooks.hosts.copilot import FOLDER, shell_outcome
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Skipped, lines
from th_memory_hooks.transcripts.source import Entry, Source


def _read(path: Path, skipped: Skipped) -> Iterator[Entry]:
    session_id = directory = ""
    calls: dict[str, object] = {}
    for record in lines(path, skipped, "data"):
        if record.get("agentId"):  # A subagent's.
            continue
        data = record.get("data")
        here = Entry(session_id or path.parent.name, directory, record.get("timestamp"))
        match record.get("type"):
            case "session.start" | "session.resume":
                session_id = text(data, "sessionId") or session_id
                directory = text(data, "context", "cwd") or directory
            case "session.context_changed":
                directory = text(data, "cwd") or directory
            case "user.message" if field(data, "source") in (None, "user") and not field(
                data, "isAutopilotContinuation"
            ):
                yield from here.prompt(text(data, "content"))
            case "permission.completed" if field(data, "result", "kind") == "denied-interactively-by-user":
                yield from here.prompt(text(data, "result", "feedback"))
            case "tool.execution_start":
                calls[text(data, "toolCallId")] = data
            case "tool.execution_complete":
                call = calls.pop(text(data, "toolCallId"), None)
                if field(data, "success"):
                    yield from _call(here, call, text(data, "result", "content"))


def _call(here: Entry, call: object, result: str) -> Iterator[Entry]:
    tool, (output, status) = text(call, "toolName"), shell_outcome(result)
    yield from here.call("write" if tool == "create" else tool, field(call, "arguments"), output if status else None)


SOURCE = Source(folder=FOLDER, readers={"session-state/*/events.jsonl": _read, "session-state/*.jsonl": _read})
