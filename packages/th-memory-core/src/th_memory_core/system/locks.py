"""The one lock between processes, for a job that must not run twice at once.

It is SQLite's, on an empty file: that works on every system, ends with a killed process, and is the lock that earlier
releases take. A library's `flock` would not exclude those.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

import apsw


@contextmanager
def exclusive(path: str, wait_s: float) -> Iterator[bool]:
    """Yield whether the lock is ours, after waiting for it up to `wait_s`. Raises `apsw.Error` for an unusable file."""
    with closing(apsw.Connection(path)) as lock:
        lock.set_busy_timeout(int(wait_s * 1000))
        try:
            lock.execute("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE").fetchall()
        except apsw.BusyError:
            is_ours = False
        else:
            is_ours = True
        os.chmod(path, 0o600)
        yield is_ours
