"""Memories go stale when nobody uses or confirms them. `records.mark_used` brings them back."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.schema import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

# One half-life makes a memory stale; a little over three archive it.
_STALE_BELOW = 0.5
_ARCHIVED_BELOW = 0.1
TENTATIVE_DAYS = 90
_IDS_PER_BATCH = 10_000


def age(store: Store) -> tuple[int, int]:
    """Return how many went stale and how many were archived. A user's firm word is never archived, however old."""
    stale = archived = 0
    with store.reading():
        last_id = store.value("SELECT max(id) FROM memories") or 0
    for start in range(1, last_id + 1, _IDS_PER_BATCH):
        batch = range(start, start + _IDS_PER_BATCH)
        with store.writing():
            stale += records.mark_stale(store, batch, _STALE_BELOW)
            archived += records.archive_faded(store, batch, _ARCHIVED_BELOW)
        store.yield_write_lock()
    with store.writing():
        archived += records.archive_tentative(store, times.stamp(store.clock() - TENTATIVE_DAYS * times.DAY_S))
    return stale, archived
