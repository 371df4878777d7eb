"""One connection to the store, its transactions, and its errors in words that users can act on."""

from __future__ import annotations

import os
import time
from contextlib import closing, contextmanager, suppress

import apsw

from th_memory_core import times
from th_memory_core.errors import StoreError, StoreUnavailableError
from th_memory_core.schema.migrations import APPLICATION_ID, MIGRATIONS
from th_memory_core.system import file_systems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
    from typing import Any

    Bindings = Sequence[Any] | Mapping[str, Any]

# Long enough to outlast another process's index rebuild on a very large store.
BUSY_TIMEOUT_S = 120.0
# SQLite's own back-off sleeps up to 100 ms at a time and so misses the short gaps between a long job's batches.
_LOCK_POLL_S = 0.003
# Without WAL a commit shuts readers out, and a guard that gave up would stop nothing. Hosts give a hook 10 s.
_SHARED_READ_WAIT_S = 6.0
# Enough for another process that is leaving WAL. One that keeps the store open is not worth waiting for.
_LEAVE_WAL_WAIT_S = 0.2
# apsw drops a compiled statement after this many runs of any others, and one search makes sixty. This is its maximum.
_STATEMENT_CACHE = 512
# Without SQLite's own, and those that make up an FTS5 index.
TABLES = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'"
# For `IN`, with a list as the binding.
IDS = "(SELECT value FROM json_each(?))"
_DAMAGE_MARK = "-damaged"
_SHARED_MARK = "-shared"


