"""OpenCode's transcripts. A session with a parent is a subagent's, prompted by the model."""

import os
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import apsw

from th_memory_hooks.hosts import user_folder
from th_memory_hooks.hosts.opencode import is_from_run, unquoted
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.files import Record, Skipped, UnknownFormatError, document, record, records_at
from th_memory_hooks.transcripts.source import Entry, Source

# The host may be running and writing.
BUSY_TIMEOUT_MS = 5000
BEFORE_REASON = "The user rejected permission to use this specific tool call with the following feedback: "
# Both versions keep their conversations in one file. As bytes, one damaged row does not end the query.
VERSION_1_PARTS = """
    SELECT session.id, session.directory, message.time_created, CAST(message.data AS BLOB), message.id,
           CAST(part.data AS BLOB)
    FROM message
    JOIN session ON session.id = message.session_id AND session.parent_id IS NULL
    JOIN part ON part.message_id = message.id
    WHERE iif(json_valid(part.data), part.data ->> 'type' IN ('text', 'tool'), true)
    ORDER BY message.time_created, message.id, part.id
"""
VERSION_1_RUNS = """
    SELECT session.id FROM session, json_each(iif(json_valid(permission), permission, '[]')) AS rule
    WHERE iif(rule.type = 'object', (rule.value ->> 'permission', rule.value ->> 'action') = ('question', 'deny'), 0)
"""
VERSION_2_MESSAGES = """
    SELECT session.id, session.directory, message.time_created, message.type, CAST(message.data AS BLOB)
    FROM session_message AS message
    JOIN session_v2 AS session ON session.id = message.session_id AND session.parent_id IS NULL
    WHERE message.type IN ('user', 'assistant') ORDER BY message.time_created, message.id
"""


def _read_database(path: Path, skipped: Skipped) -> Iterator[Entry]:
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
        connection.set_busy_timeout(BUSY_TIMEOUT_MS)
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
        if tables and tables.isdisjoint(("part", "session_v2")):
            raise UnknownFormatError
        if "part" in tables:
            yield from _version_1(connection.execute(VERSION_1_PARTS), _runs(connection), skipped)
        if "session_v2" in tables:  # Version 1 has a `session_message` table too.
            yield from _version_2(connection.execute(VERSION_2_MESSAGES), skipped)


def _runs(connection: apsw.Connection) -> set[str]:
    """Return the sessions of version 1's `opencode run`, which forbids questions to the user."""
    if not connection.execute("SELECT 1 FROM pragma_table_info('session') WHERE name = 'permission'").fetchall():
        return set()
    return {str(session_id) for (session_id,) in connection.execute(VERSION_1_RUNS)}


def _version_1(rows: Iterator[tuple[Any, ...]], runs: set[str], skipped: Skipped) -> Iterator[Entry]:
    for (session_id, directory, at, data, _), parts in groupby(rows, key=lambda row: row[:-1]):
        here = Entry(str(session_id), str(directory or ""), at)
        role, read = text(_row(data, skipped), "role"), [_row(row[-1], skipped) for row in parts]
        yield from _message(here, role, read, headless=here.session_id in runs)


def _version_2(rows: Iterator[tuple[Any, ...]], skipped: Skipped) -> Iterator[Entry]:
    for session_id, directory, at, role, data in rows:
        message = _row(data, skipped)
        parts = [{**message, "type": "text"}, *records_at(message, "content")]
        yield from _message(Entry(str(session_id), str(directory or ""), at), role, parts)


def _row(data: bytes, skipped: Skipped) -> Record:
    found = record(data)
    skipped.lines += found is None
    return found or {}


def _read_storage(path: Path, skipped: Skipped) -> Iterator[Entry]:
    """Before it had a database, it kept a file for each session, message and part."""
    storage, session = path.parents[2], document(path)
    if session.get("parentID"):
        return
    for name, message in _documents(storage / "message" / path.stem, skipped):
        at = field(message, "time", "created") or field(session, "time", "created")
        parts = [part for _, part in _documents(storage / "part" / name, skipped)]
        yield from _message(Entry(path.stem, text(session, "directory"), at), text(message, "role"), parts)


def _documents(folder: Path, skipped: Skipped) -> Iterator[tuple[str, Record]]:
    """Their names sort by time."""
    for path in sorted(folder.glob("*.json")):
        try:
            yield path.stem, document(path)
        except (OSError, UnknownFormatError) as error:
            skipped.note(path, error)


def _message(here: Entry, role: str, parts: list[Record], *, headless: bool = False) -> Iterator[Entry]:
    if role == "user":
        typed = (
            part for part in parts if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
        )
        words = "\n".join(text(part, "text") for part in typed)
        yield from here.prompt(unquoted(words), headless=headless or is_from_run(words))
    for part in parts:
        state = part.get("state")
        error = (text(state, "error") or text(state, "error", "message")).removeprefix("Error: ")
        if error.startswith(BEFORE_REASON):
            yield from here.prompt(error.removeprefix(BEFORE_REASON))
        elif field(state, "status") == "completed":
            output = (text(state, "output") or text(state, "content")) if field(state, "metadata", "exit") else None
            yield from here.call(text(part, "tool") or text(part, "name"), field(state, "input"), output)


SOURCE = Source(
    folder=os.path.join(user_folder("XDG_DATA_HOME", ".local", "share"), "opencode"),
    readers={"opencode*.db": _read_database, "storage/session/*/*.json": _read_storage},
)
