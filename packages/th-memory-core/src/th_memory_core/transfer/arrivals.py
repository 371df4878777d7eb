"""Deciding what each arriving memory is to the store: known, a repeat, a later state of one, or new."""

import dataclasses
import hashlib
from collections import Counter

from th_memory_core.domain import fields
from th_memory_core.domain.arguments import MAX_ID
from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import announcements, reversal, rows, timeline
from th_memory_core.redaction import MASK
from th_memory_core.retrieval import indexer
from th_memory_core.schema import records
from th_memory_core.schema.records import NEVER
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line
from th_memory_core.transfer.node_fixups import IncomingMemory
from th_memory_core.transfer.stages import BATCH_ROWS, StagingArea

_ABSORBED = "import absorbed"


def merge(store: Store, staging: StagingArea, batch: list[IncomingMemory]) -> None:
    """Take arrivals off the front of `batch`, as many as the write lock may be held for. Needs that lock."""
    renamed = _renamed_if_forgotten(store, batch)
    waiting: list[IncomingMemory] = []
    claimed: set[object] = set()
    taken = compared = 0
    for incoming, is_unrelated in zip(renamed, _unrelated(store, renamed), strict=True):
        if compared == BATCH_ROWS:
            break
        taken += 1
        if is_unrelated:
            waiting.append(incoming)
            continue
        compared += 1
        record = incoming.record
        owner = records.scope_of(record).owner
        claims = (record.uid, (owner, rows.slot_of(record) or record.content))
        # New rows are indexed together, which is much faster, until one has to be compared with another of them.
        if not claimed.isdisjoint(claims):
            _insert(store, staging, waiting)
            waiting, claimed = [], set()
        if stored := _known(store, staging, incoming) or _repeated(store, staging, incoming, owner):
            staging.note_stored([(stored.id, incoming.position)])
        else:
            waiting.append(incoming)
            claimed.update(claims)
    _insert(store, staging, waiting)
    del batch[:taken]


def inherit(store: Store, value: Record, earlier: Record) -> Record:
    """Give a key's value what it would have inherited from the one that it ends, had it been stated here."""
    joined = fields.joined(value, earlier, fields.SUCCESSION)
    if joined == value or value.checkout or fields.excess(joined):
        return value
    return rows.update(store, value, **vars(joined))


def _renamed_if_forgotten(store: Store, batch: list[IncomingMemory]) -> list[IncomingMemory]:
    """Under its old uid, sync would forget it again. The new one follows from the old, so a second import finds it."""
    sql = """SELECT key FROM json_each(?)
        WHERE value IN (SELECT uid FROM tombstones) AND value NOT IN (SELECT uid FROM memories)"""
    batch = batch.copy()
    while positions := store.column(sql, ([incoming.record.uid for incoming in batch],)):
        for at in positions:
            uid = hashlib.sha256(f"again {batch[at].record.uid}".encode()).hexdigest()[:32]
            batch[at] = dataclasses.replace(batch[at], record=batch[at].record.replace(uid=uid))
    return batch


def _unrelated(store: Store, batch: list[IncomingMemory]) -> list[bool]:
    """Say of each arrival whether it has no key, and shares its uid and its text with nothing here or in the batch."""
    uids = [incoming.record.uid for incoming in batch]
    checksums = [indexer.checksum(incoming.record.content) for incoming in batch]
    stored = store.column(
        """SELECT value FROM json_each(?) WHERE value IN (SELECT uid FROM memories)
        UNION ALL SELECT value FROM json_each(?) WHERE value IN (SELECT checksum FROM search_entries)""",
        (uids, checksums),
    )
    seen = Counter([*uids, *checksums, *stored])
    return [
        seen[uid] == seen[checksum] == 1 and not incoming.record.key
        for incoming, uid, checksum in zip(batch, uids, checksums, strict=True)
    ]


def _insert(store: Store, staging: StagingArea, new: list[IncomingMemory]) -> None:
    stored = rows.insert(store, [incoming.record for incoming in new])
    staging.note_stored([(record.id, incoming.position) for record, incoming in zip(stored, new, strict=True)])
    staging.counts.count("imported", len(stored))
    staging.counts.count("masked", sum(MASK in f"{record.content}{record.metadata}" for record in stored))
    announcements.note_new(store, [record.id for record in stored if _is_news(record)], "import")
    for record, incoming in zip(stored, new, strict=True):
        _fit(store, staging, record, incoming)


