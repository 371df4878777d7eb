"""The table `memories`. Whole rows are written through `lifecycle.rows`, which masks them and keeps the index."""

from __future__ import annotations

from functools import lru_cache
from itertools import chain

import apsw

from th_memory_core.domain.fields import FIELDS, of_form
from th_memory_core.domain.record import FRESHNESS, Record
from th_memory_core.errors import ChangedError, NotFoundError
from th_memory_core.schema.scopes import FOLLOWED, IN_SCOPE, ReadFilter, ScopeKey, former_projects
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
COLUMNS = (*(name for name in FIELDS if name != "id"), "owner", "slot")
_ROW = f"({', '.join('?' * len(COLUMNS))})"
_INSERT = f"INSERT INTO memories ({', '.join(COLUMNS)}) VALUES "
# Each statement copies the pages that it changes, so that it can be undone alone. Rows that go together share those.
_ROWS_IN_STATEMENT = 50
_UPDATE = f"UPDATE memories SET {', '.join(f'{name} = ?' for name in COLUMNS)} WHERE id = ?"
_SALIENCE_GAIN = 0.1
# Sorts after every time.
NEVER = "~"


def scope_of(record: Record) -> ScopeKey:
    return _scope_key(record.project_id, record.session_id, record.user_id, record.checkout)


@lru_cache(maxsize=256)
def _scope_key(project_id: str | None, session_id: str | None, user_id: str | None, checkout: str | None) -> ScopeKey:
    """A write asks five times, and most memories are in one of a few places."""
    return ScopeKey(project_id=project_id, session_id=session_id, user_id=user_id, checkout=checkout)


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


def followed(store: Store, read_filter: ReadFilter) -> list[int]:
    """Return the ids of the followed text in scope that its files still have."""
    sql = f"""SELECT id FROM memories m INDEXED BY memories_followed
        WHERE {FOLLOWED} AND m.status != 'superseded' AND {IN_SCOPE}"""
    return store.column(sql, read_filter.bindings())


def of_same_file(store: Store, record: Record) -> list[Record]:
    """Return all that its file has ever said, in any of the project's checkouts."""
    projects = [record.project_id, *(former_projects(store, record.project_id) if record.project_id else ())]
    found = select(store, f"WHERE source_file = ? AND {FOLLOWED}", (record.source_file,))
    return [other for other in found if other.project_id in projects]


def team_twins(store: Store, record: Record) -> list[Record]:
    """Return what is the same team's memory in the project's other checkouts."""
    others = of_same_file(store, record) if record.checkout else ()
    return [
        one for one in others if one.id != record.id and (one.content, one.blocks) == (record.content, record.blocks)
    ]


def has_owner(store: Store, owner: str) -> bool:
    return bool(store.value("SELECT 1 FROM memories WHERE owner = ?", (owner,)))


def insert(store: Store, rows: Sequence[tuple[object, ...]]) -> list[int]:
    """Each row has the values of `COLUMNS`. Returns the new ids."""
    ids: list[int] = []
    while left := len(rows) - len(ids):
        count = _ROWS_IN_STATEMENT if left >= _ROWS_IN_STATEMENT else 1
        store.run(_INSERT + ", ".join([_ROW] * count), [*chain(*rows[len(ids) : len(ids) + count])])
        last_id = store.db.last_insert_rowid()
        ids += range(last_id - count + 1, last_id + 1)
    return ids


def update(store: Store, memory_id: int, values: tuple[object, ...]) -> None:
    store.run(_UPDATE, (*values, memory_id))


def delete(store: Store, ids: list[int]) -> None:
    store.run("DELETE FROM memories WHERE id IN (SELECT value FROM json_each(?))", (ids,))


def end_derived(store: Store, member_id: int, at: str) -> None:
    """A derived memory quotes its members, so it is outdated as soon as one of them is."""
    store.run(
        f"""UPDATE memories SET valid_until = min(max(?2, valid_from), coalesce(valid_until, '{NEVER}'))
        WHERE +type = 'DERIVED'
            AND id IN (SELECT target_id FROM links WHERE relation = 'derived_from' AND source_id = ?1)""",
        (member_id, at),
    )


def mark_used(store: Store, ids: list[int]) -> None:
    """Count a use, at most one a day, so that a burst of similar queries neither inflates rank nor keeps writing."""
    store.run(
        f"""UPDATE memories SET used_at = :now, use_count = use_count + 1,
            salience = salience + {_SALIENCE_GAIN} * (1 - salience), status = iif(status = 'stale', 'active', status)
        WHERE id IN (SELECT value FROM json_each(:ids)) AND coalesce(used_at, '') < date(:now)""",
        {"now": store.now(), "ids": ids},
    )


def mark_stale(store: Store, ids: range, below: float) -> int:
    """Return how many of these active memories had a freshness `below` this."""
    return store.run(
        f"""UPDATE memories AS m SET status = 'stale', salience = salience / 2
        WHERE id >= {ids.start} AND id < {ids.stop} AND status = 'active' AND NOT {FOLLOWED}
            AND {FRESHNESS} < {below}""",
        {"now": store.now()},
    )


def archive_faded(store: Store, ids: range, below: float) -> int:
    """Like `mark_stale`, for stale memories that no user stated."""
    return store.run(
        f"""UPDATE memories AS m SET status = 'archived', archived_at = :now
        WHERE id >= {ids.start} AND id < {ids.stop} AND status = 'stale'
            AND source IN ('inferred', 'system', 'consolidated') AND {FRESHNESS} < {below}""",
        {"now": store.now()},
    )


def archive_tentative(store: Store, unchanged_since: str) -> int:
    return store.run(
        """UPDATE memories SET status = 'archived', archived_at = ?
        WHERE tentative AND status IN ('active', 'stale') AND updated_at < ?""",
        (store.now(), unchanged_since),
    )


def _record(row: tuple[Any, ...]) -> Record:
    fields = dict(zip(FIELDS, row, strict=True))
    for name in _FLAGS:
        fields[name] = bool(fields[name])
    for name in _LISTS:
        fields[name] = split_list(fields[name])
    fields["metadata"] = fields["metadata"] and apsw.jsonb_decode(fields["metadata"])
    return Record(**fields)
