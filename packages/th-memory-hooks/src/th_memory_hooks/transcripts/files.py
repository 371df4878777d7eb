"""The records of a host's files, and a count of what could not be read. The files are only ever read."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from th_memory_hooks import payload

# Records with pasted images reach a few megabytes; this only keeps memory bounded.
MAX_RECORD_BYTES = 32 << 20

Record = dict[str, Any]


class UnknownFormatError(Exception):
    def __init__(self, reason: str = "its format is not one that this version knows") -> None:
        super().__init__(reason)


@dataclass
class Skipped:
    """What could not be read."""

    lines: int = 0
    files: list[str] = field(default_factory=list)

    def note(self, path: Path, reason: object) -> None:
        self.files.append(f"{path}: {getattr(reason, 'strerror', None) or reason}")


def lines(path: Path, skipped: Skipped, *keys: str) -> Iterator[Record]:
    """Read JSON Lines. It is not the host's format if no record has any of `keys`."""
    unreadable, is_known, is_empty = 0, False, True
    with _opened(path) as file:
        while line := file.readline(MAX_RECORD_BYTES):
            is_empty = is_empty and line.isspace()
            if (found := record(line.decode("utf-8-sig", "replace"))) is not None:
                is_known = is_known or any(key in found for key in keys)
                yield found
            elif line.strip():
                unreadable += 1
            while len(line) == MAX_RECORD_BYTES and not line.endswith(b"\n"):
                line = file.readline(MAX_RECORD_BYTES)
    if not (is_known or is_empty):
        raise UnknownFormatError
    skipped.lines += unreadable


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    if path.suffix != ".zst":
        with path.open("rb") as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.ZstdFile(path) as unpacked:
            yield unpacked
    except (zstd.ZstdError, EOFError):
        raise UnknownFormatError("its compressed data is damaged") from None


def document(path: Path) -> Record:
    """Read a file that is one JSON object."""
    if path.stat().st_size > MAX_RECORD_BYTES:
        raise UnknownFormatError(f"it is over {MAX_RECORD_BYTES >> 20} MiB")
    if (found := record(path.read_bytes())) is None:
        raise UnknownFormatError("it is not a JSON object")
    return found


def record(data: bytes | str) -> Record | None:
    try:
        found = json.loads(data)
    except (ValueError, TypeError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def records_at(value: object, *path: str) -> list[Record]:
    """Return the objects of the list at `path`, or none if the shape is different."""
    found = payload.field(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
