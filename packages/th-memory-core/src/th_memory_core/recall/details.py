"""Looking through the store as a person does: one memory in full, and what awaits review."""

from __future__ import annotations

import json

from th_memory_core.domain import rendering
from th_memory_core.domain.record import Hit, Record
from th_memory_core.history import exchanges
from th_memory_core.history.exchanges import Exchange
from th_memory_core.mentions import outdated_marks
from th_memory_core.mentions.outdated_marks import OutdatedMarks
from th_memory_core.recall import past_conversations
from th_memory_core.retrieval import top_memories
from th_memory_core.schema import links, records
from th_memory_core.schema.links import Link
from th_memory_core.schema.scopes import VISIBLE, ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted

_LINKS_SHOWN = 100
_SAID_IN = "WHERE id IN (SELECT exchange_id FROM exchange_memories WHERE memory_id = ?) ORDER BY at LIMIT 3"
_WEIGHTS = ("confidence", "importance", "salience")


class Detail(Struct):
    memory: Record
    conflicts_with: tuple[int, ...]
    versions: tuple[Record, ...]
    """Its supersession chain, oldest first, itself included."""
    links: tuple[Link, ...]
    linked: tuple[Record, ...]
    """The memories at the other ends of `links`."""
    exchanges: tuple[Exchange, ...] = ()
    """Those in which it was said or saved, the first one first."""
    outdated: tuple[str, ...] = ()
    """What it names that is gone from the checkout."""
    gone: dict[int, tuple[str, ...]]
    """The same by id, also for its versions and the linked memories."""

    def __str__(self) -> str:
        memory = self.memory
        facts = {
            "summary": memory.summary,
            "scope": records.scope_of(memory).owner,
            "source": memory.source,
            "learned by": memory.learned_by,
            "origin": memory.origin,
            "source file": memory.source_file,
            "checkout": memory.checkout,
            "cues": memory.cues,
            "paths": ", ".join(memory.paths),
            "blocks": ", ".join(memory.blocks),
            "weights": ", ".join(f"{name} {getattr(memory, name):.2f}" for name in _WEIGHTS),
            "valid": _period(memory),
            "created": memory.created_at,
            "updated": memory.updated_at,
            "archived": memory.archived_at,
            "used": memory.used_at and f"{memory.used_at}, on {counted(memory.use_count, 'day')} in all",
            "uid": memory.uid,
            "metadata": memory.metadata and json.dumps(memory.metadata, ensure_ascii=False),
        }
        lines = [rendering.hit_line(Hit(memory=memory, conflicts_with=self.conflicts_with, outdated=self.outdated))]
        lines += [f"{name}: {one_line(str(value))}" for name, value in facts.items() if value]
        for said_in in self.exchanges:
            lines += [f"said in: {past_conversations.heading(said_in)}", f"  user: {one_line(said_in.prompt, 200)}"]
        if len(self.versions) > 1:
            lines += ["history:", *(f"{rendering.memory_line(old, 200)} ({_period(old)})" for old in self.versions)]
        if self.links:
            lines += ["links:", *map(_link_line, self.links)]
        return "\n".join(lines)


class Repeat(Struct):
    """Something that the user has typed in three or more conversations, and that no firm memory covers."""

    text: str
    conversations: int
    """Among those of the project's latest 650 or so prompts."""
    project_id: str | None
    last_said_at: str
    revision: str
    """For `act`."""


