"""Taking a change back.

`by_journal` restores exactly what one transaction of this process touched, whichever code did it. `by_links` needs
only what the store holds, so it also undoes a replacement or a merge from another day, process or machine.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from th_memory_core import times
from th_memory_core.domain.record import Record
from th_memory_core.errors import ChangedError, InvalidInputError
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
    parts: list[set[int]] = field(default_factory=lambda: [set()])
    """The memories that each of several decisions touched. The last is the one being noted."""

    def ended(self) -> tuple[Record, ...]:
        return tuple(new for old, new in self._edits() if new.status == "superseded" != old.status)

    def restored(self) -> tuple[Record, ...]:
        return tuple(new for old, new in self._edits() if old.status == "superseded" != new.status)

    def without(self, changed: set[int]) -> "Journal":
        """Leave out the decisions that touched these memories, and any that are entangled with those."""
        left = set(changed)
        while entangled := [part for part in self.parts if part & left and not part <= left]:
            left.update(*entangled)
        return Journal(
            before={memory_id: old for memory_id, old in self.before.items() if memory_id not in left},
            after={memory_id: new for memory_id, new in self.after.items() if memory_id not in left},
            links={key: had for key, had in self.links.items() if key[0] not in left},
        )

    def _edits(self) -> list[tuple[Record, Record]]:
        return [(old, self.after[old.id]) for old in self.before.values() if old]


@contextmanager
def recording(store: Store) -> Iterator[Journal]:
    """Needs the write lock. If the block fails, the rollback removes the triggers."""
    journal = Journal()

    def note_added(memory_id: int) -> None:
        journal.parts[-1].add(memory_id)
        journal.before[memory_id] = None

    def note_memory(memory_id: int) -> None:
        journal.parts[-1].add(memory_id)
        journal.before.setdefault(memory_id, records.get(store, memory_id))

    def note_link(source_id: int, relation: str, target_id: int) -> None:
        journal.parts[-1].update((source_id, target_id))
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


def by_journal(store: Store, whole: Journal) -> tuple[int, ...]:
    """Undo each decision whose memories have not changed again, if there is one. Returns the ids of the others."""
    present = {record.id: record.revision for record in records.by_id(store, whole.after).values()}
    journal = whole.without({record.id for record in whole.after.values() if present.get(record.id) != record.revision})
    if not journal.after:  # Then it is refused, with the reason.
        journal = whole
    reverted = [
        _put_back(store, record, journal.before[record.id] or _withdrawn(record))
        for record in records.as_seen(store, [record.revision for record in journal.after.values()])
    ]
    for memory_id in (memory_id for memory_id, record in journal.before.items() if record is None):
        reversal.note_undone(store, memory_id)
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
    return tuple(memory_id for memory_id in whole.after if memory_id not in journal.after)


def by_links(store: Store, memory_id: int) -> list[Record]:
    """Take back what a memory did to others: the latest merge into it, or else its replacing of them.

    After a merge both hold. Any other successor is archived. Returns what holds again.
    """
    record = records.get(store, memory_id)
    if record.status == "superseded":
        raise InvalidInputError(f"memory {memory_id} is itself superseded; undo the memory that replaced it first")
    if not (ended := reversal.ended_by(store, memory_id)):
        raise InvalidInputError(f"memory {memory_id} replaced nothing; give the id of the newer or the kept memory")
    for merged_id, before in store.rows(
        """SELECT target_id, before_merge FROM links
        WHERE source_id = ? AND kind = ? AND target_id IN (SELECT value FROM json_each(?))
        ORDER BY before_merge IS NULL, created_at DESC LIMIT 1""",
        (memory_id, links.MERGE, list(ended)),
    ):
        restored = reversal.release(store, memory_id, only=merged_id)
        # It keeps what it gained if nothing else would hold that, or if it has changed since and may have been given
        # the same again.
        had = json.loads(before) if before and restored else {}
        had.update((name, tuple(value)) for name, value in had.items() if isinstance(value, list))
        # It was the later choice, and stays the newer side of a conflict that opens again.
        _put_back(store, record, record.replace(**had), *restored)
        return restored
    _put_back(store, record, _withdrawn(record).replace(reviewed=True))
    reversal.note_undone(store, memory_id)
    return reversal.release(store, memory_id)


def _withdrawn(record: Record) -> Record:
    """Archived, not erased: sync may have sent it, and only forgetting erases on every machine.

    An empty period leaves its key free for the value before it.
    """
    return record.replace(status="archived", valid_until=record.valid_from if record.key else record.valid_until)


def _put_back(store: Store, record: Record, earlier: Record, *others: Record) -> Record:
    """It is an edit like any other, which sync must take for later than `record` and `others`. Uses stay counted."""
    now = times.after(max(one.updated_at for one in (record, *others)), store.now())
    return rows.update(
        store, record, **vars(earlier.replace(updated_at=now, used_at=record.used_at, use_count=record.use_count))
    )
