"""Which session a call comes from. Hosts tell their hooks, but not their servers or the commands that agents run."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.history import interactions
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

# An agent may work this long on one prompt.
_TURN_S = 3600
_MAX_TURNS = 5


class Turn(Struct):
    """A session's latest prompt, and the agent's work on it."""

    session_id: str
    host: str | None
    project_id: str | None
    directory: str | None
    prompt: Interaction | None
    """None if it was kept out of the log."""


def active(store: Store, project_id: str | None) -> list[Turn]:
    """Return the turns that a call from this project may belong to, the likeliest first.

    Some hosts start their servers outside any project, so a call from there may belong to any.
    """
    found = store.rows(
        """SELECT session_id, host, project_id, directory, prompted_at FROM sessions
        WHERE prompted_at > :since AND (:project IS NULL OR project_id = :project)
        ORDER BY project_id IS NOT :project, prompted_at DESC LIMIT :most""",
        {"since": times.stamp(store.clock() - _TURN_S), "project": project_id, "most": _MAX_TURNS},
    )
    return [
        Turn(session_id=session, host=host, project_id=project, directory=folder, prompt=_prompt(store, session, at))
        for session, host, project, folder, at in found
    ]


def _prompt(store: Store, session_id: str, prompted_at: str) -> Interaction | None:
    # The hook may note the time after it has logged the prompt and waited for a lock.
    since = times.stamp(times.epoch_s(prompted_at) - 5)
    clauses = "WHERE session_id = ? AND kind = 'prompt' AND +at >= ? ORDER BY id DESC LIMIT 1"
    return next(iter(interactions.select(store, clauses, (session_id, since))), None)
