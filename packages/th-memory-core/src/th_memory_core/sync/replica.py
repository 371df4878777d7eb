"""Keeping the shards, the store and the other machines' files in step. Loaded only when there is work to do."""

import json
from collections.abc import Callable
from contextlib import suppress

from th_memory_core.domain.record import Record
from th_memory_core.history import exclusions
from th_memory_core.progress import track
from th_memory_core.schema import records, sync_inbox, tombstones, vacuum
from th_memory_core.schema.store import Store
from th_memory_core.sync import forgets, kept_out, ledger, merges, receiver, settlement, versions
from th_memory_core.sync.encryption import DamagedError, Key, digest
from th_memory_core.sync.layout import EXCLUSIONS, Arrival, shard_of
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
    "exclusion": "SELECT '' FROM excluded_projects WHERE project_id = ?2",
}


def merge(store: Store, key: Key, unread: list[str], read: Callable[[str], list[Arrival]], counts: Counts) -> None:
    """Every step commits with the note that it is done, so the next run goes on where a killed one stopped.

    `read` gives the files of an `unread` shard. Raises `DamagedError` if the store's own copy cannot be read.
    """
    with store.reading():
        had_memories = bool(store.value("SELECT 1 FROM memories LIMIT 1"))
    for name in track("Reading what has arrived", unread):
        files = read(name)
        if name == shard_of(EXCLUSIONS):
            _heed_exclusions(store, key, name, files)
        _merge_shard(store, key, name, files, counts)
    if shard_of(EXCLUSIONS) in _noted_shards(store):
        _merge_shard(store, key, shard_of(EXCLUSIONS), [], counts)
    with store.reading():
        due = set(map(shard_of, _due(store)))
    for name in due:
        _merge_shard(store, key, name, [], counts)
    forgets.enforce(store, counts)
    receiver.store_waiting(store, counts)
    forgets.enforce(store, counts)
    settlement.settle(store, counts, had_memories=had_memories)
    for _ in range(_PASSES):
        for name in track("Packing the changes", _noted_shards(store)):
            _merge_shard(store, key, name, [], counts)


def record_erasures(store: Store, key: Key, counts: Counts) -> None:
    """Take forgotten and masked text out of the store's own shards, and change no memory."""
    for _ in range(_PASSES):
        for name in track("Erasing from the copies for sync", _noted_shards(store)):
            shard = _load(store, key, name)
            with store.writing():
                _record_changes(store, key, shard, counts)
                _save(store, key, shard)


def holds_forgotten(store: Store, name: str, state: bytes) -> bool:
    """Say whether another machine's copy of a shard has text that was forgotten. Raises `DamagedError`."""
    uids = [uid for uid, _ in Shard(name, state).entries["memory"]]
    with store.reading():
        return bool(store.value("SELECT 1 FROM tombstones WHERE uid IN (SELECT value FROM json_each(?))", (uids,)))


def _noted_shards(store: Store) -> list[str]:
    with store.writing():
        ledger.assign_shards(store)
        return store.column("SELECT DISTINCT shard FROM sync_outbox")


def _due(store: Store) -> list[str]:
    """Return the uids of the memories to read from the shards again, though nothing new has come."""
    return ledger.no_longer_early(store) + sync_inbox.firsts(store, "let in")


def _heed_exclusions(store: Store, key: Key, name: str, files: list[Arrival]) -> None:
    """A merge records this machine's changes first, and by then it must know what to hold back."""
    shard = _load(store, key, name)
    for file in files:
        with suppress(DamagedError):
            shard.merge(file.state)
    with store.writing():
        for entry in shard.reread()["exclusion"] & shard.entries["exclusion"].keys():
            exclusions.add_digest(store, entry[1])
            ledger.drop_noted(store, "exclusion", *entry)


def _record_changes(store: Store, secret: Key, shard: Shard, counts: Counts) -> None:
    """Write what changed here into the shard, before any merge could overwrite it. Needs the write lock."""
    noted = ledger.take_noted(store, shard.name)
    keys = [(kind, tuple(json.loads(key))) for kind, key in noted]
    # That a link is a merge travels with its source.
    relinked = {(key[0], key[2]) for kind, key in keys if kind == "link" and key[1] in released.ENDING_RELATIONS}
    uids = [key[0] for kind, key in keys if kind == "memory"] + [uid for uid, _ in relinked if shard.holds(uid)]
    now = store.now()

    def has_left(uid: str) -> bool:
        return _load(store, secret, shard_of(uid)).holds(uid)

    with shard.batch():
        # A missing row is no delete: only a tombstone or a duplicate's mark is.
        for record in records.select(store, "WHERE uid IN (SELECT value FROM json_each(?))", (uids,)):
            travels = record.checkout is None and not shard.is_forgotten(record.uid)
            if travels and (shard.holds(record.uid) or kept_out.may_leave(store, record, has_left)):
                counts["sent"] += _record_memory(store, shard, record, now, relinked)
        for kind, key in keys:
            # A restore while sync was off may have taken the forget back.
            if kind == "tombstone" and tombstones.exists(store, key[0]):
                counts["sent"] += _record_tombstone(store, shard, key[0])
            elif kind == "duplicate":
                shard.put(kind, key, "")
                if not store.value("SELECT 1 FROM memories WHERE uid = ?", key[:1]):
                    shard.replace_versions(key[0], None)
            elif kind in _VALUES:
                if kind == "exclusion":
                    kept_out.release(store)
                sync_inbox.discard(store, kind, key)
                counts["sent"] += shard.put(kind, key, store.value(_VALUES[kind], key))


def _merge_shard(store: Store, key: Key, name: str, files: list[Arrival], counts: Counts) -> None:
    shard = _load(store, key, name)
    with store.writing():
        due = [uid for uid in _due(store) if shard_of(uid) == name]
        for uid in due:
            if sync_inbox.holds(store, "let in", (uid,)):
                sync_inbox.discard(store, "let in", (uid,))
                ledger.note(store, "memory", uid)
        _record_changes(store, key, shard, counts)
        for file in files:
            # One that is not noted is reported as missing, and tried again.
            with suppress(DamagedError):
                shard.merge(file.state)
                ledger.note_file(store, file.machine, name, file.stamp, file.digest)
        if files or due:
            for uid in due:
                ledger.drop_early(store, uid)
            changed = shard.reread()
            changed["memory"].update((uid,) for uid in due if shard.holds(uid))
            with shard.batch():
                receiver.receive(store, shard, changed, counts)
        _save(store, key, shard)


def _load(store: Store, key: Key, name: str) -> Shard:
    """Only sync changes a shard, so it can be loaded before the write lock is taken."""
    with store.reading():
        sealed = store.value("SELECT sealed FROM sync_shards WHERE name = ?", (name,))
    return Shard(name, sealed and key.open(name, sealed))


def _save(store: Store, key: Key, shard: Shard) -> None:
    if shard.changed:
        sealed = key.seal(shard.name, shard.encode())
        ledger.save_shard(store, shard.name, digest(sealed), sealed)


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
        sync_inbox.add(store, "erased", (shard.name,))
        vacuum.mark_pending(store)
    return shard.put("tombstone", (uid,), "") and held
