"""Deleting memories and interactions, with what was made from them, and mending what they leave behind."""

from __future__ import annotations

from collections.abc import Iterable

from th_memory_core.domain.record import Record
from th_memory_core.domain.rendering import id_list
from th_memory_core.history import sealed_turns, sessions, usage
from th_memory_core.history.interactions import Interaction
from th_memory_core.lifecycle import reversal, rows
from th_memory_core.schema import links, sources, sync_inbox, tombstones, vacuum
from th_memory_core.schema.store import IDS, Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted


class Forgotten(Struct):
    subject: str
    memories: tuple[int, ...] = ()
    """The ids erased, derived memories included."""
    interactions: tuple[int, ...] = ()
    """A prompt that was pruned from the log goes by the id of its exchange."""
    copies: tuple[str, ...] = ()
    """What may still hold the text."""
    applied: bool = True
    restored: tuple[int, ...] = ()
    """The memories that an erased one had replaced, and that hold again."""
    exchanges: tuple[int, ...] = ()
    """Those that went with their prompts."""
    shortened: tuple[int, ...] = ()
    """The exchanges whose answers lost the lines that said it."""

    def __str__(self) -> str:
        erased = (
            f"{counted(len(self.memories), 'memory', 'memories')} and {counted(len(self.interactions), 'interaction')}"
        )
        heading = f"forgot {self.subject} ({erased} erased)" if self.applied else f"{self.subject} has {erased}"
        restored = named("what it had replaced holds again", self.restored)
        answers = [f"the prompts' answers go with them: {counted(len(self.exchanges), 'exchange')}"] * bool(
            self.exchanges
        )
        answers += named("the lines that said it are gone from other answers", self.shortened)
        copies = (f"may still hold a copy: {copy}" for copy in self.copies)
        return "\n".join((heading, *answers, *restored, *copies))


def erase(store: Store, subject: str, memories: list[Record], logged: list[Interaction]) -> Forgotten:
    memory_ids = _with_derived(store, [record.id for record in memories])
    logged_ids = sorted({found.id for found in logged})
    sessions.watch_successors(store, memory_ids)
    restored = reversal.restore_replaced(store, memory_ids)
    for memory_id in memory_ids:
        links.bridge(store, memory_id)
    tombstones.add_for(store, memory_ids)
    sync_inbox.discard_texts(store, [record.uid for record in memories])
    rows.delete(store, memory_ids)

    learned = [
        memory_id for found in logged if found.kind == "prompt" for memory_id in sources.ids_said_in(store, found.id)
    ]
    turns = sealed_turns.delete(store, logged_ids)
    redo_topics(store, memories, logged)
    vacuum.mark_pending(store)

    files = sorted({record.source_file for record in memories if record.source_file})
    return Forgotten(
        subject=subject,
        memories=tuple(memory_ids),
        interactions=tuple(logged_ids),
        exchanges=tuple(turns),
        restored=tuple(record.id for record in restored),
        copies=(
            *named("memories learned from the erased prompts", learned),
            *([f"the files that it was read from or shared as, {one_line(', '.join(files), 300)}"] if files else []),
        ),
    )


def named(title: str, ids: Iterable[int]) -> tuple[str, ...]:
    ordered = sorted(set(ids))
    return (f"{title}, {id_list(ordered)}",) if ordered else ()


def redo_topics(store: Store, memories: list[Record], logged: list[Interaction]) -> None:
    """The prompt may have been pruned since topics were drawn from it, so the memories' projects are redone too."""
    projects = {None, *(found.project_id for found in logged), *(record.project_id for record in memories)}
    everywhere = any(record.project_id is None for record in memories)
    for project_id in projects_with_topics(store):
        if everywhere or project_id in projects:
            usage.refresh_topics(store, project_id)


def projects_with_topics(store: Store) -> list[str | None]:
    """None stands for the prompts outside any project."""
    owners = store.column("SELECT owner FROM profile WHERE section = 'topics'")
    return [owner.partition("PROJECT:")[2] or None for owner in owners]


def _with_derived(store: Store, ids: list[int]) -> list[int]:
    """A derived memory quotes its members. Its link may point either way: callers of `link_memory` differ."""
    return store.column(
        f"""WITH RECURSIVE doomed (id) AS (
            SELECT value FROM {IDS}
            UNION SELECT m.id FROM doomed
                JOIN links ON relation = 'derived_from' AND (source_id = doomed.id OR target_id = doomed.id)
                JOIN memories m ON m.id = source_id + target_id - doomed.id AND m.type = 'DERIVED')
        SELECT id FROM doomed""",
        (ids,),
    )
