"""The hook's door into core: a few functions on plain values that return what to tell the host.

Nothing that they reach may import pydantic, click, dataclasses, pathlib, logging or ICU: each costs more than the
hook's real work. They wait under a second for a lock, then spool the event. A store that cannot even be read raises
`ThMemoryError`.

Two arguments say what the host can do at an event. With `inject` false it passes nothing on to the model, and with
`notify` false it shows the user nothing. What is owed then comes with the next event at which it can.
"""

from __future__ import annotations

import time
from contextlib import suppress

from th_memory_core import settings, times
from th_memory_core.capture import recorder, repairs, tool_calls
from th_memory_core.capture.hook_context import HookContext, Session, hook_context
from th_memory_core.capture.recorder import note_problem
from th_memory_core.capture.repairs import Repair
from th_memory_core.capture.tool_calls import ToolCall
from th_memory_core.context import guide, steps
from th_memory_core.context.reply import Reply
from th_memory_core.errors import StoreError, StoreUnavailableError
from th_memory_core.history import interactions, sessions
from th_memory_core.history.interactions import Interaction, public_part
from th_memory_core.history.sessions import SessionState
from th_memory_core.redaction import has_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.context.occasion import Check

__all__ = [
    "Repair",
    "Reply",
    "Session",
    "ToolCall",
    "after_own_tool",
    "after_tool",
    "before_tool",
    "briefing",
    "end",
    "note_problem",
    "prompt",
    "start",
    "turn_ended",
]


def start(
    session: Session, *, resumed: bool = False, inject: bool = True, notify: bool = True, repair: Repair | None = None
) -> Reply:
    """A conversation starts or was compacted. A `resumed` one still has its briefing, if it ever got one.

    `repair` is run at the host's first conversation under its version.
    """
    with hook_context(session) as hook:
        recorded = recorder.visit(hook)
        _distill_if_overdue(hook)
        _sync_if_on(hook.store_path)
        if repair and not recorded.problem:
            repairs.run_once(hook, repair)
        steps.learn(hook, steps.BACKLOG_AT_START_S)
        state = steps.load_state(hook) if resumed else SessionState()
        if inject:
            selection = _select(hook, state)
        else:  # A resumed conversation goes on with a prompt, which brings what is owed.
            selection = steps.Selection(state=None if resumed else state.replace(deferred=True))
        steps.save_state(hook, selection)
        if not notify:
            return Reply(context=selection.text)
        if recorded.problem:
            return Reply(context=selection.text, notice=f"th-memory cannot remember anything new: {recorded.problem}")
        return Reply(context=selection.text, notice=_lines(_news(hook), steps.remind_of_review(hook)))


def prompt(
    session: Session,
    text: str,
    *,
    author: str = "user",
    event_id: str | None = None,
    maybe_scheduled: bool = False,
    notify: bool = True,
) -> Reply:
    """Store a prompt and learn from it. Return the briefing if it is owed, the memories that bear on it, and the check.

    `author` is `user`, `program`, or `unknown` where the host does not tell the two apart. With `maybe_scheduled`,
    a prompt that the agent scheduled is ignored.
    """
    with hook_context(session) as hook:
        if maybe_scheduled and _was_scheduled(hook, text):
            return Reply()
        typed, private = hook.interaction("prompt", text, event_id=event_id, author=author), has_private(text)
        recorded = recorder.prompt(hook, typed, private=private)
        if recorded.interaction:  # An event that is delivered twice starts no turn.
            steps.propose(hook, recorded.interaction)
        steps.learn(hook, steps.BACKLOG_AT_PROMPT_S, recorded.interaction)
        state = steps.load_state(hook).replace(private_turn=private)
        if recorded.problem:
            # Nothing can be saved, nor noted as shown, so the briefing would come with every prompt.
            selection = _select(hook, state.replace(briefed=True, guided=True), typed)
        else:
            selection = _select(
                hook, state, recorded.interaction or typed, check=_check(hook, recorded.interaction, state)
            )
        steps.save_state(hook, selection)
        return Reply(context=selection.text, notice=steps.announce(hook) if notify else "")


def before_tool(session: Session, call: ToolCall) -> Reply:
    """Return a refusal if a guard stops the call, or a line for the user if the call is a retry and goes through."""
    from th_memory_core.context import guards

    with hook_context(session) as hook:
        try:
            return guards.judge(hook, hook.store, call) if hook.store else Reply()
        except StoreUnavailableError:
            return Reply()


def after_tool(
    session: Session, call: ToolCall, *, error: str | None = None, exit_status: int | None = None, notify: bool = True
) -> Reply:
    """Store a tool call, which failed if there is an `error`. Return its files' rules, and a failure's lesson."""
    is_whole = not has_private(call.command)
    call = call.replace(command=public_part(call.command))  # Before a shell's `<` and `>` make file names of it.
    with hook_context(session) as hook:
        read, edited = map(hook.in_project, tool_calls.files_of(call, hook.host))
        files = [*edited, *read]
        failure = None if error is None else recorder.symptom_of(call, error)
        if failure:
            recorded = recorder.failure(hook, call, exit_status, files, failure)
        else:
            recorded = recorder.success(hook, call, exit_status, read, edited)
        state, selection = steps.load_state(hook), steps.Selection()
        if (failure or state.failures) and is_whole and (call.command or edited):
            from th_memory_core.capture import failures

            failures.note_call(hook, recorded.interaction, edits=bool(edited))
        if state.deferred:
            selection = _catch_up(hook, files, failure)
        elif failure or steps.has_new_path_rules(hook, state, files):
            with steps.one_at_a_time(hook):
                selection = steps.select(hook, steps.load_state(hook), brief=False, files=files, failure=failure)
                steps.save_state(hook, selection)
        return Reply(context=selection.text, notice=steps.announce(hook) if notify else "")


