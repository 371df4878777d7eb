"""What happens when something is stated: it repeats, replaces or contradicts what is known, or it is new."""

from __future__ import annotations

from th_memory_core import conflicts, times
from th_memory_core.domain.prior import SOURCE_WEIGHT
from th_memory_core.domain.record import Hit, Record
from th_memory_core.lifecycle import announcements, comparison, replacements, reversal, rows, timeline
from th_memory_core.lifecycle.written import Written as Written
from th_memory_core.redaction import MASK
from th_memory_core.schema import links, records
from th_memory_core.struct import Struct
from th_memory_core.text import templates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_CONFLICTS_SHOWN = 3
_CONFIRMATION = 0.1
_CONFLICT_CONFIDENCE = 0.8
# A draft that is no older than this is being stated now, and not read from an old prompt.
_LIVE_S = 60


class _Statement(Struct):
    """A draft, and how it was meant."""

    draft: Record
    read_filter: ReadFilter
    replaced: Sequence[Record] = ()
    keep_scope: bool = False
    change: bool = False
    route: str | None = None


def write(
    store: Store,
    draft: Record,
    read_filter: ReadFilter,
    *,
    replaces: Sequence[int] = (),
    keep_scope: bool = False,
    change: bool = False,
    route: str | None = None,
) -> Written:
    """State a memory as of `draft.created_at`, comparing it with what `read_filter` sees. Needs the write lock.

    Args:
        draft: With an id, it is a better wording of that memory, and takes its place.
        replaces: Memories that it ends. Those that are gone, or were stated after it, are passed over.
        keep_scope: It does not take the scope of what it replaces, and so only overrides a wider memory.
        change: It was said as a change of mind.
        route: How to announce it to the user, if it turns out to be news.
    """
    draft = rows.sanitized(draft)
    named = [] if draft.tentative else list(records.by_id(store, set(replaces) - {draft.id}).values())
    draft = _after(store, draft, named)
    replaced = [old for old in named if old.status != "superseded" and old.updated_at <= draft.created_at]
    if not keep_scope:
        draft = replacements.in_widest_scope(draft, replaced)
    stated = _Statement(
        draft=draft, read_filter=read_filter, replaced=replaced, keep_scope=keep_scope, change=change, route=route
    )
    written = _write_keyed(store, stated) if rows.slot_of(draft) else _write_text(store, stated)
    if draft.id not in (0, written.memory.id):
        # The better wording was known already.
        timeline.retire(store, records.get(store, draft.id), written.memory.id, draft.valid_from)
    written = _replace(store, written, replaced, draft)
    is_news = written.outcome == "remembered" or written.superseded or written.overridden
    if route and is_news and not (written.memory.tentative or written.superseded_by):
        announcements.note(store, written.memory.id, route, draft.origin)
    return with_open_conflicts(store, written, read_filter).replace(masked=MASK in f"{draft.content}{draft.metadata}")


def settle(store: Store, record: Record, read_filter: ReadFilter) -> Written:
    """Compare a stored memory that has just become firm with the others. It stays in its scope."""
    record, superseded, superseded_by = timeline.resolve_overlaps(store, record)
    verdicts = comparison.verdicts(record, comparison.closest(store, record, read_filter))
    written = Written(memory=record, outcome="reinforced", superseded=tuple(superseded), superseded_by=superseded_by)
    changed = [old for old, verdict in verdicts if ends(old, record, verdict)]
    rivals = _without([old for old, verdict in verdicts if verdict in ("conflict", "change")], changed)
    written = written.replace(conflicts=_contradict(store, record, rivals))
    return _replace(store, written, changed, record.replace(valid_from=record.updated_at))


def with_open_conflicts(store: Store, written: Written, read_filter: ReadFilter) -> Written:
    """Add the conflicts that the memory had already."""
    (hit,) = links.mark_conflicts(store, [Hit(memory=written.memory)], read_filter)
    rivals = {**{rival.id: rival for rival in written.conflicts}, **records.by_id(store, hit.conflicts_with)}
    return written.replace(conflicts=tuple(rivals.values())[:_CONFLICTS_SHOWN])


