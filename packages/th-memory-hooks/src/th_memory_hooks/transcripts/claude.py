"""Claude Code's transcripts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from th_memory_core import PastEvent
from th_memory_hooks.hosts.claude import FOLDER
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Record, Skipped, UnknownFormatError, lines, records_at
from th_memory_hooks.transcripts.memory_folders import of_projects
from th_memory_hooks.transcripts.source import Source
from th_memory_hooks.transcripts.transcript import Events, Transcript

NOT_TYPED = ("isMeta", "isCompactSummary", "toolUseResult")
BARE_COMMAND = re.compile(r"/[\w:.-]+")
SCHEDULING_TOOLS = ("CronCreate", "ScheduleWakeup")
# A refused call's result starts so. Any tool's output may quote the rest.
REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
BEFORE_REASON = ("the following reason for the rejection:", "the user said:", "The user said:")
AFTER_REASON = "\n\nNote: The user's next message may contain"


def _read(here: Transcript) -> Iterator[PastEvent]:
    calls: dict[str, Record] = {}
    scheduled: set[str] = set()
    command: Events = ()
    copied_from, has_begun, is_orphan = "", False, False
    for record in here.lines("type"):
        kind = record.get("type")
        if kind not in ("user", "assistant", "attachment") or record.get("isSidechain"):
            continue
        if kind == "user" and _is_typed(record) and text(record, "message", "content"):
            copied_from = _origins(here.path.parent).get(text(record, "uuid"), "") if _is_copy(record) else ""
            has_begun = has_begun or not _is_copy(record)
            is_orphan = not (has_begun or copied_from or "forkedFrom" in record)
        if is_orphan:  # Its conversation is gone, and with it the id by which it may have been forgotten or kept out.
            here.note_private(_words(record))
            continue
        # A fork starts with a copy of the conversation that it came from.
        forked_from = text(record, "forkedFrom", "sessionId") if "forkedFrom" in record else copied_from
        here.session_id, here.directory = forked_from or text(record, "sessionId"), text(record, "cwd")
        here.at, here.branch = record.get("timestamp"), text(record, "gitBranch")
        parts = records_at(record, "message", "content")
        if kind == "assistant":
            if not (record.get("isApiErrorMessage") or field(record, "message", "model") == "<synthetic>"):
                yield from command
                yield from _said(here, parts, calls, scheduled)
                command = ()
        elif results := [part for part in parts if part.get("type") == "tool_result"]:
            for result in results:
                yield from _result(here, result, calls.pop(text(result, "tool_use_id"), {}), record)
        elif prompt := _prompt(here, record, scheduled):
            # Most commands without arguments are the host's own, such as /clear. Only one that is answered is a prompt.
            command = prompt if BARE_COMMAND.fullmatch(prompt[0].text) else ()
            yield from () if command else prompt
        elif kind == "user" and not record.get("isMeta"):  # Such as that command's output.
            command = ()


def _is_copy(prompt: Record) -> bool:
    """`--fork-session` does not name the conversation that it copies, but gives its prompts the id of the new turn."""
    return "turnPromptId" in prompt and prompt["turnPromptId"] != prompt.get("promptId")


@lru_cache(maxsize=1)
def _origins(project: Path) -> dict[str, str]:
    """Return the conversation in which each of a project's prompts was typed."""
    origins = {}
    for path in project.glob("*.jsonl"):
        with suppress(OSError, UnknownFormatError):
            for record in lines(path, Skipped()):
                if "turnPromptId" in record and not (_is_copy(record) or "forkedFrom" in record):
                    origins[text(record, "uuid")] = text(record, "sessionId")
    return origins


def _said(here: Transcript, parts: list[Record], calls: dict[str, Record], scheduled: set[str]) -> Iterator[PastEvent]:
    for part in parts:
        if part.get("type") == "text":
            yield from here.answer(text(part, "text"))
        elif part.get("type") == "tool_use":
            calls[text(part, "id")] = part
            yield from here.plan(tool := text(part, "name"), part.get("input"))
            if tool in SCHEDULING_TOOLS:
                scheduled.add(text(part, "input", "prompt").strip())


def _prompt(here: Transcript, record: Record, scheduled: set[str]) -> Events:
    words = _as_typed(_words(record))
    if not words or (words.strip() in scheduled and field(record, "origin", "kind") != "human"):
        return ()
    here.headless = record.get("promptSource") == "sdk" or text(record, "entrypoint").startswith("sdk")
    # An accepted suggestion is the model's words, sent by the user.
    return here.prompt(words, "unknown" if record.get("promptSource") == "suggestion_accepted" else "user")


def _words(record: Record) -> str:
    if field(record, "attachment", "type") == "queued_command":  # Typed while the agent worked.
        queued = record["attachment"]
        return text(queued, "prompt") if queued.get("commandMode", "prompt") == "prompt" and _is_typed(queued) else ""
    if record.get("type") != "user" or not _is_typed(record):
        return ""
    return text(record, "planFeedback") if record.get("planContent") else text(record, "message", "content")


def _is_typed(record: Record) -> bool:
    is_human = field(record, "origin", "kind") in (None, "human") and record.get("promptSource") != "system"
    return is_human and not any(map(record.get, NOT_TYPED))


def _as_typed(words: str) -> str:
    """Spell a slash command as the prompt hook gets it."""
    if not words.lstrip().startswith(("<command-name>", "<command-message>")):
        return words
    name = words.partition("<command-name>")[2].partition("</command-name>")[0].strip()
    arguments = words.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return f"/{name.removeprefix('/')} {arguments}" if name else ""


def _result(here: Transcript, result: Record, call: Record, record: Record) -> Events:
    error = text(result, "content") if result.get("is_error") else None
    if error and error.startswith(REFUSALS):
        starts = [error.index(sign) + len(sign) for sign in BEFORE_REASON if sign in error]
        return here.prompt(error[min(starts) :].partition(AFTER_REASON)[0] if starts else "")
    if call.get("name") == "AskUserQuestion":
        return here.prompt(_own_answers(record.get("toolUseResult")))
    return here.call(text(call, "name"), call.get("input"), error)


def _own_answers(result: object) -> str:
    """Return the answers that the user wrote instead of picking the model's options."""
    written = []
    for question in records_at(result, "questions"):
        answer = text(result, "answers", text(question, "question"))
        labels = tuple(filter(None, (text(option, "label") for option in records_at(question, "options"))))
        written += [] if answer.startswith(labels) else [answer]
    return "\n".join(written)


SOURCE = Source(
    folder=FOLDER,
    readers={"projects/*/*.jsonl": _read},
    memory_folders=lambda folder: of_projects(folder / "projects", "*.jsonl"),
)
