"""Writing the tables of exchanges. Whatever changes an exchange's words takes it out of the index until `note_indexed`.

Text arrives here masked.
"""

from __future__ import annotations

from th_memory_core.schema.store import IDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from th_memory_core.schema.store import Store

# How many rows the index has, with those that it only hides. Unknown until it is first purged or dropped.
_INDEX_ROWS = "exchange_index_rows"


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
    store.run(f"DELETE FROM exchange_files WHERE exchange_id = ? AND path IN {IDS}", (exchange_id, paths))
    unindex(store, [exchange_id])


def add_fixes(store: Store, exchange_id: int, fixes: Iterable[Mapping[str, object]], *, is_open: bool = False) -> None:
    """An exchange keeps its first fix of each error."""
    sql = """INSERT INTO exchange_fixes VALUES (:id, :signature, :is_open, :at, :error, :failed, :worked)
        ON CONFLICT DO UPDATE SET is_open = :is_open, worked = :worked WHERE is_open"""
    if sum(store.run(sql, {**fix, "id": exchange_id, "is_open": is_open}) for fix in fixes):
        unindex(store, [exchange_id])


def drop_open_failures(store: Store, before: str) -> None:
    unindex(store, store.column("DELETE FROM exchange_fixes WHERE is_open AND at < ? RETURNING exchange_id", (before,)))


def drop_fixes(store: Store, exchange_id: int, signatures: list[int]) -> None:
    store.run(f"DELETE FROM exchange_fixes WHERE exchange_id = ? AND signature IN {IDS}", (exchange_id, signatures))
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
    """A fix that took several turns is kept with the last, and goes with any of them."""
    spanning = f"""DELETE FROM exchange_fixes AS f WHERE EXISTS (
        SELECT 1 FROM exchanges own CROSS JOIN exchanges gone USING (session_id)
        WHERE own.id = exchange_id AND f.at < own.at AND +gone.id IN {IDS} AND gone.at BETWEEN coalesce(
            (SELECT max(at) FROM exchanges WHERE session_id = own.session_id AND at <= f.at), '') AND own.at)
        RETURNING exchange_id"""
    unindex(store, store.column(spanning, (ids,)) if ids else [])
    return store.run(f"DELETE FROM exchanges WHERE id IN {IDS}", (ids,))


def note_indexed(store: Store, ids_and_tokens: Iterable[tuple[int, str]]) -> None:
    rows = list(ids_and_tokens)
    store.db.executemany("INSERT INTO exchange_terms (rowid, terms) VALUES (?, ?)", rows)
    if known := store.option(_INDEX_ROWS):
        store.set_option(_INDEX_ROWS, str(int(known) + len(rows)))
    store.run(f"UPDATE exchanges SET indexed = true WHERE id IN {IDS}", ([row[0] for row in rows],))


def unindex(store: Store, ids: list[int]) -> None:
    store.run(f"UPDATE exchanges SET indexed = false WHERE id IN {IDS} AND indexed", (ids,))


def drop_index(store: Store) -> None:
    store.run("UPDATE exchanges SET indexed = false WHERE indexed")
    store.run("INSERT INTO exchange_terms (exchange_terms) VALUES ('delete-all')")
    store.set_option(_INDEX_ROWS, "0")


def purge_index(store: Store) -> None:
    """Drop the terms of deleted and changed exchanges, which FTS5 only hides until it rewrites their segment.

    That rewrites the whole index, so it is left out when nothing is hidden.
    """
    shown = str(store.value("SELECT (SELECT count(*) FROM exchanges) - count(*) FROM exchanges WHERE NOT indexed"))
    if store.option(_INDEX_ROWS) != shown:
        store.run("INSERT INTO exchange_terms (exchange_terms) VALUES ('optimize')")
        store.set_option(_INDEX_ROWS, shown)
