"""Which project a call is about: the working directory's, that of the session which a server serves, or one named."""

import os
from collections.abc import Callable

from th_memory_core.files import sources
from th_memory_core.history import sessions, turns
from th_memory_core.repository import checkouts, path_patterns
from th_memory_core.repository.checkouts import Checkout
from th_memory_core.schema import known_checkouts, records, scopes
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line

Tell = Callable[[str], None]


def checkout_at(store: Store, directory: str | None) -> Checkout | None:
    """Call it outside a transaction, or inside one that writes. Only a hook makes a plain folder known."""
    located = known_checkouts.locate(directory)
    if not (located and located.is_repository):
        return located
    checkout = known_checkouts.identify(store, located)
    if store.db.in_transaction:
        known_checkouts.note_checkout(store, checkout)
        return checkout
    with store.reading():
        noted = known_checkouts.is_noted(store, checkout)
    if not noted:
        store.write_if_free(lambda: known_checkouts.note_checkout(store, checkout))
    return checkout


def served_directory(store: Store, directory: str | None, tell: Tell) -> str | None:
    """Some hosts start their servers in the home folder, or above the repository that the agent works in."""
    if directory and checkouts.working_tree(directory):
        return directory
    own = known_checkouts.locate(directory)
    if own and own.is_repository:
        return directory
    with store.reading():
        active = [turn for turn in turns.recent(store, None) if turn.directory]
    below = {turn: path_patterns.relative(turn.directory or "", directory or os.sep) for turn in active}
    possible = [turn for turn in active if below[turn] == ""] or [
        turn for turn in active if below[turn] is not None or own is None
    ]
    if not possible:
        return directory
    latest = possible[0]
    if len({turn.project_id for turn in possible}) > 1:
        tell(
            f"several projects are in use, and this call was taken to be about {latest.project_id or 'none'}, which "
            "had the latest prompt; if it is not, pass your project's folder as projectId"
        )
    return latest.directory if latest.project_id else directory


def known_folders(store: Store, project_id: str) -> list[str]:
    """Return where the project was last worked on, then its checkouts that have team files or followed ones."""
    files = sources.select(store, "project_id = ?", (project_id,))
    tops = [os.path.dirname(one.path) if one.kind == sources.TEAM else one.directory for one in reversed(files)]
    return list(dict.fromkeys(filter(None, [sessions.last_directory(store, project_id), *tops])))


def named_project(store: Store, name: str, current: str | None, tree: str | None, tell: Tell, *, by_agent: bool) -> str:
    """Take a shortened id, or the working tree's name, for the current project. An id in use always means itself."""
    if name == current:
        return name
    with store.reading():
        if current and name in scopes.former_projects(store, current):
            return name
        in_use = records.has_owner(store, scopes.ScopeKey(project_id=name).owner)
        known = known_checkouts.project_ids(store)
    is_trees_name = tree and name.casefold() == os.path.basename(tree).casefold()
    if current and not in_use and (is_trees_name or _is_short_for(name, current)):
        return current
    if meant := [project_id for project_id in known if project_id != name and _is_short_for(name, project_id)]:
        tell(f"{one_line(name, 100)} is a project of its own; the repository's id is {' or '.join(meant[:3])}")
    elif by_agent and tree and not in_use and name not in known:
        tell(f"no project had the id {one_line(name, 100)}; for this one, {current}, leave projectId out")
    return name


def _is_short_for(name: str, project_id: str) -> bool:
    spelled = checkouts.remote_id(name, "") if ":" in name[2:] else name.strip("/").removesuffix(".git")
    whole = project_id if "/" in project_id else project_id.rpartition("@")[0]
    return f"/{whole}".casefold().endswith(f"/{spelled}".casefold())
