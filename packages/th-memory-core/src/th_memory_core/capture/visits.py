"""One run of a hook: store its event, then work out what to inject."""

from __future__ import annotations

import time

from th_memory_core import settings, times
from th_memory_core.capture import conversations
from th_memory_core.capture.conversations import Progress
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


class Conversation(Struct):
    host: str
    session_id: str
    directory: str | None = None
    store_path: str | None = None


class Visit:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._session_id = interactions.label(conversation.session_id) or ""
        self._path = settings.store_path(conversation.store_path)
        self._checkout = scopes.locate(conversation.directory)
        self._project_id = self._checkout.project_id if self._checkout else None
        self._progress = Progress()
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
        return interactions.prepared(
            Interaction(
                at=times.stamp(time.time()),
                kind=kind,
                content=content,
                host=self._conversation.host,
                session_id=self._session_id,
                project_id=self._project_id,
                directory=self._conversation.directory,
                tool=tool,
                event_id=event_id,
            )
        )

    def begin(self, event: Interaction | None = None, *, afresh: bool = False, brief: bool = False) -> int | None:
        """Store the event and return its id. `brief` offers the briefing; one that was deferred is owed anyway."""
        event = event if settings.capture_is_on() else None
        if self._store:
            with self._store.reading():
                self._progress = Progress() if afresh else conversations.load(self._store, self._session_id)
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

        from th_memory_core.recall import reminders

        with store.reading():
            view = scopes.view_from(store, scopes.Place(project_id=self._project_id, session_id=self._session_id))
            if not prompt and progress.unanswered_id:
                prompt = store.value("SELECT content FROM interactions WHERE id = ?", (progress.unanswered_id,)) or ""
            injection = reminders.compose(
                store, view, progress.shown, brief=self._brief, prompt=prompt, failure=failure
            )
        if remember and (injection.shown or self._brief or progress.deferred):
            shown = (*progress.shown, *injection.shown)
            self._save(Progress(briefed=progress.briefed or self._brief, shown=shown), injection.used)
        return rendering.wrap(injection.lines) if injection.lines else ""

    def distill_if_overdue(self) -> None:
        """Some hosts never send an end event, and their logs must be pruned too."""
        if not self._store:
            return
        with self._store.reading():
            since = self._store.option("distilled_at") or self._store.value("SELECT min(at) FROM interactions")
        if since and since < times.stamp(time.time() - times.DAY_S):
            from th_memory_core.capture.detaching import start_detached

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
                {"host": self._conversation.host, "now": store.now(), "wrote": event_id is not None},
            )
            return event_id

    def _save(self, progress: Progress, used: list[int]) -> None:
        """If the store is busy, something may be shown twice, which is better than keeping the user waiting."""
        if not (store := self._store):
            return
        try:
            with store.waiting_at_most(_SECOND_WAIT_S), store.writing():
                conversations.save(store, self._session_id, progress)
                if used:
                    from th_memory_core.lifecycle.ageing import mark_used

                    mark_used(store, used)
        except StoreUnavailableError:
            pass
