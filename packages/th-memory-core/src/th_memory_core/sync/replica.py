"""Keeping the shards, the store and the other machines' files in step. Loaded only when there is work to do."""

from collections.abc import Iterable
from contextlib import suppress

from th_memory_core.schema.store import Store
from th_memory_core.sync import forgets, ledger, outbox, receiver, settlement
from th_memory_core.sync.encryption import DamagedError, Key, digest
from th_memory_core.sync.layout import Arrival, shard_of
from th_memory_core.sync.results import Counts
from th_memory_core.sync.shards import Shard

# Recording a tombstone adds another. What is written here meanwhile may as well wait for the next run.
_PASSES = 3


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


def _merge_shard(store: Store, key: Key, name: str, files: list[Arrival], counts: Counts) -> None:
    # Only sync changes the shard, so it can be loaded before the write lock is taken.
    with store.reading():
        sealed = store.value("SELECT sealed FROM sync_shards WHERE name = ?", (name,))
    shard = Shard(name, sealed and key.open(name, sealed))
    with store.writing():
        outbox.record_changes(store, shard, counts)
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
