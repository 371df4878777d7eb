"""A cue, path, guard or pin that one machine gave to a memory, while another put a new one in its place, passes on."""

import json
from collections.abc import Sequence
from typing import Any

from th_memory_core import conflicts
from th_memory_core.domain import fields
from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import rows
from th_memory_core.schema import links, records, sync_inbox
from th_memory_core.schema.store import Store
from th_memory_core.schema.sync_inbox import Batch, Key
from th_memory_core.sync.encryption import digest
from th_memory_core.sync.versions import Version

Changes = dict[str, tuple[dict[str, Any], list[str]]]
"""By field, the items that were added and the keys of those that were removed."""


def note(store: Store, uid: str, united: Version, held: Sequence[Version]) -> None:
    """Note what was changed unseen by the machines that ended the memory. What they left out, they meant to."""
    ended = [version for version in held if version.ends == united.ends]
    if united.fields["status"] != "superseded" or len(ended) == len(held):
        return
    changes: Changes = {}
    for name in fields.ITEMISED:
        now, seen = united.items(name), {key for version in ended for key in version.items(name)}
        if now.keys() != seen:
            changes[name] = {key: item for key, item in now.items() if key not in seen}, sorted(seen - now.keys())
    if changes:
        _queue(store, uid, changes)


def pass_on(store: Store, batch: Batch) -> list[Key]:
    waiting = []
    for key, value in batch:
        for old in records.select(store, "WHERE uid = ? AND status = 'superseded'", key[:1]):
            if not _pass_down(store, old, json.loads(value), {old.id}):
                waiting.append(key)
    return waiting


def _queue(store: Store, uid: str, changes: Changes) -> None:
    value = json.dumps(changes, ensure_ascii=False)
    sync_inbox.add(store, "unseen", (uid, digest(value.encode())), value)


def _pass_down(store: Store, old: Record, changes: Changes, visited: set[int]) -> bool:
    """Returns whether a successor has arrived."""
    found = [
        link for link in links.touching(store, old.id) if (link.relation, link.target_id) == ("supersedes", old.id)
    ]
    for link in found:
        new = records.get(store, link.source_id)
        # A team's memory follows its file, and what nobody has vouched for lends nothing.
        if new.id in visited or new.checkout or (new.trusted and not old.trusted):
            continue
        visited.add(new.id)
        passing = _passing(changes, old, new, link.kind)
        changed = new
        for name, (added, removed) in passing.items():
            changed = _applied(changed, name, added, removed)
        if changed != new:
            rows.update(store, new, **vars(changed))
        if new.status == "superseded" and not _pass_down(store, new, passing, visited):
            _queue(store, new.uid, passing)
    return bool(found)


def _passing(changes: Changes, old: Record, new: Record, kind: str | None) -> Changes:
    """A new version takes every change. Another memory takes what it would have inherited, and keeps its own."""
    if kind == links.VERSION:
        return changes
    closeness = fields.MERGE if kind == links.MERGE else fields.SUCCESSION
    added = {name: items for name, (items, _) in changes.items() if fields.FIELDS[name].joins_from <= closeness}
    if kind != links.MERGE and "blocks" in added:
        guards = added["blocks"].items()
        added["blocks"] = {key: guard for key, guard in guards if not conflicts.lifts(old.content, new.content, guard)}
    return {name: (items, []) for name, items in added.items()}


def _applied(record: Record, name: str, added: dict[str, Any], removed: list[str]) -> Record:
    """What there is no room for stays with the old memory, in the history."""
    value = getattr(record, name)
    kept = {key: item for key, item in fields.items_of(name, value).items() if key not in removed}
    changed = record.replace(**{name: fields.from_items(name, kept | added, [value])})
    return record if fields.excess(changed) else changed
