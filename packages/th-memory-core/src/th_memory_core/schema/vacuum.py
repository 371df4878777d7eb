"""Getting deleted text out of the bytes of the store and its write-ahead log.

`secure_delete` zeroes the cells that SQLite frees, but not the stale copies that it leaves behind when it moves cells
between pages. Only rewriting the file is certain.
"""

from __future__ import annotations

import os
import time
import zlib

from th_memory_core.errors import StoreError
from th_memory_core.schema import exchange_rows
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line

BACKUPS_PENDING = "backups_owe_scrub"
MASKS_PENDING = "backups_owe_masks"
_PENDING = "wipe_owed"
_REQUEST = "wipe_owed_for"
_READER_WAIT_S = 2.0


def mark_pending(store: Store) -> None:
    """Call this in the transaction that deletes, so that distill finishes the job if this process cannot."""
    for name in (_PENDING, BACKUPS_PENDING):
        store.set_option(name, os.urandom(8).hex())


def mark_masked(store: Store) -> None:
    """Like `mark_pending`, for secrets. Searching the backups for those is too slow to do after every erasure."""
    mark_pending(store)
    store.set_option(MASKS_PENDING, "yes")


def note_request(store: Store, request: str) -> None:
    """Remember, until the wipe, which request it is owed for. A hash will do, since the request may name a secret."""
    store.set_option(_REQUEST, _digest(request))


def is_owed_for(store: Store, request: str) -> bool:
    with store.reading():
        return store.option(_REQUEST) == _digest(request)


def run_if_pending(store: Store) -> bool:
    """Return False if deleted text may still be on disk. Call it outside a transaction."""
    with store.reading():
        marker = store.option(_PENDING)
    if marker is None:
        return True
    from th_memory_core.progress import Stage  # Not for the hook, which only marks.

    try:
        with Stage("Wiping the index"), store.writing():
            if store.db.table_exists("main", "exchange_terms"):  # A backup may have an earlier layout.
                exchange_rows.purge_index(store)
        with Stage("Wiping the file"), store.translating_errors():
            _vacuum(store)
            if not _empty_log(store):
                return False
        with store.writing():
            if store.option(_PENDING) == marker:
                store.set_option(_PENDING, None)
                store.set_option(_REQUEST, None)
    except StoreError:
        return False
    return True


def finish(store: Store) -> tuple[str, ...]:
    """After the commit: wipe the file, and name the files that may still hold what was deleted."""
    import glob

    from th_memory_core.schema import snapshots  # Not for the hook, which only marks.

    copies = []
    if not run_if_pending(store):
        copies.append(
            f"{store.path} and its -wal file, as a reader or a full disk blocked the checkpoint; "
            "`th-memory distill` tries again"
        )
    exports = sorted(glob.glob("*", root_dir=os.path.join(store.folder, "exports"), include_hidden=True))
    for name, files in (("backups", snapshots.users_own(store.path)), ("exports", exports)):
        if files:
            copies.append(f"your {name} in {os.path.join(store.folder, name)} ({one_line(', '.join(files), 200)})")
    if store.node_db_path:
        copies.append(f"the Node version's database, {store.node_db_path}")
    return tuple(copies)


def _vacuum(store: Store) -> None:
    """SQLite would put its copy of the whole store in the system's temporary folder, outside an encrypted home."""
    store.db.pragma("temp_store_directory", store.folder)
    try:
        store.run("VACUUM")
    finally:
        store.db.pragma("temp_store_directory", "")


def _digest(request: str) -> str:
    return str(zlib.crc32(request.encode()))


def _empty_log(store: Store) -> bool:
    """Only the result row tells that a checkpoint was blocked. SQLite does not wait for another checkpoint."""
    deadline = time.monotonic() + _READER_WAIT_S
    with store.busy_timeout(_READER_WAIT_S):
        while store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() >= deadline:
                return False
            store.yield_write_lock()
    return True
