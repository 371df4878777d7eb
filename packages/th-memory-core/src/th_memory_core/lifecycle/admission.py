"""The one way in. A statement is compared once, and then repeats a memory or is stored as a new one.

It changes another memory only if it names it or repeats it. It names one by its id, by its key, or as the old value of
a switch. Whatever else disagrees with it is kept, as a conflict. No stored text is ever reworded here.
"""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.domain import fields
from th_memory_core.domain.record import Hit
from th_memory_core.lifecycle import announcements, comparison, replacements, reversal, rows, timeline
from th_memory_core.lifecycle.written import Written
from th_memory_core.redaction import MASK
from th_memory_core.schema import links, records, sources, suppressions
from th_memory_core.text import templates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from th_memory_core.domain.record import Record
    from th_memory_core.lifecycle.statement import Statement
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_CONFLICTS_SHOWN = 3
_CONFIRMATION = 0.1
# A draft that is no older than this is being stated now, and not read from an old prompt.
_LIVE_S = 60


def admit(store: Store, statement: Statement, read_filter: ReadFilter) -> Written | None:
    """Compare it with what `read_filter` sees, and write it. Needs the write lock.

    Returns None for what was read from the log and has been forgotten since, and for a switch that names nothing.
    """
    draft = rows.sanitized(statement.draft)
    if statement.said_in:
        last = statement.said_in[-1]
        if suppressions.is_suppressed(store, draft.content, last.at, last.project_id):
            return None
        draft = draft.replace(origin=last.session_id)
    named = [] if draft.tentative else list(records.by_id(store, statement.replaces).values())
    found = _compare(store, statement, _placed(store, statement, draft, named)[0], read_filter)
    draft, ended = _placed(store, statement, draft, [*named, *found.ended])
    if statement.only_as_switch and not ended:
        return None
    # The scope that it takes from what it ends may be wider than that of the memory which it repeats.
    repeated = found.repeated
    if repeated and ended and not comparison.covers(store, repeated, draft, read_filter):
        repeated = None
    if repeated and repeated in ended and repeated.content != draft.content:  # Whoever names it means the new spelling.
        repeated = None
    if rows.slot_of(draft):
        draft, repeated = _in_timeline(store, draft)
    written = reinforce(store, repeated, draft, statement.chosen) if repeated else _insert(store, draft, statement)
    if found.successor and not repeated:
        history = timeline.retire(
            store, written.memory, found.successor.id, found.successor.valid_from, links.REPLACEMENT
        )
        written = Written(memory=history, superseded_by=found.successor.id)
    else:
        written = replacements.take_place(store, written, ended, draft.valid_from, statement.chosen)
        for rival in found.rivals:
            if rival.id not in (written.memory.id, *written.superseded):
                links.add_conflict(store, written.memory, rival)
    for interaction in statement.said_in:
        sources.add(store, written.memory.id, interaction.id)
    if _is_news(written, repeated):
        announcements.note(store, written.memory.id, statement.route, draft.origin)
    return with_open_conflicts(store, written, read_filter).replace(masked=MASK in f"{draft.content}{draft.metadata}")


def with_open_conflicts(store: Store, written: Written, read_filter: ReadFilter) -> Written:
    """Name the memory's conflicts, the newest first."""
    (hit,) = links.mark_conflicts(store, [Hit(memory=written.memory)], read_filter)
    rivals = {rival.id: rival for rival in written.conflicts} | records.by_id(store, hit.conflicts_with)
    return written.replace(conflicts=tuple(rivals[key] for key in sorted(rivals, reverse=True)[:_CONFLICTS_SHOWN]))


def reinforce(store: Store, old: Record, draft: Record, chosen: Collection[str] = ()) -> Written:
    """Join a repeat to its memory. Followed text is its file's, and a mere proposal only confirms a firm one."""
    if old.is_followed:
        return Written(memory=old, outcome="reinforced")
    new = old if draft.tentative and not old.tentative else fields.joined(old, draft, fields.REPEAT)
    new = new.replace(
        confidence=min(round(old.confidence + _CONFIRMATION, 6), 1.0),
        updated_at=max(old.updated_at, draft.created_at),
        importance=draft.importance if "importance" in chosen else new.importance,
        type=draft.type if "type" in chosen and not old.key else old.type,
    )
    turns_firm = old.tentative and not new.tentative
    if turns_firm:  # It is no longer the conversation's in which it was merely proposed, nor forgotten with that.
        new = new.replace(origin=draft.origin)
    # An old transcript says nothing about now.
    if old.status in ("stale", "archived") and draft.created_at >= old.updated_at:
        new = new.replace(status="active")
    new = rows.update(store, old, **vars(new))
    ended = reversal.replace_again(store, new) if old.status == "archived" != new.status else []
    return Written(memory=new, outcome="remembered" if turns_firm else "reinforced", superseded=tuple(ended))


