"""The files that this machine follows, as a person sees them from any folder: in which state, and with which text."""

import os

from th_memory_core import hosts
from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.errors import InvalidInputError, NotFoundError
from th_memory_core.files import sources, team_shares
from th_memory_core.files.results import Followed
from th_memory_core.files.sources import Place, Source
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
    source = _known(handle, path, project_id)
    place = _place_of(handle, source)
    read_filter = handle.read_filter(place and place.top, history=True, everywhere=True)
    with handle.reading() as store:
        return pages.Listing(store, read_filter, None, None).of_source(source.id, offset, limit)


def set_following(handle: StoreHandle, path: str, project_id: str | None, *, on: bool) -> None:
    from th_memory_core.files import following

    source = _known(handle, path, project_id)
    if not (place := _place_of(handle, source)):
        raise InvalidInputError(f"the folder of {source.project_id} is not known; run `th-memory ui` inside it")
    if source.kind == sources.HOST:
        path = hosts.named(source.name).folder
    if source.kind == sources.TEAM:
        team_shares.trust(handle.store, place, revoke=not on)
    elif on:
        following.follow(handle.store, place, path, apply=True, trusted=source.trusted, user_id=source.user_id)
    else:
        following.stop(handle.store, place, path)


def _known(handle: StoreHandle, path: str, project_id: str | None) -> Source:
    """Only what `listed` gives can be named, so that a caller reaches no other file."""
    with handle.reading() as store:
        for source in sources.select(store, "path = ? AND (project_id IS ? OR kind = 'team')", (path, project_id)):
            return source
    raise NotFoundError("that file is neither followed nor offered here; `th-memory import --file` adds one")


def _place_of(handle: StoreHandle, source: Source) -> Place | None:
    if not source.project_id:
        return handle.place()
    for folder in (source.directory, os.path.dirname(source.path), handle.with_team(source.project_id)):
        place = handle.place(folder)
        with handle.reading() as store:
            if source.project_id in sources.ids_of(store, place.project_id):
                return place
    return None
