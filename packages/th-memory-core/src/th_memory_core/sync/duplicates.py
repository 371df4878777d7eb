"""One text stated on two machines ends as one memory: the one with the lower uid, on every machine."""

from collections.abc import Iterator

from th_memory_core.domain import fields
from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import rows
from th_memory_core.schema import links, records, scopes, sources, sync_inbox, tombstones
from th_memory_core.schema.store import Store
from th_memory_core.schema.sync_inbox import Batch, Key
from th_memory_core.sync import ledger
from th_memory_core.sync.results import Counts
from th_memory_core.text.canonical import canonical_form

# One section has one uid on every machine.
_CURRENT = "m.status IN ('active', 'stale') AND m.checkout IS NULL AND m.learned_by IS NOT 'file'"
_COMPARED = 50


def merge_arrived(store: Store, uids: list[str], counts: Counts) -> None:
    """Needs the write lock."""
    rows.delete(store, _merge_each(store, uids, counts))


def _merge_each(store: Store, uids: list[str], counts: Counts) -> Iterator[int]:
    """Yield the ids to delete."""
    suspects = store.column(
        f"""SELECT m.id FROM json_each(?) j CROSS JOIN memories m ON m.uid = j.value
            JOIN search_entries e ON e.id = m.id
        WHERE {_CURRENT} AND EXISTS (SELECT 1 FROM search_entries o WHERE o.checksum = e.checksum AND o.id != e.id)""",
        (uids,),
    )
    for memory_id in suspects:
        while pair := _find_pair(store, memory_id):
            kept, dropped = sorted(pair, key=lambda record: record.uid)
            rows.update(store, kept, **vars(_joined(kept, dropped, store.now())))
            ledger.note_duplicate(store, dropped.uid, kept.uid)
            # The mark may be there already, if an edit elsewhere brought the memory back.
            ledger.note(store, "duplicate", dropped.uid, kept.uid)
            _hand_over(store, dropped, kept)
            yield dropped.id
            sync_inbox.add(store, "replaced", (kept.uid,))
            counts["duplicates"] += 1
            memory_id = kept.id


def drop_absorbed(store: Store, counts: Counts, batch: Batch) -> list[Key]:
    """Follow another machine's `merge_arrived`, once the memory that it kept is here."""
    waiting: list[Key] = []
    rows.delete(store, _drop_each(store, counts, batch, waiting))
    return waiting


def _drop_each(store: Store, counts: Counts, batch: Batch, waiting: list[Key]) -> Iterator[int]:
    """Yield the ids to delete, and add to `waiting`."""
    for key, _ in batch:
        changed_since = store.value("SELECT 1 FROM sync_outbox WHERE kind = 'memory' AND key = json(?)", (key,))
        for dropped in records.select(store, "WHERE uid = ?", key):
            if not changed_since and (kept := _kept_for(store, dropped.uid)):
                _hand_over(store, dropped, kept)
                yield dropped.id
                counts["duplicates"] += 1
            elif not tombstones.exists(store, dropped.uid):
                waiting.append(key)


def stored_as(store: Store, uid: str) -> Record | None:
    """Return the memory with this uid, or else the one that took its place."""
    return next(iter(records.select(store, "WHERE uid = ?", (uid,))), None) or _kept_for(store, uid)


def _kept_for(store: Store, uid: str) -> Record | None:
    found = records.select(
        store,
        """WHERE uid != ?1 AND uid IN (
            WITH RECURSIVE kept (uid) AS (VALUES (?1) UNION SELECT kept_uid FROM sync_duplicates JOIN kept USING (uid))
            SELECT uid FROM kept)
        ORDER BY uid LIMIT 1""",
        (uid,),
    )
    return found[0] if found else None


def _find_pair(store: Store, memory_id: int) -> tuple[Record, Record] | None:
    for record in records.select(store, f"WHERE id = ? AND {_CURRENT}", (memory_id,)):
        for other in records.select(
            store,
            f"""WHERE id IN (SELECT o.id FROM search_entries e JOIN search_entries o USING (checksum) WHERE e.id = ?1)
                AND id != ?1 AND +owner IN (SELECT value FROM json_each(?2)) AND {_CURRENT} LIMIT {_COMPARED}""",
            (memory_id, scopes.same_scope(store, records.scope_of(record))),
        ):
            if _says_the_same(record, other):
                return record, other
    return None


def _says_the_same(one: Record, other: Record) -> bool:
    return (
        canonical_form(one.content) == canonical_form(other.content)
        and rows.slot_of(one) == rows.slot_of(other)
        and (one.type == "DERIVED") == (other.type == "DERIVED")
        and fields.may_be_duplicates(one, other)
    )


def _joined(kept: Record, dropped: Record, now: str) -> Record:
    joined = fields.joined(kept, dropped, fields.DUPLICATE)
    if kept.tentative != dropped.tentative:
        # A mere proposal, which names no paths, does not widen a firm memory.
        joined = joined.replace(paths=(dropped if kept.tentative else kept).paths)
    starts = kept.valid_from, dropped.valid_from
    # A key may have had another value between the two starts.
    return joined.replace(valid_from=max(starts) if rows.slot_of(kept) and max(starts) <= now else min(starts))


def _hand_over(store: Store, dropped: Record, kept: Record) -> None:
    """The links, and the prompts that a forget must find. Before the row goes, while triggers can read its uid."""
    links.hand_over(store, dropped.id, kept.id)
    sources.hand_over(store, dropped.id, kept.id)
