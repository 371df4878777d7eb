"""Who sees which memories, and where a new one belongs."""

from __future__ import annotations

from th_memory_core.errors import InvalidInputError
from th_memory_core.settings import TEAM_FOLDER
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

GLOBAL = "GLOBAL"
# `Record.is_followed`, as SQL on a memory `m`. It is the condition of the index `memories_followed`.
FOLLOWED = f"(m.source_file IS NOT NULL AND (m.checkout IS NOT NULL OR m.source_file NOT GLOB '{TEAM_FOLDER}/*'))"


def current(alias: str, past: str = "0") -> str:
    """SQL for "this memory holds at :at", which is in the past only if the SQL `past` says so.

    A start or an end that nobody stated was the present when it was written, even if that clock ran ahead of ours.
    """
    return f"""(({alias}.status != 'archived' OR {past} AND coalesce({alias}.archived_at, '') > :at)
        AND ({alias}.valid_from <= :at OR NOT {past} AND {alias}.valid_from = {alias}.created_at)
        AND ({alias}.valid_until IS NULL OR {alias}.valid_until > :at AND ({past} OR NOT EXISTS (
            SELECT 1 FROM links ended WHERE {alias}.status = 'superseded' AND ended.target_id = {alias}.id
                AND ended.relation = 'supersedes' AND ended.created_at >= {alias}.valid_until))))"""


# SQL conditions on a memory `m` or an interaction `i`. `ReadFilter.bindings` supplies their parameters.
IN_SCOPE = "(:owners IS NULL OR m.owner IN (SELECT value FROM json_each(:owners)))"
# Between a shared memory and the team's copy, which have the same file, a link decides.
_HIDDEN_BY_NARROWER_SCOPE = f"""EXISTS (
    SELECT 1 FROM memories n, json_each(:owners) theirs, json_each(:owners) mine
    WHERE n.slot = m.slot AND n.owner = theirs.value AND m.owner = mine.value AND theirs.key < mine.key
        AND coalesce(n.source_file != m.source_file, true)
        AND {current("n", ":past")})"""
# Followed text stays, for its other rules.
_OVERRIDDEN = f"""EXISTS (
    SELECT 1 FROM links o CROSS JOIN memories n ON n.id = o.source_id
    WHERE o.target_id = m.id AND o.relation = 'overrides' AND n.owner IN (SELECT value FROM json_each(:owners))
        AND (NOT {FOLLOWED} OR n.source_file IS m.source_file)
        AND (NOT :past OR o.created_at <= :at) AND {current("n", ":past")})"""
HOLDS = f"""(:at IS NULL
    OR {current("m", ":past")} AND (m.slot IS NULL OR NOT {_HIDDEN_BY_NARROWER_SCOPE}) AND NOT {_OVERRIDDEN}
        AND (:hidden IS NULL OR m.id NOT IN (SELECT value FROM json_each(:hidden))))"""
VISIBLE = f"({IN_SCOPE} AND (:status IS NULL OR m.status = :status) AND {HOLDS})"
# All others hold now. The first condition is that of the index `memories_with_limits`.
MAY_NOT_HOLD = """SELECT id FROM memories
    WHERE status = 'archived' OR valid_until IS NOT NULL OR valid_from != created_at OR slot IS NOT NULL
    UNION ALL SELECT target_id FROM links WHERE relation = 'overrides'"""
INTERACTION_IN_SCOPE = """(:owners IS NULL OR i.project_id IS NULL
    OR 'PROJECT:' || i.project_id IN (SELECT value FROM json_each(:owners)))"""
# For an exchange, with `ReadFilter.projects`.
IN_PROJECTS = "(:projects IS NULL OR project_id IS NULL OR project_id IN (SELECT value FROM json_each(:projects)))"


class ReadFilter(Struct):
    """What one caller sees at one moment."""

    owners: tuple[str, ...] | None
    """The scopes seen, narrowest first, or None for all of them."""
    at: str | None
    """The moment at which a memory must hold, or None to see all history."""
    status: str | None = None
    now: str = ""
    """When the caller asks."""
    hidden: tuple[int, ...] = ()
    """The sections that only another checkout's copy of a file has."""
    tree: str = ""
    tree_projects: tuple[str, ...] = ()
    """The top of the caller's working tree, if any, and the ids of its project."""

    @property
    def is_past(self) -> bool:
        return self.at is not None and self.at < self.now

    @property
    def projects(self) -> list[str] | None:
        """The ids of the project that is seen, or None for all projects."""
        if self.owners is None:
            return None
        return [owner.removeprefix("PROJECT:") for owner in self.owners if owner.startswith("PROJECT:")]

    def bindings(self, **more: object) -> dict[str, object]:
        hidden = self.hidden if self.owners and self.hidden else None
        return {
            "owners": self.owners,
            "at": self.at,
            "past": self.is_past,
            "status": self.status,
            "hidden": hidden,
            **more,
        }


