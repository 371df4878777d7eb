"""Keeping a project out of the log for good, and letting it in again."""

from __future__ import annotations

import os

from th_memory_core.errors import InvalidInputError, NotFoundError
from th_memory_core.history import exclusions
from th_memory_core.repository import checkouts
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line


class Exclusion(Struct):
    project_id: str
    excluded: bool
    stored: bool
    """Whether the store still holds memories or interactions of the project."""

    def __str__(self) -> str:
        name = one_line(self.project_id)
        if not self.excluded:
            return f"project {name} is captured again"
        advice = f"\nwhat is stored already stays; `th-memory forget --project {name}` erases it" if self.stored else ""
        return f"project {name} is kept out: hooks and backfill store nothing from it{advice}"


def exclude(store: Store, project_id: str | None, *, undo: bool) -> Exclusion:
    # A folder without git in which no agent has worked yet: hooks will know it by this id, not by its path.
    if project_id and os.path.isabs(project_id) and os.path.isdir(project_id):
        folder = checkouts.plain_folder(project_id)
        project_id = folder.project_id if folder else None
    if project_id is None:
        raise InvalidInputError("this folder is in no project; run it inside one, or give the project's id or folder")
    if not undo:
        exclusions.add_project(store, project_id)
    elif not exclusions.remove_project(store, project_id):
        raise NotFoundError(f"project {one_line(project_id)} is not kept out; `th-memory stats` lists those that are")
    stored = store.value(
        """SELECT EXISTS (SELECT 1 FROM memories WHERE project_id = ?1)
            OR EXISTS (SELECT 1 FROM interactions WHERE project_id = ?1)
            OR EXISTS (SELECT 1 FROM exchanges WHERE project_id = ?1)""",
        (project_id,),
    )
    return Exclusion(project_id=project_id, excluded=not undo, stored=bool(stored))
