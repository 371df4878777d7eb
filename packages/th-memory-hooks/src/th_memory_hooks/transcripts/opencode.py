"""OpenCode's transcripts. A session with a parent is a subagent's, prompted by the model."""

import os
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import apsw

from th_memory_core import PastEvent
from th_memory_hooks.hosts import user_folder
from th_memory_hooks.hosts.opencode import is_from_run, unquoted
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Record, Skipped, UnknownFormatError, document, record, records_at
from th_memory_hooks.transcripts.source import Source
from th_memory_hooks.transcripts.transcript import Events, Transcript

# The host may be running and writing.
BUSY_TIMEOUT_MS = 5000
BEFORE_REASON = "The user rejected permission to use this specific tool call with the following feedback: "
# Both versions keep their conversations in one file. As bytes, one damaged row does not end the query.
SESSIONS = "SELECT id, directory, time_created FROM {} WHERE parent_id IS NULL"
VERSION_1_PARTS = """
    SELECT message.time_created, CAST(message.data AS BLOB), message.id, CAST(part.data AS BLOB)
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? AND iif(json_valid(part.data), part.data ->> 'type' IN ('text', 'tool'), true)
    ORDER BY message.time_created, message.id, part.id
"""
VERSION_1_RUNS = """
    SELECT session.id FROM session, json_each(iif(json_valid(permission), permission, '[]')) AS rule
    WHERE iif(rule.type = 'object', (rule.value ->> 'permission', rule.value ->> 'action') = ('question', 'deny'), 0)
"""
VERSION_2_MESSAGES = """
    SELECT time_created, type, CAST(data AS BLOB) FROM session_message
    WHERE session_id = ? AND type IN ('user', 'assistant') ORDER BY time_created, id
"""

Message = tuple[object, Record, list[Record]]
"""Its time, its own record and its parts."""


def _read_database(here: Transcript) -> Iterator[PastEvent]:
    with closing(apsw.Connection(str(here.path), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
        connection.set_busy_timeout(BUSY_TIMEOUT_MS)
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
        if tables and tables.isdisjoint(("part", "session_v2")):
            raise UnknownFormatError
        runs = _runs(connection)
        # Version 1 has a `session_message` table too.
        for sign, table, read in (("part", "session", _version_1), ("session_v2", "session_v2", _version_2)):
            sessions = connection.execute(SESSIONS.format(table)).fetchall() if sign in tables else []
            for session_id, directory, began in sessions:
                here.begin(str(session_id), str(directory or ""))
                messages = read(connection, here.session_id, here.skipped)
                yield from _conversation(here, messages, began, is_run=here.session_id in runs)


def _runs(connection: apsw.Connection) -> set[str]:
    """Return the sessions of version 1's `opencode run`, which forbids questions to the user."""
    if not connection.execute("SELECT 1 FROM pragma_table_info('session') WHERE name = 'permission'").fetchall():
        return set()
    return {str(session_id) for (session_id,) in connection.execute(VERSION_1_RUNS)}


def _version_1(connection: apsw.Connection, session_id: str, skipped: Skipped) -> Iterator[Message]:
    rows: Iterator[tuple[Any, ...]] = connection.execute(VERSION_1_PARTS, (session_id,))
    for (at, data, _), parts in groupby(rows, key=lambda row: row[:-1]):
        yield at, _row(data, skipped), [_row(row[-1], skipped) for row in parts]


def _version_2(connection: apsw.Connection, session_id: str, skipped: Skipped) -> Iterator[Message]:
    rows: Iterator[tuple[Any, ...]] = connection.execute(VERSION_2_MESSAGES, (session_id,))
    for at, role, data in rows:
        message = _row(data, skipped)
        yield at, {"role": role}, [{**message, "type": "text"}, *records_at(message, "content")]


def _row(data: bytes, skipped: Skipped) -> Record:
    found = record(data)
    skipped.lines += found is None
    return found or {}


def _read_storage(here: Transcript) -> Iterator[PastEvent]:
    """Before it had a database, it kept a file for each session, message and part."""
    storage, session = here.path.parents[2], document(here.path)
    if session.get("parentID"):
        return
    here.directory, began = text(session, "directory"), field(session, "time", "created")
    messages = (
        (
            field(message, "time", "created") or began,
            message,
            [part for _, part in _documents(storage / "part" / name, here.skipped)],
        )
        for name, message in _documents(storage / "message" / here.path.stem, here.skipped)
    )
    yield from _conversation(here, messages, began, is_run=False)


def _documents(folder: Path, skipped: Skipped) -> Iterator[tuple[str, Record]]:
    """Their names sort by time."""
    for path in sorted(folder.glob("*.json")):
        try:
            yield path.stem, document(path)
        except (OSError, UnknownFormatError) as error:
            skipped.note(path, error)


def _conversation(here: Transcript, messages: Iterator[Message], began: object, *, is_run: bool) -> Iterator[PastEvent]:
    for at, message, parts in messages:
        here.at, role = at, message.get("role")
        words = "\n".join(map(_words, filter(_words, parts)))
        if isinstance(at, int) and isinstance(began, int) and at < began:  # A fork's copy of another conversation.
            here.note_private(words if role == "user" else "")
        elif role == "user":
            here.headless = is_run or is_from_run(words)
            yield from here.prompt(unquoted(words))
        elif role == "assistant" and message.get("summary") is not True:  # That one is written for a compaction.
            for part in parts:
                yield from here.answer(_words(part)) or _call(here, part)


def _words(part: Record) -> str:
    is_shown = part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    return text(part, "text") if is_shown else ""


def _call(here: Transcript, part: Record) -> Events:
    state = part.get("state")
    error = (text(state, "error") or text(state, "error", "message")).removeprefix("Error: ")
    if error.startswith(BEFORE_REASON):
        return here.prompt(error.removeprefix(BEFORE_REASON))
    if field(state, "status") != "completed":
        return ()
    output = (text(state, "output") or text(state, "content")) if field(state, "metadata", "exit") else None
    return here.call(text(part, "tool") or text(part, "name"), field(state, "input"), output)


SOURCE = Source(
    folder=os.path.join(user_folder("XDG_DATA_HOME", ".local", "share"), "opencode"),
    readers={"opencode*.db": _read_database, "storage/session/*/*.json": _read_storage},
)
