"""Changing memories on request: a new version, an edit in place, or a merge."""

from __future__ import annotations

from typing import Any

from th_memory_core.domain import links, records, scopes
from th_memory_core.domain.records import Record
from th_memory_core.domain.results import Result
from th_memory_core.errors import InvalidInputError
from th_memory_core.lifecycle import rows, timeline, writing
from th_memory_core.lifecycle.drafting import check_period
from th_memory_core.lifecycle.writing import Written
from th_memory_core.redaction import MASK
from th_memory_core.schema.store import Store
from th_memory_core.text import templates


class Merged(Result):
    retired: Record
    kept: Record

    def __str__(self) -> str:
        reply = f"merged memory {self.retired.id} into {self.kept.id} (kept id={self.kept.id})"
        if self.retired.scope == scopes.GLOBAL != self.kept.scope:
            reply += f"\nmemory {self.retired.id} was global and now holds nowhere; remember it again if others need it"
        return reply


def update(store: Store, memory_id: int, changes: dict[str, Any], *, supersede: bool) -> Written:
    """Apply `changes`, which are fields of `Record`. New text makes a new version unless `supersede` is false."""
    old = records.get(store, memory_id)
    if "content" in changes:
        changes = {**changes, **_rewording(old, changes["content"])}
    if "valid_from" in changes:
        changes = {**changes, "valid_from": changes["valid_from"] or old.created_at}
    edited = rows.sanitized(old.replace(**changes))
    if edited == old:
        return Written(memory=old, outcome="unchanged")

    reworded = edited.content != old.content
    edited = edited.replace(updated_at=store.now(), reviewed=True)
    if edited.status == "stale":
        edited = edited.replace(status="active")
    written = _new_version(store, old, edited, changes) if reworded and supersede else _in_place(store, old, edited)
    read_filter = scopes.filter_for(store, records.scope_of(old))
    if reworded:
        written = written.replace(conflicts=writing.flag_conflicts(store, written.memory, read_filter))
    written = writing.with_open_conflicts(store, written, read_filter)
    return written.replace(masked=MASK in f"{edited.content}{edited.summary}{edited.metadata}")


def confirm(store: Store, memory_id: int) -> Written:
    old = records.get(store, memory_id)
    _refuse_superseded(store, old)
    vouched = timeline.resolve_overlaps(store, rows.update(store, old, trusted=True))[0]
    return writing.reinforce(store, vouched, vouched.replace(source="explicit", reviewed=True, created_at=store.now()))


def merge(store: Store, source_id: int, target_id: int) -> Merged:
    source, target = links.pair(store, source_id, target_id)
    for record in (source, target):
        _refuse_superseded(store, record)
    if records.has_ended(target, store.now()) or target.status == "archived":
        raise InvalidInputError(f"memory {target_id} no longer holds; give a current memory as `target_id`")
    if source.trusted and not target.trusted:
        raise InvalidInputError(f"memory {target_id} is an untrusted import; update memory {source_id} instead")
    metadata = dict(target.metadata or {})
    earlier = metadata.get("merged_from")
    metadata["merged_from"] = [*(earlier if isinstance(earlier, list) else ()), source_id]
    links.carry_over(store, source_id, target_id, move=True)
    return Merged(
        retired=timeline.retire(store, source, target_id, store.now()),
        kept=rows.update(store, target, metadata=metadata, status="active", reviewed=True, updated_at=store.now()),
    )


def _rewording(old: Record, content: str) -> dict[str, Any]:
    """A keyed preference keeps its form: text without the form is its new value."""
    parts = templates.preference_parts(content, old.key) if old.type == "PREFERENCE" else None
    if parts:
        return {"content": content, "category": parts[0], "key": parts[1]}
    if old.category and old.key:
        return {"content": templates.preference_text(old.category, old.key, content)}
    return {"content": content}


def _new_version(store: Store, old: Record, edited: Record, changes: dict[str, Any]) -> Written:
    _refuse_superseded(store, old)
    now = store.now()
    draft = edited.replace(id=0, uid="", created_at=now, used_at=None, use_count=0)
    if "valid_from" not in changes:
        draft = draft.replace(valid_from=max(now, old.valid_from))
    if "valid_until" not in changes and records.has_ended(old, draft.valid_from):
        draft = draft.replace(valid_until=None)
    check_period(draft)
    (new,) = rows.insert(store, [draft])
    timeline.supersede(store, old, new)
    links.carry_over(store, old.id, new.id, move=False)
    new, superseded, superseded_by = timeline.resolve_overlaps(store, new)
    return Written(memory=new, outcome="updated", superseded=(old.id, *superseded), superseded_by=superseded_by)


def _in_place(store: Store, old: Record, edited: Record) -> Written:
    check_period(edited)
    if old.status == "superseded" and (edited.status != old.status or edited.valid_until is None):
        _refuse_superseded(store, old)
    for other in timeline.overlapping(store, edited):
        raise InvalidInputError(
            f"that would overlap memory {other.id}, another value of the same key; change `valid_from` or `valid_until`"
        )
    if edited.content != old.content or edited.status == "archived":
        timeline.end_derived(store, old.id, store.now())
    elif edited.valid_until:
        timeline.end_derived(store, old.id, edited.valid_until)
    if edited.content != old.content:
        store.run("DELETE FROM links WHERE relation = 'contradicts' AND ? IN (source_id, target_id)", (old.id,))
    return Written(memory=rows.update(store, old, **vars(edited)), outcome="updated")


def _refuse_superseded(store: Store, record: Record) -> None:
    if record.status == "superseded":
        latest = [version.id for version in links.versions(store, record.id) if version.status != "superseded"]
        advice = f"use memory {latest[-1]}, its current version" if latest else "remember the text anew"
        raise InvalidInputError(f"memory {record.id} is superseded; {advice}")
