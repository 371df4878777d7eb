"""Consistent copies of the store, in `backups/` beside it."""

from __future__ import annotations

import glob
import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import BinaryIO

from th_memory_core import times
from th_memory_core.errors import StoreError
from th_memory_core.schema.store import BUSY_TIMEOUT_S, Store
from th_memory_core.system import whole_files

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
    path = reserve(store.path, suffix, store.clock)
    with filling(path) as draft, closing(connect(store.path, store.clock)) as source, source.translating_errors():
        source.run("VACUUM INTO ?", (draft.name,))
    return path


def filling(path: str) -> AbstractContextManager[BinaryIO]:
    """Open the file that `reserve` left for `path`. It gets its name only once it is whole."""
    return whole_files.placing(open(f"{path}.part", "r+b"), path)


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


@contextmanager
def translating_os_errors(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        raise StoreError(f"cannot {action} ({cause}); check the permissions and the free disk space") from error
