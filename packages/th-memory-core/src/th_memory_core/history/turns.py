"""A turn is a session's latest prompt, and the agent's work on it."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.history import interactions
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

# An agent may work this long on one prompt.
TURN_S = 3600
_MAX_TURNS = 5
# The hook may note the time after it has logged the prompt and waited for a lock.
_LOGGED_EARLIER_S = 5


class Turn(Struct):
    session_id: str
    project_id: str | None
    directory: str | None
    prompted_at: str
    is_open: bool
    """The host has not yet reported its end."""


def recent(store: Store, project_id: str | None) -> list[Turn]:
    """Return the turns in this project, or with None in any, the latest first."""
    return _select(
        store,
        f"""prompted_at > :since AND (:project IS NULL OR project_id = :project)
        ORDER BY project_id IS NOT :project, prompted_at DESC LIMIT {_MAX_TURNS}""",
        {"since": times.stamp(store.clock() - TURN_S), "project": project_id},
    )


def latest(store: Store, session_id: str) -> Turn | None:
    return next(
        iter(_select(store, "session_id = :session AND prompted_at IS NOT NULL", {"session": session_id})), None
    )


def prompt_of(store: Store, turn: Turn) -> Interaction | None:
    """Return None if it was kept out of the log."""
    since = times.stamp(times.epoch_s(turn.prompted_at) - _LOGGED_EARLIER_S)
    clauses = "WHERE session_id = ? AND kind = 'prompt' AND +at >= ? ORDER BY id DESC LIMIT 1"
    return next(iter(interactions.select(store, clauses, (turn.session_id, since))), None)


def _select(store: Store, condition: str, bindings: dict[str, str | None]) -> list[Turn]:
    sql = f"SELECT session_id, project_id, directory, prompted_at, in_turn FROM sessions WHERE {condition}"
    return [
        Turn(session_id=session_id, project_id=project_id, directory=directory, prompted_at=at, is_open=bool(is_open))
        for session_id, project_id, directory, at, is_open in store.rows(sql, bindings)
    ]
