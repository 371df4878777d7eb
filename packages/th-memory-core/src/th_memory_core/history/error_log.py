"""What went wrong in hooks, kept for `doctor` in a small file, because the store may be what is wrong."""

from __future__ import annotations

import json
import os
import time

from th_memory_core import times
from th_memory_core.struct import Struct
from th_memory_core.system import log_files
from th_memory_core.text.cleaning import one_line, sanitize

_MAX_BYTES = 64_000


class Problem(Struct):
    at: str
    host: str
    message: str
    unreadable: bool
    """The host sent a payload that the hook could not understand."""


def append(store_path: str, host: str, message: str, *, unreadable: bool) -> None:
    host, message = (one_line(sanitize(text[:20_000]), 300) for text in (host, message))
    problem = Problem(at=times.stamp(time.time()), host=host, message=message, unreadable=unreadable)
    log_files.append(log_path(store_path), vars(problem), _MAX_BYTES)


def read(store_path: str) -> list[Problem]:
    """Return the logged problems, oldest first."""
    try:
        with open(log_path(store_path), encoding="utf-8", errors="replace") as file:
            lines = file.readlines()
    except OSError:
        return []
    problems = []
    for line in lines:
        try:
            fields = json.loads(line)
            problems.append(Problem(**{name: fields[name] for name in Problem.__annotations__}))
        except (ValueError, TypeError, KeyError):
            continue
    return problems


def log_path(store_path: str) -> str:
    return os.path.join(os.path.dirname(store_path), "hook-errors.log")