def _placed(store: Store, statement: Statement, draft: Record, others: Sequence[Record]) -> tuple[Record, list[Record]]:
    """Return the draft in the time and scope that it has once it ends `others`, and those that it can end."""
    draft = _after(store, draft, others)
    ended = [old for old in others if old.status != "superseded" and old.updated_at <= draft.created_at]
    if ended and not statement.keeps_scope:
        # Naming a project's memory by id moves the draft there. A switch only ever widens it.
        is_named = any(old.id in statement.replaces for old in ended)
        draft = replacements.in_widest_scope(draft, ended if is_named else [draft, *ended])
    return draft, ended


def _compare(store: Store, statement: Statement, draft: Record, read_filter: ReadFilter) -> comparison.Comparison:
    if statement.repeats:
        return comparison.Comparison(repeated=records.get(store, statement.repeats))
    return comparison.compare(store, draft, read_filter, is_change=statement.is_change, ignored=statement.replaces)


def _in_timeline(store: Store, draft: Record) -> tuple[Record, Record | None]:
    """Return a keyed draft as it fits among its key's values, and the value that it repeats, if any."""
    draft = _after(store, draft, timeline.overlapping(store, draft))
    periods = timeline.overlapping(store, draft)
    # "From today" does not mean to lose to a value that was given earlier today.
    if draft.valid_from == times.start_of_day(store.clock()) and any(
        draft.valid_from < old.valid_from <= draft.created_at for old in periods
    ):
        draft = draft.replace(valid_from=min(draft.created_at, draft.valid_until or records.NEVER))
        periods = timeline.overlapping(store, draft)
    for old in periods[:1]:
        if old.valid_from <= draft.valid_from and _value(old) == _value(draft):
            replacements.refuse_excess(fields.joined(old, draft, fields.REPEAT), old)
            return draft, _with_restated_end(store, old, draft)
    return draft, None


def _insert(store: Store, draft: Record, statement: Statement) -> Written:
    (new,) = rows.insert(store, [draft])
    if not rows.slot_of(new):
        return Written(memory=new)
    new, superseded, superseded_by = timeline.resolve_overlaps(store, new)
    written = Written(memory=new, superseded=tuple(superseded), superseded_by=superseded_by)
    return replacements.inherit(store, written, list(records.by_id(store, superseded).values()), statement.chosen)


def _is_news(written: Written, repeated: Record | None) -> bool:
    if written.memory.tentative or written.superseded_by:
        return False
    is_changed = repeated is not None and _is_changed(repeated, written.memory)
    return (
        written.outcome == "remembered"
        or bool(written.superseded or written.overridden or written.overridden_files)
        or is_changed
    )


def _is_changed(old: Record, new: Record) -> bool:
    """Whether a repeat has changed where or how strongly the memory acts."""
    is_restored = old.status == "archived" != new.status
    return is_restored or (old.paths, old.blocks, old.importance) != (new.paths, new.blocks, new.importance)


def _after(store: Store, draft: Record, others: Sequence[Record]) -> Record:
    """What is said now comes after all that is stored, even what a clock that ran ahead has stamped."""
    latest = max((old.updated_at for old in others), default="")
    if latest <= store.now() or draft.created_at < times.stamp(store.clock() - _LIVE_S):
        return draft
    start = latest if draft.valid_from == draft.created_at and not draft.valid_until else draft.valid_from
    return draft.replace(valid_from=start, created_at=latest, updated_at=latest)


def _with_restated_end(store: Store, old: Record, draft: Record) -> Record:
    """Giving an end sets it and giving none removes it, but naming a stretch of the period never shortens it."""
    ends_sooner = (draft.valid_until or records.NEVER) < (old.valid_until or records.NEVER)
    if draft.valid_until == old.valid_until or (ends_sooner and draft.valid_from != draft.created_at):
        return old
    status = "active" if old.status == "superseded" else old.status
    return timeline.resolve_overlaps(store, rows.update(store, old, valid_until=draft.valid_until, status=status))[0]


def _value(record: Record) -> str:
    parts = templates.preference_parts(record.content, record.key)
    return (parts[2] if parts else record.content).strip()
