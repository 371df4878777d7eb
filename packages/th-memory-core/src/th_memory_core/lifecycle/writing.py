"""What happens when something is stated: it repeats, replaces or contradicts what is known, or it is new."""

from __future__ import annotations

from th_memory_core import forms, records, rendering
from th_memory_core.conflicts import gist, judge
from th_memory_core.lifecycle import links, rows, timeline
from th_memory_core.lifecycle.standing import SOURCE_WEIGHT
from th_memory_core.records import Record
from th_memory_core.redaction import MASK
from th_memory_core.retrieval import indexing, search
from th_memory_core.scopes import GLOBAL, IN_SCOPE, View
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

_COMPARED = 8
_MOST_CONFLICTS = 3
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
        lines += [
            f"conflicts with id={rival.id}: both are kept. Ask which is right, then merge the other into it"
            for rival in self.conflicts
        ]
        if self.masked:
            lines.append(f"secrets masked as {MASK}")
        shown = (rendering.memory_line(record, _TEXT_SHOWN) for record in (memory, *self.conflicts))
        return "\n".join((*lines, rendering.wrap(shown)))


def write(store: Store, draft: Record, view: View) -> Written:
    """State a memory as of `draft.created_at`, comparing it with what `view` sees. Needs the write lock."""
    draft = rows.masked(draft)
    written = _write_keyed(store, draft, view) if rows.slot_of(draft) else _write_text(store, draft, view)
    return written.replace(masked=MASK in f"{draft.content}{draft.metadata}")


def flag_conflicts(store: Store, record: Record, view: View) -> tuple[Record, ...]:
    """Link a stored memory to those that it contradicts, and change nothing else."""
    rivals = [old for old, verdict in _verdicts(store, record, view) if verdict in ("conflict", "change")]
    return _contradict(store, record, rivals)


def reinforce(store: Store, old: Record, draft: Record) -> Written:
    changes: dict[str, object] = {
        "confidence": min(round(old.confidence + _CONFIRMATION, 6), 1.0),
        "updated_at": max(old.updated_at, draft.created_at),
        "source": max(old.source, draft.source, key=SOURCE_WEIGHT.__getitem__),
        "reviewed": old.reviewed or draft.reviewed,
        "status": "active" if old.status in ("stale", "archived") else old.status,
    }
    if draft.importance != Record.importance:
        changes["importance"] = draft.importance
    return Written(memory=rows.update(store, old, **changes), outcome="reinforced")


def _write_keyed(store: Store, draft: Record, view: View) -> Written:
    for old in timeline.overlapping(store, draft)[:1]:
        if old.valid_from <= draft.valid_from and _value(old) == _value(draft):
            if draft.valid_until is not None and old.status != "superseded":
                old = rows.update(store, old, valid_until=draft.valid_until)
                old = timeline.make_room(store, old)[0]
            return reinforce(store, old, draft)
    (new,) = rows.insert(store, [draft])
    new, superseded, superseded_by = timeline.make_room(store, new)
    conflicts = flag_conflicts(store, new, view)
    return Written(memory=new, superseded=tuple(superseded), superseded_by=superseded_by, conflicts=conflicts)


def _write_text(store: Store, draft: Record, view: View) -> Written:
    for old in _same_gist(store, draft, view):
        if _covers(old, draft):
            return reinforce(store, old, draft)
    verdicts = _verdicts(store, draft, view)
    for old, verdict in verdicts:
        if verdict == "repeat" and _covers(old, draft):
            return reinforce(store, old, draft)

    (new,) = rows.insert(store, [draft])
    superseded, rivals = [], []
    for old, verdict in verdicts:
        if verdict not in ("conflict", "change"):
            continue
        same_scope = old.trusted and records.place_of(old).owner == records.place_of(new).owner
        stated_later = old.updated_at > new.created_at
        if same_scope and stated_later and judge(new.content, old.content) == "change":
            return Written(memory=timeline.supersede(store, new, old), superseded_by=old.id)
        if same_scope and not stated_later and verdict == "change":
            superseded.append(timeline.supersede(store, old, new).id)
        else:
            rivals.append(old)
    return Written(memory=new, superseded=tuple(superseded), conflicts=_contradict(store, new, rivals))


def _covers(old: Record, draft: Record) -> bool:
    """Whether nothing is lost by reinforcing `old` instead: it is seen wherever and whenever the draft would be."""
    if not old.trusted or records.place_of(old).owner not in (GLOBAL, records.place_of(draft).owner):
        return False
    if records.has_ended(old, draft.valid_from):
        return False
    if draft.valid_from == draft.created_at and draft.valid_until is None:
        return old.valid_from <= max(draft.valid_from, old.created_at)
    return old.valid_from <= draft.valid_from and old.valid_until == draft.valid_until


def _same_gist(store: Store, draft: Record, view: View) -> list[Record]:
    """History included: an old transcript may repeat what has since been replaced, and must not bring it back."""
    found = records.select(
        store,
        f"WHERE id IN (SELECT id FROM search_entries WHERE checksum = :checksum) AND +{IN_SCOPE} ORDER BY id",
        view.bindings(checksum=indexing.checksum(draft.content)),
    )
    return [old for old in found if gist(old.content) == gist(draft.content)]


def _verdicts(store: Store, new: Record, view: View) -> list[tuple[Record, str]]:
    """Judge the closest memories that hold now, and at some moment at which the new one does."""
    ranking = search.rank(store, forms.own_words(new.content), view, _COMPARED, typos=False)
    closest = (hit.memory for hit in search.hits(store, search.fuse(ranking.candidates)[:_COMPARED]))
    return [
        (old, judge(old.content, new.content))
        for old in closest
        if old.id != new.id
        and "DERIVED" not in (old.type, new.type)
        and not (rows.slot_of(new) and rows.slot_of(old) == rows.slot_of(new))
        and not records.has_ended(new, old.valid_from)
        and not records.has_ended(old, new.valid_from)
    ]


def _contradict(store: Store, new: Record, rivals: list[Record]) -> tuple[Record, ...]:
    for rival in rivals[:_MOST_CONFLICTS]:
        links.add(store, new.id, "contradicts", rival.id, _CONFLICT_CONFIDENCE)
    return tuple(rivals[:_MOST_CONFLICTS])


def _value(record: Record) -> str:
    parts = forms.preference_parts(record.content, record.key)
    return (parts[2] if parts else record.content).strip()
