"""The steps of a hook, in their order: record, learn, select, save state. Each copes with a busy or missing store."""

from __future__ import annotations

from contextlib import suppress

from th_memory_core import settings
from th_memory_core.capture import sessions
from th_memory_core.capture.sessions import SessionState
from th_memory_core.domain import interactions, rendering, scopes, spool
from th_memory_core.errors import StoreUnavailableError
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.context import HookContext
    from th_memory_core.domain.interactions import Interaction
    from th_memory_core.schema.store import Store

_SPOOLED_PER_RUN = 200
_PROMPTS_LEARNED_PER_BRIEFING = 400
_SECOND_WAIT_S = 0.2


class Selection(Struct):
    text: str = ""
    state: SessionState | None = None
    """The session's state once the text is injected, if that differs."""
    used: tuple[int, ...] = ()
    """The memories that were chosen because they matched."""


def record(hook: HookContext, interaction: Interaction | None = None) -> int | None:
    """Note that the hook ran, and store the interaction or else spool it. Returns its id, if it has one yet."""
    interaction = interaction if settings.capture_is_on() else None
    if store := hook.store:
        with suppress(StoreUnavailableError), spool.writing(store, _SPOOLED_PER_RUN):
            if hook.checkout:
                scopes.note_checkout(store, hook.checkout)
            new_id = interactions.add(store, interaction) if interaction else None
            _note_run(store, hook.host, wrote=new_id is not None)
            return new_id
    if interaction:
        spool.leave(hook.store_path, interaction, unanswered=store is None)
    return None


def note_prompt(hook: HookContext) -> None:
    if store := hook.store:
        with suppress(StoreUnavailableError), store.busy_timeout(_SECOND_WAIT_S), store.writing():
            sessions.note_prompt(store, hook.session_id, hook.host, hook.project_id, interactions.label(hook.directory))


def load_state(hook: HookContext) -> SessionState:
    if not hook.store:
        return SessionState()
    with hook.store.reading():
        return sessions.load(hook.store, hook.session_id)


def learn(hook: HookContext) -> None:
    """Before a briefing, since the last session may have been killed before it could start distill."""
    if not (store := hook.store):
        return
    with store.reading():
        pending = store.value("SELECT 1 FROM interactions WHERE NOT learned LIMIT 1")
    if pending:
        from th_memory_core.distill.learning import learn_pending

        with suppress(StoreUnavailableError), store.busy_timeout(_SECOND_WAIT_S), store.writing():
            learn_pending(store, _PROMPTS_LEARNED_PER_BRIEFING)


def select(
    hook: HookContext, state: SessionState, *, brief: bool, prompt: str = "", failure: tuple[str, str] | None = None
) -> Selection:
    """Choose what to inject. `failure` is a command and its error."""
    store = hook.store
    if not store or not (brief or prompt or failure or state.deferred):
        return Selection()

    from th_memory_core.recall import injection

    with store.reading():
        read_filter = scopes.filter_for(store, scopes.ScopeKey(project_id=hook.project_id, session_id=hook.session_id))
        if not prompt and state.unanswered_id:
            prompt = store.value("SELECT content FROM interactions WHERE id = ?", (state.unanswered_id,)) or ""
        chosen = injection.compose(store, read_filter, state.shown, brief=brief, prompt=prompt, failure=failure)
    after = SessionState(briefed=state.briefed or brief, shown=(*state.shown, *chosen.shown))
    text = rendering.wrap(chosen.lines) if chosen.lines else ""
    return Selection(text=text, state=after if after != state else None, used=tuple(chosen.used))


def save_state(hook: HookContext, state: SessionState | None, used: tuple[int, ...] = ()) -> None:
    """If the store is busy, something may be shown twice, which is better than keeping the user waiting."""
    if not (state and (store := hook.store)):
        return
    with suppress(StoreUnavailableError), store.busy_timeout(_SECOND_WAIT_S), store.writing():
        sessions.save(store, hook.session_id, state)
        if used:
            from th_memory_core.lifecycle.ageing import mark_used

            mark_used(store, list(used))


def _note_run(store: Store, host: str, *, wrote: bool) -> None:
    store.run(
        """INSERT INTO hook_runs (host, last_run, last_write) VALUES (:host, :now, iif(:wrote, :now, NULL))
        ON CONFLICT DO UPDATE SET last_run = :now, last_write = iif(:wrote, :now, last_write)""",
        {"host": host, "now": store.now(), "wrote": wrote},
    )
