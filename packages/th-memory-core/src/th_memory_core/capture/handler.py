"""One run of a hook: store its event, then work out what to inject."""

from __future__ import annotations

import time

from th_memory_core import settings, times
from th_memory_core.capture import sessions
from th_memory_core.capture.sessions import SessionState
from th_memory_core.domain import interactions, rendering, scopes, spool
from th_memory_core.domain.interactions import Interaction
from th_memory_core.errors import StoreUnavailableError
from th_memory_core.startup.opening import open_store
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self

    from th_memory_core.schema.store import Store

_SPOOLED_PER_VISIT = 200
_PROMPTS_LEARNED_PER_BRIEFING = 400
_SECOND_WAIT_S = 0.2


class Session(Struct):
    host: str
    session_id: str
    directory: str | None = None
    store_path: str | None = None


class HookHandler:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._session_id = interactions.label(session.session_id) or ""
        self._path = settings.store_path(session.store_path)
        self._checkout = scopes.locate(session.directory)
        self._project_id = self._checkout.project_id if self._checkout else None
        self._progress = SessionState()
        self._brief = False
        self._store: Store | None
        try:
            self._store = open_store(self._path, for_hook=True)
        except StoreUnavailableError:
            self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._store:
            self._store.close()

    def event(self, kind: str, content: str, *, tool: str | None = None, event_id: str | None) -> Interaction | None:
        return interactions.sanitized(
            Interaction(
                at=times.stamp(time.time()),
                kind=kind,
                content=content,
                host=self._session.host,
                session_id=self._session_id,
                project_id=self._project_id,
                directory=self._session.directory,
                tool=tool,
                event_id=event_id,
            )
        )

    def begin(self, event: Interaction | None = None, *, afresh: bool = False, brief: bool = False) -> int | None:
        """Store the event and return its id. `brief` offers the briefing; one that was deferred is owed anyway."""
        event = event if settings.capture_is_on() else None
        if self._store:
            with self._store.reading():
                self._progress = SessionState() if afresh else sessions.load(self._store, self._session_id)
            self._brief = not self._progress.briefed and (brief or self._progress.deferred)
            try:
                return self._write(self._store, event)
            except StoreUnavailableError:
                pass
        if event:
            spool.leave(self._path, event)
        return None

    def defer(self, prompt_id: int | None = None) -> str:
        self._save(self._progress.replace(deferred=True, unanswered_id=prompt_id), [])
        return ""

    def reply(self, *, prompt: str = "", failure: tuple[str, str] | None = None, remember: bool = True) -> str:
        store, progress = self._store, self._progress
        if not store or not (self._brief or prompt or failure or progress.deferred):
            return ""

        from th_memory_core.recall import injection

        with store.reading():
            read_filter = scopes.filter_for(
                store, scopes.ScopeKey(project_id=self._project_id, session_id=self._session_id)
            )
            if not prompt and progress.unanswered_id:
                prompt = store.value("SELECT content FROM interactions WHERE id = ?", (progress.unanswered_id,)) or ""
            chosen = injection.compose(
                store, read_filter, progress.shown, brief=self._brief, prompt=prompt, failure=failure
            )
        if remember and (chosen.shown or self._brief or progress.deferred):
            shown = (*progress.shown, *chosen.shown)
            self._save(SessionState(briefed=progress.briefed or self._brief, shown=shown), chosen.used)
        return rendering.wrap(chosen.lines) if chosen.lines else ""

    def distill_if_overdue(self) -> None:
        """Some hosts never send an end event, and their logs must be pruned too."""
        if not self._store:
            return
        with self._store.reading():
            since = self._store.option("distilled_at") or self._store.value("SELECT min(at) FROM interactions")
        if since and since < times.stamp(time.time() - times.DAY_S):
            from th_memory_core.capture.background import start_detached

            start_detached(self._path)

    def _write(self, store: Store, event: Interaction | None) -> int | None:
        with spool.writing(store, _SPOOLED_PER_VISIT):
            if self._checkout:
                scopes.note_checkout(store, self._checkout)
            # The last conversation may have been killed before it could start distill.
            if self._brief and store.value("SELECT 1 FROM interactions WHERE NOT learned LIMIT 1"):
                from th_memory_core.distill.learning import learn_pending

                learn_pending(store, _PROMPTS_LEARNED_PER_BRIEFING)
            event_id = interactions.add(store, event) if event else None
            store.run(
                """INSERT INTO hook_runs VALUES (:host, :now, iif(:wrote, :now, NULL))
                ON CONFLICT DO UPDATE SET last_run = :now, last_write = iif(:wrote, :now, last_write)""",
                {"host": self._session.host, "now": store.now(), "wrote": event_id is not None},
            )
            return event_id

    def _save(self, progress: SessionState, used: list[int]) -> None:
        """If the store is busy, something may be shown twice, which is better than keeping the user waiting."""
        if not (store := self._store):
            return
        try:
            with store.busy_timeout(_SECOND_WAIT_S), store.writing():
                sessions.save(store, self._session_id, progress)
                if used:
                    from th_memory_core.lifecycle.ageing import mark_used

                    mark_used(store, used)
        except StoreUnavailableError:
            pass
