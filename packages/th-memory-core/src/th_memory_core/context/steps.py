"""The hook's last steps: select what the agent is told, and save the session's state. Each copes with a busy store."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager, suppress

from th_memory_core.capture.hook_context import SECOND_WAIT_S
from th_memory_core.context.guide import ASKING, for_event
from th_memory_core.errors import StoreError
from th_memory_core.history import hook_activity, interactions, sessions
from th_memory_core.history.sessions import Beliefs, SessionState
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.capture.recorder import Failure
    from th_memory_core.context.occasion import Check
    from th_memory_core.context.updates import Updates
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_MAX_FILES = 50


class Selection(Struct):
    text: str = ""
    state: SessionState | None = None
    """The session's state once the text is injected, if that differs."""
    used: tuple[int, ...] = ()
    """The memories that were chosen because they matched."""
    lessons: int = 0
    """How many of them answer a failure."""
    beliefs: Beliefs | None = None
    """What the text adds to the session's."""
    is_briefing: bool = False


def load_state(hook: HookContext, agent_id: str = "") -> SessionState:
    if not hook.store:
        return SessionState()
    with hook.store.reading():
        return sessions.load(hook.store, sessions.key_of(hook.session_id, agent_id))


def note_seen(hook: HookContext, reply: str, listing: str) -> None:
    """Note what one of our own replies has shown the agent, so that it hears of later changes and not of its own."""
    if not ((store := hook.store) and ("] (" in reply + listing or "id=" in reply)):
        return
    from th_memory_core.context import updates

    with suppress(StoreError):
        with store.reading():
            seen = updates.seen_in(store, hook.read_filter(store), hook.session_id, reply, listing)
        if seen.memories:
            with store.busy_timeout(SECOND_WAIT_S), store.writing():
                sessions.add_beliefs(store, hook.session_id, seen)


def in_worktrees(hook: HookContext, paths: list[str]) -> list[str]:
    if not paths:
        return []
    from th_memory_core.context import places

    return places.in_worktrees(paths[:_MAX_FILES], hook.root, hook.directory)


def has_new_path_rules(hook: HookContext, state: SessionState, files: Sequence[str]) -> bool:
    """Most tool calls end here, without loading the search."""
    if not (files and (store := hook.store)):
        return False
    from th_memory_core.context import path_rules

    with store.reading():
        return not set(path_rules.matching(store, hook.read_filter(store), files)).issubset(state.shown)


@contextmanager
def one_at_a_time(hook: HookContext) -> Iterator[None]:
    """Agents read several files at once, and only the first of those hooks should bring the folder's rule."""
    with ExitStack() as stack:
        if store := hook.store:
            with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S):
                stack.enter_context(store.writing())
        yield


def select(
    hook: HookContext,
    state: SessionState,
    *,
    brief: bool,
    handoff: Sequence[str] = (),
    prompt: Interaction | None = None,
    guide: str = "",
    check: Check | None = None,
    files: Sequence[str] = (),
    failure: Failure | None = None,
    agent_id: str = "",
    with_updates: bool = False,
) -> Selection:
    """Choose what to inject."""
    if not (store := hook.store):
        return Selection()
    from th_memory_core.context import injection

    with store.reading():
        said = []
        if prompt:
            from th_memory_core.schema import sources

            said = sources.ids_said_in(store, prompt.id)
        earlier_fix, told = _earlier_fix(hook, store, state, failure, agent_id) if failure else ("", state)
        read_filter = hook.read_filter(store)
        updates = _updates(hook, store, read_filter, state, said) if with_updates else None
        occasion = injection.Occasion(
            host=hook.host,
            root=hook.root or "",
            folder="".join(hook.in_project([hook.directory or ""])) if brief or prompt or updates else "",
            started_in=hook.started_in,
            agent_type=hook.agent_type,
            shown=state.shown,
            brief=brief,
            handoff=tuple(handoff),
            prompt=prompt.content if prompt else "",
            said=tuple(said),
            guide=guide,
            check=check,
            files=tuple(files),
            failure=(failure.command, failure.output) if failure and not failure.is_fixed else None,
            earlier_fix=earlier_fix,
            updates=updates if updates and updates.has_news else None,
            not_holding=updates.not_holding if updates else None,
            may_ask=state.guided or guide == ASKING,
        )
        chosen = injection.select(store, read_filter, occasion)
        if chosen.outdated:
            from th_memory_core.mentions import outdated_marks

            store.write_later(lambda: outdated_marks.note_asked(store, chosen.outdated))
        beliefs = updates.beliefs if updates else None
        if (chosen.listed or said) and not agent_id:
            beliefs = beliefs or Beliefs(memories={})
            beliefs = beliefs.replace(memories=beliefs.memories | sessions.fingerprints(store, [*chosen.listed, *said]))
    # A changed memory that found no room may come again as a reminder.
    shown = [memory_id for memory_id in state.shown if memory_id not in updates.renewed] if updates else state.shown
    after = (state if chosen.lessons else told).replace(
        briefed=state.briefed or brief,
        shown=tuple(dict.fromkeys((*shown, *chosen.shown))),
        deferred=False,
        unanswered_id=None,
        guided=state.guided or guide == ASKING,
    )
    if updates:
        after = after.replace(told_stamp=updates.stamp, told_until=updates.until)
    return Selection(
        text=chosen.text,
        state=after if after != state else None,
        used=tuple(chosen.used),
        lessons=len(chosen.lessons),
        beliefs=beliefs,
        is_briefing=brief,
    )


