"""Changing memories on request: a new version, an edit in place, or a merge."""

from __future__ import annotations

import json
from typing import Any

from th_memory_core import times
from th_memory_core.domain import fields, rendering
from th_memory_core.domain.record import Record
from th_memory_core.errors import InvalidInputError
from th_memory_core.lifecycle import admission, announcements, comparison, replacements, reversal, rows, timeline, undos
from th_memory_core.lifecycle.drafts import check_period
from th_memory_core.lifecycle.written import Written, still_says
from th_memory_core.redaction import MASK
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text import templates
from th_memory_core.text.cleaning import one_line

_CLEARABLE = ("summary", "valid_until", "metadata", "cues", "paths", "blocks")
_OF_A_SECTION = ("status", "importance", "cues")


class Merged(Struct):
    retired: Record
    kept: Record

    def __str__(self) -> str:
        reply = f"merged memory {self.retired.id} into {self.kept.id} (kept id={self.kept.id})"
        if self.retired.is_followed:
            reply += f"\n{still_says(self.retired)}"
        elif self.retired.status != "superseded":
            reply += f"\nmemory {self.retired.id} is overridden here, and still holds elsewhere"
        if guards := [guard for guard in self.retired.blocks if guard in self.kept.blocks]:
            reply += f"\nits guard goes on in id={self.kept.id}: {one_line(', '.join(guards), 300)}"
        if self.kept.valid_until:
            reply += f"\nid={self.kept.id} ends at {self.kept.valid_until}, with all that it took over"
        return reply


def update(store: Store, memory_id: int, changes: dict[str, Any], *, supersede: bool) -> Written:
    """Apply `changes`, which are fields of `Record`. New text makes a new version unless `supersede` is false."""
    old = records.get(store, memory_id)
    if "content" in changes:
        changes = {**changes, **_rewording(old, changes["content"])}
    if "valid_from" in changes:
        changes = {**changes, "valid_from": changes["valid_from"] or old.created_at}
    edited = rows.sanitized(old.replace(**changes))
    if edited.key and edited.type not in (old.type, "PREFERENCE"):
        raise InvalidInputError(f"memory {memory_id} has a key, so its `type` is always PREFERENCE")
    if edited == old:
        return Written(memory=old, outcome="unchanged")

    if old.checkout:
        _in_other_checkouts(store, old, edited)

    # What a section says, and where, is for its file to decide. Any other edit makes a memory of the user's own.
    is_own = old.is_followed and edited.replace(**{name: getattr(old, name) for name in _OF_A_SECTION}) != old
    reworded = edited.content != old.content
    edited = edited.replace(updated_at=times.after(old.updated_at, store.now()), reviewed=True)
    if edited.status == "stale":
        edited = edited.replace(status="active")
    # Whoever words it or gives it a guard means it.
    if reworded or edited.blocks:
        edited = edited.replace(tentative=False)
    written = (
        _new_version(store, old, edited, changes)
        if is_own or (reworded and supersede)
        else _in_place(store, old, edited)
    )
    new = written.memory
    read_filter = scopes.filter_for(store, records.scope_of(new))
    if reworded or new.scope != old.scope or new.tentative != old.tentative:
        written = written.replace(conflicts=comparison.flag_conflicts(store, new, read_filter))
    if new.id != old.id:
        # Only now, since a conflict that was settled for the old text is not settled for the new one.
        links.carry_over(store, old.id, new.id, move=False)
    if not new.tentative:
        announcements.note(store, new.id, "agent", blocked=old.blocks if new.id == old.id else ())
    written = admission.with_open_conflicts(store, written, read_filter)
    return written.replace(masked=MASK in f"{new.content}{new.summary}{new.metadata}", cleared=_cleared(old, new))


def moved(
    store: Store, memory_id: int, scope: str, project_id: str | None, current_project: str | None
) -> dict[str, Any]:
    """Return the changes that move a memory to `scope`. Without `project_id`, one in a project stays there."""
    old = records.get(store, memory_id)
    if scope == "project" and not (project_id or old.project_id or current_project):
        raise InvalidInputError("`scope` is project, but this is no project's folder; move it from inside one")
    named = scopes.ScopeKey(project_id=project_id or old.project_id, user_id=old.user_id)
    return vars(scopes.scope_for(named, scope, current_project, global_by_default=False))


