"""Memories go stale when nobody uses or confirms them, and use brings them back."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.domain.prior import FRESHNESS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

# One half-life makes a memory stale; a little over three archive it.
_STALE_BELOW = 0.5
_ARCHIVED_BELOW = 0.1
TENTATIVE_DAYS = 90
_SALIENCE_GAIN = 0.1
_IDS_PER_BATCH = 10_000


def age(store: Store) -> tuple[int, int]:
    """Return how many went stale and how many were archived. A user's firm word is never archived, however old."""
    stale = archived = 0
    with store.reading():
        last_id = store.value("SELECT max(id) FROM memories") or 0
    for start in range(0, last_id, _IDS_PER_BATCH):
        with store.writing():
            batch = f"id > {start} AND id <= {start + _IDS_PER_BATCH}"
            now = {"now": store.now()}
            stale += store.run(
                f"""UPDATE memories AS m SET status = 'stale', salience = salience / 2
                WHERE {batch} AND status = 'active' AND {FRESHNESS} < {_STALE_BELOW}""",
                now,
            )
            archived += store.run(
                f"""UPDATE memories AS m SET status = 'archived', archived_at = :now
                WHERE {batch} AND status = 'stale' AND source IN ('inferred', 'system', 'consolidated')
                    AND {FRESHNESS} < {_ARCHIVED_BELOW}""",
                now,
            )
        store.yield_write_lock()
    with store.writing():
        archived += store.run(
            """UPDATE memories SET status = 'archived', archived_at = ?
            WHERE tentative AND status IN ('active', 'stale') AND updated_at < ?""",
            (store.now(), times.stamp(store.clock() - TENTATIVE_DAYS * times.DAY_S)),
        )
    return stale, archived


def mark_used(store: Store, ids: list[int]) -> None:
    """Count a use, at most one a day, so that a burst of similar queries neither inflates rank nor keeps writing."""
    store.run(
        f"""UPDATE memories SET used_at = :now, use_count = use_count + 1,
            salience = salience + {_SALIENCE_GAIN} * (1 - salience), status = iif(status = 'stale', 'active', status)
        WHERE id IN (SELECT value FROM json_each(:ids)) AND coalesce(used_at, '') < date(:now)""",
        {"now": store.now(), "ids": ids},
    )
