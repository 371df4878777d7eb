"""The backups that nobody asked for: they lose what the store has erased, and they expire.

A backup keeps its layout, so that the release which wrote it can still restore it. So a scratch copy is upgraded, the
store's own erasure runs on that, and the rows that this changed are then changed in the backup too. It goes by the
store's tombstones and hashes, never by what the store merely lacks, which may be the reason to restore.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import apsw

from th_memory_core import times
from th_memory_core.distill.forgotten_past import was_forgotten
from th_memory_core.erasure import old_secrets, requests
from th_memory_core.erasure.copy_search import LogWords
from th_memory_core.erasure.deletion import erase
from th_memory_core.errors import NotFoundError, StoreError
from th_memory_core.history import exchanges, exclusions, interactions, profile_sections, retention
from th_memory_core.lifecycle import rows
from th_memory_core.progress import Stage
from th_memory_core.retrieval import indexer
from th_memory_core.schema import exchange_rows, records, snapshots, suppressions, tombstones, vacuum
from th_memory_core.schema.migrations import MIGRATIONS
from th_memory_core.schema.store import IDS, TABLES, Store
from th_memory_core.startup import opening
from th_memory_core.system import whole_files

_EXPIRING_SINCE = "backups_expire_since"
# The index, what sync last sent, and of layout 2 the notices about a team's files and the hand-offs, which were
# rewritten in place and so may quote anything.
_REMADE = (
    "terms",
    "postings",
    "search_entries",
    "team_folders",
    "handoffs",
    "sync_shards",
    "sync_files",
    "sync_outbox",
    "sync_inbox",
)
_FIRST_NAMES = {"sessions": "conversations", "suppressions": "forgotten"}
_COLUMNS = "SELECT name FROM pragma_table_info(?)"


class _UnreadableError(Exception):
    """The file is damaged or newer, and trying again will not help."""


def scrub_if_owed(store: Store) -> None:
    with store.reading():
        is_owed = store.option(vacuum.BACKUPS_PENDING)
    if is_owed:
        scrub(store)


def scrub(store: Store, *, prune: bool = False) -> tuple[str, ...]:
    """Bring each one in line with the store, and name those that are not. Call it outside a transaction."""
    left, is_done = [], True
    try:
        with snapshots.locked(store.path, only_if_any=True):
            with store.reading():
                owed = store.option(vacuum.BACKUPS_PENDING)
            for backup in _unexpired(store):
                try:
                    with Stage("Erasing from an automatic backup"):
                        _scrub(store, backup, prune=prune)
                except _UnreadableError:
                    left.append(
                        f"{backup.path}, which is damaged or newer; delete it, "
                        f"or it goes on {_expiry(store, backup)[:10]}"
                    )
                except (StoreError, OSError):
                    is_done = False
                    left.append(f"{backup.path}, which could not be rewritten; `th-memory distill` tries again")
            if owed and is_done:
                with store.writing():
                    if store.option(vacuum.BACKUPS_PENDING) == owed:
                        store.set_option(vacuum.BACKUPS_PENDING, None)
                        store.set_option(vacuum.MASKS_PENDING, None)
    except (StoreError, OSError):
        if snapshots.automatic(store.path):
            left.append("the automatic backups, which could not be reached; `th-memory distill` tries again")
    return tuple(left)


def hint(store: Store) -> str:
    """What a restore took out of the store is out of a forget's sight, so say where else to look."""
    replaced = [backup.path for backup in snapshots.automatic(store.path) if backup.was_replaced]
    return f". What a restore replaced is kept for a while in {', '.join(replaced)}; delete that" if replaced else ""


def _unexpired(store: Store) -> Iterator[snapshots.Automatic]:
    for backup in snapshots.automatic(store.path):
        if _expiry(store, backup) > store.now():
            yield backup
        else:
            snapshots.remove(backup.path)


def _expiry(store: Store, backup: snapshots.Automatic) -> str:
    """Earlier releases kept what a restore replaced for ever, so its days count from when this one first saw any."""
    start = backup.taken_at
    if backup.was_replaced:
        with store.writing():
            store.set_option(_EXPIRING_SINCE, since := store.option(_EXPIRING_SINCE) or store.now())
        start = max(start, since)
    return times.stamp(times.epoch_s(start) + snapshots.AUTOMATIC_DAYS * times.DAY_S)