class ScopeKey(Struct):
    """Where a memory belongs."""

    project_id: str | None = None
    session_id: str | None = None
    user_id: str | None = None
    checkout: str | None = None
    """A working tree of the project, whose team files are memories."""

    @property
    def scope(self) -> str:
        return "SESSION" if self.session_id else "PROJECT" if self.project_id else "USER" if self.user_id else GLOBAL

    @property
    def owner(self) -> str:
        if self.checkout:
            return f"CHECKOUT:{self.checkout}"
        owner_id = self.session_id or self.project_id or self.user_id
        return f"{self.scope}:{owner_id}" if owner_id else GLOBAL


def filter_for(store: Store, scope_key: ScopeKey, tree: str = "") -> ReadFilter:
    """Return what someone in `scope_key` sees now: their session, project, team and user, and what is global."""
    projects = [scope_key.project_id, *former_projects(store, scope_key.project_id)] if scope_key.project_id else []
    owners = [f"SESSION:{scope_key.session_id}"] if scope_key.session_id else []
    owners += [f"PROJECT:{project}" for project in projects]
    owners += [ScopeKey(checkout=scope_key.checkout).owner] if scope_key.checkout else []
    owners += [f"USER:{scope_key.user_id}"] if scope_key.user_id else []
    now = store.now()
    return ReadFilter(owners=(*owners, GLOBAL), at=now, now=now, tree=tree, tree_projects=(*projects,) if tree else ())


def is_visible(store: Store, memory_id: int, read_filter: ReadFilter) -> bool:
    return _meets(store, memory_id, read_filter, VISIBLE)


def is_overridden(store: Store, memory_id: int, read_filter: ReadFilter) -> bool:
    return _meets(store, memory_id, read_filter, _OVERRIDDEN)


def _meets(store: Store, memory_id: int, read_filter: ReadFilter, condition: str) -> bool:
    sql = f"SELECT 1 FROM memories m WHERE m.id = :id AND {condition}"
    return bool(store.value(sql, read_filter.bindings(id=memory_id)))


def same_scope(store: Store, scope_key: ScopeKey) -> list[str]:
    """Return the owners that are this place: a project is also what it was called before."""
    if scope_key.checkout:
        return [scope_key.owner]
    formers = (
        former_projects(store, scope_key.project_id) if scope_key.project_id and scope_key.scope == "PROJECT" else []
    )
    return [scope_key.owner, *(ScopeKey(project_id=former).owner for former in formers)]


def scope_for(named: ScopeKey, scope: str | None, current_project: str | None, *, global_by_default: bool) -> ScopeKey:
    """Decide where a write goes: `scope` wins, then the ids that the caller named, then the kind's default."""
    if scope == "global":
        return ScopeKey()
    if scope == "project":
        if not (named.project_id or current_project):
            raise InvalidInputError("`scope` is project, but this is no project's folder; pass `project_id`")
        return ScopeKey(project_id=named.project_id or current_project, user_id=named.user_id)
    if named.scope != GLOBAL:
        return named
    return ScopeKey() if global_by_default else ScopeKey(project_id=current_project)


def former_projects(store: Store, project_id: str) -> list[str]:
    """A hook asks several times, and a recursive query's temporary tables cost more than this loop."""
    known = [project_id]
    for one in known:
        formers = store.column("SELECT former_id FROM former_projects WHERE project_id = ?", (one,))
        known += [former for former in formers if former not in known]
    return known[1:]


def own_former_projects(store: Store, project_id: str) -> list[str]:
    """Leave out the ids that a checkout of another project still goes by, as a template does for its offspring."""
    formers = former_projects(store, project_id)
    # Also on another machine, where an unrelated repository at the same path once had the same id.
    sql = """SELECT project_id FROM checkouts UNION SELECT former_id FROM former_projects
        WHERE project_id NOT IN (SELECT value FROM json_each(?))"""
    in_use = set(store.column(sql, ([project_id, *formers],)))
    return [former for former in formers if former not in in_use]
