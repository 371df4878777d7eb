"""Cursor's transcripts. This follows the code in its SDK that writes them: the host itself has not been run.

They have no tool results, so no command is known to have failed or worked. They name no folder either.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from th_memory_core import PastEvent
from th_memory_hooks import events, tools
from th_memory_hooks.hosts.cursor import FOLDER
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.files import records_at
from th_memory_hooks.transcripts.memory_folders import folders_named
from th_memory_hooks.transcripts.source import Source
from th_memory_hooks.transcripts.transcript import Transcript

# Newer versions tell the model when a prompt was sent, as in "Friday, Oct 2, 2026, 9:07 PM (UTC+5:30)".
SENT_AT = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
# What stands for the parts of a message that are not written out.
LEFT_OUT = re.compile(r"^\[(?:REDACTED|Image|File|File: .*|Oversize transcript blob omitted: .*)\]$", re.MULTILINE)


def _read(here: Transcript) -> Iterator[PastEvent]:
    project = next(folder.parent for folder in here.path.parents if folder.name == "agent-transcripts")
    here.directory, sent_ms = _directory(project.name), _earliest_ms(here.path)
    for number, record in enumerate(here.lines("role", "status")):
        words = text(record, "message", "content")
        if record.get("role") == "user":
            heading, opened, query = words.partition("<user_query>")
            sent_ms = _sent_ms(heading) or sent_ms
            here.at = sent_ms + number  # The prompts of one minute keep their order.
            typed = (query.rpartition("</user_query>")[0] if opened else _prose(SENT_AT.sub("", words))).strip()
            # Nothing tells a script's run, or in older versions a subagent's, from a person's.
            yield from here.prompt(typed, events.headless_author(typed))
        elif record.get("role") == "assistant" and here.at:
            yield from here.answer(_prose(words))
            for part in records_at(record, "message", "content"):
                yield from here.plan(tool := text(part, "name"), part.get("input"))
                if tool.lower() in tools.EDITORS:
                    yield from here.call(tool, part.get("input"), None)


def _prose(words: str) -> str:
    return LEFT_OUT.sub("", words).strip()


def _sent_ms(heading: str) -> float | None:
    if not (found := SENT_AT.search(heading)):
        return None
    local, sign, hours, minutes = found.groups("")
    try:
        moment = datetime.strptime(f"{local} {sign or '+'}{hours:0>2}{minutes:0>2}", "%b %d, %Y, %I:%M %p %z")
    except ValueError:
        return None
    return 1000 * moment.timestamp()


def _earliest_ms(path: Path) -> float:
    """Date it as early as its files allow. Too late a time would let it overrule what was said or forgotten since."""
    own = [path.stat(), *([path.parent.stat()] if path.parent.name == path.stem else [])]
    return 1000 * min(min(status.st_mtime, getattr(status, "st_birthtime", status.st_mtime)) for status in own)


@lru_cache(maxsize=1)
def _directory(name: str) -> str:
    """Return the one folder or repository on this machine whose path Cursor would spell so."""
    first, *others = folders_named(name, lambda path: re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")) or [""]
    # A name in Thai leaves no trace, so such a folder is spelled like the one that it is in.
    is_sure = not others or (Path(first, ".git").exists() and all(Path(one).is_relative_to(first) for one in others))
    return first if is_sure else ""


SOURCE = Source(
    folder=FOLDER,
    # Subagents' lie one folder deeper.
    readers={"projects/*/agent-transcripts/*/*.jsonl": _read, "projects/*/agent-transcripts/*.jsonl": _read},
)
