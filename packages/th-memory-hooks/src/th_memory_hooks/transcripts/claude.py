"""Claude Code's transcripts."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from th_memory_hooks.hosts.claude import FOLDER
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Record, Skipped, lines, records_at
from th_memory_hooks.transcripts.memory_folders import of_projects
from th_memory_hooks.transcripts.source import Entry, Source

NOT_TYPED = ("isMeta", "isCompactSummary", "toolUseResult")
SCHEDULING_TOOLS = ("CronCreate", "ScheduleWakeup")
# A refused call's result starts so. Any tool's output may quote the rest.
REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
BEFORE_REASON = ("the following reason for the rejection:", "the user said:", "The user said:")
AFTER_REASON = "\n\nNote: The user's next message may contain"


def _read(path: Path, skipped: Skipped) -> Iterator[Entry]:
    calls: dict[str, Record] = {}
    scheduled: set[str] = set()
    for record in lines(path, skipped, "type"):
        if record.get("isSidechain"):
            continue
        # A fork starts with a copy of the conversation that it came from.
        session_id = text(record, "forkedFrom", "sessionId") or text(record, "sessionId")
        here = Entry(session_id, text(record, "cwd"), record.get("timestamp"))
        for part in records_at(record, "message", "content"):
            if part.get("type") == "tool_use":
                calls[text(part, "id")] = part
                if part.get("name") in SCHEDULING_TOOLS:
                    scheduled.add(text(part, "input", "prompt").strip())
            elif part.get("type") == "text" and record.get("type") == "assistant":
                yield from here.answer(text(part, "text"))
            elif part.get("type") == "tool_result":
                yield from _result(here, part, calls.pop(text(part, "tool_use_id"), {}), record)
        if record.get("promptSource") == "suggestion_accepted":  # The model's words, sent by the user.
            here = replace(here, author="unknown")
        is_headless = record.get("promptSource") == "sdk" or text(record, "entrypoint").startswith("sdk")
        words = _as_typed(_words(record))
        if words.strip() not in scheduled or field(record, "origin", "kind") == "human":
            yield from here.prompt(words, headless=is_headless)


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
    """Spell a slash command with arguments as the prompt hook gets it."""
    if not words.lstrip().startswith(("<command-name>", "<command-message>")):
        return words
    name = words.partition("<command-name>")[2].partition("</command-name>")[0].strip()
    arguments = words.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return f"/{name.removeprefix('/')} {arguments}" if arguments else ""


def _result(here: Entry, result: Record, call: Record, record: Record) -> Iterator[Entry]:
    output = text(result, "content")
    if result.get("is_error") and output.startswith(REFUSALS):
        starts = [output.index(sign) + len(sign) for sign in BEFORE_REASON if sign in output]
        yield from here.prompt(output[min(starts) :].partition(AFTER_REASON)[0] if starts else "")
    elif call.get("name") == "AskUserQuestion":
        yield from here.prompt(_own_answers(record.get("toolUseResult")))
    else:
        yield from here.call(text(call, "name"), call.get("input"), output if result.get("is_error") else None)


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
