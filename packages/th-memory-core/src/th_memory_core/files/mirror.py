"""Making a source's memories what its files say now. They replace their own memories, and nothing else.

A memory's uid is a hash of its text and its scope. So one text in two files, or on two machines, is one memory, and
what the user did with it holds until the text changes, however often a branch takes it away and brings it back.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field

from th_memory_core.domain.record import Record
from th_memory_core.errors import StoreError
from th_memory_core.files import earlier_imports, readings, sources, team_pairs
from th_memory_core.files.readings import Reading
from th_memory_core.files.sources import FOLLOWED, IMPORTED, RULES, STOPPED, TEAM, Source
from th_memory_core.lifecycle import announcements, rows
from th_memory_core.schema import links, records, tombstones
from th_memory_core.schema.store import Store, join_list, split_list
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_core.text.terms import Tokens, terms_of

_PROBLEMS_TOLD = 5


@dataclass
class Changes:
    reading: Reading
    added: list[Record] = field(default_factory=list)
    """Those that hold now, and did not before."""
    ended: list[Record] = field(default_factory=list)
    kept: int = 0
    forgotten: int = 0
    last_id: int = 0
    """A memory with a higher id has never been seen before."""


def mirror_if_free(store: Store, due: list[Source]) -> None:
    """A read must not fail for this."""
    with suppress(StoreError):
        with store.reading():
            found = [readings.read(store, source) for source in due]
        with store.writing():
            # Meanwhile the user may have stopped one.
            found = [one for one in found if (sources.stored(store, one.source) or one.source).state != STOPPED]
            found = [
                one
                for one in found
                if one.source.state != IMPORTED or earlier_imports.adopt(store, one.source, one.drafts)
            ]
            for changes in mirror(store, found):
                _tell(store, changes)


def mirror(store: Store, found: list[Reading]) -> list[Changes]:
    """Needs the write lock. What has only moved from one of these sources to another does not end."""
    taken = [_take(store, reading) for reading in found]
    for changes, left in taken:
        changes.ended = [old for old in records.by_id(store, left).values() if _release(store, old)]
        _pass_on(store, changes)
        if (source := changes.reading.source).kind == TEAM:
            team_pairs.settle(store, source)
        else:
            earlier_imports.pass_on(store, source, changes.added)
        if source.kind == RULES and source.directory and not os.path.isdir(source.directory):
            # Worktrees come and go. The last one stands for the user's wish to follow the file.
            copies = sources.select(
                store, "(name, state, project_id) = (?, ?, ?)", (source.name, source.state, source.project_id)
            )
            sources.delete(store, [source] * (len(copies) > 1))
    return [changes for changes, _ in taken]


def _take(store: Store, reading: Reading) -> tuple[Changes, set[int]]:
    """Store what the files say. Also return the memories that they said before, and no longer do."""
    old = sources.stored(store, reading.source)
    state = FOLLOWED if reading.source.state == IMPORTED else reading.source.state
    source = reading.source.replace(id=old.id if old else 0, state=state, fingerprint=reading.fingerprint)
    source = sources.save(store, source.replace(problems=join_list(reading.problems)))
    changes = Changes(reading, last_id=store.value("SELECT max(id) FROM memories") or 0)
    before = store.rows("DELETE FROM followed_sections WHERE file_id = ? RETURNING file, memory_id", (source.id,))
    if not before or state == STOPPED:
        before += earlier_imports.taken_over(store, source, reading.drafts)
    # A file that cannot be read just now has not changed its mind.
    held = [(file, memory_id) for file, memory_id in before if reading.unread & {file, source.name}]
    drafts = {draft.uid or _uid(draft): draft for draft in reversed(reading.drafts)}
    stored = {
        one.uid: one for one in records.select(store, "WHERE uid IN (SELECT value FROM json_each(?))", ([*drafts],))
    }
    new = [draft.replace(uid=uid) for uid, draft in reversed(drafts.items()) if uid not in stored]
    changes.added = rows.insert(store, [draft for draft in new if not tombstones.exists(store, draft.uid)])
    changes.forgotten = len(new) - len(changes.added)
    held += [(record.source_file, record.id) for record in changes.added]
    for uid, record in stored.items():
        held.append((drafts[uid].source_file, record.id))
        changes.kept += record.status != "superseded"
        if (back := _hold(store, record, drafts[uid])).status != record.status:
            changes.added.append(back)
    sql = "INSERT OR IGNORE INTO followed_sections (file_id, file, memory_id) VALUES (?, ?, ?)"
    store.db.executemany(sql, [(source.id, *section) for section in held])
    reading.source = source.replace(problems=old and old.problems)
    return changes, {memory_id for _, memory_id in before}.difference(memory_id for _, memory_id in held)


def _uid(draft: Record) -> str:
    said = (records.scope_of(draft).owner, draft.content, draft.paths, draft.trusted, draft.metadata)
    return hashlib.sha256(ascii(said).encode()).hexdigest()[:32]


def _hold(store: Store, record: Record, draft: Record) -> Record:
    """Bring back a memory that its file had dropped, or that another machine's file has."""
    if record.status != "superseded" and record.valid_until == draft.valid_until:
        return record
    # Release 0.2.0, on a synced machine, ends what it replaces.
    for link in links.touching(store, record.id):
        if (link.relation, link.target_id) == ("supersedes", record.id):
            links.override(store, link.source_id, record.id)
    links.drop_successors(store, record.id)
    status = "archived" if record.status == "archived" else "active"
    start = min(record.valid_from, draft.valid_until or records.NEVER)
    return rows.update(
        store, record, status=status, valid_from=start, valid_until=draft.valid_until, source_file=draft.source_file
    )


