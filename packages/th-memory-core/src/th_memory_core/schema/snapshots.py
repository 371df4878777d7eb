"""Consistent copies of the store, in `backups/` beside it."""

from __future__ import annotations

import glob
import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from th_memory_core import times
from th_memory_core.errors import StoreError
from th_memory_core.schema.store import BUSY_TIMEOUT_S, Store
from th_memory_core.system import held_files

_AUTOMATIC_KEPT = 5
_ABANDONED_S = 3600


def take_automatic(store: Store, label: str) -> None:
    """Take a copy that nobody asked for. Only the newest few of those are kept."""
    with translating_os_errors("write a backup"):
        path = take(store, f"-auto-{label}")
        automatic = glob.glob(f"{glob.escape(path_prefix(store.path))}-{'[0-9]' * 8}T*-auto-*.db")
        for outdated in sorted(set(automatic) - {path}, reverse=True)[_AUTOMATIC_KEPT - 1 :]:
            os.unlink(outdated)


def take(store: Store, suffix: str = "") -> str:
    """Copy what is committed, even if `store` holds the write lock, and return the copy's path."""
    with new_file(store.path, suffix, store.clock) as path, closing(connect(store.path, store.clock)) as source:
        with source.translating_errors():
            source.run("VACUUM INTO ?", (f"{path}.part",))
        return path


@contextmanager
def new_file(store_path: str, suffix: str, clock: Callable[[], float]) -> Iterator[str]:
    """Yield a new backup's path. The block fills that path plus `.part`, which gets its name only once it is whole."""
    path = reserve(store_path, suffix, clock)
    try:
        yield path
        with open(f"{path}.part", "r+b") as written:
            os.fsync(written.fileno())
        held_files.retry(os.replace, f"{path}.part", path)
    finally:
        remove(f"{path}.part")


def reserve(store_path: str, suffix: str, clock: Callable[[], float]) -> str:
    """Return an unused path in `backups/`, held by an empty private file of that name plus `.part`."""
    prefix = path_prefix(store_path)
    for folder in (os.path.dirname(store_path), os.path.dirname(prefix)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    for leftover in glob.glob(f"{glob.escape(prefix)}-*.db.part*"):
        with suppress(OSError):
            if time.time() - os.path.getmtime(leftover) > _ABANDONED_S:
                os.unlink(leftover)
    moment = times.stamp(clock())[:19].replace("-", "").replace(":", "")
    for attempt in itertools.count(1):
        path = f"{prefix}-{moment}Z{f'_{attempt}' if attempt > 1 else ''}{suffix}.db"
        with suppress(FileExistsError):
            os.close(os.open(f"{path}.part", os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            if not os.path.exists(path):
                break
            os.unlink(f"{path}.part")
    return path


def path_prefix(store_path: str) -> str:
    folder, name = os.path.split(store_path)
    return os.path.join(folder, "backups", os.path.splitext(name)[0])


def connect(path: str, clock: Callable[[], float]) -> Store:
    return Store(path, clock=clock, busy_timeout_s=BUSY_TIMEOUT_S)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


@contextmanager
def translating_os_errors(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        raise StoreError(f"cannot {action} ({cause}); check the permissions and the free disk space") from error
