"""What each conversation has been shown, so that nothing is injected twice."""

from __future__ import annotations

import apsw

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

_MOST_SHOWN = 2000


class Progress(Struct):
    briefed: bool = False
    shown: tuple[int, ...] = ()
    deferred: bool = False
    """The host could not inject at some moment, so the next event that can must make up for it."""
    unanswered_id: int | None = None
    """The prompt that came at that moment."""


def load(store: Store, session_id: str) -> Progress:
    sql = "SELECT briefed, jsonb(shown), deferred, unanswered_id FROM conversations WHERE session_id = ?"
    for briefed, shown, deferred, unanswered_id in store.rows(sql, (session_id,)):
        return Progress(
            briefed=bool(briefed),
            shown=tuple(apsw.jsonb_decode(shown)),
            deferred=bool(deferred),
            unanswered_id=unanswered_id,
        )
    return Progress()


def save(store: Store, session_id: str, progress: Progress) -> None:
    shown = progress.shown[-_MOST_SHOWN:]
    store.run(
        "REPLACE INTO conversations VALUES (?, ?, json(?), ?, ?, ?)",
        (session_id, progress.briefed, shown, progress.deferred, progress.unanswered_id, store.now()),
    )