def _is_news(record: Record) -> bool:
    return not record.tentative and record.status in ("active", "stale")


def _note_duplicate(staging: StagingArea, incoming: IncomingMemory, stored: Record) -> None:
    staging.counts.note("duplicate", f"skip duplicate {incoming.name} -> existing {stored.id}")


def _known(store: Store, staging: StagingArea, incoming: IncomingMemory) -> Record | None:
    """Find the memory with this uid, and bring it up to date."""
    for stored in records.select(store, "WHERE uid = ?", (incoming.record.uid,)):
        wanted = _brought_up_to_date(stored, incoming)
        # Without a uid of its own the row is no later state of this memory, and so removes nothing from it. Nor does
        # a file that is imported again undo an edit.
        if not incoming.has_uid and (wanted.updated_at > stored.updated_at or stored.updated_at == stored.created_at):
            united = _with_repeat(stored, incoming.record)
            if not fields.excess(united):
                wanted = wanted.replace(**{name: getattr(united, name) for name in fields.ITEMISED})
        if wanted == stored:
            _note_duplicate(staging, incoming, stored)
        else:
            _update(store, staging, stored, wanted, incoming)
        return stored
    return None


def _brought_up_to_date(stored: Record, incoming: IncomingMemory) -> Record:
    offered = incoming.record
    if not offered.trusted:
        return stored
    if incoming.dated and offered.updated_at > stored.updated_at:
        # Saying it again elsewhere does not undo its replacement here.
        if stored.status == "superseded":
            offered = offered.replace(
                status=stored.status, valid_from=stored.valid_from, valid_until=stored.valid_until
            )
        used_at = max(stored.used_at or "", offered.used_at or "") or None
        use = {"used_at": used_at, "use_count": max(stored.use_count, offered.use_count)}
        return offered.replace(id=stored.id, scope=records.scope_of(offered).scope, **use)
    if not stored.trusted and _statement(stored) == _statement(offered):
        stored = stored.replace(trusted=True, source=offered.source)
    return _ended_like(stored, offered)


def _ended_like(stored: Record, offered: Record) -> Record:
    """Being superseded does not move `updated_at`, so it is news unless the memory was confirmed afterwards."""
    if offered.status != "superseded" or stored.status == "superseded" or not offered.valid_until:
        return stored
    if stored.updated_at > max(offered.updated_at, offered.valid_until):
        return stored
    until = min(max(offered.valid_until, stored.valid_from), stored.valid_until or NEVER)
    return stored.replace(status="superseded", valid_until=until)


def _statement(record: Record) -> tuple[object, ...]:
    return record.content, record.summary, record.type, record.category, record.key, records.scope_of(record)


def _repeated(store: Store, staging: StagingArea, incoming: IncomingMemory, owner: str) -> Record | None:
    """Find a memory with the very same text that can take in the arrival, and let it."""
    offered = incoming.record
    if rows.slot_of(offered) and (uid := store.option(f"{_ABSORBED} {offered.uid}")):
        for stored in records.select(store, "WHERE uid = ?", (uid,)):
            _note_duplicate(staging, incoming, stored)
            return stored
    for stored in _same_text(store, staging, incoming, owner):
        in_file = _is_in_file(staging, stored)
        # Two rows that one store kept apart stay apart.
        if (in_file and incoming.has_uid) or not _covers(stored, offered, in_file=in_file):
            continue
        starts_earlier = incoming.dated and offered.trusted and offered.valid_from < stored.valid_from
        if starts_earlier and timeline.overlapping(store, stored.replace(valid_from=offered.valid_from)):
            continue
        _absorb(store, staging, stored, incoming, starts_earlier=starts_earlier)
        return stored
    return None


def _is_in_file(staging: StagingArea, stored: Record) -> bool:
    return bool(staging.scratch.value("SELECT 1 FROM statements WHERE uid = ? LIMIT 1", (stored.uid,)))


def _same_text(store: Store, staging: StagingArea, incoming: IncomingMemory, owner: str) -> list[Record]:
    """Thousands may share a text, so leave out those that cannot cover the arrival before they become records."""
    offered = incoming.record
    # What this import added is in the file, and is kept apart from a row with a uid of its own.
    last_id = staging.last_id_before if incoming.has_uid else MAX_ID
    return records.select(
        store,
        f"""WHERE id IN (SELECT id FROM search_entries WHERE checksum = ? AND id <= ?)
            AND (+owner, +type, content) = (?, ?, ?) AND valid_from <= ? AND coalesce(valid_until, '{NEVER}') >= ?""",
        (
            *(indexer.checksum(offered.content), last_id, owner, offered.type, offered.content),
            *(offered.valid_until or NEVER, offered.valid_from),
        ),
    )


