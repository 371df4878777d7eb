"""The store's side of `doctor`."""

from __future__ import annotations

import json
import os
import sys
from contextlib import closing

import apsw

from th_memory_core import settings
from th_memory_core.domain.record import Record
from th_memory_core.errors import StoreError
from th_memory_core.history import error_log, spool
from th_memory_core.history.error_log import Problem
from th_memory_core.progress import Stage
from th_memory_core.retrieval import exchange_index, facets, indexer, postings
from th_memory_core.schema import records
from th_memory_core.schema.migrations import MIGRATIONS
from th_memory_core.schema.store import Store, clear_damage, is_shared, shared_mark
from th_memory_core.struct import Struct
from th_memory_core.text import templates
from th_memory_core.text.terms import Tokens, terms_of

_TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table'"
# Checking every memory's words would take as long as rebuilding the index.
_SAMPLED = 200


class HookRun(Struct):
    host: str
    last_run: str
    last_write: str | None


class Health(Struct):
    path: str
    faults: tuple[str, ...]
    """What is wrong with the store, each with its fix. Empty when it is sound."""
    warnings: tuple[str, ...]
    repaired: bool
    hooks: tuple[HookRun, ...]
    problems: tuple[Problem, ...]
    """What hooks have logged, oldest first."""
    outdated_rules: tuple[str, ...] = ()
    """The lines of the checkout's rule files that name something which is gone, as `file:line: what`."""


def check(store: Store, *, repair: bool) -> Health:
    try:
        return _check(store, repair=repair)
    except (UnicodeDecodeError, json.JSONDecodeError):
        # SQLite checks the structure of the file, not the text in it.
        return _health(store.path, _damaged(store, "it holds unreadable text"))


def _check(store: Store, *, repair: bool) -> Health:
    with Stage("Checking the file"), store.reading():
        faults = _damage(store)
    repaired = repair and not faults
    if repaired:
        with store.writing():
            indexer.rebuild(store)
        # Or the next search, or `forget`, would have that to do.
        exchange_index.catch_up(store)
    hooks = []
    if not faults:
        with Stage("Checking the search index"), store.reading():
            faults = _index_faults(store)
            for host, last_run, last_write in store.rows(
                "SELECT host, last_run, last_write FROM hook_runs ORDER BY host"
            ):
                hooks.append(HookRun(host=host, last_run=last_run, last_write=last_write))
    health = _health(store.node_db_path or store.path, faults)
    return health.replace(path=store.path, repaired=repaired, hooks=(*hooks,))


def with_rule_files(health: Health, tree: str | None) -> Health:
    from th_memory_core.mentions import rule_lines

    return health.replace(outdated_rules=tuple(rule_lines.outdated(tree))) if tree else health


def unusable(path: str, error: StoreError) -> Health:
    return _health(path, [str(error)])


def _health(path: str, faults: list[str]) -> Health:
    warnings = settings.problems()
    if is_shared(path) and os.path.exists(f"{os.path.realpath(path)}-wal"):
        warnings.append(f"{path} is on a network file system, and still open in WAL mode; restart your hosts")
    elif is_shared(path):
        warnings.append(
            f"{path} is or was on a network file system, so it is written in a slower way that is safe there; "
            f"if only this machine uses it, from a local disk, delete {shared_mark(path)}"
        )
    if waiting := len(spool.waiting(path)):
        warnings.append(f"{waiting} captured events await a free store; run `th-memory distill`")
    if sys.platform != "win32" and os.path.isfile(path) and os.stat(path).st_mode & 0o077:
        warnings.append(f"other users can read {path}; run `chmod 600` on it")
    logged = tuple(error_log.read(path))
    return Health(path=path, faults=tuple(faults), warnings=tuple(warnings), repaired=False, hooks=(), problems=logged)


def _damage(store: Store) -> list[str]:
    found = [" ".join(line.split()) for line in store.column("PRAGMA integrity_check(1)") if line != "ok"]
    found += [f"{name} is missing" for name in sorted(_expected_tables() - set(store.column(_TABLES)))]
    if not found:
        clear_damage(store.path)
        return []
    return _damaged(store, found[0])


def _damaged(store: Store, finding: str) -> list[str]:
    store.note_damage()
    return [f"{store.path} is damaged ({finding}); run `th-memory restore` with a backup"]


def _expected_tables() -> set[str]:
    with closing(apsw.Connection(":memory:")) as blank:
        for step in MIGRATIONS:
            step(blank)
        return {str(name) for (name,) in blank.execute(_TABLES)}


def _index_faults(store: Store) -> list[str]:
    """Each memory must be counted, have an entry and be listed under its type, and a sample under their words."""
    ((memories, tallied, entries, stray),) = store.rows(
        """SELECT (SELECT count(*) FROM memories), (SELECT memories FROM search_state),
            count(*), count(*) FILTER (WHERE id NOT IN (SELECT id FROM memories))
        FROM search_entries"""
    )
    kinds = [facets.kind(kind) for kind in store.column("SELECT DISTINCT type FROM memories")]
    listed = sum(members.bit_count() for members in postings.bitmaps(store, kinds).values())
    sample = records.select(store, "WHERE id % ? = 0", (memories // _SAMPLED + 1,))
    if memories == tallied == entries == listed and not stray and all(_is_findable(store, found) for found in sample):
        return []
    return ["the search index does not match the memories; run `th-memory doctor --repair`"]


def _is_findable(store: Store, record: Record) -> bool:
    terms = terms_of(Tokens(templates.without_labels(record.content)))
    listed = postings.bitmaps(store, postings.counts(store, terms))
    return sum(members >> record.id & 1 for members in listed.values()) == len(terms)