def save_state(hook: HookContext, selection: Selection, agent_id: str = "") -> None:
    """If the store is busy, something may be shown twice, which is better than keeping the user waiting."""
    hook.note(briefing=selection.is_briefing, matched=selection.used)
    if not ((selection.state or selection.text) and (store := hook.store)):
        return
    from th_memory_core.domain import rendering

    with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S), store.writing():
        if selection.state:
            sessions.save(store, sessions.key_of(hook.session_id, agent_id), selection.state)
            if selection.beliefs and not agent_id:
                sessions.add_beliefs(store, hook.session_id, selection.beliefs, afresh=selection.is_briefing)
        counts = {
            "reminders": len(selection.used) - selection.lessons,
            "lessons": selection.lessons,
            "tokens": rendering.tokens_in(selection.text),
        }
        hook_activity.add(store, counts)
        if selection.used:
            from th_memory_core.schema.records import mark_used

            mark_used(store, list(selection.used))


def select_for_session(
    hook: HookContext,
    state: SessionState,
    prompt: Interaction | None = None,
    *,
    check: Check | None = None,
    files: list[str] | None = None,
    failure: Failure | None = None,
) -> Selection:
    """Select for the session itself, which is owed a briefing and the guide at first, and later what has changed."""
    brief = not state.briefed
    handoff = _handoff_lines(hook, brief=brief, prompt=prompt)
    return select(
        hook,
        state,
        brief=brief,
        handoff=handoff,
        prompt=prompt,
        guide=for_event(hook, state, prompt),
        check=check,
        files=files or (),
        failure=failure,
        with_updates=True,
    )


def catch_up(hook: HookContext, files: list[str], failure: Failure | None) -> Selection:
    """Bring what an earlier event could not inject."""
    from th_memory_core.capture import learning

    learning.learn(hook, learning.BACKLOG_AT_PROMPT_S)
    with one_at_a_time(hook):
        state = load_state(hook)
        owed = _unanswered_prompt(hook, state)
        selection = select_for_session(
            hook, state, owed, check=check_for(hook, owed, state), files=files, failure=failure
        )
        save_state(hook, selection)
    return selection


def check_for(hook: HookContext, prompt: Interaction | None, state: SessionState) -> Check | None:
    from th_memory_core.context import checks

    return checks.for_prompt(hook, prompt, state) if prompt else None


def was_scheduled(hook: HookContext, text: str) -> bool:
    if not hook.store:
        return False
    with hook.store.reading():
        return sessions.is_scheduled(hook.store, hook.session_id, text)


def keep_turn_out(hook: HookContext) -> None:
    """What the agent does at a prompt of its own is no answer to the user's last one."""
    if store := hook.store:
        with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S), store.writing():
            sessions.seal_turn(store, hook.session_id)


def note_scheduled(hook: HookContext, prompts: Sequence[str]) -> None:
    if hook.store:
        with suppress(StoreError):
            sessions.note_scheduled(hook.store, hook.session_id, prompts)


def _updates(
    hook: HookContext, store: Store, read_filter: ReadFilter, state: SessionState, said: Sequence[int]
) -> Updates | None:
    """Most prompts end here, with one row read."""
    if state.briefed and sessions.is_current(store, state, read_filter):
        return None
    from th_memory_core.context.updates import Updates

    return Updates(store, read_filter, hook.session_id, state, said)


def _earlier_fix(
    hook: HookContext, store: Store, state: SessionState, failure: Failure, agent_id: str
) -> tuple[str, SessionState]:
    from th_memory_core.context import earlier_fixes

    return earlier_fixes.for_failure(hook, store, state, failure, is_subagent=bool(agent_id))


def _unanswered_prompt(hook: HookContext, state: SessionState) -> Interaction | None:
    if not (state.unanswered_id and hook.store):
        return None
    with hook.store.reading():
        return interactions.by_id(hook.store, state.unanswered_id)


def _handoff_lines(hook: HookContext, *, brief: bool, prompt: Interaction | None = None) -> list[str]:
    """Return the whole note if the prompt asks for it, or else a recent one in short for a briefing."""
    from th_memory_core.context import handoff_notes

    is_asked = prompt and handoff_notes.asks_for_it(prompt.content)
    if not ((is_asked or brief) and (store := hook.store)):
        return []
    from th_memory_core.history import handoffs

    with store.reading():
        note = handoff_notes.latest(store, hook.read_filter(store), hook.root, hook.session_id)
    return note.lines() if note and is_asked else handoffs.briefing_lines(store, note, hook.session_id)