def _with_repeat(stored: Record, offered: Record) -> Record:
    """History, a mere proposal and what nobody has vouched for add nothing to a memory that is better than they are."""
    is_lesser = (
        (offered.status in ("superseded", "archived") and offered.status != stored.status)
        or (offered.tentative and not stored.tentative)
        or (stored.trusted and not offered.trusted)
    )
    if is_lesser or stored.checkout:
        return stored
    return fields.joined(stored, offered, fields.MERGE)


def _absorb(
    store: Store, staging: StagingArea, stored: Record, incoming: IncomingMemory, *, starts_earlier: bool
) -> None:
    offered = incoming.record
    wanted = _with_repeat(stored, offered)
    if wanted == stored:
        _note_duplicate(staging, incoming, stored)
    else:
        if _is_news(wanted):
            announcements.note(store, wanted.id, "import")
        staging.counts.count("updated")
    if starts_earlier:
        wanted = wanted.replace(valid_from=offered.valid_from)
    if rows.slot_of(offered):
        # Another row of the file may yet end this value. It must know that the value was stated again, and the
        # next import of the file must know that this row is no new period.
        store.set_option(f"{_ABSORBED} {offered.uid}", stored.uid)
        if incoming.dated:
            wanted = wanted.replace(updated_at=max(stored.updated_at, offered.updated_at))
    if wanted != stored:
        rows.update(store, stored, **vars(wanted))


def _covers(stored: Record, offered: Record, *, in_file: bool) -> bool:
    joined = _with_repeat(stored, offered)
    # A value that turns firm must be fitted into its key's timeline, as a new one is.
    if (
        (offered.trusted and not stored.trusted)
        or fields.excess(joined)
        or rows.slot_of(joined) != rows.slot_of(stored)
    ):
        return False
    if (
        stored.status == "archived"
        and offered.status != "archived"
        and (in_file or stored.updated_at <= offered.updated_at)
    ):
        return False
    stored_end, offered_end = stored.valid_until or NEVER, offered.valid_until or NEVER
    # A file from before the replacement must not bring the text back.
    replaced_since = stored.status == "superseded" and stored_end > max(offered.updated_at, offered.valid_from)
    return stored.valid_from <= offered_end and (stored_end >= offered_end or (replaced_since and not in_file))


def _update(store: Store, staging: StagingArea, stored: Record, wanted: Record, incoming: IncomingMemory) -> None:
    if wanted.status == "superseded" or wanted.content != stored.content:
        records.end_derived(store, stored.id, wanted.valid_until or wanted.updated_at)
    if wanted.status == "archived" != stored.status:
        reversal.restore_replaced(store, [stored.id])
    _fit(store, staging, rows.update(store, stored, **vars(wanted)), incoming)
    announcements.note(store, stored.id, "import")
    staging.counts.count("updated")


def _fit(store: Store, staging: StagingArea, record: Record, incoming: IncomingMemory) -> None:
    """Keep a key to one value at a time, without replacing one that was stated later."""
    if not rows.slot_of(record):
        return
    for other in timeline.overlapping(store, record, 1):
        # Undated rows of one file share their time, and among them the last one wins.
        stated_later = other.updated_at > record.updated_at or not (
            incoming.dated or other.updated_at == record.updated_at
        )
        if other.valid_from <= record.valid_from and stated_later:
            timeline.retire(store, record, other.id, record.valid_from)
            replaced_by: int | None = other.id
        else:
            record, superseded, replaced_by = timeline.resolve_overlaps(store, record)
            for old in records.by_id(store, superseded).values():
                # Between two rows of the file, the store that wrote it has decided what passes on.
                if not (incoming.has_uid and _is_in_file(staging, old)):
                    record = inherit(store, record, old)
                staging.counts.note(
                    "superseded", f"{incoming.name} replaces memory {old.id}: {one_line(old.content, 120)}"
                )
        if replaced_by:
            staging.counts.note("history", f"{incoming.name} is kept as history: memory {replaced_by} is later")
