"""Copilot CLI's transcripts."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from th_memory_core import PastEvent
from th_memory_hooks.hosts.copilot import FOLDER, shell_outcome
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Skipped, lines
from th_memory_hooks.transcripts.source import Source
from th_memory_hooks.transcripts.transcript import Events, Transcript

# The system prompt, which follows the first prompt, says so under `copilot -p`.
HEADLESS_SIGN, RECORDS_READ = "You are running in non-interactive mode", 50


def _read(here: Transcript) -> Iterator[PastEvent]:
    here.session_id, here.headless, stop_reason = here.path.parent.name, _is_headless(here.path), ""
    calls: dict[str, object] = {}
    for record in here.lines("data"):
        data, here.at = record.get("data"), record.get("timestamp")
        if record.get("agentId") or field(data, "parentToolCallId"):  # A subagent's.
            continue
        match record.get("type"):
            case "session.start" | "session.resume" | "session.context_changed":
                _note_place(here, data)
            case "user.message" if field(data, "source") in (None, "user") and not field(
                data, "isAutopilotContinuation"
            ):
                if (words := text(data, "content")).strip() != stop_reason:
                    yield from here.prompt(words)
            case "assistant.message":
                yield from here.answer(text(data, "content"))
            case "hook.end" if field(data, "hookType") == "agentStop":  # Its reason comes back as a prompt.
                stop_reason = text(data, "output", "reason").strip()
            case "permission.completed" if field(data, "result", "kind") == "denied-interactively-by-user":
                yield from here.prompt(text(data, "result", "feedback"))
            case "tool.execution_start":
                calls[text(data, "toolCallId")] = data
                yield from here.plan(text(data, "toolName"), field(data, "arguments"))
            case "tool.execution_complete":
                call = calls.pop(text(data, "toolCallId"), None)
                if field(data, "success"):
                    yield from _call(here, call, text(data, "result", "content"))


def _note_place(here: Transcript, data: object) -> None:
    here.session_id, place = text(data, "sessionId") or here.session_id, field(data, "context") or data
    if text(place, "cwd"):
        here.directory, here.branch = text(place, "cwd"), text(place, "branch")


def _is_headless(path: Path) -> bool:
    first = islice(lines(path, Skipped(), "data"), RECORDS_READ)
    return any(one.get("type") == "system.message" and HEADLESS_SIGN in text(one, "data", "content") for one in first)


def _call(here: Transcript, call: object, result: str) -> Events:
    output, status = shell_outcome(result)
    return here.call(text(call, "toolName"), field(call, "arguments"), output if status else None)


SOURCE = Source(folder=FOLDER, readers={"session-state/*/events.jsonl": _read, "session-state/*.jsonl": _read})