def after_own_tool(session: Session, reply: str = "", *, notify: bool = True) -> Reply:
    """The agent has called th-memory, which is not logged, and got `reply`. Return the line that tells the user."""
    with hook_context(session) as hook:
        steps.credit_saves(hook, reply)
        return Reply(notice=steps.announce(hook) if notify else "")


def turn_ended(session: Session, answer: str, *, scheduled: Sequence[str] | None = None, notify: bool = True) -> Reply:
    """Keep the agent's last answer for the hand-off, and the word rules' proposals if the agent saved nothing.

    `scheduled` are all the prompts that the agent has set to come later, if the host says.
    """
    with hook_context(session) as hook:
        recorder.answer(hook, answer)
        if scheduled is not None and hook.store:
            with suppress(StoreError):
                sessions.note_scheduled(hook.store, hook.session_id, scheduled)
        steps.learn(hook, steps.BACKLOG_AT_PROMPT_S)
        steps.propose(hook)
        return Reply(notice=_news(hook) if notify else "")


def briefing(session: Session) -> Reply:
    """Return the briefing for a subagent, which shares the session's id but not what it was shown. It gets no guide."""
    with hook_context(session) as hook:
        recorder.visit(hook)
        steps.learn(hook, steps.BACKLOG_AT_PROMPT_S)
        selection = steps.select(hook, SessionState(), brief=True)
        steps.save_state(hook, selection.replace(state=None))
        return Reply(context=selection.text)


def end(session: Session) -> None:
    """Start `distill`, and `sync` if it is on, detached."""
    from th_memory_core.capture import jobs

    store_path = settings.store_path(session.store_path)
    jobs.start("distill", store_path)
    _sync_if_on(store_path)


def _select(
    hook: HookContext,
    state: SessionState,
    prompt: Interaction | None = None,
    *,
    check: Check | None = None,
    files: list[str] | None = None,
    failure: tuple[str, str] | None = None,
) -> steps.Selection:
    """Select for the session itself, which is owed a briefing and the guide until it has had them."""
    brief = not state.briefed
    handoff = steps.handoff_lines(hook, brief=brief, prompt=prompt)
    return steps.select(
        hook,
        state,
        brief=brief,
        handoff=handoff,
        prompt=prompt,
        guide=_guide(hook, state, prompt),
        check=check,
        files=files or (),
        failure=failure,
    )


def _news(hook: HookContext) -> str:
    """Every host that shows a notice at all does so at the start or at a turn's end."""
    return _lines(repairs.take_notice(hook), steps.announce(hook))


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _guide(hook: HookContext, state: SessionState, prompt: Interaction | None) -> str:
    """After a compaction within a turn, the prompt that began the turn says whether a person is there."""
    if not (prompt or state.guided) and (store := hook.store):
        from th_memory_core.history import turns

        with store.reading():
            turn = turns.latest(store, hook.session_id)
            prompt = turns.prompt_of(store, turn) if turn and turn.is_open else None
        if prompt and prompt.author != "user":  # Not every event can tell that the run is headless.
            hook = hook.replace(headless=True)
    return guide.for_event(hook, state, prompt)


def _was_scheduled(hook: HookContext, text: str) -> bool:
    if not hook.store:
        return False
    with hook.store.reading():
        return sessions.is_scheduled(hook.store, hook.session_id, text)


def _catch_up(hook: HookContext, files: list[str], failure: tuple[str, str] | None) -> steps.Selection:
    """Bring what an earlier event could not inject."""
    steps.learn(hook, steps.BACKLOG_AT_PROMPT_S)
    with steps.one_at_a_time(hook):
        state = steps.load_state(hook)
        owed = steps.unanswered_prompt(hook, state)
        selection = _select(hook, state, owed, check=_check(hook, owed, state), files=files, failure=failure)
        steps.save_state(hook, selection)
    return selection


def _check(hook: HookContext, prompt: Interaction | None, state: SessionState) -> Check | None:
    from th_memory_core.context import checks

    return checks.for_prompt(hook, prompt, state) if prompt else None


def _sync_if_on(store_path: str) -> None:
    from th_memory_core.system import sync_folder

    if sync_folder.is_on(store_path):
        from th_memory_core.capture import jobs

        jobs.start("sync", store_path)


def _distill_if_overdue(hook: HookContext) -> None:
    """Some hosts never send an end event, and their logs must be pruned too."""
    if not hook.store:
        return
    with hook.store.reading():
        since = hook.store.option("distilled_at") or interactions.earliest_time(hook.store)
    if since and since < times.stamp(time.time() - times.DAY_S):
        from th_memory_core.capture import jobs

        jobs.start("distill", hook.store_path)
