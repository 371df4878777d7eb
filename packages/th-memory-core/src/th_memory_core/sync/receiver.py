"""Applying to the store what a merge has changed in a shard."""

import json
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, TypeAdapter, ValidationError

from th_memory_core import times
from th_memory_core.domain import arguments as a
from th_memory_core.domain.record import Record
from th_memory_core.history import exclusions
from th_memory_core.lifecycle import rows
from th_memory_core.schema import known_checkouts, links, records, sync_inbox, tombstones, vacuum
from th_memory_core.schema.store import Store
from th_memory_core.schema.sync_inbox import Batch, Key
from th_memory_core.sync import duplicates, kept_out, ledger, merges, settlement, successors, versions
from th_memory_core.sync.results import Counts
from th_memory_core.sync.shards import Shard
from th_memory_core.sync.versions import Version
from th_memory_core.transfer import released

_Time = Annotated[str, AfterValidator(times.parse)]
_LINK_VALUE = TypeAdapter(tuple[a.Score, _Time, _Time | None])


def receive(store: Store, shard: Shard, changed: dict[str, set[Key]], counts: Counts) -> None:
    """Change the rows that are here, and leave the rest in the inbox. Needs the write lock and an empty outbox."""
    for key in changed["tombstone"] & shard.entries["tombstone"].keys():
        tombstones.add(store, key[0])
    for key in changed["duplicate"] & shard.entries["duplicate"].keys():
        ledger.note_duplicate(store, *key)
    for key in changed["project"]:
        if key in shard.entries["project"]:
            known_checkouts.add_former_id(store, *key)
        else:
            known_checkouts.remove_former_id(store, *key)
    for key in changed["exclusion"]:
        if key in shard.entries["exclusion"]:
            exclusions.add_digest(store, key[1])
        else:
            exclusions.remove_digest(store, key[1])
            kept_out.release(store)
    for key in changed["link"]:
        _receive_link(store, key, shard.entries["link"].get(key), counts)
    # Only the source's version says whether its link is a merge.
    sources = {
        uid for uid, relation, _ in changed["link"] if relation in released.ENDING_RELATIONS and shard.holds(uid)
    }
    uids = sorted({key[0] for key in changed["memory"] | changed["tombstone"]} | sources)
    sync_inbox.discard_arrivals(store, uids)
    here = {one.uid: one for one in records.select(store, "WHERE uid IN (SELECT value FROM json_each(?))", (uids,))}
    for uid in uids:
        _receive_memory(store, shard, uid, here.get(uid), counts)
    # Our own writes have set the triggers off.
    ledger.take_noted(store, shard.name)


def store_waiting(store: Store, counts: Counts) -> None:
    """Store the new memories, and then what refers to them."""
    sync_inbox.drain(store, "memory", partial(_insert, store, counts, made_here=False), rows.INSERTED_AT_ONCE)
    sync_inbox.work_off(store, "rival", partial(_insert, store, counts, made_here=True))
    sync_inbox.work_off(store, "absorbed", partial(duplicates.drop_absorbed, store, counts))
    sync_inbox.work_off(store, "link", partial(_link, store, counts))
    sync_inbox.work_off(store, "rival link", partial(_link, store, counts))
    sync_inbox.work_off(store, "merged", partial(merges.mark, store))


def _receive_memory(store: Store, shard: Shard, uid: str, stored: Record | None, counts: Counts) -> None:
    if shard.is_forgotten(uid):
        shard.replace_versions(uid, None)
        sync_inbox.add(store, "erased", (shard.name,))
        vacuum.mark_pending(store)
        return
    if not shard.holds(uid):
        sync_inbox.add(store, "absorbed", (uid,))
        return
    if not (held := shard.versions(uid)):
        counts["invalid"] += 1
        return
    version, rivals = versions.unite(held, partial(_ends, shard, uid))
    if len(held) > 1:
        # Sent on as one, since release 0.2.0 would take each field from just one of them.
        shard.replace_versions(uid, version)
        successors.note(store, uid, version, held)
    for rival in rivals:
        _keep_rival(store, uid, version, rival)
    if stored is None:
        sync_inbox.add(store, "memory", (uid,), version.encode(), version.fields["created_at"])
    elif stored.checkout is None:
        counts["changed"] += _update(store, stored, version)


def _ends(shard: Shard, uid: str, other_uid: str) -> bool:
    return any((uid, relation, other_uid) in shard.entries["link"] for relation in released.ENDING_RELATIONS)


