"""Bringing a new or older store up to date."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

import apsw

from th_memory_core import settings
from th_memory_core.errors import StoreError
from th_memory_core.progress import Stage
from th_memory_core.retrieval import glossary, indexer, postings
from th_memory_core.schema.migrations import APPLICATION_ID, MIGRATIONS
from th_memory_core.schema.store import Store


def upgrade(store: Store, *, back_up_first: bool = True) -> None:
    """Apply the missing steps and rebuild an outdated index, all or nothing."""
    # Also for a current store: a backup that was copied into place by hand is not in WAL mode.
    if not store.is_shared:
        _enable_wal(store)
    if store.schema_version() == len(MIGRATIONS) and not _index_is_outdated(store):
        return
    if store.schema_version() == 2:
        from th_memory_core.startup import stored_keys

        stored_keys.erase(store, in_backups=back_up_first)
    with Stage("Upgrading the store"), ExitStack() as unless_done:
        _migrate(store, unless_done, back_up_first=back_up_first)
        unless_done.pop_all()


def _migrate(store: Store, unless_done: ExitStack, *, back_up_first: bool) -> None:
    with store.writing():
        # Read again under the lock: another process may have done the work meanwhile.
        version = store.schema_version()
        if 0 < version < len(MIGRATIONS) and back_up_first and settings.backs_up_before_migrating():
            from th_memory_core.schema import snapshots

            # A failure leaves the store as it was, and each try's copy would fill a nearly full disk further.
            unless_done.callback(snapshots.remove, snapshots.take_automatic(store, f"before-schema-{len(MIGRATIONS)}"))
        for step in MIGRATIONS[version:]:
            _apply(store, step)
        store.run(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {len(MIGRATIONS)}")
        if _index_is_outdated(store):
            indexer.rebuild(store, glossary_only=postings.version(store) == postings.VERSION)


def _apply(store: Store, step: Callable[[apsw.Connection], object]) -> None:
    try:
        step(store.db)
    except (apsw.SQLError, apsw.ConstraintError) as error:
        raise StoreError(
            f"{store.path} could not be upgraded ({error}) and was left as it is; use the previous th-memory version"
        ) from error


def _index_is_outdated(store: Store) -> bool:
    return (postings.version(store) or 0) < postings.VERSION or glossary.was_edited(store)


def _enable_wal(store: Store) -> None:
    """Processes that race to switch modes get a busy error without the busy handler being asked."""
    attempt = 0
    while True:
        try:
            store.run("PRAGMA journal_mode = WAL")
            return
        except apsw.BusyError:
            if not store.wait_for_lock(attempt):
                raise
            attempt += 1