def pin(store: Store, memory_id: int, *, pinned: bool) -> Written:
    old = records.get(store, memory_id)
    replacements.refuse_superseded(store, old)
    if pinned and old.tentative:
        confirm(store, memory_id)
    importance = 1.0 if pinned else min(old.importance, Record.importance)
    return update(store, memory_id, {"importance": importance}, supersede=False)


def confirm(store: Store, memory_id: int) -> Written:
    """One that turns firm is compared with the other firm memories, as was never done. It stays in its scope."""
    old = records.get(store, memory_id)
    replacements.refuse_superseded(store, old)
    vouched, superseded, superseded_by = timeline.resolve_overlaps(
        store, rows.update(store, old, trusted=True, tentative=False)
    )
    draft = vouched.replace(source="explicit", reviewed=True, created_at=times.after(old.updated_at, store.now()))
    written = admission.reinforce(store, vouched, draft)
    written = written.replace(superseded=(*written.superseded, *superseded), superseded_by=superseded_by)
    written = replacements.inherit(store, written, list(records.by_id(store, superseded).values()), ())
    if not old.tentative:
        return written
    read_filter = scopes.filter_for(store, records.scope_of(old))
    ended = comparison.compare(store, written.memory, read_filter).ended
    written = replacements.take_place(store, written, ended, written.memory.updated_at, ())
    # Keeping a repeat in a project leaves a global proposal of it tentative, so the same words may be kept twice.
    for copy in comparison.project_copies(store, written.memory):
        written = written.replace(
            memory=merge(store, copy.id, memory_id).kept, superseded=(*written.superseded, copy.id)
        )
    return written.replace(conflicts=comparison.flag_conflicts(store, written.memory, read_filter))


def undo(store: Store, memory_id: int) -> Written:
    blocked = records.get(store, memory_id).blocks
    restored = undos.by_links(store, memory_id)
    if any(all(guard not in record.blocks for record in restored) for guard in blocked):
        announcements.note(store, memory_id, "agent", blocked=blocked)
    for record in restored:
        comparison.flag_conflicts(store, record, scopes.filter_for(store, records.scope_of(record)))
        announcements.note(store, record.id, "agent")
    return Written(memory=records.get(store, memory_id), outcome="updated", restored=tuple(old.id for old in restored))


def link(store: Store, source_id: int, relation: str, target_id: int) -> links.Link:
    """Whoever settles a conflict by keeping both sides has reviewed them."""
    were_rivals = target_id in links.rivals(store, source_id)
    made = links.link(store, source_id, relation, target_id)
    if were_rivals and target_id not in links.rivals(store, source_id):
        for side in records.by_id(store, (source_id, target_id)).values():
            rows.update(store, side, reviewed=True, updated_at=times.after(side.updated_at, store.now()))
    return made


def merge(store: Store, source_id: int, target_id: int) -> Merged:
    source, target = links.pair(store, source_id, target_id)
    for record in (source, target):
        replacements.refuse_superseded(store, record)
    replacements.refuse_followed(target)
    if records.has_ended(target, store.now()) or target.status == "archived":
        raise InvalidInputError(f"memory {target_id} no longer holds; give a current memory as `target_id`")
    if source.trusted and not target.trusted:
        raise InvalidInputError(f"memory {target_id} is an untrusted import; update memory {source_id} instead")
    # What nobody has vouched for lends a trusted memory neither its guards nor its pin. Nor does a file.
    joined = (
        target
        if source.is_followed or (target.trusted and not source.trusted)
        else fields.joined(target, source, fields.MERGE)
    )
    replacements.refuse_excess(joined, source)
    rivals = records.by_id(store, set(links.rivals(store, source_id)) - {target_id})
    if not (replacements.is_narrower(target, source) or source.is_followed):
        links.carry_over(store, source_id, target_id, move=True)
    retired = replacements.replace(store, source, target, store.now(), links.MERGE)
    now = times.after(target.updated_at, store.now())
    kept = rows.update(store, target, **vars(joined.replace(status="active", reviewed=True, updated_at=now)))
    before = {name: value for name, value in vars(target).items() if value != getattr(joined, name)}
    links.note_before_merge(store, target_id, source_id, json.dumps(before))
    # What disagreed with the retired memory may disagree with the kept one too.
    comparison.flag_rivals(store, kept, [rival for rival in rivals.values() if not rival.tentative])
    if not kept.tentative:
        announcements.note(store, target_id, "agent")
    return Merged(retired=retired, kept=kept)