def _scrub(store: Store, backup: snapshots.Automatic, *, prune: bool) -> None:
    """The backup is replaced whole, or not at all."""
    with _scratch(store, backup.path) as copy:
        if opening.identify(copy) != "ours" or (version := copy.value("PRAGMA user_version")) > len(MIGRATIONS):
            raise _UnreadableError
        # What a restore replaced may have been kept because it was damaged.
        if backup.was_replaced and not snapshots.is_sound(copy):
            raise _UnreadableError
        has_more = _strip(store, copy)
        with copy.writing():
            for step in MIGRATIONS[version:]:
                step(copy.db)
        with closing(apsw.Session(copy.db, "main")) as session:
            for table in set(copy.column(TABLES)) - {*_REMADE, "search_state"}:
                session.attach(table)
            _catch_up(store, copy, backup.taken_at, prune=prune)
            changes = session.changeset()
        columns = {table: copy.column(_COLUMNS, (table,)) for table in copy.column(TABLES)}
    if not (changes or has_more):
        return
    _fold_log(store, backup.path)
    draft = f"{backup.path}.part"
    with _scratch(store, backup.path) as copy:
        with copy.writing():
            _repeat(copy, changes, columns)
        _strip(store, copy)
        with whole_files.writing(backup.path, draft=draft):
            copy.run("VACUUM INTO ?", (draft,))


def _catch_up(store: Store, copy: Store, taken_at: str, *, prune: bool) -> None:
    with copy.writing():
        _forget_wholes(store, copy, taken_at)
        _forget_memories(store, copy)
        kept = set(store.rows("SELECT id, at FROM interactions"))
        ids = [row[0] for row in copy.rows("SELECT id, at FROM interactions") if row not in kept]
        if prune:
            retention.prune(copy, even_if_unread=ids)
        missing = interactions.select(copy, f"WHERE id IN {IDS}", (ids,))
        kept = set(store.rows("SELECT id, at FROM exchanges"))
        ids = [row[0] for row in copy.rows("SELECT id, at FROM exchanges") if row not in kept]
        if prune:
            retention.prune_exchanges(copy)
        missing += map(exchanges.as_prompt, exchanges.by_id(copy, ids).values())
        erased = [one for one in missing if was_forgotten(store, one)]
        if erased:
            erase(copy, "", [], erased)
        if suppressions.any_between(store, taken_at, store.now()):
            _follow_notes(store, copy)
        for project_id in _values_of(copy, "project_id"):
            if exclusions.covers_project(store, project_id):
                requests.erase_log_of(copy, project_id)
    if store.option(vacuum.MASKS_PENDING):
        old_secrets.scrub(copy, apply=True)


def _forget_wholes(store: Store, copy: Store, taken_at: str) -> None:
    """The store has only a hash of each forgotten project's and conversation's id, so the copy offers the ids."""
    for kind, column, forget in (
        ("project", "project_id", requests.forget_project),
        ("conversation", "session_id", requests.forget_conversation),
    ):
        for name in _values_of(copy, column):
            if suppressions.is_marked(store, kind, name, taken_at):
                with suppress(NotFoundError):
                    forget(copy, name)


def _values_of(copy: Store, column: str) -> list[str]:
    """From every table that has such a column."""
    tables = [table for table in copy.column(TABLES) if column in copy.column(_COLUMNS, (table,))]
    return copy.column(" UNION ".join(f"SELECT {column} FROM {table} WHERE {column} != ''" for table in tables))


def _forget_memories(store: Store, copy: Store) -> None:
    """The first release left no tombstones, only the hashes of the texts."""
    uids = set(copy.column("SELECT uid FROM memories")).difference(store.column("SELECT uid FROM memories"))
    missing = records.select(copy, f"WHERE uid IN {IDS}", (list(uids),))
    forgotten = [
        (one.uid, one.project_id)
        for one in missing
        if tombstones.exists(store, one.uid)
        or suppressions.is_suppressed(store, one.content, one.created_at, one.project_id)
    ]
    index = LogWords.if_worth_it(copy, len(forgotten))
    for project_id, group in tombstones.by_reach(store, forgotten).items():
        requests.forget_uids(copy, group, index, project_id)
    # A team's memory changes its uid with its file, from which it can be read again.
    if outdated := [one.id for one in missing if one.checkout]:
        rows.delete(copy, outdated)


