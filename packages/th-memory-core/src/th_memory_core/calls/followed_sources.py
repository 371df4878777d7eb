"""The files that this machine follows, as a person sees them from any folder: in which state, and with which text."""

import os

from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.errors import NotFoundError
from th_memory_core.files import sources
from th_memory_core.files.results import Followed
from th_memory_core.files.sources import Place
from th_memory_core.recall import pages


def listed(handle: StoreHandle, project_id: str | None, *, everywhere: bool) -> list[Followed]:
    from th_memory_core.files import following

    handle.read_filter(named := handle.with_team(project_id))
    place = handle.place(named)
    if named and place.project_id != (project := handle.project(named)):
        place = Place(top=None, project_id=project)
    with handle.reading() as store:
        return following.listed(store, sources.select(store, "true") if everywhere else sources.at(store, place))


def sections(handle: StoreHandle, path: str, project_id: str | None, offset: int, limit: int) -> pages.Page:
    """Only what `listed` gives can be named, so that a caller reaches no other file."""
    with handle.reading() as store:
        known = sources.select(store, "path = ? AND (project_id IS ? OR kind = ?)", (path, project_id, sources.TEAM))
    if not known:
        raise NotFoundError("that file is neither followed nor offered here; `th-memory import --file` adds one")
    # Seen from its own checkout, it is read again if it has changed.
    folder = os.path.dirname(path) if known[0].kind == sources.TEAM else known[0].directory
    read_filter = handle.read_filter(folder, history=True, everywhere=True)
    with handle.reading() as store:
        return pages.Listing(store, read_filter, None, None).of_source(known[0].id, offset, limit)
