"""A forget wins: over edits, over a restored backup, and over the same text under another uid."""

from th_memory_core.erasure import requests
from th_memory_core.erasure.copy_search import LogWords
from th_memory_core.progress import track
from th_memory_core.schema import tombstones
from th_memory_core.schema.store import Store
from th_memory_core.sync.results import Counts

_BATCH_MEMORIES = 20
_IMPLIED = """
    SELECT kept_uid FROM sync_duplicates WHERE uid IN (SELECT uid FROM tombstones)
    UNION SELECT uid FROM sync_duplicates WHERE kept_uid IN (SELECT uid FROM tombstones)
    EXCEPT SELECT uid FROM tombstones"""


def are_owed(store: Store) -> bool:
    return bool(store.value(tombstones.STORED) or store.value(_IMPLIED))


def enforce(store: Store, counts: Counts) -> None:
    """Forget every memory that has a tombstone, as a forget on this machine would."""
    while True:
        with store.reading():
            implied, stored = store.column(_IMPLIED), store.column(tombstones.STORED)
            index = LogWords.if_worth_it(store, len(stored))
            sql = "SELECT uid, project_id FROM memories WHERE uid IN (SELECT value FROM json_each(?))"
            by_project = tombstones.by_reach(store, store.rows(sql, (stored,)))
        if not (implied or stored):
            return
        with store.writing():
            for uid in implied:
                tombstones.add(store, uid)
        for project_id, uids in by_project.items():
            for start in track("Forgetting", range(0, len(uids), _BATCH_MEMORIES)):
                with store.writing():
                    forgotten = requests.forget_uids(store, uids[start : start + _BATCH_MEMORIES], index, project_id)
                counts["forgotten"] += len(forgotten.memories)
                store.yield_write_lock()
