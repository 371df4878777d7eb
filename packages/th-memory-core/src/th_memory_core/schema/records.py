"""A memory as it is stored, and reading it back."""

from __future__ import annotations

import apsw

from th_memory_core.errors import ChangedError, NotFoundError
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.schema.store import split_list
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from th_memory_core.schema.store import Bindings, Store
else:
    Any = object  # For `typing.get_type_hints(Record)`.


class Record(Struct):
    """One memory. Times are UTC text such as `2026-03-01T06:30:00.000Z`; validity is `[valid_from, valid_until)`."""

    id: int = 0
    uid: str = ""
    """The same on every machine, unlike `id`."""
    type: str = "FACT"
    content: str
    summary: str | None = None
    status: str = "active"
    source: str = "explicit"
    trusted: bool = True
    reviewed: bool = True
    """False for a captured memory that nobody has looked at yet."""
    confidence: float = 0.5
    importance: float = 0.5
    salience: float = 0.5
    scope: str = "GLOBAL"
    project_id: str | None = None
    session_id: str | None = None
    user_id: str | None = None
    category: str | None = None
    key: str | None = None
    valid_from: str
    valid_until: str | None = None
    origin: str | None = None
    """The id of the host conversation that it was learned in."""
    created_at: str
    updated_at: str
    """When it was last stated, confirmed or edited."""
    used_at: str | None = None
    use_count: int = 0
    metadata: dict[str, Any] | None = None
    tentative: bool = False
    """It may have been meant for one task only, so it is found on request but never injected."""
    cues: str | None = None
    """Words for the moments at which it should come back. They are searched, never injected."""
    paths: tuple[str, ...] = ()
    """gitignore-style patterns for the files that it concerns."""
    blocks: tuple[str, ...] = ()
    """The commands, and the `edit:` patterns, that a hook stops in its name."""
    situation: str | None = None
    mistake: str | None = None
    correction: str | None = None
    """A lesson's three parts, which `content` joins."""
    archived_at: str | None = None
    source_file: str | None = None
    """The rule file or team file that it was read from."""
    checkout: str | None = None
    """Set on a team's memory: the id of the working tree whose file it follows."""

    @property
    def revision(self) -> str:
        """Names this memory in this state, for `Memory.act`. Being used does not change it."""
        from hashlib import blake2b

        state = self.replace(used_at=None, use_count=0, salience=0)
        return f"{self.id}-{blake2b(ascii(state).encode(), digest_size=8).hexdigest()}"


class Hit(Struct):
    """A memory in a result, and why it is there."""

    memory: Record
    score: float = 0.0
    matched: tuple[str, ...] = ()
    """The query's words, letter groups and glossary concepts that it has."""
    keyword: float = 0.0
    fuzzy: float = 0.0
    semantic: float | None = None
    """The model's cosine, when semantic search took part."""
    standing: float = 0.0
    """0 to 1, from importance, confidence, salience, source, age and status."""
    conflicts_with: tuple[int, ...] = ()
    linked_from: int | None = None
    """The hit whose link brought it in, if the query itself did not."""


FIELDS = tuple(Record.__annotations__)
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
    for name in ("trusted", "reviewed", "tentative"):
        fields[name] = bool(fields[name])
    for name in ("paths", "blocks"):
        fields[name] = split_list(fields[name])
    fields["metadata"] = fields["metadata"] and apsw.jsonb_decode(fields["metadata"])
    return Record(**fields)
