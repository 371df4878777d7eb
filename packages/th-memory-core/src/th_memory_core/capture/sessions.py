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
        """REPLACE INTO sessions (session_id, briefed, shown, deferred, unanswered_id, updated_at)
        VALUES (?, ?, json(?), ?, ?, ?)""",
        (session_id, state.briefed, shown, state.deferred, state.unanswered_id, store.now()),
    )
