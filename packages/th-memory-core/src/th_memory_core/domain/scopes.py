"""Who sees which memories, and where a new one belongs."""

from __future__ import annotations

import os

from th_memory_core import settings
from th_memory_core.domain.repositories import Checkout, find_checkout
from th_memory_core.errors import InvalidInputError
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

GLOBAL = "GLOBAL"


def current(alias: str) -> str:
    """SQL for "this memory holds at :at"."""
    return f"""({alias}.status != 'archived' AND {alias}.valid_from <= :at
        AND ({alias}.valid_until IS NULL OR {alias}.valid_until > :at))"""


# SQL conditions on a memory `m` or an interaction `i`. `View.bindings` supplies their parameters.
IN_SCOPE = "(:owners IS NULL OR m.owner IN (SELECT value FROM json_each(:owners)))"
_HIDDEN_BY_NARROWER_SCOPE = f"""EXISTS (
    SELECT 1 FROM memories n, json_each(:owners) theirs, json_each(:owners) mine
    WHERE n.slot = m.slot AND n.owner = theirs.value AND m.owner = mine.value AND theirs.key < mine.key
        AND {current("n")})"""
HOLDS = f"(:at IS NULL OR {current('m')} AND (m.slot IS NULL OR NOT {_HIDDEN_BY_NARROWER_SCOPE}))"
VISIBLE = f"({IN_SCOPE} AND (:status IS NULL OR m.status = :status) AND {HOLDS})"
INTERACTION_IN_SCOPE = """(:owners IS NULL OR i.project_id IS NULL
    OR 'PROJECT:' || i.project_id IN (SELECT value FROM json_each(:owners)))"""


class View(Struct):
    """What one caller sees at one moment."""

    owners: tuple[str, ...] | None
    """The scopes seen, narrowest first, or None for all of them."""
    at: str | None
    """The moment at which a memory must hold, or None to see all history."""
    status: str | None = None

    def bindings(self, **more: object) -> dict[str, object]:
        return {"owners": self.owners, "at": self.at, "status": self.status, **more}


class Place(Struct):
    """Where a memory belongs."""

    project_id: str | None = None
    session_id: str | None = None
    user_id: str | None = None

    @property
    def scope(self) -> str:
        return "SESSION" if self.session_id else "PROJECT" if self.project_id else "USER" if self.user_id else GLOBAL

    @property
    def owner(self) -> str:
        owner_id = self.session_id or self.project_id or self.user_id
        return f"{self.scope}:{owner_id}" if owner_id else GLOBAL


def view_from(store: Store, place: Place) -> View:
    """Return what someone in `place` sees now: their session, project and user, and what is global."""
    projects = [place.project_id, *former_projects(store, place.project_id)] if place.project_id else []
    owners = [f"SESSION:{place.session_id}"] if place.session_id else []
    owners += [f"PROJECT:{project}" for project in projects]
    owners += [f"USER:{place.user_id}"] if place.user_id else []
    return View(owners=(*owners, GLOBAL), at=store.now())


def same_scope(store: Store, place: Place) -> list[str]:
    """Return the owners that are this place: a project is also what it was called before."""
    formers = former_projects(store, place.project_id) if place.project_id and place.scope == "PROJECT" else []
    return [place.owner, *(Place(project_id=former).owner for former in formers)]


def place_for(named: Place, scope: str | None, current_project: str | None, *, global_by_default: bool) -> Place:
    """Decide where a write goes: `scope` wins, then the ids that the caller named, then the kind's default."""
    if scope == "global":
        return Place()
    if scope == "project":
        if not (named.project_id or current_project):
            raise InvalidInputError("`scope` is project, but this is no git repository; pass `project_id`")
        return Place(project_id=named.project_id or current_project, user_id=named.user_id)
    if named.scope != GLOBAL:
        return named
    return Place() if global_by_default else Place(project_id=current_project)


def locate(directory: str | None) -> Checkout | None:
    """Find the project that `directory` belongs to. MEMORY_PROJECT overrides it."""
    override = settings.project_override()
    checkout = Checkout(project_id=override, fingerprint="") if override else directory and find_checkout(directory)
    return checkout.replace(project_id=storable(checkout.project_id)) if checkout else None


def named_project(project_id: str | None) -> str | None:
    """Agents often name a project by its folder, which is then the repository there."""
    checkout = (
        find_checkout(project_id) if project_id and os.path.isabs(project_id) and os.path.isdir(project_id) else None
    )
    return storable(checkout.project_id) if checkout else project_id


def is_noted(store: Store, checkout: Checkout) -> bool:
    return not checkout.fingerprint or _noted_project(store, checkout) == checkout.project_id


def note_checkout(store: Store, checkout: Checkout) -> None:
    """Record the checkout's project id. If it had another, the memories under that one stay visible."""
    if is_noted(store, checkout):
        return
    if former_id := _noted_project(store, checkout):
        store.run("INSERT OR IGNORE INTO former_projects VALUES (?, ?)", (checkout.project_id, former_id))
    store.run("REPLACE INTO checkouts VALUES (?, ?)", (checkout.fingerprint, checkout.project_id))


def former_projects(store: Store, project_id: str) -> list[str]:
    return store.column(
        """WITH RECURSIVE known (id) AS (
            VALUES (?1) UNION SELECT former_id FROM former_projects JOIN known ON project_id = known.id)
        SELECT id FROM known WHERE id != ?1""",
        (project_id,),
    )


def own_former_projects(store: Store, project_id: str) -> list[str]:
    """Leave out the ids that a checkout of another project still goes by, as a template does for its offspring."""
    in_use = set(store.column("SELECT project_id FROM checkouts"))
    return [former for former in former_projects(store, project_id) if former not in in_use]


def _noted_project(store: Store, checkout: Checkout) -> str | None:
    noted: str | None = store.value("SELECT project_id FROM checkouts WHERE fingerprint = ?", (checkout.fingerprint,))
    return noted
