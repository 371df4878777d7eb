"""Noting what a transaction does to memories and links, whichever code does it, so that it can be taken back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from th_memory_core import times
from th_memory_core.domain.record import Record
from th_memory_core.errors import ChangedError
from th_memory_core.lifecycle import announcements, reversal, rows, timeline
from th_memory_core.schema import links, records
from th_memory_core.schema.store import Store

_LINK = "{0}.source_id, {0}.relation, {0}.target_id"
_TRIGGERS = {
    "AFTER INSERT ON memories": "journal_added(new.id)",
    "BEFORE UPDATE ON memories": "journal_memory(old.id)",
    "BEFORE INSERT ON links": f"journal_link({_LINK.format('new')})",
    "BEFORE UPDATE ON links": f"journal_link({_LINK.format('old')})",
    "BEFORE DELETE ON links": f"journal_link({_LINK.format('old')})",
}


@dataclass
class Journal:
    before: dict[int, Record | None] = field(default_factory=dict)
    """Each memory that was touched, as it was. None if it is new."""
    after: dict[int, Record] = field(default_factory=dict)
    links: dict[tuple[int, str, int], tuple[object, ...] | None] = field(default_factory=dict)
    """Each link that was touched, with the row that it had, if any."""

    def ended(self) -> tuple[Record, ...]:
        return tuple(new for old, new in self._edits() if new.status == "superseded" != old.status)

    def restored(self) -> tuple[Record, ...]:
        return tuple(new for old, new in self._edits() if old.status == "superseded" != new.status)

    def _edits(self) -> list[tuple[Record, Record]]:
        return [(old, self.after[old.id]) for old in self.before.values() if old]


@contextmanager
def recording(store: Store) -> Iterator[Journal]:
    """Needs the write lock. If the block fails, the rollback removes the triggers."""
    journal = Journal()

    def note_added(memory_id: int) -> None:
        journal.before[memory_id] = None

    def note_memory(memory_id: int) -> None:
        journal.before.setdefault(memory_id, records.get(store, memory_id))

    def note_link(source_id: int, relation: str, target_id: int) -> None:
        key = source_id, relation, target_id
        journal.links.setdefault(key, links.whole_row(store, key))

    for name, function in (("added", note_added), ("memory", note_memory), ("link", note_link)):
        store.db.create_scalar_function(f"journal_{name}", function)  # type: ignore[arg-type]
    for number, (event, call) in enumerate(_TRIGGERS.items()):
        store.run(f"CREATE TEMP TRIGGER journal_{number} {event} BEGIN SELECT {call}; END")
    yield journal
    for number in range(len(_TRIGGERS)):
        store.run(f"DROP TRIGGER journal_{number}")
    journal.after = records.by_id(store, journal.before)


def revert(store: Store, journal: Journal) -> None:
    reverted = [
        _revert_memory(store, journal.before[record.id], record)
        for record in records.as_seen(store, [record.revision for record in journal.after.values()])
    ]
    for key, had in journal.links.items():
        links.remove(store, key)
        # Not if one of its ends has been forgotten since.
        if had and len(records.by_id(store, [key[0], key[2]])) == 2:
            links.put_back(store, had)
    for record in reverted:
        for other in timeline.overlapping(store, record, 1):
            raise ChangedError(f"memory {other.id} has given {other.key} another value since, so nothing was undone")
    # What no longer stands is no news.
    announcements.withdraw(store, journal.after)


def _revert_memory(store: Store, old: Record | None, record: Record) -> Record:
    old = old or reversal.withdrawn(record)
    # It is an edit like any other, which sync must take for the later one.
    now = times.after(record.updated_at, store.now())
    return rows.update(
        store, record, **vars(old.replace(updated_at=now, used_at=record.used_at, use_count=record.use_count))
    )
