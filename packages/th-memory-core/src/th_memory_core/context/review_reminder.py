"""Telling the user, at most once a week, that something waits for them in `th-memory review`."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.schema import links
from th_memory_core.schema.scopes import VISIBLE, current
from th_memory_core.text.plurals import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_TOLD_AT = "review_reminder_at"
# Set by the upgrade to schema 3.
_CAPTURED_DUE = "captured_review_due"
_INTERVAL_S = 7 * times.DAY_S


def line(store: Store, read_filter: ReadFilter) -> str:
    """Return what is due, if anything."""
    return _after_upgrade(store) or (_weekly(store, read_filter) if _is_due(store) else "")


def take(store: Store, read_filter: ReadFilter) -> str:
    """Return the line if it is still due, and start the week if so. Needs the write lock."""
    if due := line(store, read_filter):
        store.set_option(_TOLD_AT, store.now())
        store.set_option(_CAPTURED_DUE, None)
    return due


def _is_due(store: Store) -> bool:
    """A clock that once ran far ahead does not silence it."""
    now = store.clock()
    return not times.stamp(now - _INTERVAL_S) < (store.option(_TOLD_AT) or "") < times.stamp(now + _INTERVAL_S)


def _after_upgrade(store: Store) -> str:
    count = store.option(_CAPTURED_DUE) is not None and store.value(
        f"""SELECT count(*) FROM memories m INDEXED BY memories_to_review
        WHERE NOT reviewed AND NOT tentative AND learned_by IS NOT 'reflect' AND {current("m")}""",
        {"at": store.now()},
    )
    if not count:
        return ""
    return (
        f"th-memory still applies {counted(count, 'memory', 'memories')} that earlier word rules took from your "
        "prompts, and those rules were often wrong: run `th-memory review --everywhere`"
    )


def _weekly(store: Store, read_filter: ReadFilter) -> str:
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
