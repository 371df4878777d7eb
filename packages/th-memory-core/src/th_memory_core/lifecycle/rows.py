"""Inserts, rewrites and deletes memories, masking secrets and keeping the index, inside the caller's transaction."""

from __future__ import annotations

import json
import os
from operator import itemgetter

from th_memory_core.domain.fields import of_form
from th_memory_core.redaction import redact_json
from th_memory_core.retrieval import indexer
from th_memory_core.schema import links, records
from th_memory_core.schema.store import join_list
from th_memory_core.text import templates
from th_memory_core.text.cleaning import one_line, sanitize, well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store

# Half a block of the index, and about half a second under the write lock. Each batch rewrites most of the index.
INSERTED_AT_ONCE = 3500
_FREE_TEXT, _LISTS = of_form("text"), of_form("lines")
_LESSON_PARTS = ("situation", "mistake", "correction")
_in_column_order: Callable[[dict[str, Any]], tuple[object, ...]] = itemgetter(*records.COLUMNS)
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def insert(store: Store, drafts: Iterable[Record]) -> list[Record]:
    """Store new memories and return them as stored, with their ids."""
    stored = [record if record.uid else record.replace(uid=os.urandom(16).hex()) for record in map(sanitized, drafts)]
    for at, new_id in enumerate(records.insert(store, [*map(_values, stored)])):
        stored[at] = stored[at].replace(id=new_id)
    indexer.add(store, stored)
    return stored


def update(store: Store, old: Record, **changes: Any) -> Record:
    new = sanitized(old.replace(**changes))
    if new.status in ("active", "stale"):
        new = new.replace(archived_at=None)
    elif new.status == "archived" != old.status and not new.archived_at:
        new = new.replace(archived_at=store.now())
    records.update(store, old.id, _values(new))
    links.drop_before_merge(store, old.id)
    indexer.refresh(store, old, new)
    return new


def delete(store: Store, ids: Iterable[int]) -> None:
    """Links, sources and vectors go with them. Each is gone before the next id is asked for.

    They leave the index together, which takes little longer than for one.
    """
    deleted = []
    for memory_id in ids:
        records.delete(store, [memory_id])
        deleted.append(memory_id)
    indexer.remove(store, deleted)


def sanitized(record: Record) -> Record:
    """Return the record as it would be stored."""
    given = vars(record)
    fields: dict[str, Any] = {name: sanitize(text) for name in _FREE_TEXT if (text := given[name])}
    for name in _LISTS:
        fields[name] = tuple([one_line(sanitize(item)) for item in given[name]]) if given[name] else ()
    fields.update(zip(_LESSON_PARTS, _lesson_parts(record, fields.get("content", "")), strict=True))
    if record.metadata is not None:
        fields["metadata"] = sanitized_metadata(record.metadata)
    return record.replace(scope=records.scope_of(record).scope, **fields)


def sanitized_metadata(metadata: dict[str, Any]) -> Any:
    return redact_json(json.loads(well_formed(_to_json(metadata))))


def slot_of(record: Record) -> str | None:
    """An untrusted or tentative preference holds no slot, so it can neither replace nor hide the user's own value."""
    if record.category and record.key and record.trusted and not record.tentative:
        return templates.slot(record.category, record.key)
    return None


def _lesson_parts(record: Record, content: str) -> tuple[str | None, ...]:
    """The parts as they were given, for as long as they spell the text, since a part may itself hold a label."""
    if record.type != "LESSON":
        return None, None, None
    given = record.situation or "", record.mistake or "", record.correction or ""
    return given if templates.lesson_text(*given) == content else templates.lesson_parts(content) or (None,) * 3


def _values(record: Record) -> tuple[object, ...]:
    metadata = None if record.metadata is None else _to_json(record.metadata)
    fields = {**vars(record), "metadata": metadata, "owner": records.scope_of(record).owner, "slot": slot_of(record)}
    for name in _LISTS:
        fields[name] = join_list(fields[name])
    return _in_column_order(fields)
