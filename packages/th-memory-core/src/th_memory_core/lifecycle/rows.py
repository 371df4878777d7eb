"""Inserts, rewrites and deletes memories, masking secrets and keeping the index, inside the caller's transaction."""

from __future__ import annotations

import json
import os

from th_memory_core.domain.fields import FIELDS, of_form
from th_memory_core.domain.record import Record
from th_memory_core.redaction import redact_json
from th_memory_core.retrieval import indexer
from th_memory_core.schema import links, records
from th_memory_core.schema.store import join_list
from th_memory_core.text import templates
from th_memory_core.text.cleaning import one_line, sanitize, well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from th_memory_core.schema.store import Store

_FREE_TEXT, _LISTS = of_form("text"), of_form("lines")
_LESSON_PARTS = ("situation", "mistake", "correction")


def insert(store: Store, drafts: Iterable[Record]) -> list[Record]:
    """Store new memories and return them as stored, with their ids."""
    stored = []
    for draft in drafts:
        record = sanitized(draft).replace(uid=sanitize(draft.uid) or os.urandom(16).hex())
        stored.append(record.replace(id=records.insert(store, _values(record))))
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


def delete(store: Store, ids: list[int]) -> None:
    """Links, sources and vectors go with them."""
    indexer.remove(store, ids)
    records.delete(store, ids)


def sanitized(record: Record) -> Record:
    """Return the record as it would be stored."""
    fields = {name: getattr(record, name) for name in FIELDS}
    for name in _FREE_TEXT:
        fields[name] = fields[name] and sanitize(fields[name])
    for name in _LISTS:
        fields[name] = tuple(one_line(sanitize(item)) for item in fields[name])
    fields.update(zip(_LESSON_PARTS, _lesson_parts(record, fields["content"]), strict=True))
    if record.metadata is not None:
        fields["metadata"] = redact_json(json.loads(well_formed(json.dumps(record.metadata, ensure_ascii=False))))
    fields["scope"] = records.scope_of(record).scope
    return Record(**fields)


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
    metadata = None if record.metadata is None else json.dumps(record.metadata, ensure_ascii=False)
    fields = {**vars(record), "metadata": metadata, "owner": records.scope_of(record).owner, "slot": slot_of(record)}
    fields.update((name, join_list(fields[name])) for name in _LISTS)
    return tuple([fields[name] for name in records.COLUMNS])
