"""Telling the user, at most once a week, that something waits for them in `th-memory review`."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.schema import links
from th_memory_core.schema.scopes import VISIBLE
from th_memory_core.text.plurals import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_TOLD_AT = "review_reminder_at"
_INTERVAL_S = 7 * times.DAY_S


def is_due(store: Store) -> bool:
    """A clock that once ran far ahead does not silence it."""
    now = store.clock()
    return not times.stamp(now - _INTERVAL_S) < (store.option(_TOLD_AT) or "") < times.stamp(now + _INTERVAL_S)


def line(store: Store, read_filter: ReadFilter) -> str:
    """Firm memories are not counted: each was announced, and works without review."""
    conflicts = len(links.open_conflicts(store, read_filter, -1))
    tentative = store.value(
        f"SELECT count(*) FROM memories m INDEXED BY memories_tentative WHERE tentative AND {VISIBLE}",
        read_filter.bindings(),
    )
    counts = (
        conflicts and counted(conflicts, "conflict"),
        tentative and counted(tentative, "tentative memory", "tentative memories"),
    )
    waiting = " and ".join(count for count in counts if count)
    return waiting and f"th-memory has {waiting} for you to look at: run `th-memory review`"


def claim(store: Store) -> bool:
    """Return whether it is still due, and start the week if so. Needs the write lock."""
    if due := is_due(store):
        store.set_option(_TOLD_AT, store.now())
    return due