class Review(Struct):
    """What a person should look at."""

    conflicts: tuple[tuple[Record, Record], ...]
    """Open conflicts, as (older, newer) by `updated_at`."""
    captured: tuple[Record, ...]
    """Memories learned from prompts that nobody has confirmed, the tentative ones last."""
    conflict_count: int = 0
    captured_count: int = 0
    """These two count all that wait, listed or not."""
    replaced: dict[int, tuple[Record, ...]]
    """By the id of a captured memory, what it superseded or overrides."""
    repeats: tuple[Repeat, ...] = ()
    """The commonest first, but requests for help and complaints last."""
    deleted_exchanges: int = 0
    """How many were ever forgotten or pruned. When it grows, an earlier review's `repeats` may quote one of them."""
    outdated: tuple[Record, ...] = ()
    """Memories that name something which is gone from the checkout, the newest first."""
    outdated_count: int = 0
    gone: dict[int, tuple[str, ...]]
    """By the id of any memory in this review, what it names that is gone."""

    def __str__(self) -> str:
        lines = []
        for pair in self.conflicts:
            lines.append("conflict:")
            for age, record in zip(("older", "newer"), pair, strict=True):
                lines.append(self._line(record, f" ({age}, as of {record.updated_at})"))
        if self.outdated:
            lines.append("outdated:")
            lines += [self._line(one, f" (in {one.source_file})" if one.source_file else "") for one in self.outdated]
        if self.captured:
            lines += ["newly captured:", *map(self._line, self.captured)]
        if self.repeats:
            lines.append("said in several conversations, and not saved:")
            lines += [f"[repeated] {one_line(one.text)} ({one.conversations} conversations)" for one in self.repeats]
        return rendering.wrap(lines) if lines else "nothing to review"

    def _line(self, record: Record, remark: str = "") -> str:
        line = f"{rendering.memory_line(record, 300)} {one_line(remark)}".rstrip()
        return line + rendering.outdated_mark(self.gone.get(record.id, ()))


def detail(store: Store, memory_id: int, read_filter: ReadFilter) -> Detail:
    record = records.get(store, memory_id)
    (hit,) = links.mark_conflicts(store, [Hit(memory=record)], ReadFilter(owners=None, at=None))
    found = links.touching(store, memory_id)[:_LINKS_SHOWN]
    ends = {end for link in found for end in (link.source_id, link.target_id)} - {memory_id}
    versions, linked = tuple(links.versions(store, memory_id)), tuple(records.by_id(store, ends).values())
    gone = OutdatedMarks(store, read_filter).of([*{one.id: one for one in (record, *versions, *linked)}.values()])
    return Detail(
        memory=record,
        conflicts_with=hit.conflicts_with,
        versions=versions,
        links=tuple(found),
        linked=linked,
        exchanges=tuple(exchanges.select(store, _SAID_IN, (memory_id,))),
        outdated=gone.get(memory_id, ()),
        gone=gone,
    )


def review(store: Store, read_filter: ReadFilter, limit: int) -> Review:
    captured = records.select(
        store,
        f"""INDEXED BY memories_to_review WHERE NOT reviewed AND NOT tentative AND {VISIBLE}
        ORDER BY id DESC LIMIT :limit""",
        read_filter.bindings(limit=limit),
    )
    captured += [hit.memory for hit in top_memories.tentative(store, read_filter, limit - len(captured))]
    conflicts = links.open_conflicts(store, read_filter, -1)
    waiting = "SELECT id FROM memories WHERE NOT reviewed UNION SELECT id FROM memories WHERE tentative"
    marked = records.select(
        store, f"WHERE id IN ({outdated_marks.MARKED}) AND {VISIBLE} ORDER BY id DESC", read_filter.bindings()
    )
    gone = OutdatedMarks(store, read_filter).of(marked)
    outdated = [record for record in marked if record.id in gone]
    return Review(
        outdated=tuple(outdated[:limit]),
        outdated_count=len(outdated),
        gone=gone,
        conflicts=tuple(conflicts[:limit]),
        captured=tuple(captured),
        deleted_exchanges=exchanges.deleted_count(store),
        conflict_count=len(conflicts),
        captured_count=store.value(
            f"SELECT count(*) FROM ({waiting}) CROSS JOIN memories m USING (id) WHERE {VISIBLE}", read_filter.bindings()
        ),
        replaced={record.id: found for record in captured if (found := _replaced_by(store, record))},
    )


def _replaced_by(store: Store, record: Record) -> tuple[Record, ...]:
    clauses = (
        "WHERE id IN (SELECT target_id FROM links WHERE source_id = ? AND relation IN ('supersedes', 'overrides'))"
    )
    return tuple(records.select(store, clauses, (record.id,)))


def _link_line(link: Link) -> str:
    return f"  #{link.source_id} -[{link.relation}]-> #{link.target_id}" + (f" ({link.kind})" if link.kind else "")


def _period(record: Record) -> str:
    return f"from {record.valid_from}" + (f" until {record.valid_until}" if record.valid_until else "")