class Store:
    """Use it from one thread at a time, and run statements inside `reading()` or `writing()`."""

    _damage_mark = ""

    def __init__(self, path: str, *, clock: Callable[[], float], busy_timeout_s: float, durable: bool = True) -> None:
        self.path = path
        self.folder = os.path.dirname(path)
        self.clock = clock
        self.busy_timeout_s = busy_timeout_s
        self.node_db_path: str | None = None
        self.is_cancelled: Callable[[], bool] = lambda: False
        self.is_shared = is_shared(path)
        """If so, the store has a rollback journal: WAL needs memory that all of its users share."""
        # Only WAL keeps the file sound in a power cut without waiting for the disk.
        self._hasty = "FULL" if self.is_shared else "NORMAL"
        self._synchronous = "FULL" if durable else self._hasty
        self._is_writing = False
        self._waiting_since = 0.0
        self._later: list[Callable[[], object]] = []
        self._identity = _identity(path)
        if self.is_shared:
            _leave_wal(path)
        with self.translating_errors():
            self.db = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE, statementcachesize=_STATEMENT_CACHE)
        self.db.set_busy_handler(self.wait_for_lock)
        # A list or a tuple binds as a JSON array, for `IN (SELECT value FROM json_each(?))`.
        self.db.convert_binding = lambda _cursor, _position, value: apsw.jsonb_encode(value)
        self.disable_checkpoint()

    def disable_checkpoint(self) -> None:
        """Keep `close` from checkpointing into a file that is not known to be ours and sound."""
        self.db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)

    def configure(self) -> None:
        """Start treating the file as our own."""
        self._damage_mark = self.db.filename and self.db.filename + _DAMAGE_MARK
        self.db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
        # Without `fullfsync`, a sync on macOS stops at the drive's cache.
        self.db.execute(
            f"""PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = {self._synchronous};
            PRAGMA fullfsync = ON; PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 8000000"""
        ).fetchall()
        if self.is_shared:
            # A long write that spilled its cache into the file would shut readers out until its commit.
            self.db.execute("PRAGMA cache_spill = OFF")
            # A restore works on a scratch copy, under the name of its backup.
            if _identity(self.path) == self._identity:
                _leave_mark(self.db.filename + _SHARED_MARK)

    def note_damage(self) -> None:
        """Stop every process from writing. Most would not notice the damage themselves, and could spread it."""
        self.disable_checkpoint()
        if self._damage_mark:
            _leave_mark(self._damage_mark)

    def close(self) -> None:
        if os.path.exists(self._damage_mark):
            with suppress(apsw.ConnectionClosedError):
                self.disable_checkpoint()
        self.db.close()

    def was_replaced(self) -> bool:
        """Whether the path now names another file, or none, so that writes to this one would be lost."""
        return not self.db.in_transaction and _identity(self.path) != self._identity

    def now(self) -> str:
        return times.stamp(self.clock())

    def rows(self, sql: str, bindings: Bindings = ()) -> list[Any]:
        return self.db.execute(sql, bindings).fetchall()

    def column(self, sql: str, bindings: Bindings = ()) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, bindings)]

    def value(self, sql: str, bindings: Bindings = ()) -> Any:
        """Return the first column of the first row, or None."""
        rows = self.rows(sql, bindings)
        return rows[0][0] if rows else None

    def run(self, sql: str, bindings: Bindings = ()) -> int:
        """Run a statement and return how many rows it changed."""
        self.rows(sql, bindings)
        return self.db.changes()

    def option(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM options WHERE name = ?", (name,))
        return value

    def set_option(self, name: str, value: str | None) -> None:
        if value is None:
            self.run("DELETE FROM options WHERE name = ?", (name,))
        else:
            self.run("REPLACE INTO options (name, value) VALUES (?, ?)", (name, value))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Give the block one consistent snapshot."""
        yield from self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the write lock, and commit all of the block or none of it."""
        if os.path.exists(self._damage_mark):
            raise StoreError(
                f"{self.path} was found damaged, so it is only read; run `th-memory restore` with a backup, "
                "or `th-memory doctor` if you have replaced it"
            )
        was_writing, self._is_writing = self._is_writing, True
        try:
            yield from self._transaction("BEGIN IMMEDIATE")
        finally:
            self._is_writing = was_writing

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """Like `writing`, but undo the block, so that a dry run reports exactly what the real one would do."""
        with self.writing():
            self.db.execute("SAVEPOINT dry_run")
            yield
            self.db.execute("ROLLBACK TO dry_run")

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Inside `writing`, undo only this block if it raises."""
        with self.db:
            yield

    @contextmanager
    def busy_timeout(self, seconds: float) -> Iterator[None]:
        usual, self.busy_timeout_s = self.busy_timeout_s, seconds
        try:
            yield
        finally:
            self.busy_timeout_s = usual

    def write_if_free(self, change: Callable[[], object]) -> None:
        """Make a change that is not worth waiting, syncing or failing for. Call it outside a transaction."""
        self.db.execute(f"PRAGMA synchronous = {self._hasty}")
        try:
            with self.busy_timeout(0), self.writing():
                change()
        except StoreError:
            pass
        finally:
            self.db.execute(f"PRAGMA synchronous = {self._synchronous}")

    def write_later(self, change: Callable[[], object]) -> None:
        """Inside a transaction, have `write_if_free` make a change once that has been committed."""
        self._later.append(change)

    def keep_write_lock(self) -> None:
        """Without WAL, keep other writers out until `close`, and leave readers in."""
        self.run("PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; ROLLBACK")

    def yield_write_lock(self) -> None:
        """Pause between the batches of a long job, for long enough that a waiting writer gets the lock."""
        time.sleep(4 * _LOCK_POLL_S)

    def wait_for_lock(self, attempt: int) -> bool:
        """Sleep a little and say whether to try again. `attempt` counts from 0."""
        if attempt == 0:
            self._waiting_since = time.monotonic()
        at_least_s = _SHARED_READ_WAIT_S if self.is_shared and not self._is_writing else 0.0
        if time.monotonic() - self._waiting_since >= max(self.busy_timeout_s, at_least_s):
            return False
        time.sleep(_LOCK_POLL_S)
        return not self.is_cancelled()

    def data_version(self) -> str:
        """SQLite counts the commits of other connections and the changes of this one apart."""
        return f"{self.value('PRAGMA data_version')}.{self.db.total_changes()}"

    def schema_version(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise self.too_new()
        return version

    def too_new(self) -> StoreError:
        self.disable_checkpoint()
        return StoreError(f"{self.path} was written by a newer th-memory; upgrade this installation to use it")

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (apsw.BusyError, apsw.LockedError, apsw.ProtocolError) as error:
            raise StoreUnavailableError(f"{self.path} is locked by another process; try again") from error
        except (apsw.CorruptError, apsw.NotADBError) as error:
            self.note_damage()
            raise StoreError(
                f"{self.path} is damaged or is not a th-memory store, and was left as it is; "
                "run `th-memory restore` with a backup, or set MEMORY_DB_PATH to another file"
            ) from error
        except (apsw.FullError, apsw.IOError) as error:
            raise StoreError(f"cannot write {self.path} ({error}); free some disk space and try again") from error
        except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.PermissionsError) as error:
            raise StoreError(
                f"cannot use {self.path} ({error}); make it and its folder writable, or set MEMORY_DB_PATH"
            ) from error

    def _transaction(self, begin: str) -> Iterator[None]:
        if self.db.in_transaction:
            yield
            return
        with self.translating_errors():
            self.db.execute(begin)
            try:
                # A newer installation may have upgraded the file since this process opened it.
                self.schema_version()
                yield
                self.db.execute("COMMIT")
            except (TypeError, ValueError, LookupError, ArithmeticError) as error:
                # SQLite reads a damaged row without complaint, and its values then break the code that uses them.
                if self.value("PRAGMA quick_check(1)") != "ok":
                    raise apsw.CorruptError from error
                raise
            finally:
                later, self._later = self._later, []
                if self.db.in_transaction:
                    self.db.execute("ROLLBACK")
        if later:
            self.write_if_free(lambda: [change() for change in later])


def join_list(items: Iterable[str]) -> str | None:
    """Return the value of a column that holds one item a line."""
    return "\n".join(items) or None


def split_list(column: str | None) -> tuple[str, ...]:
    return tuple(column.split("\n")) if column else ()


def clear_damage(path: str) -> None:
    """Let processes write again, once the file at `path` is new or known to be sound."""
    with suppress(OSError):
        os.unlink(os.path.realpath(path) + _DAMAGE_MARK)


def is_shared(path: str) -> bool:
    """Whether another machine may use the file. The mark says so to the one whose own disk it is on."""
    return os.path.exists(shared_mark(path)) or file_systems.is_remote(path)


def shared_mark(path: str) -> str:
    return os.path.realpath(path) + _SHARED_MARK


def _leave_wal(path: str) -> None:
    """Fold the log into a sound store of ours. In exclusive mode SQLite reads the log without shared memory."""
    deadline = time.monotonic() + _LEAVE_WAL_WAIT_S
    while not os.path.exists(os.path.realpath(path) + _DAMAGE_MARK):
        try:
            with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE)) as db:
                db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
                db.pragma("locking_mode", "EXCLUSIVE")
                if db.pragma("application_id") == APPLICATION_ID and db.pragma("user_version") <= len(MIGRATIONS):
                    db.pragma("journal_mode", "DELETE")
            return
        except apsw.BusyError:
            if time.monotonic() >= deadline or not os.path.exists(f"{os.path.realpath(path)}-wal"):
                return
            time.sleep(_LOCK_POLL_S)
        except apsw.Error:  # Opening it will say what is wrong.
            return


def _leave_mark(path: str) -> None:
    with suppress(OSError):
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
