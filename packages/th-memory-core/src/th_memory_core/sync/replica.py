"""Keeping the shards, the store and the other machines' files in step. Loaded only when there is work to do."""

import json
from collections.abc import Iterable
from contextlib import suppress

from th_memory_core.domain.record import Record
from th_memory_core.schema import records, sync_inbox, tombstones, vacuum
from th_memory_core.schema.store import Store
from th_memory_core.sync import forgets, ledger, merges, receiver, settlement, versions
from th_memory_core.sync.encryption import DamagedError, Key, digest
from th_memory_core.sync.layout import Arrival, shard_of
from th_memory_core.sync.results import Counts
from th_memory_core.sync.shards import Shard
from th_memory_core.sync.versions import Version
from th_memory_core.transfer import released

# Recording a tombstone adds another. What is written here meanwhile may as well wait for the next run.
_PASSES = 3
_VALUES = {
    "link": """SELECT json_array(l.confidence, l.created_at, l.previous_until) FROM links l
        JOIN memories s ON s.id = l.source_id JOIN memories t ON t.id = l.target_id
        WHERE (s.uid, l.relation, t.uid) = (?, ?, ?)""",
    "project": "SELECT '' FROM former_projects WHERE (project_id, former_id) = (?, ?)",
}


def merge(store: Store, key: Key, arrivals: Iterable[tuple[str, list[Arrival]]], counts: Counts) -> None:
    """Every step commits with the note that it is done, so the next run goes on where a killed one stopped.

    Raises `DamagedError` if the store's own copy of a shard cannot be read.
    """
    with store.reading():
        had_memories = bool(store.value("SELECT 1 FROM memories LIMIT 1"))
    for name, files in arrivals:
        _merge_shard(store, key, name, files, counts)
    with store.reading():
        due = set(map(shard_of, ledger.no_longer_early(store)))
    for name in due:
        _merge_shard(store, key, name, [], counts)
    forgets.enforce(store, counts)
    receiver.store_waiting(store, counts)
    forgets.enforce(store, counts)
    settlement.settle(store, counts, had_memories=had_memories)
    for _ in range(_PASSES):
        with store.writing():
            ledger.assign_shards(store)
            names = store.column("SELECT DISTINCT shard FROM sync_outbox")
        for name in names:
            _merge_shard(store, key, name, [], counts)


def _record_changes(store: Store, shard: Shard, counts: Counts) -> None:
    """Write what changed here into the shard, before any merge could overwrite it. Needs the write lock."""
    noted = ledger.take_noted(store, shard.name)
    keys = [(kind, tuple(json.loads(key))) for kind, key in noted]
    # That a link is a merge travels with its source.
    relinked = {(key[0], key[2]) for kind, key in keys if kind == "link" and key[1] in released.ENDING_RELATIONS}
    uids = [key[0] for kind, key in keys if kind == "memory"] + [uid for uid, _ in relinked if shard.holds(uid)]
    now = store.now()
    with shard.batch():
        # A missing row is no delete: only a tombstone or a duplicate's mark is.
        for record in records.select(store, "WHERE uid IN (SELECT value FROM json_each(?))", (uids,)):
            if record.checkout is None and not shard.is_forgotten(record.uid):
                counts["sent"] += _record_memory(store, shard, record, now, relinked)
        for kind, key in keys:
            if kind == "tombstone":
                counts["sent"] += _record_tombstone(store, shard, key[0])
            elif kind == "duplicate":
                shard.put(kind, key, "")
                if not store.value("SELECT 1 FROM memories WHERE uid = ?", key[:1]):
                    shard.replace_versions(key[0], None)
            elif kind in _VALUES:
                sync_inbox.discard(store, kind, key)
                counts["sent"] += shard.put(kind, key, store.value(_VALUES[kind], key))


def _merge_shard(store: Store, key: Key, name: str, files: list[Arrival], counts: Counts) -> None:
    # Only sync changes the shard, so it can be loaded before the write lock is taken.
    with store.reading():
        sealed = store.value("SELECT sealed FROM sync_shards WHERE name = ?", (name,))
    shard = Shard(name, sealed and key.open(name, sealed))
    with store.writing():
        _record_changes(store, shard, counts)
        for file in files:
            # One that is not noted is reported as missing, and tried again.
            with suppress(DamagedError):
                shard.merge(file.state)
                ledger.note_file(store, file.machine, name, file.stamp, file.digest)
        due = [uid for uid in ledger.no_longer_early(store) if shard_of(uid) == name]
        if files or due:
            for uid in due:
                ledger.drop_early(store, uid)
            changed = shard.reread()
            changed["memory"].update((uid,) for uid in due)
            with shard.batch():
                receiver.receive(store, shard, changed, counts)
        if shard.changed:
            sealed = key.seal(name, shard.encode())
            ledger.save_shard(store, name, digest(sealed), sealed)


def _record_memory(store: Store, shard: Shard, record: Record, now: str, relinked: set[tuple[str, str]]) -> bool:
    record, merged = merges.without_ids(store, record)
    fields = versions.fields_of(record)
    if not (held := shard.versions(record.uid)):
        # It was changed after another machine took it for a duplicate.
        sync_inbox.discard(store, "absorbed", (record.uid,))
        shard.replace_versions(record.uid, Version.first(fields, merged, now))
        return True
    # Several versions are left only from before an upgrade, and the row was made of them in the way of that time.
    base, _ = versions.join(held)
    applied = base.as_of(store.value("SELECT at FROM sync_early WHERE uid = ?", (record.uid,)))
    own = versions.ageing_of(record, applied)
    # Compared as columns, so that what an upgrade moved out of the metadata is no edit.
    fields, applied, sent = map(versions.in_columns, (fields, applied, base.fields))
    changes = {
        name: fields.get(name)
        for name in versions.TRAVELLING
        if name not in own and fields.get(name) not in (applied.get(name), sent.get(name))
    }
    merged = merges.not_undone(store, record.uid, base.merges(), merged)
    is_undone = any((record.uid, uid) in relinked for uid in base.merges() if uid not in merged)
    if not (changes or is_undone) and set(merged) <= set(base.merges()):
        return False
    shard.replace_versions(record.uid, base.edited(changes, merged, now))
    return True


def _record_tombstone(store: Store, shard: Shard, uid: str) -> bool:
    held = shard.holds(uid)
    for version in shard.versions(uid):
        # Elsewhere this text may have lost to another edit, and so have become a memory of its own.
        tombstones.add(store, versions.rival_uid(uid, version))
    if held:
        shard.replace_versions(uid, None)
        vacuum.mark_pending(store)
    return shard.put("tombstone", (uid,), "") and held
