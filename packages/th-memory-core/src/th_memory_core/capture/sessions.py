"""What each session has been shown, so that nothing is injected twice."""

from __future__ import annotations

import apsw

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

_MAX_SHOWN = 2000


class SessionState(Struct):
    briefed: bool = False
    shown: tuple[int, ...] = ()
    deferred: bool = False
    """The host could not inject at some moment, so the next event that can must make up for it."""
    unanswered_id: int | None = None
    """The prompt that came at that moment."""


def load(store: Store, session_id: str) -> SessionState:
    sql = "SELECT briefed, jsonb(shown), deferred, unanswered_id FROM sessions WHERE session_id = ?"
    for briefed, shown, deferred, unanswered_id in store.rows(sql, (session_id,)):
        return SessionState(
            briefed=bool(briefed),
            shown=tuple(apsw.jsonb_decode(shown)),
            deferred=bool(deferred),
            unanswered_id=unanswered_id,
        )
    return SessionState()


def save(store: Store, session_id: str, state: SessionState) -> None:
    shown = state.shown[-_MAX_SHOWN:]
    store.run(
        """INSERT INTO sessions (session_id, briefed, shown, deferred, unanswered_id, updated_at)
        VALUES (?1, ?2, json(?3), ?4, ?5, ?6)
        ON CONFLICT DO UPDATE SET briefed = ?2, shown = json(?3), deferred = ?4, unanswered_id = ?5, updated_at = ?6""",
        (session_id, state.briefed, shown, state.deferred, state.unanswered_id, store.now()),
    )


def note_prompt(store: Store, session_id: str, host: str, project_id: str | None, directory: str | None) -> None:
    """A save by the agent finds its session by these."""
    store.run(
        """INSERT INTO sessions
            (session_id, briefed, shown, deferred, host, project_id, directory, prompted_at, updated_at)
        VALUES (?1, false, '[]', false, ?2, ?3, ?4, ?5, ?5)
        ON CONFLICT DO UPDATE SET host = ?2, project_id = ?3, directory = ?4, prompted_at = ?5, updated_at = ?5""",
        (session_id, host, project_id, directory, store.now()),
    )
