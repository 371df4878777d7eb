"""Noticing that followed files have changed. This is on the hook's path, and loads `mirror` only if they have."""

from __future__ import annotations

import os

from th_memory_core.files import sources
from th_memory_core.files.sources import FOLLOWED, HOST, IMPORTED, NOTES, OFFERED, RULES, TEAM, Place, Source
from th_memory_core.hosts import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.schema.store import Store


def refresh(store: Store, place: Place, *, discover: bool = True, team_only: bool = False) -> None:
    """Follow any change to the files that count in `place`. Call it outside a transaction, or inside one that writes.

    To `discover` is to look for this checkout's copy of a followed file, and for notes in new folders. If the store
    cannot be written, its memories stay as they were last read.
    """
    has_team = place.is_repository and os.path.lexists(place.team.path)
    if team_only and not has_team:
        return
    with store.reading():
        known = sources.at(store, place)
        wanted = [source for source in known if source.state == FOLLOWED and source.kind != HOST]
        wanted += [place.team] * (has_team and all(source.kind != TEAM for source in known))
        if discover and known:
            wanted += _discovered(known, place)
        due = [
            source
            for source in wanted
            if (source.kind == TEAM or not team_only) and sources.fingerprint(store, source) != source.fingerprint
        ]
    if due:
        from th_memory_core.files import mirror

        mirror.mirror_if_free(store, due)


def _discovered(known: list[Source], place: Place) -> Iterator[Source]:
    paths = {source.path for source in known if source.state != OFFERED}
    for source in known:
        found: list[Source] = []
        if source.state == FOLLOWED and source.kind == HOST:
            by_start = source.name in HOSTS and HOSTS[source.name].notes_by_start
            starts = dict.fromkeys((place, place.replace(started_in="")) if by_start else (place,))
            found = [notes for start in starts for notes in notes_of(source.name, start)]
        elif source.state in (FOLLOWED, IMPORTED) and source.kind == RULES and (place.top or not source.is_in_checkout):
            copy = source.replace(id=0, path=place.path_of(source.name), fingerprint=None, problems=None, notice=None)
            found = [copy.replace(directory=place.top if source.is_in_checkout else None)]
        for new in found:
            if new.path not in paths and os.path.exists(new.path):
                paths.add(new.path)
                yield new


def notes_of(host: str, place: Place) -> Iterator[Source]:
    """Yield where the host's agent keeps its notes in a conversation in `place`."""
    from th_memory_core.files import host_files

    if not (known := HOSTS.get(host)):
        return
    start = (place.started_in or place.top) if place.project_id else None
    for folder, is_global in host_files.notes_folders(known, start):
        path = os.path.join(folder, known.notes_file) if known.notes_file else folder
        notes = Source(
            path=path, name=sources.name_of(path), kind=NOTES, host=host, heading=known.notes_heading or None
        )
        yield notes if is_global else notes.replace(project_id=place.project_id, directory=place.top)
