"""Which memories hold in a folder. This asks nothing of the store that the last release's layout lacks."""

from __future__ import annotations

import os

from th_memory_core.files import changes, sources
from th_memory_core.repository import checkouts
from th_memory_core.schema import known_checkouts, scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

_FOLLOWING_SCHEMA = 3


def scope_at(store: Store, session_id: str, top: str | None) -> scopes.ScopeKey:
    """Call it outside a transaction. It takes in any change to a team's files."""
    checkout = known_checkouts.locate(top)
    if not (top and checkout):
        return scopes.ScopeKey(session_id=session_id, project_id=checkout.project_id if checkout else None)
    place = sources.place_of(top, known_checkouts.identify(store, checkout))
    # While an upgrade is pending, the team's guards hold as they were last read.
    with store.reading():
        can_follow = store.schema_version() >= _FOLLOWING_SCHEMA
    if can_follow:
        changes.refresh(store, place, discover=False, team_only=True)
    return scopes.ScopeKey(
        session_id=session_id, project_id=place.project_id, checkout=sources.team_checkout(store, place)
    )


def spellings(path: str, top: str | None, directory: str | None) -> set[tuple[str, str]]:
    """Spell a tool's path from `top`, and from the working tree in which the file really lies. Each has its tree."""
    from th_memory_core.repository import path_patterns

    found = {(top, path_patterns.relative(path, top, directory))} if top else set()
    if os.path.isabs(whole := path_patterns.whole_path(directory, path)):
        parent, name = os.path.split(whole)
        for real in (os.path.join(os.path.realpath(parent), name), os.path.realpath(whole)):
            if tree := checkouts.working_tree(os.path.dirname(real)):
                found.add((tree, path_patterns.relative(real, tree)))
    return {(tree, inside) for tree, inside in found if inside}


def in_worktrees(paths: list[str], top: str | None, directory: str | None) -> list[str]:
    """Spell the paths that lie in another working tree of the repository at `top`, each from its own."""
    return [
        inside
        for path in paths
        for tree, inside in spellings(path, None, directory)
        if top and tree != top and checkouts.find_checkout(tree) == checkouts.find_checkout(top)
    ]
