"""Checks of more than what is being shown: of what was just saved, and of all that is due."""

from __future__ import annotations

import time

from th_memory_core.mentions import outdated_marks
from th_memory_core.mentions.outdated_marks import OutdatedMarks
from th_memory_core.repository import checkouts
from th_memory_core.schema import known_checkouts, records, scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_BATCH = 200
_MAX_UNNOTED = 20_000
_RECENT_FOLDERS = "SELECT directory FROM sessions WHERE directory NOT NULL GROUP BY 1 ORDER BY max(updated_at) DESC"
_MAX_FOLDERS = 30


def seen_from(store: Store, folder: str | None) -> ReadFilter | None:
    """Return what is seen in the checkout around a folder, if there is one."""
    if not ((top := folder and checkouts.working_tree(folder)) and (located := known_checkouts.locate(top))):
        return None
    project_id = known_checkouts.identify(store, located).project_id
    with store.reading():
        return scopes.filter_for(store, scopes.ScopeKey(project_id=project_id, checkout=checkouts.folder_id(top)), top)


def note(store: Store, read_filter: ReadFilter, memories: Sequence[Record]) -> None:
    """Give those that have none their notes."""
    with store.reading():
        OutdatedMarks(store, read_filter, notes_new=True).of(memories)


def catch_up(store: Store, read_filter: ReadFilter, budget_s: float, *, thorough: bool) -> None:
    """Check a checkout's memories whose files have changed.

    A `thorough` round also looks again for all that is missing, and takes the notes that are owed, the newest first.
    """
    deadline = time.monotonic() + budget_s
    found = OutdatedMarks(store, read_filter, notes_new=thorough, doubting=thorough, budget_s=budget_s)
    with store.reading():
        ids = outdated_marks.due(store, read_filter, doubting=thorough)
        ids += outdated_marks.unnoted(store, read_filter, _MAX_UNNOTED) if thorough else []
    for start in range(0, len(ids), _BATCH):
        if time.monotonic() >= deadline:
            return
        with store.reading():
            found.of(list(records.by_id(store, ids[start : start + _BATCH]).values()))


def catch_up_everywhere(store: Store, first: Iterable[str | None], budget_s: float) -> None:
    """Make a thorough round of the checkouts around the folders `first`, and then of those lately worked in."""
    deadline = time.monotonic() + budget_s
    with store.reading():
        recent, known = store.column(f"{_RECENT_FOLDERS} LIMIT {_MAX_FOLDERS}"), outdated_marks.checkouts(store)
    if removed := [top for top in known if checkouts.working_tree(top) != top]:
        store.write_if_free(lambda: outdated_marks.drop_checkouts(store, removed))
    tops = [*filter(None, dict.fromkeys(checkouts.working_tree(one) for one in (*first, *recent, *known) if one))]
    for done, top in enumerate(tops):
        # One large checkout must not use up the time of the others, run after run.
        share_s = (deadline - time.monotonic()) / min(len(tops) - done, 2)
        if share_s > 0 and (read_filter := seen_from(store, top)):
            catch_up(store, read_filter, share_s, thorough=True)
