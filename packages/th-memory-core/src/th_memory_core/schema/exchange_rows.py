"""Writing the tables of exchanges. Whatever changes an exchange's words takes it out of the index until `note_indexed`.

Text arrives here masked.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from th_memory_core.schema.store import Store

_IDS = "(SELECT value FROM json_each(?))"


def insert(store: Store, fields: Mapping[str, object]) -> int:
    sql = f"INSERT INTO exchanges ({', '.join(fields)}) VALUES (:{', :'.join(fields)}) RETURNING id"
    new_id: int = store.value(sql, fields)
    return new_id


def update(store: Store, exchange_id: int, **fields: object) -> None:
    if "answer" in fields:
        fields["indexed"] = False
    changes = ", ".join(f"{name} = :{name}" for name in fields)
    store.run(f"UPDATE exchanges SET {changes} WHERE id = :id", {**fields, "id": exchange_id})


def add_files(store: Store, exchange_id: int, paths: Sequence[str]) -> None:
    """`paths` has the last edited first."""
    sql = "REPLACE INTO exchange_files (exchange_id, path) VALUES (?, ?)"
    store.db.executemany(sql, [(exchange_id, path) for path in reversed(paths)])
    unindex(store, [exchange_id])


def drop_files(store: Store, exchange_id: int, paths: list[str]) -> None:
    store.run(f"DELETE FROM exchange_files WHERE exchange_id = ? AND path IN {_IDS}", (exchange_id, paths))
    unindex(store, [exchange_id])


def drop_fixes(store: Store, exchange_id: int, signatures: list[str]) -> None:
    store.run(f"DELETE FROM exchange_fixes WHERE exchange_id = ? AND signature IN {_IDS}", (exchange_id, signatures))
    unindex(store, [exchange_id])


def link_memory(store: Store, turn_id: int, memory_id: int, *, traced: bool) -> None:
    """Note that a memory was saved in an exchange, given by its id or its prompt's. Does nothing if either is gone."""
    store.run(
        """INSERT INTO exchange_memories SELECT e.id, m.id, ?1 FROM exchanges e, memories m
        WHERE (e.id = ?2 OR e.interaction_id = ?2) AND m.id = ?3
        ON CONFLICT DO UPDATE SET traced = traced OR excluded.traced""",
        (traced, turn_id, memory_id),
    )


def hand_over(store: Store, dropped_id: int, kept_id: int) -> None:
    store.run("UPDATE OR IGNORE exchange_memories SET memory_id = ? WHERE memory_id = ?", (kept_id, dropped_id))


def delete(store: Store, ids: list[int]) -> int:
    return store.run(f"DELETE FROM exchanges WHERE id IN {_IDS}", (ids,))


def note_indexed(store: Store, ids_and_tokens: Iterable[tuple[int, str]]) -> None:
    rows = list(ids_and_tokens)
    store.db.executemany("INSERT INTO exchange_terms (rowid, terms) VALUES (?, ?)", rows)
    store.run(f"UPDATE exchanges SET indexed = true WHERE id IN {_IDS}", ([row[0] for row in rows],))


def unindex(store: Store, ids: list[int]) -> None:
    store.run(f"UPDATE exchanges SET indexed = false WHERE id IN {_IDS} AND indexed", (ids,))


def drop_index(store: Store) -> None:
    store.run("UPDATE exchanges SET indexed = false WHERE indexed")
    store.run("INSERT INTO exchange_terms (exchange_terms) VALUES ('delete-all')")


def purge_index(store: Store) -> None:
    """Drop the terms of deleted and changed exchanges, which FTS5 only hides until it rewrites their segment."""
    store.run("INSERT INTO exchange_terms (exchange_terms) VALUES ('optimize')")
