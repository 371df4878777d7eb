"""Copilot CLI's transcripts."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from th_memory_hooks.hosts.copilot import FOLDER, shell_outcome
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Skipped, lines
from th_memory_hooks.transcripts.source import Entry, Source

# The system prompt, which follows the first prompt, says so under `copilot -p`.
HEADLESS_SIGN, RECORDS_READ = "You are running in non-interactive mode", 50


def _read(path: Path, skipped: Skipped) -> Iterator[Entry]:
    session_id = directory = stop_reason = ""
    is_headless = _is_headless(path)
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
                if (words := text(data, "content")).strip() != stop_reason:
                    yield from here.prompt(words, headless=is_headless)
            case "hook.end" if field(data, "hookType") == "agentStop":  # Its reason comes back as a prompt.
                stop_reason = text(data, "output", "reason").strip()
            case "permission.completed" if field(data, "result", "kind") == "denied-interactively-by-user":
                yield from here.prompt(text(data, "result", "feedback"))
            case "tool.execution_start":
                calls[text(data, "toolCallId")] = data
            case "tool.execution_complete":
                call = calls.pop(text(data, "toolCallId"), None)
                if field(data, "success"):
                    yield from _call(here, call, text(data, "result", "content"))


def _is_headless(path: Path) -> bool:
    first = islice(lines(path, Skipped(), "data"), RECORDS_READ)
    return any(one.get("type") == "system.message" and HEADLESS_SIGN in text(one, "data", "content") for one in first)


def _call(here: Entry, call: object, result: str) -> Iterator[Entry]:
    tool, (output, status) = text(call, "toolName"), shell_outcome(result)
    yield from here.call("write" if tool == "create" else tool, field(call, "arguments"), output if status else None)


SOURCE = Source(folder=FOLDER, readers={"session-state/*/events.jsonl": _read, "session-state/*.jsonl": _read})
