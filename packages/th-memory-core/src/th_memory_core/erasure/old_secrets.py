"""Masking, by today's rules, the secrets that older rules let into the store."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator

from th_memory_core.distill.repeats import window
from th_memory_core.domain.rendering import id_list
from th_memory_core.erasure.deletion import projects_with_topics
from th_memory_core.history import interactions, usage
from th_memory_core.lifecycle import rows
from th_memory_core.progress import Stage
from th_memory_core.schema import exchange_rows, records, vacuum
from th_memory_core.schema.store import TABLES, Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import sanitize
from th_memory_core.text.plurals import counted

_ROWS_PER_BATCH = 500
# Each changed memory costs a scan of one block of the index.
_MEMORIES_PER_WRITE = 20
# Memories have their own write path, which the index follows. The glossary's phrases come from files.
# A prompt's clauses are read from it anew. Beliefs are numbers, and their session's id follows `sessions`.
_NOT_PLAIN = ("memories", "terms", "postings", "phrases", "clauses", "beliefs")


class Scrubbed(Struct):
    applied: bool
    memories: tuple[int, ...]
    """The ids of those that held a secret."""
    interactions: int
    other_rows: int
    copies: tuple[str, ...] = ()
    """What may still hold the secrets."""

    def __str__(self) -> str:
        named = f" ({id_list(self.memories)})" if self.memories else ""
        found = (
            f"{counted(len(self.memories), 'memory', 'memories')}{named}, "
            f"{counted(self.interactions, 'interaction')} and {counted(self.other_rows, 'other row')}"
        )
        heading = f"masked secrets in {found}" if self.applied else f"found secrets in {found} (dry-run; apply masks)"
        return "\n".join((heading, *(f"may still hold a copy: {copy}" for copy in self.copies)))


def scrub(store: Store, *, apply: bool) -> Scrubbed:
    """Rows are searched without the write lock, and read again under it, so that no edit in between is undone."""
    with Stage("Searching the memories for secrets") as stage:
        memory_ids = list(_memories_with_secrets(store, stage))
    for start in range(0, len(memory_ids) if apply else 0, _MEMORIES_PER_WRITE):
        with store.writing():
            for record in records.by_id(store, memory_ids[start : start + _MEMORIES_PER_WRITE]).values():
                # Two masked uids would be equal.
                rows.update(store, record, uid=record.uid if _is_clean(record.uid) else os.urandom(16).hex())
            vacuum.mark_masked(store)
        store.yield_write_lock()

    with store.reading():
        tables = store.column(TABLES)
    with Stage("Searching the other rows for secrets") as stage:
        counts = Counter({name: _scrub_table(store, name, apply, stage) for name in tables if name not in _NOT_PLAIN})
    logged = counts.pop("interactions")
    scrubbed = Scrubbed(applied=apply, memories=(*memory_ids,), interactions=logged, other_rows=counts.total())
    if not apply:
        return scrubbed
    # No rule can tell a secret among the bare words of topics or an index. The wipe also clears rows deleted long ago.
    with store.writing():
        for project_id in projects_with_topics(store):
            usage.refresh_topics(store, project_id)
        if any(count for table, count in counts.items() if table.startswith("exchange")):
            exchange_rows.drop_index(store)
        vacuum.mark_masked(store)
    window.catch_up(store)
    return scrubbed.replace(copies=vacuum.finish(store))


def _memories_with_secrets(store: Store, stage: Stage) -> Iterator[int]:
    batches = records.in_batches(store, _ROWS_PER_BATCH)
    while True:
        with store.reading():
            batch = next(batches, None)
        if batch is None:
            return
        yield from (record.id for record in batch if rows.sanitized(record) != record)
        stage.advance(len(batch))


def _scrub_table(store: Store, table: str, apply: bool, stage: Stage) -> int:
    """The columns come from the schema, so that a table added later is not overlooked."""
    with store.reading():
        keys = store.column("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (table,)) or ["rowid"]
        texts = store.column("SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'", (table,))
    key, marks, columns = ", ".join(keys), ", ".join("?" * len(keys)), ", ".join(texts)
    found = 0
    last: tuple[object, ...] = ()
    while texts:
        with store.reading():
            after = f"WHERE ({key}) > ({marks})" if last else ""
            batch = store.rows(
                f"SELECT {key}, {columns} FROM {table} {after} ORDER BY {key} LIMIT {_ROWS_PER_BATCH}", last
            )
        if not batch:
            break
        last = batch[-1][: len(keys)]
        tainted = [row[: len(keys)] for row in batch if not all(map(_is_clean, row[len(keys) :]))]
        found += len(tainted)
        stage.advance(len(batch))
        if apply and tainted:
            with store.writing():
                for row_key in tainted:
                    _mask_row(store, table, columns, f"WHERE ({key}) = ({marks})", row_key)
                vacuum.mark_masked(store)
            store.yield_write_lock()
    return found


def _mask_row(store: Store, table: str, columns: str, where: str, key: tuple[object, ...]) -> None:
    for row in store.rows(f"SELECT {columns} FROM {table} {where}", key):
        masked = [text and sanitize(text) for text in row]
        store.run(f"UPDATE OR REPLACE {table} SET ({columns}) = ({', '.join('?' * len(row))}) {where}", (*masked, *key))
    if table == "interactions":
        # Backfill will meet the prompt in its masked form from now on.
        for prompt in interactions.select(store, f"{where} AND kind = 'prompt'", key):
            interactions.note_seen(store, prompt)


def _is_clean(text: str | None) -> bool:
    return not text or sanitize(text) == text