def flag_conflicts(
    store: Store, record: Record, read_filter: ReadFilter, ignored: Sequence[Record] = ()
) -> tuple[Record, ...]:
    """Link a stored memory to those that it contradicts, and change nothing else."""
    if record.tentative:
        return ()
    verdicts = comparison.verdicts(record, _without(comparison.closest(store, record, read_filter), ignored))
    return _contradict(store, record, [old for old, verdict in verdicts if verdict in ("conflict", "change")])


def reinforce(store: Store, old: Record, draft: Record, route: str | None = None) -> Written:
    if old.checkout:
        return Written(memory=old, outcome="reinforced")
    new = old.replace(
        tentative=old.tentative and draft.tentative,
        paths=tuple(dict.fromkeys(old.paths + draft.paths)),
        blocks=tuple(dict.fromkeys(old.blocks + draft.blocks)),
    )
    # An old transcript says nothing about now.
    if old.status == "archived" and draft.created_at >= old.updated_at:
        new = new.replace(status="active")
    is_news = new != old or (draft.reviewed and draft.importance not in (Record.importance, old.importance))
    if route and is_news and not new.tentative:
        announcements.note(store, old.id, route, draft.origin)
    changes: dict[str, object] = {
        "confidence": min(round(old.confidence + _CONFIRMATION, 6), 1.0),
        "updated_at": max(old.updated_at, draft.created_at),
        "source": max(old.source, draft.source, key=SOURCE_WEIGHT.__getitem__),
        "reviewed": old.reviewed or draft.reviewed,
        "cues": draft.cues or old.cues,
    }
    if old.status == "stale" and draft.created_at >= old.updated_at:
        changes["status"] = "active"
    if draft.importance != Record.importance:
        changes["importance"] = (
            draft.importance if draft.source == "explicit" else max(old.importance, draft.importance)
        )
    if draft.type != Record.type and draft.source == "explicit" and not old.key:
        changes["type"] = draft.type
    new = rows.update(store, old, **vars(new) | changes)
    ended = reversal.replace_again(store, new) if old.status == "archived" != new.status else []
    return Written(memory=new, outcome="reinforced", superseded=tuple(ended))


def _after(store: Store, draft: Record, others: Sequence[Record]) -> Record:
    """What is said now comes after all that is stored, even what a clock that ran ahead has stamped."""
    latest = max((old.updated_at for old in others), default="")
    if latest <= store.now() or draft.created_at < times.stamp(store.clock() - _LIVE_S):
        return draft
    start = latest if draft.valid_from == draft.created_at and not draft.valid_until else draft.valid_from
    return draft.replace(valid_from=start, created_at=latest, updated_at=latest)


def _store(store: Store, draft: Record) -> Record:
    if not draft.id:
        return rows.insert(store, [draft])[0]
    old = records.get(store, draft.id)
    links.drop_conflicts(store, old.id)
    new = rows.update(store, old, **vars(draft.replace(uid=old.uid, updated_at=max(old.updated_at, draft.updated_at))))
    if new.scope != old.scope:
        replacements.rescope(store, new)
    return new


def _replace(store: Store, written: Written, replaced: Sequence[Record], draft: Record) -> Written:
    new = written.memory
    for old in records.by_id(store, [old.id for old in replaced if old.id != new.id]).values():
        if old.status == "superseded":
            continue
        replacements.replace(store, old, new, draft.valid_from)
        if replacements.is_narrower(new, old):
            written = written.replace(overridden=(*written.overridden, old.id))
        else:
            written = written.replace(superseded=(*written.superseded, old.id))
        # A pinned rule stays pinned when it changes.
        is_chosen = draft.source == "explicit" and draft.importance != Record.importance
        if old.importance > new.importance and not is_chosen:
            new = rows.update(store, new, importance=old.importance)
    return written.replace(memory=new)


