"""The table `memories`."""

from __future__ import annotations

import apsw

from th_memory_core.domain.fields import FIELDS, of_form
from th_memory_core.domain.record import Record
from th_memory_core.errors import ChangedError, NotFoundError
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.schema.store import split_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from th_memory_core.schema.store import Bindings, Store


_FLAGS, _LISTS = of_form("flag"), of_form("lines")
# SQLite parses the metadata, which spares the hook importing `json`.
_SELECT = f"SELECT {', '.join(f'm.{name}' for name in FIELDS)} FROM memories m".replace(
    "m.metadata", "jsonb(m.metadata)"
)


def scope_of(record: Record) -> ScopeKey:
    return ScopeKey(
        project_id=record.project_id, session_id=record.session_id, user_id=record.user_id, checkout=record.checkout
    )


def has_ended(record: Record, at: str) -> bool:
    return record.valid_until is not None and record.valid_until <= at


def select(store: Store, clauses: str, bindings: Bindings = ()) -> list[Record]:
    """Read the memories `m` that the SQL after `FROM memories m` picks."""
    return [_record(row) for row in store.rows(f"{_SELECT} {clauses}", bindings)]


def in_batches(store: Store, size: int = 2000) -> Iterator[list[Record]]:
    """Read every memory in id order, in bounded memory."""
    last_id = 0
    while batch := select(store, "WHERE id > ? ORDER BY id LIMIT ?", (last_id, size)):
        yield batch
        last_id = batch[-1].id


def by_id(store: Store, ids: Iterable[int]) -> dict[int, Record]:
    found = select(store, "WHERE id IN (SELECT value FROM json_each(?))", (list(ids),))
    return {record.id: record for record in found}


def get(store: Store, memory_id: int) -> Record:
    for record in select(store, "WHERE id = ?", (memory_id,)):
        return record
    raise NotFoundError(f"memory {memory_id} not found; recall shows the ids")


def as_seen(store: Store, revisions: Sequence[str]) -> list[Record]:
    """Return the memories that still have these revisions. Under the write lock, they then cannot change."""
    ids = [int(revision.partition("-")[0]) for revision in revisions]
    found = by_id(store, ids)
    for memory_id, revision in zip(ids, revisions, strict=True):
        if memory_id not in found or found[memory_id].revision != revision:
            fate = "changed" if memory_id in found else "was forgotten"
            raise ChangedError(f"memory {memory_id} {fate} meanwhile, so nothing was done")
    return [found[memory_id] for memory_id in ids]


def _record(row: tuple[Any, ...]) -> Record:
    fields = dict(zip(FIELDS, row, strict=True))
    for name in _FLAGS:
        fields[name] = bool(fields[name])
    for name in _LISTS:
        fields[name] = split_list(fields[name])
    fields["metadata"] = fields["metadata"] and apsw.jsonb_decode(fields["metadata"])
    return Record(**fields)
