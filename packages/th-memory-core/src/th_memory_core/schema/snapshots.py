"""Consistent copies of the store, in `backups/` beside it."""

from __future__ import annotations

import glob
import itertools
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from typing import BinaryIO, NamedTuple

import apsw

from th_memory_core import times
from th_memory_core.errors import StoreError, StoreUnavailableError
from th_memory_core.progress import Stage
from th_memory_core.schema.store import BUSY_TIMEOUT_S, Store
from th_memory_core.system import locks, whole_files

AUTOMATIC_DAYS = 30
_AUTOMATIC_KEPT = 5
_SIDE_FILES = ("-journal", "-wal", "-shm")
# What follows the store's name. A file that the user has named otherwise is theirs.
_NAME = r"-(\d{8}T\d{6}Z)(?:_\d+)?"
_AUTOMATIC = _NAME + r"-(auto-before-schema-\d+|replaced)\.db"


class Automatic(NamedTuple):
    path: str
    taken_at: str
    was_replaced: bool
    """A restore set it aside. The others were taken before an upgrade."""


def automatic(store_path: str) -> list[Automatic]:
    """Return the copies that nobody asked for, the oldest first."""
    found = []
    for path, match in _named(store_path, _AUTOMATIC):
        with suppress(ValueError):
            found.append(Automatic(path, times.parse(match[1]), match[2] == "replaced"))
    return found


def users_own(store_path: str) -> list[str]:
    """Return the names of all the other files in `backups/`."""
    ours = tuple(os.path.basename(backup.path) for backup in automatic(store_path))
    names = glob.glob("*", root_dir=os.path.dirname(path_prefix(store_path)), include_hidden=True)
    return sorted(set(names) - {name + side for name in ours for side in ("", *_SIDE_FILES)})


@contextmanager
def locked(store_path: str, *, only_if_any: bool = False) -> Iterator[None]:
    """Be the only one to write in `backups/`, and so free to clear away the drafts that a killed process left."""
    if only_if_any and not (automatic(store_path) or _drafts(store_path)):
        yield
        return
    os.makedirs(os.path.dirname(store_path), mode=0o700, exist_ok=True)
    with ExitStack() as stack:
        try:
            is_ours = stack.enter_context(locks.exclusive(f"{store_path}-backups", BUSY_TIMEOUT_S))
        except apsw.Error as error:
            raise StoreError(f"cannot lock {store_path}-backups ({error}); make its folder writable") from error
        if not is_ours:
            raise StoreUnavailableError("another process is writing a backup; try again")
        for draft in _drafts(store_path):
            whole_files.remove(draft)
        yield


@contextmanager
def scratch_copy(store_path: str, file: str, clock: Callable[[], float]) -> Iterator[Store]:
    """Open a private copy of the backup `file`, which is deleted after the block."""
    scratch = f"{reserve(store_path, '-scratch', clock)}.part"
    try:
        for side in ("", "-wal"):
            if not side or os.path.exists(file + side):
                os.close(os.open(scratch + side, os.O_CREAT | os.O_WRONLY, 0o600))
                shutil.copyfile(file + side, scratch + side)
        with closing(connect(scratch, clock)) as copy:
            yield copy
    finally:
        remove(scratch)


def remove(path: str) -> None:
    for side in (*_SIDE_FILES, ""):
        whole_files.remove(path + side)


def is_sound(store: Store) -> bool:
    try:
        with Stage("Checking the file"):
            return store.column("PRAGMA integrity_check(1)") == ["ok"]
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, ValueError):
        return False


def take_automatic(store: Store, label: str) -> str:
    """Take a copy that nobody asked for, and return its path. Only the newest few of those are kept."""
    with translating_os_errors("write a backup"):
        path = take(store, f"-auto-{label}")
        earlier = [one.path for one in automatic(store.path) if not one.was_replaced and one.path != path]
        for outdated in earlier[: 1 - _AUTOMATIC_KEPT]:
            remove(outdated)
    return path


def take(store: Store, suffix: str = "") -> str:
    """Copy what is committed, even if `store` holds the write lock, and return the copy's path."""
    path = reserve(store.path, suffix, store.clock)
    with (
        Stage("Copying the store"),
        filling(path) as draft,
        closing(connect(store.path, store.clock)) as source,
        source.translating_errors(),
    ):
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


def _drafts(store_path: str) -> list[str]:
    return [path for path, _ in _named(store_path, _NAME + r"[-\w]*\.db\.part(-\w+)?")]


def _named(store_path: str, pattern: str) -> list[tuple[str, re.Match[str]]]:
    prefix = path_prefix(store_path)
    paths = sorted(glob.glob(f"{glob.escape(prefix)}-*"))
    return [(path, match) for path in paths if (match := re.fullmatch(pattern, path[len(prefix) :]))]


@contextmanager
def translating_os_errors(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        raise StoreError(f"cannot {action} ({cause}); check the permissions and the free disk space") from error
