"""Gemini CLI's transcripts."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from th_memory_core.text.cleaning import well_formed
from th_memory_hooks.events import typed
from th_memory_hooks.hosts.gemini import FOLDER, follows_block, has_start_context, shell_error
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import (
    MAX_RECORD_BYTES,
    Record,
    Skipped,
    UnknownFormatError,
    document,
    lines,
    records_at,
)
from th_memory_hooks.transcripts.memory_folders import MemoryFolder
from th_memory_hooks.transcripts.source import Entry, Source

BEFORE_PLAN_FEEDBACK = "Feedback: "


def _read_lines(path: Path, skipped: Skipped) -> Iterator[Entry]:
    return _entries(path, lines(path, skipped, "sessionId", "type", "$set"))


def _read_document(path: Path, _: Skipped) -> Iterator[Entry]:
    if "messages" not in (chat := document(path)):
        raise UnknownFormatError
    return _entries(path, [chat])


def _entries(path: Path, records: Iterable[Record]) -> Iterator[Entry]:
    directory, session_id, started = _project_root(path.parent.parent), "", None
    messages: dict[object, Record] = {}  # A message is written again whenever it changes, and the last one counts.
    for record in records:
        if record.get("kind") == "subagent":
            return
        session_id = session_id or text(record, "sessionId") or text(record, "$set", "sessionId")
        started = started or record.get("startTime")
        for message in (record, *records_at(record, "messages"), *records_at(record, "$set", "messages")):
            messages[text(message, "id") or len(messages)] = message
    is_headless = _is_headless(path, session_id, messages.values())
    warning, is_answered = None, False
    for message in messages.values():
        here = Entry(session_id, directory, message.get("timestamp", started))
        if message.get("type") == "user":
            if not follows_block(warning, typed(text(message, "content")), text(message, "timestamp")):
                # A headless run takes one prompt. A later one is a hook's reason, unless the run was resumed.
                author = replace(here, author="unknown") if is_headless and is_answered else here
                words = text(message, "displayContent") or text(message, "content")
                yield from author.prompt(words, headless=is_headless)
            warning = None
        elif message.get("type") == "warning":
            warning = message
        is_answered = is_answered or message.get("type") == "gemini"
        yield from _calls(here, message)


def _is_headless(path: Path, session_id: str, messages: Iterable[Record]) -> bool:
    """The project's log has every prompt that was typed on Gemini's screen, with its session."""
    prompts = [text(message, "content") for message in messages if message.get("type") == "user"]
    with suppress(OSError), (path.parent.parent / "logs.json").open("rb") as file:
        log = file.read(MAX_RECORD_BYTES)
        if b'"sessionId"' in log and len(log) < MAX_RECORD_BYTES:
            signs = filter(None, (session_id, *map(typed, prompts)))
            return not any(json.dumps(sign, ensure_ascii=False).encode(errors="replace") in log for sign in signs)
    return any(has_start_context(prompt) and typed(prompt) for prompt in prompts)


def _calls(here: Entry, message: Record) -> Iterator[Entry]:
    for call in records_at(message, "toolCalls"):
        tool, shown = text(call, "name"), text(call, "resultDisplay")
        if tool == "exit_plan_mode" and shown.startswith(BEFORE_PLAN_FEEDBACK):
            yield from here.prompt(shown.removeprefix(BEFORE_PLAN_FEEDBACK))
        elif call.get("status") == "success":
            report = "".join(
                text(part, "functionResponse", "response", "output") for part in records_at(call, "result")
            )
            yield from here.call(tool, call.get("args"), shell_error(report.partition("\n\n<hook_context>")[0]))


def _project_root(folder: Path) -> str:
    """Older versions left no note in the folder, and named it by a hash of the project's path."""
    with suppress(OSError):
        return (folder / ".project_root").read_text(encoding="utf-8-sig", errors="replace").strip()
    with suppress(OSError, UnknownFormatError):
        projects = field(document(folder.parent.parent / "projects.json"), "projects")
        for root, name in projects.items() if isinstance(projects, dict) else ():
            if folder.name in (name, hashlib.sha256(root.encode(errors="replace")).hexdigest()):
                return str(root)
    return ""


def _memory_folders(folder: Path) -> Iterator[MemoryFolder]:
    return (MemoryFolder(path, well_formed(_project_root(path.parent))) for path in sorted(folder.glob("tmp/*/memory")))


SOURCE = Source(
    folder=FOLDER,
    readers={"tmp/*/chats/*.jsonl": _read_lines, "tmp/*/chats/*.json": _read_document},
    memory_folders=_memory_folders,
)
