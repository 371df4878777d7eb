"""Gemini CLI's transcripts."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from th_memory_core import PastEvent
from th_memory_core.text.cleaning import well_formed
from th_memory_hooks.events import ATTACHED_FILES, typed
from th_memory_hooks.hosts.gemini import FOLDER, follows_block, has_start_context, shell_error
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import MAX_RECORD_BYTES, Record, UnknownFormatError, document, records_at
from th_memory_hooks.transcripts.memory_folders import MemoryFolder
from th_memory_hooks.transcripts.source import Source
from th_memory_hooks.transcripts.transcript import Transcript

BEFORE_PLAN_FEEDBACK = "Feedback: "
SUMMARY_TAG = "<state_snapshot>"


@dataclass(slots=True)
class _Message:
    """A message is written again whenever it changes, so all are held until the end, without their tools' output."""

    kind: object
    at: object
    content: str
    is_command: bool
    """Its content is the template of a slash command. The hook gets that too, and not what was typed."""
    is_inserted: bool
    """The host put it into the history, and no model has just said it."""
    events: tuple[PastEvent, ...]


def _read_lines(here: Transcript) -> Iterator[PastEvent]:
    return _events(here, here.lines("sessionId", "type", "$set"))


def _read_document(here: Transcript) -> Iterator[PastEvent]:
    if "messages" not in (chat := document(here.path)):
        raise UnknownFormatError
    return _events(here, [chat])


def _events(here: Transcript, records: Iterable[Record]) -> Iterator[PastEvent]:
    here.directory = _project_root(here.path.parent.parent)
    messages = _messages(here, records)
    here.headless = _is_headless(here.path, here.session_id, [one.content for one in messages if one.kind == "user"])
    warning, is_answered = None, False
    asked: set[str] = set()
    for number, message in enumerate(messages, 1):
        here.at = message.at
        if message.kind == "user":
            words = typed(message.content)
            # When it compresses the history, it writes a summary, and then the last turns once more.
            is_inserted = any(one.is_inserted for one in messages[number : number + 1])
            is_copy = is_inserted and (words in asked or SUMMARY_TAG in words)
            if not (is_copy or follows_block(warning, words, text(message.at))):
                # A headless run takes one prompt. A later one is a hook's reason, unless the run was resumed.
                is_doubtful = message.is_command or (here.headless and is_answered)
                yield from here.prompt(words, "unknown" if is_doubtful else "user")
            asked.add(words)
            warning = None
        elif message.kind == "warning":
            warning = {"content": message.content, "timestamp": message.at}
        is_answered = is_answered or message.kind == "gemini"
        yield from message.events


def _messages(here: Transcript, records: Iterable[Record]) -> list[_Message]:
    messages: dict[object, _Message] = {}
    plans: dict[str, str] = {}
    started = None
    for record in records:
        if record.get("kind") == "subagent":
            return []
        here.session_id = here.session_id or text(record, "sessionId") or text(record, "$set", "sessionId")
        started = started or record.get("startTime")
        for message in (record, *records_at(record, "messages"), *records_at(record, "$set", "messages")):
            kind, here.at = message.get("type"), message.get("timestamp", started)
            if kind or "toolCalls" in message:
                is_inserted = kind == "gemini" and "model" not in message and isinstance(message.get("content"), list)
                content = text(message, "content").partition(ATTACHED_FILES)[0] if kind in ("user", "warning") else ""
                done = () if is_inserted else tuple(_done(here, message, plans))
                is_command = text(message, "displayContent").startswith("/") and not content.startswith("/")
                read = _Message(kind, here.at, content, is_command, is_inserted, done)
                messages[text(message, "id") or len(messages)] = read
    return list(messages.values())


def _is_headless(path: Path, session_id: str, prompts: list[str]) -> bool:
    """The project's log has every prompt that was typed on Gemini's screen, with its session. A run writes none."""
    try:
        with (path.parent.parent / "logs.json").open("rb") as file:
            log = file.read(MAX_RECORD_BYTES)
    except OSError:
        return True
    if len(log) == MAX_RECORD_BYTES:
        return any(has_start_context(prompt) and typed(prompt) for prompt in prompts)
    signs = filter(None, (session_id, *map(typed, prompts)))
    return not any(json.dumps(sign, ensure_ascii=False).encode(errors="replace") in log for sign in signs)


def _done(here: Transcript, message: Record, plans: dict[str, str]) -> Iterator[PastEvent]:
    """The agent writes its plan into a file, and then presents that by name."""
    if message.get("type") == "gemini":
        spoken = [part for part in records_at(message, "content") if not part.get("thought")]
        yield from here.answer(text(spoken) if records_at(message, "content") else text(message, "content"))
    for call in records_at(message, "toolCalls"):
        tool, shown = text(call, "name"), text(call, "resultDisplay")
        if tool == "exit_plan_mode":
            name = PurePath(text(call, "args", "plan_filename") or text(call, "args", "plan_path")).name
            yield from here.answer(plans.get(name, ""))
            if shown.startswith(BEFORE_PLAN_FEEDBACK):
                yield from here.prompt(shown.removeprefix(BEFORE_PLAN_FEEDBACK))
        elif call.get("status") == "success":
            if tool == "write_file" and (file := PurePath(text(call, "args", "file_path"))).suffix == ".md":
                plans[file.name] = text(call, "args", "content")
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
