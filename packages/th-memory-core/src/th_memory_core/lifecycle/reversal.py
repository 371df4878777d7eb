"""Letting what was replaced hold again."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import rows, timeline
from th_memory_core.schema import links, records
from th_memory_core.schema.scopes import FOLLOWED, GLOBAL, current

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.schema.store import Store

# Links that somebody asks for have 0.5. Exports and sync carry the confidence of every link, but not its kind.
_UNDONE = "derived_from", 0.9


def restore_replaced(store: Store, ids: Sequence[int]) -> list[Record]:
    """Bring back what these replaced or hid, before they are erased or archived. Returns what holds again.

    An earlier version, an earlier value of a key and the retired side of a merge stay history.
    """
    found = store.rows(
        """SELECT target_id, previous_until FROM links JOIN memories n ON n.id = source_id
        WHERE source_id IN (SELECT value FROM json_each(:ids)) AND relation = 'supersedes'
            AND kind = :replacement AND n.status != 'superseded'
            AND target_id NOT IN (SELECT value FROM json_each(:ids))""",
        {"ids": list(ids), "replacement": links.REPLACEMENT},
    )
    hidden = hidden_by(store, ids)
    return [record for old_id, until in found if (record := _restore(store, old_id, until, ids))] + hidden


def hidden_by(store: Store, ids: Sequence[int]) -> list[Record]:
    """Return the wider memories that only these keep from holding in their scope, by an override or by their key."""
    return records.select(
        store,
        f"""WHERE id IN (
            SELECT target_id FROM json_each(:ids) own CROSS JOIN memories n ON n.id = own.value
                JOIN links ON source_id = n.id AND relation = 'overrides'
            WHERE {current("n")} AND NOT EXISTS (SELECT 1 FROM links l CROSS JOIN memories o ON o.id = l.source_id
                WHERE l.target_id = links.target_id AND l.relation = 'overrides' AND o.owner = n.owner
                    AND o.id NOT IN (SELECT value FROM json_each(:ids)) AND {current("o")})
            UNION SELECT wide.id FROM json_each(:ids) own CROSS JOIN memories n ON n.id = own.value
                JOIN memories wide ON wide.slot = n.slot AND wide.owner = '{GLOBAL}' AND n.owner != '{GLOBAL}'
            WHERE {current("n")})
        AND id NOT IN (SELECT value FROM json_each(:ids)) AND {current("m")} AND NOT {FOLLOWED}""",
        {"ids": list(ids), "at": store.now()},
    )


def replace_again(store: Store, record: Record) -> list[int]:
    """End once more what a memory had replaced before it was archived. Returns their ids."""
    restored = records.select(
        store,
        """WHERE status != 'superseded' AND id IN (
            SELECT target_id FROM links WHERE source_id = ? AND relation = 'supersedes' AND kind = ?)""",
        (record.id, links.REPLACEMENT),
    )
    return [timeline.retire(store, old, record.id, store.now(), links.REPLACEMENT).id for old in restored]


def release(store: Store, memory_id: int, *, only: int | None = None) -> list[Record]:
    """Cut the links by which a memory ends or overrides others. Returns what holds again."""
    ended = {old_id: until for old_id, until in ended_by(store, memory_id).items() if only in (None, old_id)}
    links.drop_endings(store, memory_id, ended)
    for old_id, until in ended.items():
        _restore(store, old_id, until, ())
    return [old for old in records.by_id(store, ended).values() if old.status != "superseded"]


def ended_by(store: Store, memory_id: int) -> dict[int, str | None]:
    """Each with the end that it had before."""
    sql = """SELECT target_id, previous_until FROM links JOIN memories o ON o.id = target_id
        WHERE source_id = ? AND relation = iif(o.status = 'superseded', 'supersedes', 'overrides')"""
    return dict(store.rows(sql, (memory_id,)))


def note_undone(store: Store, edit_id: int) -> None:
    """Call it before a new version is unlinked from the old, so that `forget` can still find the one from the other."""
    sql = "SELECT target_id FROM links WHERE source_id = ? AND relation = 'supersedes' AND kind = ?"
    for earlier_id in store.column(sql, (edit_id, links.VERSION)):
        links.add(store, edit_id, _UNDONE[0], earlier_id, _UNDONE[1])


def undone_edits(store: Store, ids: list[int]) -> list[Record]:
    return records.select(
        store,
        """WHERE status = 'archived' AND id IN (SELECT source_id FROM links
            WHERE target_id IN (SELECT value FROM json_each(?)) AND (relation, confidence) = (?, ?))""",
        (ids, *_UNDONE),
    )


def _restore(store: Store, old_id: int, until: str | None, leaving: Sequence[int]) -> Record | None:
    old = records.get(store, old_id)
    other_successor = store.value(
        """SELECT 1 FROM links JOIN memories n ON n.id = source_id
        WHERE target_id = ? AND relation = 'supersedes' AND n.status != 'archived'
            AND source_id NOT IN (SELECT value FROM json_each(?))""",
        (old_id, list(leaving)),
    )
    if old.status != "superseded" or other_successor:
        return None
    restored = old.replace(status="archived" if old.archived_at else "active", valid_until=until)
    for rival in timeline.overlapping(store, restored):
        if rival.id not in leaving:
            return None
        rows.update(store, rival, valid_until=rival.valid_from)
    return rows.update(store, old, **vars(restored.replace(updated_at=times.after(old.updated_at, store.now()))))