def _in_other_checkouts(store: Store, old: Record, edited: Record) -> None:
    """A team's memory can only be archived or restored, which holds in all of the project's checkouts."""
    if edited.replace(status=old.status) != old:
        replacements.refuse_followed(old)
    for twin in records.team_twins(store, old):
        if twin.status != "superseded":
            rows.update(store, twin, status=edited.status)


def _cleared(old: Record, new: Record) -> tuple[tuple[str, str], ...]:
    before = {name: getattr(old, name) for name in _CLEARABLE if getattr(old, name) and not getattr(new, name)}
    if old.valid_from != new.valid_from == old.created_at:
        before["valid_from"] = old.valid_from
    return tuple(
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in before.items()
    )


def _rewording(old: Record, content: str) -> dict[str, Any]:
    """A keyed preference keeps its form: other text is its new value, with or without the key before it."""
    parts = templates.preference_parts(content, old.key) if old.type == "PREFERENCE" else None
    if parts:
        return {"content": content, "category": parts[0], "key": parts[1]}
    if old.category and old.key:
        key, _, value = content.partition("=")
        has_key = value.strip() and templates.key_words(key) == templates.key_words(old.key)
        return {"content": templates.preference_text(old.category, old.key, value.strip() if has_key else content)}
    return {"content": content}


def _new_version(store: Store, old: Record, edited: Record, changes: dict[str, Any]) -> Written:
    replacements.refuse_superseded(store, old)
    now = edited.updated_at
    draft = edited.replace(id=0, uid="", created_at=now, used_at=None, use_count=0)
    if old.is_followed:
        draft = draft.replace(source_file=None, learned_by=None, source="explicit", metadata=changes.get("metadata"))
        # Only followed text is shown with its line ends, so they are spelled out.
        draft = draft.replace(content=rendering.text_of(edited))
    if "valid_from" not in changes:
        draft = draft.replace(valid_from=max(now, old.valid_from))
        # New words for what has expired correct the past, and do not bring it back.
        if records.has_ended(draft, draft.valid_from):
            draft = draft.replace(valid_from=old.valid_from)
    check_period(draft)
    (new,) = rows.insert(store, [draft])
    if old.learned_by == "file":
        if differs := edited.content != old.content:
            links.override(store, new.id, old.id)
        return Written(memory=new, outcome="updated", overridden_files=(old,) * differs)
    timeline.supersede(store, old, new)
    new, superseded, superseded_by = timeline.resolve_overlaps(store, new)
    return Written(memory=new, outcome="updated", superseded=(old.id, *superseded), superseded_by=superseded_by)


def _in_place(store: Store, old: Record, edited: Record) -> Written:
    check_period(edited)
    if old.status == "superseded" and (edited.status != old.status or edited.valid_until is None):
        replacements.refuse_superseded(store, old)
    if old.status == "archived" != edited.status and old.key and old.valid_from == edited.valid_until:
        return _taken_up_again(store, old, edited)
    for other in timeline.overlapping(store, edited):
        if (records.scope_of(edited), rows.slot_of(edited)) != (records.scope_of(old), rows.slot_of(old)):
            raise InvalidInputError(
                f"memory {other.id} already gives that key a value there; edit that one, or use another key"
            )
        raise InvalidInputError(
            f"that would overlap memory {other.id}, another value of the same key, which starts at {other.valid_from}; "
            "choose dates that stay clear of it"
        )
    if edited.content != old.content or edited.status == "archived":
        records.end_derived(store, old.id, store.now())
    elif edited.valid_until:
        records.end_derived(store, old.id, edited.valid_until)
    if edited.content != old.content:
        links.drop_conflicts(store, old.id)
    restored = reversal.restore_replaced(store, [old.id]) if edited.status == "archived" != old.status else []
    new = rows.update(store, records.get(store, old.id), **vars(edited))
    if new.scope != old.scope:
        replacements.rescope(store, new)
    ended = reversal.replace_again(store, new) if old.status == "archived" != new.status else []
    return Written(memory=new, outcome="updated", superseded=tuple(ended), restored=tuple(one.id for one in restored))


def _taken_up_again(store: Store, old: Record, edited: Record) -> Written:
    """Taking a key's value back left it an empty period. Restored, it is the key's value from now on."""
    start = max(edited.updated_at, edited.valid_from)
    new = rows.update(store, old, **vars(edited.replace(valid_from=start, valid_until=None)))
    new, superseded, superseded_by = timeline.resolve_overlaps(store, new)
    ended = (*superseded, *reversal.replace_again(store, new))
    return Written(memory=new, outcome="updated", superseded=ended, superseded_by=superseded_by)
