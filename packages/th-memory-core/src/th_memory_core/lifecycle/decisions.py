"""What a person can decide about the memories in front of them."""

from collections.abc import Callable, Sequence
from functools import partial

from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import edits
from th_memory_core.schema import records
from th_memory_core.schema.store import Store


def _set_status(store: Store, memory_id: int, *, status: str) -> None:
    edits.update(store, memory_id, {"status": status}, supersede=False)


def _prefer(store: Store, kept: Record, dropped: Record) -> None:
    """Choosing an import vouches for it. Followed text takes nothing in."""
    if not kept.trusted:
        edits.confirm(store, kept.id)
    if records.get(store, dropped.id).status == "superseded":
        return
    if kept.is_followed:
        _set_status(store, dropped.id, status="archived")
    else:
        edits.merge(store, dropped.id, kept.id)


ON_EACH: dict[str, Callable[[Store, int], object]] = {
    "keep": edits.confirm,
    "archive": partial(_set_status, status="archived"),
    "restore": partial(_set_status, status="active"),
    "pin": partial(edits.pin, pinned=True),
    "unpin": partial(edits.pin, pinned=False),
    "bring_back": edits.undo,
}
ON_A_PAIR: dict[str, Callable[[Store, Record, Record], object]] = {
    "prefer": _prefer,
    "merge": lambda store, kept, retired: edits.merge(store, retired.id, kept.id),
    "keep_both": lambda store, first, second: edits.link(store, second.id, "related_to", first.id),
}


def decide(store: Store, action: str, seen: Sequence[Record]) -> None:
    if action in ON_A_PAIR:
        ON_A_PAIR[action](store, *seen)
        return
    for record in sorted(seen, key=lambda record: record.id):
        # One that was decided a moment ago may have replaced it.
        if record.status == "superseded" or records.get(store, record.id).status != "superseded":
            ON_EACH[action](store, record.id)
