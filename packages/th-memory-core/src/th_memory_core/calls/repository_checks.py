"""Noting what a memory names, when a call states or confirms it."""

from collections.abc import Callable, Sequence

from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.domain.record import Record
from th_memory_core.history import sessions
from th_memory_core.mentions import outdated_marks, rounds
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store


def note(handle: StoreHandle, memories: Sequence[Record], named: str | None = None) -> None:
    """Give those that have none their notes. `named` is the project that the caller gave, which may be a folder."""
    checked = list(filter(outdated_marks.is_checked, memories))
    for project_id in dict.fromkeys(record.project_id for record in checked):
        if project_id and (read_filter := _checkout_of(handle, project_id, named)):
            rounds.note(handle.store, read_filter, [record for record in checked if record.project_id == project_id])


def vouch(handle: StoreHandle, memories: Sequence[Record], named: str | None = None) -> Callable[[Store], None]:
    """Someone says that they hold as the repository is now, so they are noted afresh. Returns what undoes that."""
    with handle.writing() as store:
        taken = outdated_marks.take_notes(store, [record.id for record in memories])
    note(handle, memories, named)
    return lambda store: outdated_marks.put_back(store, taken)


def _checkout_of(handle: StoreHandle, project_id: str, named: str | None) -> ReadFilter | None:
    """That of the caller, or else the one in which the project was last worked on."""
    if project_id in (read_filter := handle.read_filter(named)).tree_projects:
        return read_filter
    with handle.reading() as store:
        folder = sessions.last_directory(store, project_id)
    return rounds.seen_from(handle.store, folder)
