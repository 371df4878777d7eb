"""Erasing memories and interactions together with their copies, and naming the copies that are out of reach."""

from __future__ import annotations

from collections.abc import Iterable

from th_memory_core.distill import profiling
from th_memory_core.domain import interactions, links, records
from th_memory_core.domain.interactions import Interaction
from th_memory_core.domain.records import Record
from th_memory_core.domain.rendering import id_list
from th_memory_core.domain.results import Result
from th_memory_core.domain.scopes import ScopeKey, former_projects, own_former_projects
from th_memory_core.errors import NotFoundError
from th_memory_core.extraction import statements_in
from th_memory_core.lifecycle import rows, suppressions
from th_memory_core.maintenance import copy_search
from th_memory_core.schema import vacuum
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted

_IDS = "(SELECT value FROM json_each(?))"
_MAX_NAMED = 100


class Forgotten(Result):
    subject: str
    memories: tuple[int, ...]
    """The ids erased, derived memories included."""
    interactions: tuple[int, ...]
    copies: tuple[str, ...] = ()
    """What may still hold the text."""
    applied: bool = True

    def __str__(self) -> str:
        erased = (
            f"{counted(len(self.memories), 'memory', 'memories')} and {counted(len(self.interactions), 'interaction')}"
        )
        heading = f"forgot {self.subject} ({erased} erased)" if self.applied else f"{self.subject} has {erased}"
        return "\n".join((heading, *(f"may still hold a copy: {copy}" for copy in self.copies)))


def forget_id(store: Store, target_id: int, kind: str | None) -> Forgotten:
    """`kind` only guards against a mistaken id, since no id names two things."""
    for record in records.by_id(store, [target_id]).values():
        name = record.type.lower() if record.type in ("PREFERENCE", "LESSON") else "memory"
        if kind in (None, "memory", name):
            return _forget_memory(store, f"{name} #{target_id}", record)
    for interaction in interactions.select(store, "WHERE id = ?", (target_id,)):
        if kind in (None, "interaction"):
            # A resumed conversation's transcript repeats the prompt under another id, which backfill has not seen.
            suppressions.add(store, interaction.content)
            return _erase(store, f"interaction #{target_id}", [], [interaction])
    raise NotFoundError(f"{kind or 'id'} {target_id} not found, so nothing was forgotten; recall shows the ids")


def forget_project(store: Store, project_id: str) -> Forgotten:
    projects = [project_id, *own_former_projects(store, project_id)]
    shared = [former for former in former_projects(store, project_id) if former not in projects]
    ids = (projects,)
    memories = records.select(store, f"WHERE project_id IN {_IDS}", ids)
    logged = interactions.select(store, f"WHERE project_id IN {_IDS}", ids)
    owners = ([ScopeKey(project_id=project).owner for project in projects],)
    # Once its log is pruned, a project may be left with only its totals and profile.
    remains = store.run(f"DELETE FROM profile WHERE owner IN {_IDS}", owners) + sum(
        store.run(f"DELETE FROM {table} WHERE project_id IN {_IDS}", ids)
        for table in ("tallies", "checkouts", "former_projects")
    )
    if not (memories or logged or remains):
        raise NotFoundError(f"project {one_line(project_id)} not found; `th-memory stats` names the current one")
    for record in memories:
        suppressions.add(store, record.content, project_id)
    forgotten = _erase(store, f"project {one_line(', formerly '.join(projects), 600)}", memories, logged)
    kept = (f"project {one_line(former)}, its former id, which another checkout still uses" for former in shared[:5])
    return forgotten.replace(copies=(*forgotten.copies, *kept))


def forget_conversation(store: Store, session_id: str) -> Forgotten:
    memories = records.select(store, "WHERE ? IN (origin, session_id)", (session_id,))
    logged = interactions.select(store, "WHERE session_id = ?", (session_id,))
    if not memories and not logged:
        raise NotFoundError(f"conversation {one_line(session_id)} not found; `th-memory show` names a memory's origin")
    store.run("DELETE FROM sessions WHERE session_id = ?", (session_id,))
    for record in memories:
        suppressions.add(store, record.content, record.project_id)
    return _erase(store, f"conversation {one_line(session_id)}", memories, logged + _sources(store, memories))


def forget_uids(store: Store, uids: list[str]) -> Forgotten:
    """Forget here what another machine forgot. Unknown uids are passed over. Call `finish` after the commit."""
    forgotten = [
        _forget_memory(store, f"memory #{record.id}", record)
        for uid in uids
        for record in records.select(store, "WHERE uid = ?", (uid,))
    ]
    return Forgotten(
        subject="what another machine forgot",
        memories=tuple(memory_id for each in forgotten for memory_id in each.memories),
        interactions=tuple(logged_id for each in forgotten for logged_id in each.interactions),
    )


