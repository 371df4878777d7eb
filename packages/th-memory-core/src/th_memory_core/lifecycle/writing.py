"""What happens when something is stated: it repeats, replaces or contradicts what is known, or it is new."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.conflicts import classify, restates
from th_memory_core.domain import links, records, rendering, scopes
from th_memory_core.domain.prior import SOURCE_WEIGHT
from th_memory_core.domain.records import Record
from th_memory_core.domain.scopes import GLOBAL, IN_SCOPE, ReadFilter
from th_memory_core.lifecycle import rows, timeline
from th_memory_core.redaction import MASK
from th_memory_core.retrieval import indexing, search
from th_memory_core.struct import Struct
from th_memory_core.text import templates
from th_memory_core.text.canonical import canonical_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

_COMPARED = 8
_MAX_CONFLICTS = 3
_CONFIRMATION = 0.1
_CONFLICT_CONFIDENCE = 0.8
_TEXT_SHOWN = 300


class Written(Struct):
    """The result of stating or changing a memory."""

    memory: Record
    """The memory that now holds the text."""
    outcome: str = "remembered"
    """`remembered`, `reinforced`, `updated` or `unchanged`."""
    superseded: tuple[int, ...] = ()
    superseded_by: int | None = None
    """Set when something stated later already replaces it."""
    conflicts: tuple[Record, ...] = ()
    masked: bool = False
    """Whether it holds a masked secret."""

    def __str__(self) -> str:
        memory = self.memory
        verb = "lesson saved" if (self.outcome, memory.type) == ("remembered", "LESSON") else self.outcome
        lines = [f"{verb} ({memory.type.lower()} id={memory.id}, confidence={memory.confidence:.2f}, {memory.scope})"]
        lines += [f"superseded id={memory_id}" for memory_id in self.superseded]
        if self.superseded_by:
            lines.append(f"kept as history: the later id={self.superseded_by} replaces it")
        if memory.key and memory.valid_until and memory.status != "superseded":
            lines.append(f"the key has no value from {memory.valid_until}, unless one is remembered for then")
        lines += [f"conflicts with id={rival.id}: both are kept. {_advice(memory, rival)}" for rival in self.conflicts]
        if self.masked:
            lines.append(f"secrets masked as {MASK}")
        shown = (rendering.memory_line(record, _TEXT_SHOWN) for record in (memory, *self.conflicts))
        return "\n".join((*lines, rendering.wrap(shown)))


def write(store: Store, draft: Record, read_filter: ReadFilter) -> Written:
    """State a memory as of `draft.created_at`, comparing it with what `read_filter` sees. Needs the write lock."""
    draft = rows.sanitized(draft)
    written = _write_keyed(store, draft, read_filter) if rows.slot_of(draft) else _write_text(store, draft, read_filter)
    return with_open_conflicts(store, written, read_filter).replace(masked=MASK in f"{draft.content}{draft.metadata}")


def with_open_conflicts(store: Store, written: Written, read_filter: ReadFilter) -> Written:
    """Add the conflicts that the memory had already."""
    (hit,) = links.mark_conflicts(store, [records.Hit(memory=written.memory)], read_filter)
    rivals = {**{rival.id: rival for rival in written.conflicts}, **records.by_id(store, hit.conflicts_with)}
    return written.replace(conflicts=tuple(rivals.values())[:_MAX_CONFLICTS])


def flag_conflicts(store: Store, record: Record, read_filter: ReadFilter) -> tuple[Record, ...]:
    """Link a stored memory to those that it contradicts, and change nothing else."""
    rivals = [old for old, verdict in _verdicts(store, record, read_filter) if verdict in ("conflict", "change")]
    return _contradict(store, record, rivals)


def reinforce(store: Store, old: Record, draft: Record) -> Written:
    changes: dict[str, object] = {
        "confidence": min(round(old.confidence + _CONFIRMATION, 6), 1.0),
        "updated_at": max(old.updated_at, draft.created_at),
        "source": max(old.source, draft.source, key=SOURCE_WEIGHT.__getitem__),
        "reviewed": old.reviewed or draft.reviewed,
    }
    # An old transcript says nothing about now.
    if old.status in ("stale", "archived") and draft.created_at >= old.updated_at:
        changes["status"] = "active"
    if draft.importance != Record.importance:
        changes["importance"] = draft.importance
    if draft.type != Record.type and draft.source == "explicit" and not old.key:
        changes["type"] = draft.type
    return Written(memory=rows.update(store, old, **changes), outcome="reinforced")


def _write_keyed(store: Store, draft: Record, read_filter: ReadFilter) -> Written:
    periods = timeline.overlapping(store, draft)
    # "From today" does not mean to lose to a value that was given earlier today.
    if draft.valid_from == times.start_of_day(store.clock()) and any(
        draft.valid_from < old.valid_from <= draft.created_at for old in periods
    ):
        draft = draft.replace(valid_from=min(draft.created_at, draft.valid_until or timeline.NEVER))
        periods = timeline.overlapping(store, draft)
    for old in periods[:1]:
        if old.valid_from <= draft.valid_from and _value(old) == _value(draft):
            return reinforce(store, _with_restated_end(store, old, draft), draft)
    (new,) = rows.insert(store, [draft])
    new, superseded, superseded_by = timeline.resolve_overlaps(store, new)
    for old in (old for old in periods if old.id in superseded):
        superseded += [timeline.supersede(store, echo, new).id for echo in _restatements(store, old, new, read_filter)]
    conflicts = flag_conflicts(store, new, read_filter)
    return Written(memory=new, superseded=tuple(superseded), superseded_by=superseded_by, conflicts=conflicts)


def _with_restated_end(store: Store, old: Record, draft: Record) -> Record:
    """Giving an end sets it and giving none removes it, but naming a stretch of the period never shortens it."""
    ends_sooner = (draft.valid_until or timeline.NEVER) < (old.valid_until or timeline.NEVER)
    if draft.valid_until == old.valid_until or (ends_sooner and draft.valid_from != draft.created_at):
        return old
    status = "active" if old.status == "superseded" else old.status
    return timeline.resolve_overlaps(store, rows.update(store, old, valid_until=draft.valid_until, status=status))[0]


def _restatements(store: Store, old: Record, new: Record, read_filter: ReadFilter) -> list[Record]:
    """Hooks capture "I prefer npm" while the agent saves it under a key. When the key changes, both are outdated."""
    owners = scopes.same_scope(store, records.scope_of(new))
    return [
        found
        for found in _closest(store, old, read_filter)
        if not found.key
        and records.scope_of(found).owner in owners
        and found.updated_at <= new.created_at
        and restates(found.content, old.content)
    ]


def _write_text(store: Store, draft: Record, read_filter: ReadFilter) -> Written:
    for old in _same_canonical_form(store, draft, read_filter):
        if _covers(store, old, draft):
            return reinforce(store, old, draft)
    verdicts = _verdicts(store, draft, read_filter)
    for old, verdict in verdicts:
        if verdict == "repeat" and _covers(store, old, draft):
            return reinforce(store, old, draft)

    (new,) = rows.insert(store, [draft])
    superseded, rivals = [], []
    for old, verdict in verdicts:
        if verdict not in ("conflict", "change"):
            continue
        same_scope = old.trusted and records.scope_of(old).owner in scopes.same_scope(store, records.scope_of(new))
        stated_later = old.updated_at > new.created_at
        if same_scope and stated_later and classify(new.content, old.content) == "change":
            return Written(memory=timeline.supersede(store, new, old), superseded_by=old.id)
        if same_scope and not stated_later and verdict == "change":
            superseded.append(timeline.supersede(store, old, new).id)
        else:
            rivals.append(old)
    return Written(memory=new, superseded=tuple(superseded), conflicts=_contradict(store, new, rivals))


def _covers(store: Store, old: Record, draft: Record) -> bool:
    """Whether nothing is lost by reinforcing `old` instead: it is seen wherever and whenever the draft would be."""
    owners = scopes.same_scope(store, records.scope_of(draft))
    if not old.trusted or records.scope_of(old).owner not in (GLOBAL, *owners):
        return False
    if records.has_ended(old, draft.valid_from):
        return False
    if draft.valid_from == draft.created_at and draft.valid_until is None:
        # An end that was set after the draft was stated stands. Otherwise the draft says that there is none.
        outlasts = old.valid_until is None or draft.created_at < old.updated_at or old.status == "superseded"
        return outlasts and old.valid_from <= max(draft.valid_from, old.created_at)
    return old.valid_from <= draft.valid_from and old.valid_until == draft.valid_until


def _same_canonical_form(store: Store, draft: Record, read_filter: ReadFilter) -> list[Record]:
    """History included: an old transcript may repeat what has since been replaced, and must not bring it back."""
    found = records.select(
        store,
        f"WHERE id IN (SELECT id FROM search_entries WHERE checksum = :checksum) AND +{IN_SCOPE} ORDER BY id",
        read_filter.bindings(checksum=indexing.checksum(draft.content)),
    )
    return [old for old in found if canonical_form(old.content) == canonical_form(draft.content)]


def _closest(store: Store, record: Record, read_filter: ReadFilter) -> list[Record]:
    ranking = search.rank(
        store, templates.without_labels(record.content), read_filter, _COMPARED, typos=False, siblings=True
    )
    return [hit.memory for hit in search.hits(store, search.fuse(ranking.candidates)[:_COMPARED])]


def _verdicts(store: Store, new: Record, read_filter: ReadFilter) -> list[tuple[Record, str]]:
    """Judge the closest memories that hold now, and at some moment at which the new one does."""
    return [
        (old, classify(old.content, new.content))
        for old in _closest(store, new, read_filter)
        if old.id != new.id
        and "DERIVED" not in (old.type, new.type)
        and not (rows.slot_of(new) and rows.slot_of(old) == rows.slot_of(new))
        and not records.has_ended(new, old.valid_from)
        and not records.has_ended(old, new.valid_from)
    ]


def _contradict(store: Store, new: Record, rivals: list[Record]) -> tuple[Record, ...]:
    for rival in rivals[:_MAX_CONFLICTS]:
        links.add(store, new.id, "contradicts", rival.id, _CONFLICT_CONFIDENCE)
    return tuple(rivals[:_MAX_CONFLICTS])


def _value(record: Record) -> str:
    parts = templates.preference_parts(record.content, record.key)
    return (parts[2] if parts else record.content).strip()


def _advice(memory: Record, rival: Record) -> str:
    if memory.scope == rival.scope:
        return "Ask which is right, then merge the other into it"
    return "If the narrower one is an exception, link them as related_to; if not, merge the wrong one into the other"
