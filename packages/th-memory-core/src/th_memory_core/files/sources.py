"""The files and folders that this machine follows: their table, their files, and the trust in a team's."""

from __future__ import annotations

import os
import zlib

from th_memory_core.repository.checkouts import folder_id
from th_memory_core.schema import scopes
from th_memory_core.settings import TEAM_FOLDER
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.repository.checkouts import Checkout
    from th_memory_core.schema.store import Store

RULES, NOTES, TEAM = "rules", "notes", "team"
HOST = "host"
"""It stands for all the notes that a host will keep, in any project, and has only the host's name."""
FOLLOWED, OFFERED, STOPPED = "followed", "offered", "stopped"
IMPORTED = "imported"
"""Release 0.2.0 read a file of this name, which has not been found yet."""
UNREAD = "unread"
"""The fingerprint of what may not be read."""
MARKDOWN = (".md", ".mdc", ".markdown", ".cursorrules", ".windsurfrules", ".clinerules")
MAX_FILES = 500
# As for a memory that is saved by a call.
MAX_CUES_CHARACTERS, MAX_PATTERNS = 300, 20
_MAX_FOLDERS = 100


class Source(Struct):
    """A file or a folder. A project's rule file is one source in each checkout that has it."""

    id: int = 0
    path: str
    name: str
    """From the top of the checkout, from `~/`, or absolute: the same in other checkouts and on other machines."""
    kind: str
    state: str = FOLLOWED
    host: str | None = None
    """The one that keeps these notes."""
    heading: str | None = None
    """If set, only what stands under it is taken."""
    directory: str | None = None
    """The checkout that it lies in, or that its notes are about."""
    project_id: str | None = None
    user_id: str | None = None
    trusted: bool = True
    fingerprint: str | None = None
    problems: str | None = None
    """A line for each file or part that could not be taken. They quote no text."""
    notice: str | None = None
    """What the user has not been told yet."""

    @property
    def is_in_checkout(self) -> bool:
        return not (self.name.startswith("~/") or os.path.isabs(self.name))

    @property
    def scope_key(self) -> scopes.ScopeKey:
        checkout = folder_id(os.path.dirname(self.path)) if self.kind == TEAM else None
        return scopes.ScopeKey(project_id=self.project_id, user_id=self.user_id, checkout=checkout)


class Place(Struct):
    """Where a conversation or a command runs."""

    top: str | None
    project_id: str | None
    is_repository: bool = False
    started_in: str = ""
    """The folder in which the host was started, if that is known."""

    def path_of(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.top or "", os.path.expanduser(name)))

    @property
    def team(self) -> Source:
        return Source(path=self.path_of(TEAM_FOLDER), name=TEAM_FOLDER, kind=TEAM, project_id=self.project_id)


def place_of(top: str | None, checkout: Checkout | None) -> Place:
    is_repository = bool(top and checkout and checkout.is_repository)
    return Place(top=top, project_id=checkout.project_id if checkout else None, is_repository=is_repository)


def team_checkout(store: Store, place: Place) -> str | None:
    """Return the checkout whose team files are memories in `place`, if it has some that are trusted."""
    if not (place.is_repository and os.path.lexists(place.team.path)):
        return None
    with store.reading():
        return place.team.scope_key.checkout if is_trusted(store, place.project_id) else None


def at(store: Store, place: Place) -> list[Source]:
    """Return the global sources and the project's, without the team folders of its other checkouts."""
    condition = "iif(kind = ?, path = ?, project_id IS NULL OR project_id IN (SELECT value FROM json_each(?)))"
    found = select(store, condition, (TEAM, place.team.path, ids_of(store, place.project_id)))
    # Another repository may have been cloned where one was.
    return [source.replace(project_id=place.project_id) if source.kind == TEAM else source for source in found]


def select(store: Store, condition: str, bindings: tuple[object, ...] = ()) -> list[Source]:
    columns = list(Source.__annotations__)
    rows = store.rows(f"SELECT {', '.join(columns)} FROM followed_files WHERE {condition} ORDER BY id", bindings)
    return [Source(**dict(zip(columns, row, strict=True))) for row in rows]


def stored(store: Store, source: Source) -> Source | None:
    """One file may be followed for several projects."""
    projects = ids_of(store, source.project_id)
    same = select(store, "path = ? AND kind = ?", (source.path, source.kind))
    return next((old for old in same if old.project_id in projects or old.kind == TEAM), None)


def save(store: Store, source: Source) -> Source:
    values = {**vars(source), "id": source.id or None}
    names = ", ".join(values)
    sql = f"""INSERT INTO followed_files ({names}) VALUES ({", ".join("?" * len(values))})
        ON CONFLICT (id) DO UPDATE SET ({names}) = ({", ".join(f"excluded.{name}" for name in values)}) RETURNING id"""
    return source.replace(id=store.value(sql, tuple(values.values())))


