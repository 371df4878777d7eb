"""`sync_inbox` holds what has arrived and must wait: for the other end of a link, or to be stored in order of age."""

from collections.abc import Callable, Iterable, Iterator

import apsw

from th_memory_core.progress import track
from th_memory_core.schema.store import Store

_BATCH_ROWS, _BATCH_BYTES = 1000, 2 << 20
# Removing as many takes about as long as storing one batch.
_REMOVED_AT_ONCE = 20_000
_LABELS = {"memory": "Storing the memories", "link": "Storing the links", "new": "Looking for duplicates"}

Key = tuple[str, ...]
Batch = list[tuple[Key, str]]


def add(store: Store, kind: str, key: Key, value: str = "", at: str = "") -> None:
    store.run("REPLACE INTO sync_inbox (kind, key, at, value) VALUES (?, json(?), ?, ?)", (kind, key, at, value))


def holds(store: Store, kind: str, key: Key) -> bool:
    return bool(store.value("SELECT 1 FROM sync_inbox WHERE (key, kind) = (json(?), ?)", (key, kind)))


def firsts(store: Store, kind: str) -> list[str]:
    """Return the first part of each key of a kind."""
    return store.column("SELECT key ->> 0 FROM sync_inbox WHERE kind = ?", (kind,))


def versions_of(store: Store, uids: list[str]) -> list[str]:
    """Return both ends of each waiting replacement that has one of these memories at either end."""
    return store.column(
        """SELECT DISTINCT j.value FROM sync_inbox i, json_each(i.key) j
        WHERE kind IN ('link', 'rival link') AND i.key ->> 1 = 'supersedes' AND j.key != 1
            AND EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (i.key ->> 0, i.key ->> 2))""",
        (uids,),
    )


def discard(store: Store, kind: str, key: Key) -> None:
    store.run("DELETE FROM sync_inbox WHERE (key, kind) = (json(?), ?)", (key, kind))


def work_off(store: Store, kind: str, take: Callable[[Batch], list[Key] | None], limit: int = _BATCH_ROWS) -> None:
    """Hand `take` the entries of a kind, oldest first, under the write lock. It returns those that must wait on."""
    for row_ids in _in_turns(store, kind, limit):
        with store.writing():
            batch = _read(store, kind, row_ids)
            waiting = set(take(list(batch.values())) or ())
            _remove(store, kind, [row_id for row_id, (key, _) in batch.items() if key not in waiting])


def drain(store: Store, kind: str, take: Callable[[Batch], None], limit: int) -> None:
    """Like `work_off`, for a `take` that leaves nothing waiting, and may be given an entry again after a kill.

    Entries of one age lie all over the table. Removing them batch by batch would rewrite most of it each time.
    """
    done: list[int] = []
    for row_ids in _in_turns(store, kind, limit):
        if len(done) >= _REMOVED_AT_ONCE:
            _remove(store, kind, done)
            done = []
            store.yield_write_lock()
        with store.writing():
            take(list(_read(store, kind, row_ids).values()))
        done += row_ids
    if done:
        store.yield_write_lock()
        _remove(store, kind, done)


def _in_turns(store: Store, kind: str, limit: int) -> Iterator[list[int]]:
    with store.reading():
        sql = "SELECT rowid, octet_length(value) FROM sync_inbox WHERE kind = ? ORDER BY at, rowid"
        batches = [*_batches(store.db.execute(sql, (kind,)), limit)]
    for number, row_ids in enumerate(track(_LABELS.get(kind, "Applying the changes"), batches)):
        if number:
            store.yield_write_lock()
        yield row_ids


def _read(store: Store, kind: str, row_ids: list[int]) -> dict[int, tuple[Key, str]]:
    found = store.rows(
        """SELECT i.rowid, jsonb(i.key), i.value
        FROM json_each(?) j CROSS JOIN sync_inbox i ON i.rowid = j.value WHERE +i.kind = ?""",
        (row_ids, kind),
    )
    return {row_id: (tuple(apsw.jsonb_decode(key)), value) for row_id, key, value in found}


def _remove(store: Store, kind: str, row_ids: list[int]) -> None:
    sql = "DELETE FROM sync_inbox WHERE rowid IN (SELECT value FROM json_each(?)) AND +kind = ?"
    with store.writing():
        store.run(sql, (row_ids, kind))


def _batches(sizes: Iterable[tuple[int, int]], limit: int) -> Iterator[list[int]]:
    row_ids: list[int] = []
    total = 0
    for row_id, size in sizes:
        row_ids.append(row_id)
        total += size
        if len(row_ids) >= limit or total >= _BATCH_BYTES:
            yield row_ids
            row_ids, total = [], 0
    if row_ids:
        yield row_ids


def discard_arrivals(store: Store, uids: list[str]) -> None:
    """Drop what earlier versions of these memories left waiting."""
    store.run(
        """DELETE FROM sync_inbox
        WHERE key IN (SELECT json_array(j.value) FROM json_each(?) j) AND +kind IN ('memory', 'absorbed', 'merged')""",
        (uids,),
    )


def discard_texts(store: Store, uids: list[str]) -> None:
    """A change that waits to be applied holds the memory's text, so a forget comes here too."""
    store.run(
        """DELETE FROM sync_inbox
        WHERE kind IN ('memory', 'rival', 'unseen') AND key ->> 0 IN (SELECT value FROM json_each(?))""",
        (uids,),
    )


def clear(store: Store) -> None:
    store.run("DELETE FROM sync_inbox")
