"""A forget wins: over edits, over a restored backup, and over the same text under another uid."""

from th_memory_core.erasure import requests
from th_memory_core.erasure.log_words import LogWords
from th_memory_core.schema.store import Store
from th_memory_core.sync.results import Counts

_BATCH_MEMORIES = 20
# Indexing the log costs about as much as scanning it this many times.
_FEW_MEMORIES = 4
_STORED = "SELECT uid FROM tombstones CROSS JOIN memories USING (uid) WHERE checkout IS NULL"
_IMPLIED = """
    SELECT kept_uid FROM sync_duplicates WHERE uid IN (SELECT uid FROM tombstones)
    UNION SELECT uid FROM sync_duplicates WHERE kept_uid IN (SELECT uid FROM tombstones)
    EXCEPT SELECT uid FROM tombstones"""


def add(store: Store, uid: str) -> None:
    store.run("INSERT OR IGNORE INTO tombstones (uid, at) VALUES (?, ?)", (uid, store.now()))


def exists(store: Store, uid: str) -> bool:
    return bool(store.value("SELECT 1 FROM tombstones WHERE uid = ?", (uid,)))


def are_owed(store: Store) -> bool:
    return bool(store.value(_STORED) or store.value(_IMPLIED))


def enforce(store: Store, counts: Counts) -> None:
    """Forget every memory that has a tombstone, as a forget on this machine would."""
    while True:
        with store.reading():
            implied, stored = store.column(_IMPLIED), store.column(_STORED)
            index = LogWords(store) if len(stored) > _FEW_MEMORIES else None
        if not (implied or stored):
            return
        with store.writing():
            for uid in implied:
                add(store, uid)
        for start in range(0, len(stored), _BATCH_MEMORIES):
            with store.writing():
                forgotten = requests.forget_uids(store, stored[start : start + _BATCH_MEMORIES], index)
            counts["forgotten"] += len(forgotten.memories)
            store.yield_write_lock()


def drop_for_stored(store: Store) -> None:
    """What a restore brought back while sync was off is wanted, and must not vanish when it is switched on."""
    store.run(f"DELETE FROM tombstones WHERE uid IN ({_STORED})")