def _keep_rival(store: Store, uid: str, version: Version, rival: Version) -> None:
    """The version that lost becomes a memory of its own, in conflict with the one that won, or with its new version."""
    rival_uid = versions.rival_uid(uid, rival)
    relation = "supersedes" if version.fields["status"] == "superseded" else "contradicts"
    sync_inbox.add(store, "rival", (rival_uid,), rival.encode())
    link = json.dumps([released.CONFIDENCE[links.VERSION], rival.fields["updated_at"], None])
    sync_inbox.add(store, "rival link", (rival_uid, relation, uid), link)


def _update(store: Store, old: Record, version: Version) -> bool:
    values = _values(store, old.uid, version, store.now())
    new = old.replace(**values | versions.ageing_of(old, values))
    if new == old:
        return False
    rows.update(store, old, **vars(new))
    sync_inbox.add(store, "unsettled", (old.uid,), "reworded" if new.content != old.content else "")
    return True


def _insert(store: Store, counts: Counts, batch: Batch, *, made_here: bool) -> None:
    now = store.now()
    present = set(
        store.column(
            """SELECT value FROM json_each(?1) WHERE value IN (SELECT uid FROM memories)
                OR value IN (SELECT uid FROM tombstones) OR ?2 AND value IN (SELECT uid FROM sync_duplicates)""",
            ([uid for (uid,), _ in batch], made_here),
        )
    )
    arrived = [
        Record(uid=uid, **_values(store, uid, Version.model_validate_json(encoded), now))
        for (uid,), encoded in batch
        if uid not in present
    ]
    if not made_here:
        arrived = [record for record in arrived if kept_out.may_enter(store, record)]
    known_checkouts.note_arrivals(store, {record.project_id for record in arrived if record.project_id})
    stored = rows.insert(store, arrived)
    uids = [record.uid for record in stored]
    settlement.note_new(store, uids)
    if not made_here:
        ledger.drop_noted_memories(store, uids)
    counts["added"] += len(stored)


def _values(store: Store, uid: str, version: Version, now: str) -> versions.Fields:
    """Return the row's fields. A memory from a faster clock holds at once, and gets its own times when they come."""
    fields = version.as_of(now)
    if fields != version.fields:
        ledger.note_early(store, uid, now, version.at, version.fields["valid_from"])
    else:
        ledger.drop_early(store, uid)
    if merged := version.merges():
        sync_inbox.add(store, "merged", (uid,), json.dumps(merged))
    return versions.values_of(versions.in_columns(fields))


def _receive_link(store: Store, key: Key, value: str | None, counts: Counts) -> None:
    if value is not None:
        # Conflicts go first, so that only a link that was here before can have settled one.
        sync_inbox.add(store, "link", key, value, "" if key[1] == "contradicts" else "later")
        return
    sync_inbox.discard(store, "link", key)
    counts["links"] += links.remove_by_uids(store, *key)


def _link(store: Store, counts: Counts, batch: Batch) -> list[Key]:
    waiting = []
    for key, value in batch:
        source_uid, relation, target_uid = key
        source, target = duplicates.stored_as(store, source_uid), duplicates.stored_as(store, target_uid)
        if tombstones.exists(store, source_uid) or tombstones.exists(store, target_uid):
            # It was derived on a machine that had not heard of the forget, and quotes the text.
            for end in (source, target):
                if end and relation == "derived_from" and end.type == "DERIVED":
                    tombstones.add(store, end.uid)
        elif not (source and target):
            waiting.append(key)
        else:
            if (source.uid, target.uid) != (source_uid, target_uid):
                ledger.note(store, "link", *key)
            if source.id != target.id:
                _store_link(store, counts, source, relation, target, value)
    return waiting


def _store_link(store: Store, counts: Counts, source: Record, relation: str, target: Record, value: str) -> None:
    try:
        columns = _LINK_VALUE.validate_json(value) if relation in a.STORED_RELATIONS else None
    except ValidationError:
        columns = None
    if columns is None:
        counts["invalid"] += 1
        return
    if relation == "contradicts" and not _is_open(store, source, target, columns[0]):
        # Noted as gone, so that it ends on the machine that sent it too.
        ledger.note(store, "link", source.uid, relation, target.uid)
        return
    kind = released.link_kind(relation, columns[0])
    counts["links"] += links.take_in(store, (source.id, relation, target.id), (*columns, kind), overwrite=True)
    if relation == "supersedes":
        sync_inbox.add(store, "replaced", (source.uid,))


def _is_open(store: Store, one: Record, other: Record, confidence: float) -> bool:
    """Flag a conflict from elsewhere as one found here. One that somebody asked for may open a settled one again."""
    if not links.may_pair(store, one, other):
        return False
    return confidence == released.ASKED_FOR_CONFIDENCE or links.add_conflict(store, one, other)
