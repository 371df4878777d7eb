"""Which project a folder is: the tables `checkouts` and `former_projects`, which follow a project to a new id."""

from __future__ import annotations

from th_memory_core import settings
from th_memory_core.repository import checkouts
from th_memory_core.repository.checkouts import Checkout, find_checkout
from th_memory_core.text.cleaning import sanitize_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

_ARRIVED = "arrived_by_sync "
_LAST_AT = "last_project_at "


def project_folder(root: str | None, directory: str | None) -> str | None:
    """The host's `root` wins, unless the agent works in a repository that it merely holds, or in a worktree of it."""
    if not (root and directory) or root == directory:
        return root or directory
    hosts, agents = find_checkout(root), find_checkout(directory)
    return directory if agents and (not hosts or hosts == agents) else root


def locate(directory: str | None) -> Checkout | None:
    """Find the repository, or else the plain folder, that `directory` belongs to. MEMORY_PROJECT overrides it."""
    if override := settings.project_override():
        return Checkout(project_id=sanitize_name(override), fingerprint="")
    checkout = directory and (find_checkout(directory) or checkouts.plain_folder(directory))
    return checkout.replace(project_id=sanitize_name(checkout.project_id)) if checkout else None


def identify(store: Store | None, checkout: Checkout) -> Checkout:
    """Correct the id of a checkout that only git can name, by the answer that git gave before or gives now."""
    if checkout.unusual_config is None:
        return checkout
    if store is None:
        return _as_git_names(checkout)
    with store.reading():
        sql = "SELECT project_id, unusual_config FROM checkouts WHERE fingerprint = ?"
        known_id, asked = next(iter(store.rows(sql, (checkout.fingerprint,))), (None, None))
        last_here = store.option(_place(checkout) or "")
        guess_holds = not checkout.lone_git_folder or _holds_own_work(store, checkout.project_id)
    found = checkout.replace(project_id=known_id) if asked == checkout.unusual_config else _as_git_names(checkout)
    found = found.replace(former_id=checkout.project_id if guess_holds else None)
    if not checkout.lone_git_folder or store.db.in_transaction:
        return found
    # Such an id changes at the first commit. Until the store knows that, its memories and guards are under the last.
    if (earlier_id := known_id or last_here or found.former_id) and not _is_known(store, found):
        store.write_if_free(lambda: note_checkout(store, found))
        if not _is_known(store, found):
            return found.replace(project_id=earlier_id, fingerprint="")
    return found


def _as_git_names(checkout: Checkout) -> Checkout:
    from th_memory_core.repository import remotes

    return checkout.replace(project_id=sanitize_name(remotes.project_id(checkout)))


def _is_known(store: Store, checkout: Checkout) -> bool:
    with store.reading():
        return is_noted(store, checkout)


def _holds_own_work(store: Store, path_id: str) -> bool:
    """Earlier releases named a repository by its path alone. What only sync brought may be about another one."""
    sql = """SELECT EXISTS (SELECT 1 FROM excluded_projects WHERE project_id = ?1)
        OR EXISTS (SELECT 1 FROM memories WHERE owner = 'PROJECT:' || ?1)
            AND NOT EXISTS (SELECT 1 FROM options WHERE name = ?2)"""
    return bool(store.value(sql, (path_id, _ARRIVED + path_id)))


def note_arrivals(store: Store, project_ids: set[str]) -> None:
    """Call it before sync stores memories of these projects."""
    for project_id in project_ids:
        if "@" in project_id and not _holds_own_work(store, project_id):
            store.set_option(_ARRIVED + project_id, "")


def last_id(store: Store, checkout: Checkout) -> str | None:
    found: str | None = store.value("SELECT project_id FROM checkouts WHERE fingerprint = ?", (checkout.fingerprint,))
    return found


def is_noted(store: Store, checkout: Checkout) -> bool:
    sql = """SELECT 1 FROM checkouts WHERE fingerprint = ?1 AND project_id = ?2 AND unusual_config IS ?3
        AND (coalesce(?4, ?2) = ?2 OR (?2, ?4) IN (SELECT project_id, former_id FROM former_projects))"""
    known = (checkout.fingerprint, checkout.project_id, checkout.unusual_config, checkout.former_id)
    return not checkout.fingerprint or bool(store.value(sql, known))


def note_checkout(store: Store, checkout: Checkout) -> None:
    """Record the checkout's project id. If it had another, even before `git init`, those memories stay visible."""
    if is_noted(store, checkout):
        return
    before_git = checkouts.folder_fingerprint(checkouts.main_tree(checkout.git_folder))
    sql = "DELETE FROM checkouts WHERE fingerprint IN (?, ?) RETURNING project_id"
    former_ids = {*store.column(sql, (checkout.fingerprint, before_git)), checkout.former_id}
    if place := _place(checkout):
        former_ids.add(store.option(place))
        store.set_option(place, checkout.project_id)
    for former_id in former_ids:
        if former_id is not None and former_id != checkout.project_id:
            add_former_id(store, checkout.project_id, former_id)
    store.run(
        "INSERT INTO checkouts (fingerprint, project_id, unusual_config) VALUES (?, ?, ?)",
        (checkout.fingerprint, checkout.project_id, checkout.unusual_config),
    )


def _place(checkout: Checkout) -> str | None:
    """Without a remote, a folder is one project on this machine, even if its history is deleted and started again."""
    if checkout.lone_git_folder:
        return _LAST_AT + checkouts.folder_fingerprint(checkouts.main_tree(checkout.lone_git_folder))
    return None if checkout.is_repository else _LAST_AT + checkout.fingerprint


def project_ids(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT project_id FROM checkouts")


def add_former_id(store: Store, project_id: str, former_id: str) -> int:
    """Return 1 if it is new."""
    sql = "INSERT OR IGNORE INTO former_projects (project_id, former_id) VALUES (?, ?)"
    return store.run(sql, (project_id, former_id))


def remove_former_id(store: Store, project_id: str, former_id: str) -> None:
    store.run("DELETE FROM former_projects WHERE (project_id, former_id) = (?, ?)", (project_id, former_id))


def delete_of_projects(store: Store, ids: list[str]) -> int:
    removed = store.run("DELETE FROM checkouts WHERE project_id IN (SELECT value FROM json_each(?))", (ids,))
    for project_id in ids:
        store.set_option(_ARRIVED + project_id, None)
        for place in store.column(
            "SELECT name FROM options WHERE value = ? AND name GLOB ?", (project_id, f"{_LAST_AT}*")
        ):
            store.set_option(place, None)
    return removed + store.run(
        "DELETE FROM former_projects WHERE project_id IN (SELECT value FROM json_each(?))", (ids,)
    )