def _follow_notes(store: Store, copy: Store) -> None:
    """These are rewritten in place, so an older wording may quote a forgotten text that the copy never had."""
    shortened = {found.id: found for found in exchanges.select(store, "WHERE sealed")}
    for old in exchanges.by_id(copy, shortened).values():
        if (new := shortened[old.id]).at == old.at and (new.answer, new.files) != (old.answer, old.files):
            exchange_rows.update(copy, old.id, answer=new.answer, branch=new.branch, sealed=True)
            exchange_rows.drop_files(copy, old.id, [path for path in old.files if path not in new.files])
    sql = "SELECT owner, section, content FROM profile"
    present = {(owner, section): content.split("\n") for owner, section, content in store.rows(sql)}
    for owner, section, content in copy.rows(sql):
        lines = [line for line in content.split("\n") if line in present.get((owner, section), ())]
        profile_sections.shorten(copy, owner, section, "\n".join(lines))


def _strip(store: Store, copy: Store) -> bool:
    """Empty what a restored store makes again, and return whether there was any."""
    before = copy.db.total_changes()
    with copy.writing():
        for table in set(_REMADE).intersection(copy.column(TABLES)):
            copy.run(f"DELETE FROM {table}")
        indexer.mark_outdated(copy)
        if "exchanges" in copy.column(TABLES) and copy.value("SELECT 1 FROM exchange_terms_idx LIMIT 1"):
            exchange_rows.drop_index(copy)
        for owner in copy.column("SELECT owner FROM profile WHERE section = 'topics'"):
            profile_sections.delete(copy, owner, "topics")
        copy.set_option("sync_key_fingerprint", None)
        # A command line that the user has given up may hold a key.
        if copy.option("reflect_with") != store.option("reflect_with"):
            copy.set_option("reflect_with", None)
    return copy.db.total_changes() > before


def _repeat(copy: Store, changes: bytes, columns: dict[str, list[str]]) -> None:
    """Make each change in as far as this layout has its table and its columns."""
    tables = copy.column(TABLES)
    names = {table: table if table in tables else _FIRST_NAMES.get(table, table) for table in columns}
    known = {table: copy.column(_COLUMNS, (name,)) for table, name in names.items()}
    copy.run("PRAGMA defer_foreign_keys = ON")
    for operation in ("DELETE", "UPDATE", "INSERT"):
        for change in apsw.Changeset.iter(changes):
            if change.op != operation or not known[change.name]:
                continue
            table, named = names[change.name], columns[change.name]
            key: dict[str, Any] = {named[index]: change.old[index] for index in change.pk_columns if change.old}
            new: dict[str, Any] = {
                column: value
                for column, value in zip(named, change.new or (), strict=False)
                if column in known[change.name] and value is not apsw.no_change
            }
            where, marks = " AND ".join(f"{column} = ?" for column in key), ", ".join("?" * len(new))
            if operation == "DELETE":
                copy.run(f"DELETE FROM {table} WHERE {where}", [*key.values()])
            elif operation == "INSERT":
                copy.run(f"REPLACE INTO {table} ({', '.join(new)}) VALUES ({marks})", [*new.values()])
            elif new:
                sql = f"UPDATE OR REPLACE {table} SET ({', '.join(new)}) = ({marks}) WHERE {where}"
                copy.run(sql, [*new.values(), *key.values()])


def _fold_log(store: Store, path: str) -> None:
    """SQLite would apply a log that lay beside the old file to the new one."""
    if os.path.exists(f"{path}-wal"):
        with closing(snapshots.connect(path, store.clock)) as backup, backup.translating_errors():
            backup.busy_timeout_s = 0
            backup.configure()
            backup.run("PRAGMA journal_mode = DELETE")


@contextmanager
def _scratch(store: Store, path: str) -> Iterator[Store]:
    with snapshots.scratch_copy(store.path, path, store.clock) as copy:
        try:
            with copy.translating_errors():
                copy.run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON")
                yield copy
        except (apsw.Error, ValueError) as error:
            raise _UnreadableError from error
        except StoreError as error:
            if isinstance(error.__cause__, apsw.CorruptError | apsw.NotADBError):
                raise _UnreadableError from error
            raise
