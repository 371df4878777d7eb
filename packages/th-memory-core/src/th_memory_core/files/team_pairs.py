"""A memory that the user shared, and the team's copy of it. Where both hold, one is enough."""

from __future__ import annotations

from th_memory_core.domain.record import Record
from th_memory_core.files.sources import Source
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.store import Store


def settle(store: Store, team: Source) -> None:
    """The user's own stands until the team changes the file, and then gives way there. Neither hides a guard."""
    for copy in records.select(store, "WHERE owner = ? AND status != 'superseded'", (team.scope_key.owner,)):
        for own in shared_as(store, team, copy.source_file or ""):
            links.drop_endings(store, own.id, [copy.id])
            links.drop_endings(store, copy.id, [own.id])
            is_unchanged = any(_says(version) == _says(copy) for version in links.versions(store, own.id))
            is_unchanged &= own.valid_until == copy.valid_until
            shown, hidden = (own, copy) if is_unchanged else (copy, own)
            if set(hidden.blocks) <= set(shown.blocks):
                links.override(store, shown.id, hidden.id)


def shared_as(store: Store, team: Source, file: str) -> list[Record]:
    """Return the user's own memories that were written to this file."""
    return records.select(
        store,
        "WHERE source_file = ? AND +owner IN (SELECT value FROM json_each(?)) AND status != 'superseded'",
        (file, scopes.same_scope(store, scopes.ScopeKey(project_id=team.project_id))),
    )


def _says(record: Record) -> tuple[object, ...]:
    return record.content.split(), record.paths, record.blocks
