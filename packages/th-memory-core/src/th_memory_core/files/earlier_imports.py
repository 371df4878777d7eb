"""The memories that were read from a file before this store followed it.

Release 0.2.0 cut files into single rules. Whole sections take their place once the file is found.
"""

from __future__ import annotations

import os
import re

from th_memory_core.domain.record import Record
from th_memory_core.files import sources
from th_memory_core.files.sources import IMPORTED, NOTES, STOPPED, TEAM, Source
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.store import Store
from th_memory_core.system import sync_folder

_OF_FILE = """WHERE source_file >= :name AND source_file < :name || '0'
    AND (source_file = :name OR substr(source_file, length(:name) + 1, 1) = '/')
    AND +owner IN (SELECT value FROM json_each(:owners)) AND id NOT IN (SELECT memory_id FROM followed_sections)"""
_CUT = "AND learned_by IS NOT 'file'"


def adopt(store: Store, source: Source, drafts: list[Record]) -> bool:
    """A file of an imported name has been found. Return whether it is the one that was imported."""
    same = "(state, name) = (?, ?) AND project_id IS ?"
    sources.delete(store, sources.select(store, same, (IMPORTED, source.name, source.project_id)))
    return bool(taken_over(store, source, drafts))


def taken_over(store: Store, source: Source, drafts: list[Record]) -> list[tuple[str, int]]:
    """Return the memories that the source answers for from now on, each after its file's name."""
    is_synced = sync_folder.is_on(store.path)
    if source.kind == TEAM or (source.state == STOPPED and not is_synced):
        found = _of_file(store, source, source.name)
    elif source.state != STOPPED and not os.path.exists(source.path):
        found = []
    else:
        found = [old for old in _of_file(store, source, source.name, _CUT) if source.trusted or not old.trusted]
        # Another machine's file may have the same name, and say something else.
        if source.kind == NOTES:
            found = [old for old in found if (old.metadata or {}).get("reader") == store.option("host_memory_reader")]
        elif is_synced and source.state != STOPPED:
            said_here = [old for old in found if _holder(old, drafts)]
            found = found if said_here and source.is_in_checkout and ".local." not in source.name else said_here
    return [(old.source_file or "", old.id) for old in found]


def pass_on(store: Store, source: Source, added: list[Record]) -> None:
    """What the user put in the place of a single rule now overrides the section that still has that rule."""
    for old in _of_file(store, source, source.name, _CUT) if added else ():
        for link in links.touching(store, old.id):
            is_ending = link.target_id == old.id and link.relation in ("supersedes", "overrides")
            if is_ending and (section := _holder(old, added)):
                links.override(store, links.versions(store, link.source_id)[-1].id, section.id)


def archived_texts(store: Store, source: Source, name: str) -> set[str]:
    return {plain(old.content) for old in _of_file(store, source, name, f"{_CUT} AND status = 'archived'")}


def plain(text: str) -> str:
    return " ".join(re.sub(r"[*;]", "", text).split())


def _of_file(store: Store, source: Source, name: str, condition: str = "") -> list[Record]:
    owners = scopes.same_scope(store, source.scope_key)
    return records.select(store, f"{_OF_FILE} {condition}", {"name": name, "owners": owners})


def _holder(old: Record, sections: list[Record]) -> Record | None:
    """A single rule was written after its heading and its lead-in, each with a colon."""
    rule = plain(old.content.rpartition(": ")[2])
    return next((new for new in sections if new.source_file == old.source_file and rule in plain(new.content)), None)