def _write_keyed(store: Store, stated: _Statement) -> Written:
    draft = _after(store, stated.draft, timeline.overlapping(store, stated.draft))
    periods = timeline.overlapping(store, draft)
    # "From today" does not mean to lose to a value that was given earlier today.
    if draft.valid_from == times.start_of_day(store.clock()) and any(
        draft.valid_from < old.valid_from <= draft.created_at for old in periods
    ):
        draft = draft.replace(valid_from=min(draft.created_at, draft.valid_until or timeline.NEVER))
        periods = timeline.overlapping(store, draft)
    for old in periods[:1]:
        if old.valid_from <= draft.valid_from and _value(old) == _value(draft):
            return reinforce(store, _with_restated_end(store, old, draft), draft, stated.route)
    new, superseded, superseded_by = timeline.resolve_overlaps(store, _store(store, draft))
    for old in [old for old in periods if old.id in superseded]:
        echoes = comparison.restatements(store, old, new, stated.read_filter)
        superseded += [timeline.supersede(store, echo, new).id for echo in echoes]
    if new.status != "superseded" and not new.valid_until and new.valid_from == new.created_at:
        twins = [echo for echo in comparison.restatements(store, new, new, stated.read_filter) if not echo.reviewed]
        superseded += [timeline.supersede(store, echo, new).id for echo in twins]
    rivals = flag_conflicts(store, new, stated.read_filter, stated.replaced)
    return Written(memory=new, superseded=tuple(superseded), superseded_by=superseded_by, conflicts=rivals)


def _with_restated_end(store: Store, old: Record, draft: Record) -> Record:
    """Giving an end sets it and giving none removes it, but naming a stretch of the period never shortens it."""
    ends_sooner = (draft.valid_until or timeline.NEVER) < (old.valid_until or timeline.NEVER)
    if draft.valid_until == old.valid_until or (ends_sooner and draft.valid_from != draft.created_at):
        return old
    status = "active" if old.status == "superseded" else old.status
    return timeline.resolve_overlaps(store, rows.update(store, old, valid_until=draft.valid_until, status=status))[0]


def _write_text(store: Store, stated: _Statement) -> Written:
    draft, read_filter = stated.draft, stated.read_filter
    same = comparison.same_text(store, draft, read_filter)
    if same and (draft.tentative or not same.tentative) and not stated.change:
        return reinforce(store, same, draft, stated.route)
    near = _without(comparison.closest(store, draft, read_filter), stated.replaced)
    verdicts = comparison.verdicts(draft, near, change=stated.change)
    draft = _after(store, draft, [old for old, verdict in verdicts if verdict in ("conflict", "change")])
    changed = [] if draft.tentative else [old for old, verdict in verdicts if ends(old, draft, verdict)]
    if changed and not stated.keep_scope:
        draft = replacements.in_widest_scope(draft, [draft, *changed])

    repeated = [same] if same else []
    repeated += [old for old, verdict in verdicts if verdict == "repeat"]
    repeated += [old for old in near if old.tentative and conflicts.resembles(old.content, draft.content)]
    repeated.sort(key=lambda old: old.tentative)
    old = next((old for old in repeated if comparison.covers(store, old, draft, read_filter)), None)
    if old and (draft.tentative or not old.tentative):
        return _replace(store, reinforce(store, old, draft, stated.route), changed, draft)
    if old and not draft.id and old.status != "superseded":
        draft = draft.replace(id=old.id)

    new = _store(store, draft)
    if new.tentative:
        return Written(memory=new)
    rivals = _without([old for old, verdict in verdicts if verdict in ("conflict", "change")], changed)
    for old, _ in verdicts:
        # Prompts may be read out of their order, as when old transcripts are backfilled.
        is_later = old.trusted and old.updated_at > new.created_at and not replacements.is_narrower(old, new)
        if is_later and not old.checkout and comparison.verdict(new, old) == "change":
            return Written(
                memory=timeline.retire(store, new, old.id, old.valid_from, links.REPLACEMENT), superseded_by=old.id
            )
    return _replace(store, Written(memory=new, conflicts=_contradict(store, new, rivals)), changed, draft)


def ends(old: Record, new: Record, verdict: str) -> bool:
    """A team's memory follows its file, and an untrusted one is for the user to judge."""
    return verdict == "change" and old.trusted and not old.checkout and old.updated_at <= new.created_at


def _without(found: Sequence[Record], others: Sequence[Record]) -> list[Record]:
    ids = {other.id for other in others}
    return [record for record in found if record.id not in ids]


def _contradict(store: Store, new: Record, rivals: list[Record]) -> tuple[Record, ...]:
    for rival in rivals:
        links.add(store, new.id, "contradicts", rival.id, _CONFLICT_CONFIDENCE)
    return tuple(rivals)


def _value(record: Record) -> str:
    parts = templates.preference_parts(record.content, record.key)
    return (parts[2] if parts else record.content).strip()
