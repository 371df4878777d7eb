"""Erasing memories and interactions together with their copies, and naming the copies that are out of reach."""

from __future__ import annotations

import glob
import json
import os

from th_memory_core import forms, interactions, records
from th_memory_core.distill import profiling
from th_memory_core.errors import NotFoundError
from th_memory_core.extraction import statements_in
from th_memory_core.interactions import Interaction
from th_memory_core.lifecycle import links, rows, tombstones
from th_memory_core.records import Record
from th_memory_core.rendering import counted, id_list
from th_memory_core.retrieval import bitslices, postings
from th_memory_core.schema.store import Store
from th_memory_core.scopes import Place, former_projects
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.terms import RUN_END, Pieces, terms_of
from th_memory_core.upkeep import wiping

_IDS = "(SELECT value FROM json_each(?))"
# Beyond this many, a project's or conversation's own interactions are erased, but the rest of the log is not searched.
_MOST_TRACED = 200


class Forgotten(Struct):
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
            versions = [version.id for version in links.versions(store, target_id) if version.id != target_id]
            forgotten = _erase(store, f"{name} #{target_id}", [record], [])
            return forgotten.replace(copies=_other_memories(store, record, versions))
    for interaction in interactions.select(store, "WHERE id = ?", (target_id,)):
        if kind in (None, "interaction"):
            learned = store.column("SELECT memory_id FROM sources WHERE interaction_id = ?", (target_id,))
            copies = (f"the memories learned from it, {id_list(learned)}",) if learned else ()
            return _erase(store, f"interaction #{target_id}", [], [interaction]).replace(copies=copies)
    raise NotFoundError(f"{kind or 'id'} {target_id} not found, so nothing was forgotten; recall shows the ids")


def forget_project(store: Store, project_id: str) -> Forgotten:
    projects = [project_id, *former_projects(store, project_id)]
    ids = (json.dumps(projects),)
    memories = records.select(store, f"WHERE project_id IN {_IDS}", ids)
    logged = interactions.select(store, f"WHERE project_id IN {_IDS}", ids)
    if not memories and not logged:
        raise NotFoundError(f"project {one_line(project_id)} not found; `th-memory stats` names the current one")
    forgotten = _erase(store, f"project {one_line(project_id)}", memories, logged)
    for table in ("tallies", "checkouts", "former_projects"):
        store.run(f"DELETE FROM {table} WHERE project_id IN {_IDS}", ids)
    owners = [Place(project_id=project).owner for project in projects]
    store.run(f"DELETE FROM profile WHERE owner IN {_IDS}", (json.dumps(owners),))
    return forgotten


def forget_conversation(store: Store, session_id: str) -> Forgotten:
    memories = records.select(store, "WHERE ? IN (origin, session_id)", (session_id,))
    logged = interactions.select(store, "WHERE session_id = ?", (session_id,))
    if not memories and not logged:
        raise NotFoundError(f"conversation {one_line(session_id)} not found; `th-memory show` names a memory's origin")
    store.run("DELETE FROM conversations WHERE session_id = ?", (session_id,))
    return _erase(store, f"conversation {one_line(session_id)}", memories, logged)


def finish(store: Store, forgotten: Forgotten) -> Forgotten:
    """After the commit: wipe the file, and add the files that may still hold the text."""
    copies = list(forgotten.copies)
    if not wiping.wipe_if_owed(store):
        copies.append(
            f"{store.path} and its -wal file, as a reader or a full disk blocked the checkpoint; "
            "`th-memory distill` tries again"
        )
    for name in ("backups", "exports"):
        folder = os.path.join(store.folder, name)
        if files := sorted(glob.glob("*", root_dir=folder)):
            copies.append(f"{name} in {folder} ({one_line(', '.join(files), 200)})")
    if store.predecessor:
        copies.append(f"the Node version's database, {store.predecessor}")
    return forgotten.replace(copies=tuple(copies))


