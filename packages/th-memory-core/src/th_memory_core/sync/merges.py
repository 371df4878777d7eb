"""A merge travels as a uid in the kept memory's version, beside a link that does not say what kind it is."""

import json

from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import rows
from th_memory_core.schema import links, records, sync_inbox, tombstones
from th_memory_core.schema.store import Store
from th_memory_core.schema.sync_inbox import Batch, Key
from th_memory_core.sync import duplicates
from th_memory_core.transfer import released


def without_ids(store: Store, record: Record) -> tuple[Record, list[str]]:
    """Return the record without the ids in its metadata, which mean something here only, and its merges as uids."""
    ids = released.listed_merges(record.metadata)
    uids = []
    if ids and all(type(merged_id) is int for merged_id in ids):
        uids = store.column("SELECT uid FROM json_each(?) j JOIN memories m ON m.id = j.value ORDER BY j.key", (ids,))
        record = record.replace(metadata={**(record.metadata or {}), released.MERGED_FROM: []})
    uids += store.column(
        """SELECT uid FROM links l JOIN memories m ON m.id = target_id
        WHERE source_id = ? AND kind = ? AND checkout IS NULL ORDER BY l.created_at, uid""",
        (record.id, links.MERGE),
    )
    return record, list(dict.fromkeys(uids))


def not_undone(store: Store, uid: str, sent: list[str], merged: list[str]) -> list[str]:
    """Return `merged`, the store's own, and those in `sent` that it cannot speak for because they have not arrived."""
    if sent and not sync_inbox.holds(store, "merged", (uid,)):
        here = store.column("SELECT uid FROM memories WHERE uid IN (SELECT value FROM json_each(?))", (sent,))
        sent = [other for other in sent if other in merged or other not in here]
    return list(dict.fromkeys(sent + merged))


def mark(store: Store, batch: Batch) -> list[Key]:
    """Give the links their kind, once they are stored. A merge that has none is listed in the metadata."""
    waiting = []
    for key, value in batch:
        others = {uid: duplicates.stored_as(store, uid) for uid in json.loads(value)}
        for record in records.select(store, "WHERE uid = ?", key):
            unlinked = [
                other.id for other in others.values() if other and not links.mark_as_merge(store, record.id, other.id)
            ]
            if unlinked and (metadata := released.with_merges(record.metadata, unlinked)) != record.metadata:
                rows.update(store, record, metadata=metadata)
            if not all(other or tombstones.exists(store, uid) for uid, other in others.items()):
                waiting.append(key)
    return waiting
