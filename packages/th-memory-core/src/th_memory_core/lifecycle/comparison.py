"""Finding the stored memories that a statement repeats, changes or contradicts."""

from __future__ import annotations

from itertools import pairwise

from th_memory_core import conflicts
from th_memory_core.lifecycle import rows
from th_memory_core.retrieval import indexer, search
from th_memory_core.schema import records, scopes
from th_memory_core.schema.scopes import GLOBAL, IN_SCOPE, ReadFilter
from th_memory_core.text import templates
from th_memory_core.text.canonical import canonical_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store

_COMPARED = 8
_BEFORE_A_PROJECT = ("in", "for", "on", "ใน", "โปรเจค", "โปรเจกต์", "在")


def closest(store: Store, record: Record, read_filter: ReadFilter) -> list[Record]:
    """Return the most similar other memories that hold now, and at some moment at which this one does."""
    ranking = search.rank(
        store, templates.without_labels(record.content), read_filter, 2 * _COMPARED, typos=False, siblings=True
    )
    found = [
        hit.memory
        for hit in search.hits(store, search.fuse(ranking.candidates)[: 2 * _COMPARED])
        if hit.memory.id != record.id
        and "DERIVED" not in (hit.memory.type, record.type)
        and not records.has_ended(record, hit.memory.valid_from)
        and not records.has_ended(hit.memory, record.valid_from)
    ]
    # Tentative memories must not crowd out the firm ones.
    return [old for old in found if not old.tentative][:_COMPARED] + [old for old in found if old.tentative]


def verdicts(new: Record, others: Iterable[Record], *, change: bool = False) -> list[tuple[Record, str]]:
    """Classify the firm ones. Values of one key are left to its timeline."""
    return [
        (old, verdict(old, new, change=change))
        for old in others
        if not old.tentative and not (rows.slot_of(new) and rows.slot_of(old) == rows.slot_of(new))
    ]


def verdict(old: Record, new: Record, *, change: bool = False) -> str:
    is_captured = new.source == "captured"
    if is_captured and old.key and conflicts.restates(new.content, old.content):
        return "repeat"
    is_rule = is_captured and new.type != "FACT" and old.scope == new.scope
    text = as_here(new.content, new.project_id) if is_captured and old.scope == GLOBAL else new.content
    return conflicts.classify(old.content, text, is_change=change, is_rule=is_rule)


def as_here(text: str, project_id: str | None) -> str:
    """Read "in shop" as "in this project", if that is what the project is called."""
    name = (project_id or "").rpartition("/")[2].partition("@")[0].casefold()
    words = text.split(" ")
    for at, (before, word) in enumerate(pairwise(words), 1):
        if before.casefold() in _BEFORE_A_PROJECT and word.rstrip(",.").casefold() == name:
            words[at] = "this project"
    return " ".join(words)


def same_text(store: Store, draft: Record, read_filter: ReadFilter) -> Record | None:
    """History included: an old transcript may repeat what has since been replaced, and must not bring it back."""
    found = records.select(
        store,
        f"""WHERE id IN (SELECT id FROM search_entries WHERE checksum = :checksum) AND id != :id AND +{IN_SCOPE}
        ORDER BY tentative, id""",
        read_filter.bindings(checksum=indexer.checksum(draft.content), id=draft.id),
    )
    same = (old for old in found if canonical_form(old.content) == canonical_form(draft.content))
    return next((old for old in same if covers(store, old, draft, read_filter)), None)


def covers(store: Store, old: Record, draft: Record, read_filter: ReadFilter) -> bool:
    """Whether nothing is lost by reinforcing `old` instead: it is seen wherever and whenever the draft would be."""
    if not old.trusted or records.has_ended(old, draft.valid_from):
        return False
    if draft.tentative and not old.tentative and old.status == "archived":
        return False
    if old.checkout:
        # The team's file says it, and has no place for more.
        return (
            draft.scope == "PROJECT"
            and old.status != "archived"
            and not (draft.paths or draft.blocks or draft.valid_until)
        )
    if not in_same_scope(store, old, draft):
        # What is said of one project's files and commands, or made firm there, must not spread to the others.
        is_local = draft.paths or draft.blocks or (old.tentative and not draft.tentative)
        if old.scope != GLOBAL or is_local or scopes.is_overridden(store, old.id, read_filter):
            return False
    if draft.valid_from == draft.created_at and draft.valid_until is None:
        # An end that was set after the draft was stated stands. Otherwise the draft says that there is none.
        outlasts = old.valid_until is None or draft.created_at < old.updated_at or old.status == "superseded"
        return outlasts and old.valid_from <= max(draft.valid_from, old.created_at)
    return old.valid_from <= draft.valid_from and old.valid_until == draft.valid_until


def in_same_scope(store: Store, old: Record, new: Record) -> bool:
    return records.scope_of(old).owner in scopes.same_scope(store, records.scope_of(new))


def restatements(store: Store, old: Record, new: Record, read_filter: ReadFilter) -> list[Record]:
    """Hooks capture "I prefer npm" while the agent saves it under a key. When the key changes, both are outdated."""
    return [
        found
        for found in closest(store, old.replace(valid_from=new.valid_from, valid_until=None), read_filter)
        if not found.key
        and in_same_scope(store, found, new)
        and found.updated_at <= new.created_at
        and conflicts.restates(found.content, old.content)
    ]