def finish(store: Store, forgotten: Forgotten) -> Forgotten:
    """After the commit: wipe the file, and add the files that may still hold the text."""
    return forgotten.replace(copies=forgotten.copies + vacuum.finish(store))


def _forget_memory(store: Store, subject: str, record: Record) -> Forgotten:
    matcher = copy_search.TextMatcher(record.content)
    quoting, similar = copy_search.in_log(store, record)
    logged = quoting + _sources(store, [record])
    suppressions.add(store, record.content)
    for prompt in (found.content for found in logged if found.kind == "prompt"):
        stated = (statement.text for statement in statements_in(prompt))
        for text in (prompt, *(text for text in stated if matcher.share_in(text) >= 0.5)):
            suppressions.add(store, text)
    _strike_from_profile(store, matcher)
    versions = [version.id for version in links.versions(store, record.id)]

    forgotten = _erase(store, subject, [record], logged)
    same_words = copy_search.in_memories(store, record.content, _MAX_NAMED)
    copies = (
        *_named("its other versions", set(versions) - set(forgotten.memories)),
        *_named("memories with the same words", set(same_words) - set(versions)),
        *_named("interactions with similar words", {found.id for found in similar} - set(forgotten.interactions)),
    )
    return forgotten.replace(copies=copies + forgotten.copies)


def _erase(store: Store, subject: str, memories: list[Record], logged: list[Interaction]) -> Forgotten:
    memory_ids = _with_derived(store, [record.id for record in memories])
    logged_ids = sorted({found.id for found in logged})
    store.run(
        f"REPLACE INTO tombstones (uid, at) SELECT uid, ? FROM memories WHERE id IN {_IDS}", (store.now(), memory_ids)
    )
    rows.delete(store, memory_ids)
    learned = store.column(f"SELECT memory_id FROM sources WHERE interaction_id IN {_IDS}", (logged_ids,))
    store.run(f"DELETE FROM interactions WHERE id IN {_IDS}", (logged_ids,))
    _redo_topics(store, memories, logged)
    vacuum.mark_pending(store)
    copies = _named("memories learned from the erased prompts", learned)
    return Forgotten(subject=subject, memories=tuple(memory_ids), interactions=tuple(logged_ids), copies=copies)


def _sources(store: Store, memories: list[Record]) -> list[Interaction]:
    clauses = f"WHERE id IN (SELECT interaction_id FROM sources WHERE memory_id IN {_IDS})"
    return interactions.select(store, clauses, ([record.id for record in memories],))


def _strike_from_profile(store: Store, matcher: copy_search.TextMatcher) -> None:
    """An imported section cannot be rebuilt, so only the lines that say it go."""
    for row_id, content in store.rows("SELECT rowid, content FROM profile"):
        lines = content.split("\n")
        kept = "\n".join(line for line in lines if not (matcher.is_quoted_in(line) or matcher.is_restated_in(line)))
        if not kept or matcher.is_quoted_in(kept):
            store.run("DELETE FROM profile WHERE rowid = ?", (row_id,))
        elif kept != content:
            store.run("UPDATE profile SET content = ? WHERE rowid = ?", (kept, row_id))


def _redo_topics(store: Store, memories: list[Record], logged: list[Interaction]) -> None:
    """The prompt may have been pruned since topics were drawn from it, so the memories' projects are redone too."""
    projects = {None, *(found.project_id for found in logged), *(record.project_id for record in memories)}
    everywhere = any(record.project_id is None for record in memories)
    for owner in store.column("SELECT owner FROM profile WHERE section = 'topics'"):
        project_id = owner.partition("PROJECT:")[2] or None
        if everywhere or project_id in projects:
            profiling.refresh_topics(store, project_id)


def _named(title: str, ids: Iterable[int]) -> tuple[str, ...]:
    ordered = sorted(set(ids))
    return (f"{title}, {id_list(ordered)}",) if ordered else ()


def _with_derived(store: Store, ids: list[int]) -> list[int]:
    """A derived memory quotes its members. Its link may point either way: callers of `link_memory` differ."""
    return store.column(
        f"""WITH RECURSIVE doomed (id) AS (
            SELECT value FROM {_IDS}
            UNION SELECT m.id FROM doomed
                JOIN links ON relation = 'derived_from' AND (source_id = doomed.id OR target_id = doomed.id)
                JOIN memories m ON m.id = source_id + target_id - doomed.id AND m.type = 'DERIVED')
        SELECT id FROM doomed""",
        (ids,),
    )