def read_filter(store: Store, place: Place, scope_key: scopes.ScopeKey) -> scopes.ReadFilter:
    """Return what is seen in `place`: also its team's memories, and of a followed file only what this copy says."""
    tree = place.top or "" if place.is_repository else ""
    seen = scopes.filter_for(store, scope_key.replace(checkout=team_checkout(store, place)), tree)
    copies = "SELECT name FROM followed_files WHERE directory = ? AND (kind, state) = ('rules', 'followed')"
    if not (names := store.column(copies, (place.top,))):
        return seen
    hidden = store.column(
        f"""SELECT m.id FROM json_each(:owners) seen CROSS JOIN memories m INDEXED BY memories_followed
        WHERE m.owner = seen.value AND {scopes.FOLLOWED} AND m.status != 'superseded'
            AND NOT EXISTS (SELECT 1 FROM followed_sections JOIN followed_files f ON f.id = file_id
                WHERE memory_id = m.id AND coalesce(directory, :top) = :top)
            AND EXISTS (SELECT 1 FROM json_each(:names) WHERE instr(m.source_file || '/', value || '/') = 1)""",
        {"owners": seen.owners, "top": place.top, "names": names},
    )
    return seen.replace(hidden=tuple(hidden))


def stop_again(store: Store, stopped: list[Source]) -> None:
    """A backup may be from before the user stopped these."""
    for source in stopped:
        old = stored(store, source)
        save(store, source.replace(id=old.id if old else 0))


def delete(store: Store, gone: list[Source]) -> None:
    store.run("DELETE FROM followed_files WHERE id IN (SELECT value FROM json_each(?))", ([one.id for one in gone],))


def memory_ids(store: Store, among: list[Source]) -> set[int]:
    sql = "SELECT memory_id FROM followed_sections WHERE file_id IN (SELECT value FROM json_each(?))"
    return set(store.column(sql, ([source.id for source in among],))) if among else set()


def files_of(source: Source) -> list[str]:
    """List up to one file past the limit. Raises OSError if a folder is there and cannot be read."""
    if source.kind == TEAM and os.path.islink(source.path):
        raise OSError(0, "it is a symbolic link")  # It could lead anywhere.
    if not os.path.isdir(source.path):
        return [source.path] * os.path.lexists(source.path)
    found, folders = [], [source.path]
    for folder in folders:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
        for entry in entries:
            if source.kind == TEAM:
                found += [entry.path] * (entry.name.lower() != "readme.md")
            elif entry.is_dir(follow_symlinks=False):
                folders += [entry.path] * (len(folders) < _MAX_FOLDERS)
            elif entry.name.lower().endswith(MARKDOWN):
                found.append(entry.path)
    return sorted(found)[: MAX_FILES + 1]


def fingerprint(store: Store, source: Source) -> str:
    """Return a text that changes whenever the memories may have to."""
    if not may_be_read(store, source):
        return UNREAD
    seen: list[object] = [source.project_id]
    try:
        for path in files_of(source):
            status = os.stat(path, follow_symlinks=source.kind != TEAM and os.path.exists(path))
            seen.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        seen.append(error.errno)
    return f"{len(seen)}:{zlib.crc32(ascii(seen).encode())}"


def may_be_read(store: Store, source: Source) -> bool:
    """Notes tell of conversations, so they are kept out wherever those are."""
    if source.kind == NOTES:
        from th_memory_core import settings
        from th_memory_core.history import exclusions

        # A project that was once at the same path has left its notes in the same folder.
        projects = {source.project_id, *(old.project_id for old in select(store, "path = ?", (source.path,)))}
        return settings.capture_is_on() and not any(exclusions.covers_project(store, one) for one in projects)
    return source.kind != TEAM or is_trusted(store, source.project_id)


def name_of(path: str, tree: str | None = None) -> str:
    from th_memory_core.repository import path_patterns

    if tree and (inside := path_patterns.relative(path, tree)):
        return inside
    at_home = path_patterns.relative(path, os.path.expanduser("~"))
    return f"~/{at_home}" if at_home else path


def has_notices(store: Store, place: Place) -> bool:
    """Every event asks, and the first test is far cheaper."""
    anywhere = store.value("SELECT 1 FROM followed_files WHERE notice IS NOT NULL")
    return bool(anywhere) and any(source.notice for source in at(store, place))


def take_notices(store: Store, place: Place) -> list[str]:
    """Return, once, what the user should hear of the files here. Needs the write lock."""
    waiting = [source for source in at(store, place) if source.notice]
    for source in waiting:
        save(store, source.replace(notice=None))
    return [source.notice for source in waiting if source.notice]


def is_trusted(store: Store, project_id: str | None) -> bool:
    sql = "SELECT 1 FROM trusted_projects WHERE project_id IN (SELECT value FROM json_each(?))"
    return bool(store.value(sql, (ids_of(store, project_id),)))


def trust(store: Store, project_id: str | None) -> None:
    store.run("INSERT OR IGNORE INTO trusted_projects (project_id, at) VALUES (?, ?)", (project_id, store.now()))


def keep_trust_in_only(store: Store, project_ids: list[str]) -> None:
    store.run("DELETE FROM trusted_projects WHERE project_id NOT IN (SELECT value FROM json_each(?))", (project_ids,))


def delete_of_projects(store: Store, ids: list[str], kind: str | None = None) -> int:
    """End the trust in these projects, and the following of their files."""
    of_projects = "project_id IN (SELECT value FROM json_each(?1))"
    removed = store.run(f"DELETE FROM trusted_projects WHERE {of_projects}", (ids,))
    return removed + store.run(
        f"DELETE FROM followed_files WHERE {of_projects} AND kind = coalesce(?2, kind)", (ids, kind)
    )


def ids_of(store: Store, project_id: str | None) -> list[str | None]:
    return [project_id, *(scopes.former_projects(store, project_id) if project_id else ())]
