"""Getting deleted text out of the bytes of the store and its write-ahead log.

`secure_delete` zeroes the cells that SQLite frees, but not the stale copies that it leaves behind when it moves cells
between pages. Only rewriting the file is certain.
"""

from __future__ import annotations

import os

from th_memory_core.errors import StoreError
from th_memory_core.schema.store import Store

_OWED = "wipe_owed"
_READER_WAIT_S = 2.0


def owe(store: Store) -> None:
    """Call this in the transaction that deletes, so that distill finishes the job if this process cannot."""
    store.set_option(_OWED, os.urandom(8).hex())


def wipe_if_owed(store: Store) -> bool:
    """Return False if deleted text may still be on disk. Call it outside a transaction."""
    with store.reading():
        debt = store.option(_OWED)
    if debt is None:
        return True
    try:
        with store.explaining_errors():
            store.run("VACUUM")
            # A reader blocks the checkpoint without any error; only the result row says so.
            with store.waiting_at_most(_READER_WAIT_S):
                if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                    return False
        with store.writing():
            store.run("DELETE FROM options WHERE name = ? AND value = ?", (_OWED, debt))
    except StoreError:
        return False
    return True
