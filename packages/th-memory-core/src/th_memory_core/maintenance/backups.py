"""Backing the store up, and putting a backup back."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import apsw

from th_memory_core import settings
from th_memory_core.domain.rendering import id_list
from th_memory_core.errors import InvalidInputError, NotFoundError, StoreError, StoreUnavailableError
from th_memory_core.files import sources
from th_memory_core.history import exchanges, exclusions, interactions, sealed_turns, sessions
from th_memory_core.progress import Stage
from th_memory_core.schema import snapshots, suppressions, tombstones
from th_memory_core.schema.store import Store, clear_damage
from th_memory_core.startup import opening, upgrades
from th_memory_core.struct import Struct
from th_memory_core.system import held_files, sync_folder, whole_files
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted

_COPIED_BYTES = 1 << 20
# An unreadable store cannot say which ids it gave out since the backup. This is months of heavy use.
_IDS_SKIPPED = 10_000
_SQLITE_MAGIC = b"SQLite format 3\0"


class Backup(Struct):
    path: str
    memories: int
    size_bytes: int

    def __str__(self) -> str:
        return f"backed up {counted(self.memories, 'memory', 'memories')} to {self.path}"


class Restored(Struct):
    path: str
    backup: str
    memories: int
    kept: tuple[str, ...]
    """The files that hold what was replaced."""
    forgotten_since: int = 0
    """How many of the memories the next sync will forget again."""
    forgotten: tuple[int, ...] = ()
    """The memories and interactions that had been forgotten, and are back."""
    knows_forgotten: bool = True
    """False if what it replaced was too damaged to say."""

    def __str__(self) -> str:
        heading = f"restored {counted(self.memories, 'memory', 'memories')} from {one_line(self.backup)} to {self.path}"
        lines = [heading]
        lines += (f"what it replaced is kept for {snapshots.AUTOMATIC_DAYS} days in {path}" for path in self.kept)
        if self.forgotten:
            lines.append(
                f"it brought back what you had forgotten, {id_list(self.forgotten)}; `th-memory forget` erases it"
            )
        if not self.knows_forgotten:
            lines.append("the store could not be read, so anything that you forgot since that backup may be back")
        if self.forgotten_since:
            lines.append(
                f"the next sync will forget {self.forgotten_since} of them again; "
                "to keep them, export now, sync, and import that file"
            )
        return "\n".join(lines)


def back_up(store: Store) -> Backup:
    with snapshots.translating_os_errors("write a backup"), snapshots.locked(store.path):
        path = snapshots.take(store)
        with closing(snapshots.connect(path, store.clock)) as copy, copy.translating_errors():
            memories = copy.value("SELECT count(*) FROM memories")
        return Backup(path=path, memories=memories, size_bytes=os.path.getsize(path))


def restore(path: str, file: str, *, clock: Callable[[], float]) -> Restored:
    """Make the store at `path` hold what the backup `file` holds."""
    settings.refuse_unsupported()
    kind = _kind(path, clock)
    if kind == "node":
        return restore(settings.sibling_of(path), file, clock=clock)
    if kind == "foreign":
        raise opening.foreign(path)
    file = _find(path, file)
    with (
        Stage("Restoring"),
        snapshots.translating_os_errors("restore"),
        snapshots.locked(path),
        _staged(path, file, clock) as staged,
    ):
        kept = []
        if kind != "ours":
            kept = _set_aside(path, clock) if kind != "empty" else []
            clear_damage(path)
            opening.open_store(path, clock=clock).close()
            _skip_ids(staged)
        with closing(snapshots.connect(path, clock)) as live:
            replaced, was_read = _overwrite(live, staged)
        return Restored(
            path=path,
            backup=file,
            memories=staged.value("SELECT count(*) FROM memories"),
            kept=(*kept, *replaced),
            forgotten_since=len(staged.column(tombstones.STORED)) if sync_folder.is_on(path) else 0,
            forgotten=_forgotten_in(staged),
            knows_forgotten=was_read and not kept,
        )


def _forgotten_in(staged: Store) -> tuple[int, ...]:
    memories = staged.column("SELECT id FROM tombstones CROSS JOIN memories USING (uid) ORDER BY id")
    logged = interactions.select(staged, "WHERE at <= (SELECT max(at) FROM suppressions) ORDER BY id")
    pruned = "WHERE at <= (SELECT max(at) FROM suppressions) AND interaction_id NOT IN (SELECT id FROM interactions)"
    logged += map(exchanges.as_prompt, exchanges.select(staged, pruned))
    return (*memories, *(found.id for found in logged if sealed_turns.was_erased(staged, found)))


def _kind(path: str, clock: Callable[[], float]) -> str:
    """What `identify` says, or else `missing`, or `unusable` for a file that is unreadable or too new."""
    if not os.path.exists(path):
        return "missing"
    with closing(snapshots.connect(path, clock)) as store:
        try:
            with store.translating_errors():
                kind = opening.identify(store)
                if kind == "ours":
                    store.schema_version()
                    store.rows("SELECT 1 FROM sqlite_schema LIMIT 1")
                return kind
        except StoreUnavailableError:
            raise
        except StoreError:
            return "unusable"


def _find(path: str, file: str) -> str:
    """A bare name may be that of a file in `backups/`."""
    folder = os.path.dirname(snapshots.path_prefix(path))
    for candidate in (os.path.abspath(os.path.expanduser(file)), os.path.join(folder, file)):
        if os.path.isfile(candidate):
            if os.path.exists(path) and os.path.samefile(candidate, path):
                raise InvalidInputError(f"{file} is the store itself; give a backup from {folder}")
            return candidate
    raise NotFoundError(f"{file} not found, so nothing was restored; backups are in {folder}")


@contextmanager
def _staged(path: str, file: str, clock: Callable[[], float]) -> Iterator[Store]:
    """Check and upgrade a scratch copy, so that the backup itself is only ever read."""
    unfit = InvalidInputError(f"{file} is damaged or is not a th-memory backup, so nothing was restored; give another")
    with open(file, "rb") as source:
        if source.read(len(_SQLITE_MAGIC)) != _SQLITE_MAGIC:
            raise unfit
    with snapshots.scratch_copy(path, file, clock) as staged:
        # Errors should name the backup, and the user's glossary lies beside the store.
        staged.path, staged.folder = file, os.path.dirname(path)
        if not snapshots.is_sound(staged) or opening.identify(staged) != "ours":
            raise unfit
        with staged.translating_errors():
            opening.refuse_newer(staged)
            staged.configure()
            upgrades.upgrade(staged, back_up_first=False)
            yield staged


def _overwrite(live: Store, staged: Store) -> tuple[list[str], bool]:
    """Replace every page in one transaction, which running servers see like any other.

    Returns the files that keep the old ones, and whether those could be read.
    """
    sound = snapshots.is_sound(live)
    with live.translating_errors(), closing(snapshots.connect(live.path, live.clock)) as old:
        if not (has_wal := live.value("PRAGMA journal_mode") == "wal"):
            live.keep_write_lock()
        with live.db.backup("main", staged.db, "main") as transfer:
            # This takes the write lock and copies nothing, so no write can fall between the two stores.
            if has_wal:
                transfer.step(0)
            if not sound:
                kept = [_copy_bytes(old)]
            elif old.value("SELECT EXISTS (SELECT 1 FROM memories) OR EXISTS (SELECT 1 FROM interactions)"):
                kept = [snapshots.take(old, "-replaced")]
            else:
                kept = []
            was_read = _carry_over(old, staged)
            transfer.step()
        clear_damage(live.path)
        live.configure()
    return kept, was_read


def _carry_over(old: Store, staged: Store) -> bool:
    """Ids stay spent, what was forgotten or kept out since is still not learned, and revoked consent stays revoked."""
    try:
        counters = old.rows("SELECT name, seq FROM sqlite_sequence")
        is_first_schema = old.schema_version() == 1
        suppressed = old.rows(f"SELECT digest, at FROM {'forgotten' if is_first_schema else 'suppressions'}")
        forgotten = [] if is_first_schema else old.rows("SELECT uid, at FROM tombstones")
        kept_out = [] if is_first_schema else exclusions.projects(old)
        unrecorded = [] if is_first_schema else old.column("SELECT session_id FROM excluded_sessions")
        trusted = [] if is_first_schema else old.column("SELECT project_id FROM trusted_projects")
        beliefs = sessions.all_beliefs(old) if old.schema_version() >= 3 else []
        stopped = sources.select(old, "state = ?", (sources.STOPPED,)) if old.schema_version() >= 3 else []
    except (apsw.Error, ValueError):
        _skip_ids(staged)
        return False
    with staged.writing():
        for table, last_id in counters:
            _spend_ids(staged, table, last_id)
        suppressions.put_all(staged, suppressed)
        tombstones.put_all(staged, forgotten)
        for project_id in kept_out:
            exclusions.add_project(staged, project_id)
        for session_id in unrecorded:
            exclusions.add_session(staged, session_id)
        sources.keep_trust_in_only(staged, trusted)
        sources.stop_again(staged, stopped)
        sessions.put_beliefs(staged, beliefs)
    return True


def _skip_ids(staged: Store) -> None:
    with staged.writing():
        for table in ("memories", "interactions", "exchanges"):
            last_id = staged.value("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)) or 0
            _spend_ids(staged, table, last_id + _IDS_SKIPPED)


def _spend_ids(store: Store, table: str, last_id: int) -> None:
    if not store.run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (last_id, table)):
        store.run("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", (table, last_id))


def _set_aside(path: str, clock: Callable[[], float]) -> list[str]:
    """Move the file and its log as they are. The file goes last, or a new store could adopt the old log."""
    real = os.path.realpath(path)
    target = snapshots.reserve(path, "-replaced", clock)
    moved = []
    try:
        if sys.platform == "win32" and os.path.isfile(real):
            # Refused while it is open, and nothing has moved yet. `shutil.move` would leave a copy behind.
            held_files.retry(os.replace, real, real)
        whole_files.remove(f"{real}-shm")
        for side in ("-journal", "-wal", ""):
            if os.path.isfile(real + side) and os.path.getsize(real + side):
                moved.append(shutil.move(real + side, target + side))
            whole_files.remove(real + side)
    except PermissionError as error:
        # Windows does not let go of a file that is open.
        raise StoreError(
            f"cannot move {path} aside ({error.strerror}); close the hosts that use th-memory and run it again, "
            "or else make its folder writable"
        ) from error
    finally:
        whole_files.remove(f"{target}.part")
    return moved[::-1]


def _copy_bytes(store: Store) -> str:
    """Read through SQLite, because closing a descriptor of our own would drop this process's locks on the file."""
    size, log = os.path.getsize(store.path), store.db.filename_wal
    path = snapshots.reserve(store.path, "-replaced", store.clock)
    with snapshots.filling(path) as copy:
        for offset in range(0, size, _COPIED_BYTES):
            copy.write(store.db.read("main", 0, offset, min(_COPIED_BYTES, size - offset))[1])
        if os.path.exists(log) and os.path.getsize(log):
            shutil.copy(log, f"{path}-wal")
    return path
