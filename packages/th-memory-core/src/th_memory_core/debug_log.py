"""The log that MEMORY_DEBUG turns on: a line for each event, tool call, command and job, fit to attach to a bug report.

Callers hand over whatever they have, and only what holds no text is written: see `_without_text`.
"""

from __future__ import annotations

import os
import time
import zlib
from contextlib import contextmanager, suppress

from th_memory_core import __version__, settings, times
from th_memory_core.errors import ThMemoryError
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# Some 2,000 lines, which is a day's work.
_MAX_BYTES = 500_000
_MAX_LISTED = 50
# Under these names, callers give only words from our own source.
_OWN_WORDS = (
    *("program", "host", "event", "moment", "author", "skipped"),
    *("tool", "arguments", "command", "job", "outcome"),
)
# These need only be told apart.
_CHECKSUMMED = ("conversation", "project")


class Entry:
    def __init__(self, store_path: str | None) -> None:
        self.store_path = store_path
        self.facts: dict[str, Any] = {}

    def note(self, **facts: object) -> None:
        """A list is added to the earlier one of its name."""
        for name, fact in facts.items():
            if fact not in (None, [], ()):
                kept, earlier = _without_text(name, fact), self.facts.get(name)
                self.facts[name] = earlier + kept if isinstance(earlier, list) and isinstance(kept, list) else kept


@contextmanager
def entry(program: str, store_path: str | None, **facts: object) -> Iterator[Entry]:
    """Write the block's line when it ends, if the log is on. A log that cannot be written stops nothing."""
    line, at, started = Entry(store_path), times.stamp(time.time()), time.monotonic()
    line.note(program=program, **facts)
    try:
        yield line
    except Exception as error:
        line.note(error=error)
        raise
    finally:
        # Hosts keep the user's variables from servers, which therefore go by the file that a hook has begun.
        with suppress(OSError, ValueError):
            if settings.debug_is_on(unless_set=program == "server" and os.path.exists(path(line.store_path))):
                from th_memory_core.system import log_files

                ending = {"ms": round((time.monotonic() - started) * 1000), "version": __version__}
                log_files.append(path(line.store_path), {"at": at, **line.facts, **ending}, _MAX_BYTES)


def path(store_path: str | None) -> str:
    return os.path.join(os.path.dirname(settings.store_path(store_path)), "debug.log")


def problem(error: Exception) -> str:
    """Describe a failure for `doctor`. Only our own messages are known to be free of captured text."""
    return str(error) if isinstance(error, ThMemoryError) else f"unexpected {_kind_and_place(error)}"


def _kind_and_place(error: BaseException) -> str:
    import traceback

    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    return f"{type(error).__name__} in {os.path.basename(frame.f_code.co_filename)}, line {line}"


def _without_text(name: str, fact: object) -> object:
    """Keep numbers and switches. A row becomes its id, an error its kind, and any text only whether there is some."""
    match fact:
        case int():
            return fact
        case str() if name in _OWN_WORDS:
            return fact
        case str() if name in _CHECKSUMMED:
            return f"{zlib.crc32(fact.encode(errors='replace')) & 0xFFFF:04x}"
        case str():
            return bool(fact)
        case BaseException():
            return _kind_and_place(fact)
        case list() | tuple():
            items = (_without_text(name, getattr(item, "memory", item)) for item in fact[:_MAX_LISTED])
            return [item for item in items if isinstance(item, int | str) and not isinstance(item, bool)] or len(fact)
        case Struct():
            return _of_struct(fact)
    return None


def _of_struct(fact: Struct) -> object:
    """Its field `host` or `command` may be anybody's words, so only `outcome` is taken for ours."""
    if isinstance(row_id := getattr(fact, "id", None), int):
        return row_id
    fields = {name: _without_text(name if name == "outcome" else "", value) for name, value in vars(fact).items()}
    return {name: value for name, value in fields.items() if value is not None}
