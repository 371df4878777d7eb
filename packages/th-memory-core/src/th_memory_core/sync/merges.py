"""`metadata.merged_from` holds ids, which mean something in one store only, so it travels as uids."""

from typing import Any

from th_memory_core.domain.record import Record
from th_memory_core.schema.store import Store

_NAME = "merged_from"


def without_ids(store: Store, record: Record) -> tuple[Record, list[str]]:
    """Return the record with an empty list in place of the ids, and their uids."""
    ids = (record.metadata or {}).get(_NAME)
    if not (ids and isinstance(ids, list) and all(type(merged_id) is int for merged_id in ids)):
        return record, []
    uids = store.column("SELECT uid FROM json_each(?) j JOIN memories m ON m.id = j.value ORDER BY j.key", (ids,))
    return record.replace(metadata={**(record.metadata or {}), _NAME: []}), uids


def with_ids(store: Store, metadata: dict[str, Any] | None, uids: list[str]) -> dict[str, Any] | None:
    """Add the ids of those memories that are here."""
    if not (uids and metadata and isinstance(listed := metadata.get(_NAME), list)):
        return metadata
    ids = store.column("SELECT m.id FROM json_each(?) j JOIN memories m ON m.uid = j.value ORDER BY j.key", (uids,))
    return {**metadata, _NAME: listed + [merged_id for merged_id in ids if merged_id not in listed]}