def _release(store: Store, old: Record) -> bool:
    """End the memory, unless another file still says it. Returns whether one that held has ended."""
    if others := store.column("SELECT file FROM followed_sections WHERE memory_id = ?", (old.id,)):
        if old.source_file not in others:
            rows.update(store, old, source_file=others[0])
        return False
    if old.status == "superseded":
        return False
    now = store.now()
    records.end_derived(store, old.id, now)
    announcements.withdraw(store, [old.id])
    end = min(max(now, old.valid_from), old.valid_until or records.NEVER)
    rows.update(store, old, status="archived" if old.status == "archived" else "superseded", valid_until=end)
    return old.status != "archived"


def _pass_on(store: Store, changes: Changes) -> None:
    """An edited section keeps its pin and cues. It stays overridden unless the line in question was edited."""
    for old in changes.ended:
        overriding = records.by_id(store, links.overriders(store, old.id)).values()
        if not (overriding or (not old.checkout and (old.cues or old.importance > Record.importance))):
            continue
        lines = set(filter(str.strip, old.content.split("\n")))
        edits = [
            (lines.difference(new.content.split("\n")), new)
            for new in changes.added
            if new.source_file == old.source_file
        ]
        gone, new = min(edits, key=lambda edit: len(edit[0]), default=(lines, old))
        if gone != lines and not new.checkout:
            rows.update(store, new, importance=old.importance, cues=new.cues or old.cues)
        for own in overriding if gone != lines else ():
            terms = terms_of(Tokens(own.content))
            in_common = {line: len(terms & terms_of(Tokens(line))) for line in lines}
            if all(in_common[line] < max(in_common.values()) for line in gone):
                links.override(store, own.id, new.id)


def _tell(store: Store, changes: Changes) -> None:
    """Text that others wrote is about to instruct the user's agents, so the user hears of it."""
    source = changes.reading.source
    for record in changes.added:
        if record.trusted and record.status == "active" and (record.id > changes.last_id or record.blocks):
            announcements.note(store, record.id, "file")
    lines = [
        f"th-memory skipped {line}" for line in changes.reading.problems if line not in split_list(source.problems)
    ]
    lines = [*(_team_news(changes) if source.kind == TEAM else ()), *lines[:_PROBLEMS_TOLD]]
    for current in sources.select(store, "id = ?", (source.id,)) if lines else ():
        sources.save(store, current.replace(notice=join_list(lines)))


def _team_news(changes: Changes) -> list[str]:
    name = changes.reading.source.name
    if changes.reading.fingerprint == sources.UNREAD and os.path.lexists(changes.reading.source.path):
        return [f"This repository has team memories in {name}/. Read them, then run `th-memory trust` to use them."]
    added, ended = ({record.source_file for record in each} for each in (changes.added, changes.ended))
    files = {"added": added - ended, "edited": added & ended, "removed": ended - added}
    if not (parts := [f"{len(changed)} {verb}" for verb, changed in files.items() if changed]):
        return []
    lines = [f"The team's memories in {name}/ changed: {', '.join(parts)}."]
    if guards := sum(bool(record.blocks) for record in changes.added):
        lines.append(f"{counted(guards, 'guard')} among them can stop a command or an edit.")
    lifted = {guard for old in changes.ended for guard in old.blocks}
    if lifted := lifted.difference(guard for new in changes.added for guard in new.blocks):
        lines.append(f"{counted(len(lifted), 'guard')} in {one_line(', '.join(sorted(map(str, ended))), 200)} ended.")
    return lines
