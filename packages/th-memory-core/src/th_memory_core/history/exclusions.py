"""The projects and sessions that the user keeps out of the log, from hooks and from backfill alike."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store


def projects(store: Store) -> list[str]:
    return store.column("SELECT project_id FROM excluded_projects ORDER BY project_id")


def covers_project(store: Store, project_id: str | None) -> bool:
    """A project stays out when it gains a remote, and so a new id."""
    sql = """SELECT 1 FROM excluded_projects WHERE project_id = ?1
        OR project_id IN (SELECT former_id FROM former_projects WHERE project_id = ?1)"""
    return bool(store.value(sql, (project_id,)))


def covers_session(store: Store, session_id: str | None) -> bool:
    return bool(store.value("SELECT 1 FROM excluded_sessions WHERE session_id = ?", (session_id,)))


def add_session(store: Store, session_id: str) -> None:
    store.run("INSERT OR IGNORE INTO excluded_sessions (session_id) VALUES (?)", (session_id,))


def add_project(store: Store, project_id: str) -> None:
    store.run("INSERT OR IGNORE INTO excluded_projects (project_id) VALUES (?)", (project_id,))


def remove_project(store: Store, project_id: str) -> bool:
    sql = """DELETE FROM excluded_projects WHERE project_id = ?1
        OR project_id IN (SELECT former_id FROM former_projects WHERE project_id = ?1)"""
    return bool(store.run(sql, (project_id,)))
