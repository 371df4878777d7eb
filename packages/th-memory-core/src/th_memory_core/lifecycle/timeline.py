"""Periods of validity. A key has at most one value per scope at any moment."""

from __future__ import annotations

from th_memory_core.lifecycle import rows
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.records import NEVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store


def supersede(store: Store, old: Record, new: Record) -> Record:
    """End `old` where `new` starts."""
    return retire(store, old, new.id, new.valid_from)


def retire(store: Store, old: Record, successor_id: int, at: str, kind: str = links.VERSION) -> Record:
    links.add_successor(store, successor_id, old, kind)
    links.carry_overrides(store, old.id, successor_id)
    until = min(max(at, old.valid_from), old.valid_until or NEVER)
    records.end_derived(store, old.id, until)
    file = old.source_file if old.is_followed else None  # History is shared no longer.
    return rows.update(store, old, status="superseded", valid_until=until, source_file=file)


def overlapping(store: Store, record: Record, limit: int = -1) -> list[Record]:
    """Return the other periods of the record's key and scope that share a moment with it, earliest first."""
    return records.select(
        store,
        f"""WHERE slot = :slot AND owner IN (SELECT value FROM json_each(:owners)) AND id != :id
            AND coalesce(valid_until, '{NEVER}') > :from
            AND max(valid_from, :from) < min(coalesce(valid_until, '{NEVER}'), coalesce(:until, '{NEVER}'))
        ORDER BY valid_from LIMIT :most""",
        {
            "slot": rows.slot_of(record),
            "owners": scopes.same_scope(store, records.scope_of(record)),
            "id": record.id,
            "from": record.valid_from,
            "until": record.valid_until,
            "most": limit,
        },
    )


def resolve_overlaps(store: Store, new: Record) -> tuple[Record, list[int], int | None]:
    """Fit a stored period into its key's timeline: it ends the one that it starts in, and the next one ends it.

    Returns the record as it then is, the ids that it superseded, and the id that superseded it.
    """
    superseded: list[int] = []
    while found := overlapping(store, new, 1):
        (other,) = found
        if other.valid_from > new.valid_from:
            return supersede(store, new, other), superseded, other.id
        superseded.append(supersede(store, other, new).id)
    return new, superseded, None