def _erase(store: Store, subject: str, memories: list[Record], logged: list[Interaction]) -> Forgotten:
    memory_ids = _with_derived(store, [record.id for record in memories])
    sourced = f"WHERE id IN (SELECT interaction_id FROM sources WHERE memory_id IN {_IDS})"
    doomed = {found.id: found for found in (*logged, *interactions.select(store, sourced, (json.dumps(memory_ids),)))}
    for record in memories[:_MOST_TRACED]:
        doomed.update((found.id, found) for found in _quoting(store, record))
        store.run("DELETE FROM profile WHERE instr(content, ?)", (forms.own_words(record.content),))
    for record in memories:
        tombstones.add(store, record.content)
    for prompt in doomed.values():
        for statement in statements_in(prompt.content) if memories and prompt.kind == "prompt" else ():
            tombstones.add(store, statement.text)

    rows.delete(store, memory_ids)
    store.run(f"DELETE FROM interactions WHERE id IN {_IDS}", (json.dumps(list(doomed)),))
    # The prompt may have been pruned since topics were drawn from it, so the memories' projects are redone too.
    projects = {None, *(found.project_id for found in doomed.values()), *(record.project_id for record in memories)}
    if any(record.project_id is None for record in memories):
        projects.update(store.column("SELECT substr(owner, 9) FROM profile WHERE owner GLOB 'PROJECT:*'"))
    for project_id in projects:
        if store.value(
            "SELECT 1 FROM profile WHERE owner = ? AND section = 'topics'", (Place(project_id=project_id).owner,)
        ):
            profiling.refresh_topics(store, project_id)
    wiping.owe(store)
    return Forgotten(subject=subject, memories=tuple(memory_ids), interactions=tuple(doomed))


def _with_derived(store: Store, ids: list[int]) -> list[int]:
    """A derived memory quotes its members. Its link may point either way: callers of `link_memory` differ."""
    return store.column(
        f"""WITH RECURSIVE doomed (id) AS (
            SELECT * FROM {_IDS}
            UNION SELECT m.id FROM doomed
                JOIN links ON relation = 'derived_from' AND (source_id = doomed.id OR target_id = doomed.id)
                JOIN memories m ON m.id = source_id + target_id - doomed.id AND m.type = 'DERIVED')
        SELECT id FROM doomed""",
        (json.dumps(ids),),
    )


def _quoting(store: Store, record: Record) -> list[Interaction]:
    """Find the interactions that have all of the memory's words. An agent often saves what the user just typed."""
    words = forms.own_words(record.content)
    terms = _telling_terms(words)
    # SQL narrows the log by the longest term, less the letter that a stemmer may have changed.
    longest = max(terms, key=len, default=words)
    needle = longest[:-1] if longest.isascii() and len(longest) > 3 else longest
    return [
        found
        for found in interactions.select(
            store,
            "WHERE instr(content, :words) OR instr(lower(replace(replace(replace(replace(content, "
            "char(0xE48), ''), char(0xE49), ''), char(0xE4A), ''), char(0xE4B), '')), :needle)",
            {"words": words, "needle": needle},
        )
        if (terms <= terms_of(Pieces(found.content)) if terms else words in found.content)
    ]


def _other_memories(store: Store, record: Record, versions: list[int]) -> tuple[str, ...]:
    terms = _telling_terms(forms.own_words(record.content))
    sets = postings.bitmaps(store, terms)
    having_all = -1 if terms else 0
    for term in terms:
        having_all &= sets.get(term, 0)
    similar = [memory_id for memory_id in bitslices.highest(having_all, 20) if memory_id not in versions]
    named = (("its other versions", list(records.by_id(store, versions))), ("memories with the same words", similar))
    return tuple(f"{title}, {id_list(ids)}" for title, ids in named if ids)


def _telling_terms(text: str) -> set[str]:
    """The terms that any text quoting this one has, however it joins or continues the words."""
    pieces = Pieces(text)
    pieces.compounds.clear()
    return {term for term in terms_of(pieces) if not term.endswith(RUN_END)}
