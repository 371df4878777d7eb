"""Which project a folder is: the tables `checkouts` and `former_projects`, which follow a project to a new id."""

from __future__ import annotations

from th_memory_core import settings
from th_memory_core.repository import checkouts
from th_memory_core.repository.checkouts import Checkout, find_checkout
from th_memory_core.text.cleaning import sanitize_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store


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


def identify(store: Store, checkout: Checkout) -> Checkout:
    """Correct the id of a checkout with an unusual config, by the answer that git gave before or gives now."""
    if checkout.unusual_config is None:
        return checkout
    with store.reading():
        sql = "SELECT project_id FROM checkouts WHERE fingerprint = ? AND unusual_config = ?"
        project_id = store.value(sql, (checkout.fingerprint, checkout.unusual_config))
    if not project_id:
        from th_memory_core.repository import remotes

        project_id = sanitize_name(remotes.project_id(checkout.git_folder) or checkout.project_id)
    return checkout.replace(project_id=project_id, former_id=checkout.project_id)


def is_noted(store: Store, checkout: Checkout) -> bool:
    sql = "SELECT 1 FROM checkouts WHERE fingerprint = ? AND project_id = ? AND unusual_config IS ?"
    known = (checkout.fingerprint, checkout.project_id, checkout.unusual_config)
    return not checkout.fingerprint or bool(store.value(sql, known))


def note_checkout(store: Store, checkout: Checkout) -> None:
    """Record the checkout's project id. If it had another, even before `git init`, those memories stay visible."""
    if is_noted(store, checkout):
        return
    before_git = checkouts.folder_fingerprint(checkouts.main_tree(checkout.git_folder))
    sql = "DELETE FROM checkouts WHERE fingerprint IN (?, ?) RETURNING project_id"
    for former_id in {*store.column(sql, (checkout.fingerprint, before_git)), checkout.former_id}:
        if former_id is not None and former_id != checkout.project_id:
            add_former_id(store, checkout.project_id, former_id)
    store.run(
        "INSERT INTO checkouts (fingerprint, project_id, unusual_config) VALUES (?, ?, ?)",
        (checkout.fingerprint, checkout.project_id, checkout.unusual_config),
    )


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
    return removed + store.run(
        "DELETE FROM former_projects WHERE project_id IN (SELECT value FROM json_each(?))", (ids,)
    )
