"""Looking through the store as a person does: pages of memories, one memory in full, and what awaits review."""

from __future__ import annotations

import json

from th_memory_core.domain import links, records, rendering
from th_memory_core.domain.links import Link
from th_memory_core.domain.records import Hit, Record
from th_memory_core.domain.results import Result
from th_memory_core.domain.scopes import VISIBLE, ReadFilter
from th_memory_core.recall import top_memories
from th_memory_core.retrieval import postings
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_core.text.terms import Tokens, stem

_COMPLETIONS = 5
_RANKED_TOGETHER = 400
_LINKS_SHOWN = 100
_WEIGHTS = ("confidence", "importance", "salience")


class Page(Result):
    hits: tuple[Hit, ...]
    more: bool

    def __str__(self) -> str:
        lines = [rendering.hit_line(hit, 300) for hit in self.hits] or ["no memories found"]
        return "\n".join([*lines, *(["(more follow)"] if self.more else [])])


class Detail(Result):
    memory: Record
    conflicts_with: tuple[int, ...]
    versions: tuple[Record, ...]
    """Its supersession chain, oldest first, itself included."""
    links: tuple[Link, ...]
    linked: tuple[Record, ...]
    """The memories at the other ends of `links`."""

    def __str__(self) -> str:
        memory = self.memory
        facts = {
            "summary": memory.summary,
            "scope": records.scope_of(memory).owner,
            "source": memory.source,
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
        lines = [rendering.hit_line(Hit(memory=memory, conflicts_with=self.conflicts_with))]
        lines += [f"{name}: {one_line(str(value))}" for name, value in facts.items() if value]
        if len(self.versions) > 1:
            lines += ["history:", *(f"{rendering.memory_line(old, 200)} ({_period(old)})" for old in self.versions)]
        if self.links:
            lines += ["links:", *(f"  #{link.source_id} -[{link.relation}]-> #{link.target_id}" for link in self.links)]
        return "\n".join(lines)


class Review(Result):
    """What a person should look at."""

    conflicts: tuple[tuple[Record, Record], ...]
    """Open conflicts, as (older, newer)."""
    captured: tuple[Record, ...]
    """Memories learned from prompts that nobody has confirmed, the tentative ones last."""

    def __str__(self) -> str:
        lines = []
        for pair in self.conflicts:
            lines += ["conflict:", *(rendering.memory_line(record, 300) for record in pair)]
        if self.captured:
            lines += ["newly captured:", *(rendering.memory_line(record, 300) for record in self.captured)]
        return rendering.wrap(lines) if lines else "nothing to review"


def completed(store: Store, query: str) -> str:
    """Someone may still be typing, so an unknown last word also stands for the commonest words that it could become."""
    last = Tokens(query[-100:]).words[-1:]
    if not last or not query.casefold().endswith(last[0]) or postings.counts(store, [stem(last[0])]):
        return query
    word = last[0]
    # The index holds stems, which a half-typed word may already have outgrown.
    outgrown = [word[:end] for end in range(max(len(word) - 3, 5), len(word))]
    counts = postings.counts(store, postings.starting_with(store, word) + outgrown)
    return " ".join([query, *sorted(counts, key=counts.__getitem__, reverse=True)[:_COMPLETIONS]])


def depth(end: int) -> int:
    """How many hits to rank for a page that ends at `end`. Pages cut from one ranking neither repeat nor skip any."""
    return (end // _RANKED_TOGETHER + 1) * _RANKED_TOGETHER


def newest(store: Store, read_filter: ReadFilter, memory_type: str | None, limit: int) -> list[Hit]:
    # NOT INDEXED walks back from the newest row and stops at the limit, instead of sorting a whole scope.
    found = records.select(
        store,
        f"NOT INDEXED WHERE (:type IS NULL OR type = :type) AND {VISIBLE} ORDER BY id DESC LIMIT :limit",
        read_filter.bindings(type=memory_type, limit=limit),
    )
    return [Hit(memory=record) for record in found]


def detail(store: Store, memory_id: int) -> Detail:
    record = records.get(store, memory_id)
    (hit,) = links.mark_conflicts(store, [Hit(memory=record)], ReadFilter(owners=None, at=None))
    found = links.touching(store, memory_id)[:_LINKS_SHOWN]
    ends = {end for link in found for end in (link.source_id, link.target_id)} - {memory_id}
    return Detail(
        memory=record,
        conflicts_with=hit.conflicts_with,
        versions=tuple(links.versions(store, memory_id)),
        links=tuple(found),
        linked=tuple(records.by_id(store, ends).values()),
    )


def review(store: Store, read_filter: ReadFilter, limit: int) -> Review:
    captured = records.select(
        store,
        f"""INDEXED BY memories_to_review WHERE NOT reviewed AND NOT tentative AND {VISIBLE}
        ORDER BY id DESC LIMIT :limit""",
        read_filter.bindings(limit=limit),
    )
    captured += [hit.memory for hit in top_memories.tentative(store, read_filter, limit - len(captured))]
    return Review(conflicts=tuple(links.open_conflicts(store, read_filter, limit)), captured=tuple(captured))


def _period(record: Record) -> str:
    return f"from {record.valid_from}" + (f" until {record.valid_until}" if record.valid_until else "")
