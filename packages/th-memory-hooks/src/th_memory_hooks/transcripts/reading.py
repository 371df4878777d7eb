"""Reading what the user typed from a host's past transcripts. The files are only ever read."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import apsw

from th_memory_core import times
from th_memory_core.text.cleaning import well_formed
from th_memory_hooks.events import typed
from th_memory_hooks.transcripts.source import PastPrompt, Transcripts

# A line is one record. Those with pasted images reach a few megabytes; this only keeps memory bounded.
MAX_LINE_BYTES = 32 << 20
# The host may be running and writing.
BUSY_TIMEOUT_MS = 5000


@dataclass
class Skipped:
    """What could not be read."""

    lines: int = 0
    files: list[str] = field(default_factory=list)


def files(transcripts: Transcripts) -> list[Path]:
    folder = Path(transcripts.folder).expanduser()
    return sorted(path for pattern in transcripts.patterns for path in folder.glob(pattern) if path.is_file())


def prompts(transcripts: Transcripts, path: Path, skipped: Skipped) -> Iterator[PastPrompt]:
    """Yield the prompts of one file, each with the user's own words and its time as ISO 8601 text."""
    records = _rows(path, transcripts.queries) if transcripts.queries else _lines(path, skipped)
    try:
        for prompt in transcripts.prompts(str(path), records):
            if not (words := typed(prompt.text)):
                continue
            if at := _instant(prompt.at):
                # As it came, a damaged name could not even be looked up.
                directory = well_formed(prompt.directory)
                session_id = well_formed(prompt.session_id or path.stem)
                yield PastPrompt(session_id=session_id, directory=directory, at=at, text=words)
            else:
                skipped.lines += 1
    except (OSError, apsw.Error, UnicodeDecodeError) as error:
        skipped.files.append(f"{path}: {getattr(error, 'strerror', None) or error}")


def _lines(path: Path, skipped: Skipped) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        while line := file.readline(MAX_LINE_BYTES):
            if record := _record(line):
                yield record
            elif line.strip():
                skipped.lines += 1
            while len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                line = file.readline(MAX_LINE_BYTES)


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _rows(path: Path, queries: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
        connection.set_busy_timeout(BUSY_TIMEOUT_MS)
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
        for table, query in queries.items():
            if table in tables:
                cursor = connection.execute(query)
                for row in cursor:
                    yield {column: value for (column, _), value in zip(cursor.get_description(), row, strict=True)}


def _instant(written: object) -> str | None:
    try:
        return times.stamp(written / 1000) if isinstance(written, int) else times.parse(str(written))
    except (ValueError, OverflowError, OSError):
        return None
