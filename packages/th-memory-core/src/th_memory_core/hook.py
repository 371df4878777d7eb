"""The hook's door into core: a few functions on plain values that return what to tell the host.

Nothing that they reach may import pydantic, click, dataclasses, pathlib, logging or ICU: each costs more than the
hook's real work. They wait under a second for a lock, then spool the event. A store that cannot even be read raises
`ThMemoryError`.

Two arguments say what the host can do at an event. With `inject` false it passes nothing on to the model, and with
`notify` false it shows the user nothing. What is owed then comes with the next event at which it can.
"""

from __future__ import annotations

from contextlib import closing, nullcontext

from th_memory_core import settings
from th_memory_core.capture import recorder, tool_calls
from th_memory_core.capture.hook_context import Repair, Session, hook_context
from th_memory_core.capture.recorder import note_problem
from th_memory_core.capture.tool_calls import ToolCall
from th_memory_core.context import guard_turns, steps
from th_memory_core.context.reply import Reply, announce, changed_guards, news
from th_memory_core.history.interactions import public_part
from th_memory_core.history.sessions import SessionState
from th_memory_core.startup.opening import open_to_read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.capture.hook_context import HookContext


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
    "forked",
    "note_problem",
    "other_prompt",
    "prompt",
    "start",
    "turn_ended",
    "unreadable",
]


def start(
    session: Session, *, resumed: bool = False, inject: bool = True, notify: bool = True, repair: Repair | None = None
) -> Reply:
    """A conversation starts or was compacted. A `resumed` one still has its briefing, if it ever got one.

    `repair` is run at the host's first conversation under its version.
    """
    from th_memory_core.capture import chores, learning

    with hook_context(session) as hook:
        guard_turns.marks_of(session).prepare()
        recorded = recorder.visit(hook)
        if inject and not hook.store:
            return _without_store(hook, afresh=not resumed, notify=notify)
        chores.distill_if_overdue(hook)
        chores.sync_if_on(hook.store_path)
        if repair and not recorded.problem:
            chores.run_once(hook, repair)
        learning.learn(hook, learning.BACKLOG_AT_START_S)
        chores.follow_files(hook)
        with steps.one_at_a_time(hook) if resumed else nullcontext():
            state = steps.load_state(hook) if resumed else SessionState()
            if inject:
                selection = steps.select_for_session(hook, state)
            else:  # A resumed conversation goes on with a prompt, which brings what is owed.
                selection = steps.Selection(state=None if resumed else state.replace(deferred=True))
            steps.save_state(hook, selection)
        if not notify:
            return Reply(context=selection.text)
        if recorded.problem:
            return Reply(context=selection.text, notice=f"th-memory cannot remember anything new: {recorded.problem}")
        return Reply(context=selection.text, notice=news(hook, at_start=True))


def forked(session: Session, idle_s: float | None = None) -> None:
    """If the session is new, it copies one that its host does not name, whose agent last answered `idle_s` ago."""
    with hook_context(session) as hook:
        recorder.fork(hook, idle_s)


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
    other_prompt(session)  # First, so that a lift ends whatever goes wrong after it.
    from th_memory_core.capture import chores, learning

    with hook_context(session) as hook:
        if maybe_scheduled and steps.was_scheduled(hook, text):
            steps.keep_turn_out(hook)
            return Reply()
        marks = guard_turns.marks_of(session)
        refused = {memory_id for memory_id, *_ in marks.take("stop", "told")}
        is_typed = author == "user"
        lifted = guard_turns.lift(hook, marks, text, refused, maybe_scheduled=maybe_scheduled) if is_typed else ""
        typed = hook.interaction("prompt", text, event_id=event_id, author=author)
        private_words = recorder.private_words_in(text)
        if not hook.store:
            try:
                recorder.prompt(hook, typed, private_words)
            except OSError as error:
                note_problem(hook.host, f"a prompt could not be kept ({error.strerror})", store_path=hook.store_path)
            reply = _without_store(hook, afresh=False, notify=notify)
            return reply.replace(notice=_lines(lifted, reply.notice) if notify else "")
        recorded = recorder.prompt(hook, typed, private_words)
        state = steps.load_state(hook)
        chores.follow_files(hook, discover=not state.briefed)
        if recorded.interaction:  # An event that is delivered twice starts no turn.
            learning.propose(hook, recorded.interaction)
        learning.learn(hook, learning.BACKLOG_AT_PROMPT_S, recorded.interaction)
        # A host may run its start hook beside its first prompt's, and only one of them may brief.
        with nullcontext() if state.briefed else steps.one_at_a_time(hook):
            state = state if state.briefed else steps.load_state(hook)
            state = state.replace(private_turn=private_words is not None)
            if recorded.problem:
                # Nothing can be saved, nor noted as shown, so the briefing would come with every prompt.
                selection = steps.select_for_session(hook, state.replace(briefed=True, guided=True), typed)
            else:
                check = steps.check_for(hook, recorded.interaction, state)
                selection = steps.select_for_session(hook, state, recorded.interaction or typed, check=check)
            steps.save_state(hook, selection)
        return Reply(context=selection.text, notice=_lines(lifted, announce(hook)) if notify else "")


def other_prompt(session: Session) -> None:
    """A prompt has come that has no words of the user's. Like any other, it ends a lift."""
    guard_turns.marks_of(session).take("lift", "warned")


def before_tool(session: Session, call: ToolCall, *, notify: bool = True) -> Reply:
    """Return a refusal if a guard stops the call. It waits for no write and no upgrade."""
    from th_memory_core.context import guards

    store_path, marks = settings.store_path(session.store_path), guard_turns.marks_of(session)
    with closing(open_to_read(store_path)) as store:
        guard_turns.note_changes(store, store_path, marks)
        refusal = guards.refusal(store, session, marks, call)
    return Reply(refusal=refusal, notice=changed_guards(store_path) if notify else "")


def after_tool(
    session: Session,
    call: ToolCall,
    *,
    error: str | None = None,
    exit_status: int | None = None,
    agent_id: str = "",
    may_brief: bool = False,
    notify: bool = True,
) -> Reply:
    """Store a tool call, which failed if there is an `error`. Return its files' rules, and a failure's lesson or fix.

    A subagent, which has an `agent_id`, gets the rules that it has not seen itself. With `may_brief`, an agent that
    has had no briefing is a subagent whose start could not bring one, and gets it now.
    """
    call = call.replace(command=public_part(call.command))  # Before a shell's `<` and `>` make file names of it.
    with hook_context(session) as hook:
        if "forget" in call.command and "th-memory" in call.command.replace("_", "-"):  # By way of `uvx` or the like.
            recorder.forget_call(hook)
            hook = hook.replace(is_private=True)
        paths = tool_calls.files_of(call, hook.host)
        read, edited = map(hook.in_project, paths)
        files = [*edited, *read]
        if error is None:
            failure = recorder.success(hook, call, exit_status, read, edited)
        else:
            failure = recorder.failure(hook, call, exit_status, files, error)
        files += steps.in_worktrees(hook, [*paths[1], *paths[0]])
        state, selection = steps.load_state(hook, agent_id), steps.Selection()
        if state.deferred:
            selection = steps.catch_up(hook, files, failure)
        elif (is_owed := may_brief and not state.briefed) or failure or steps.has_new_path_rules(hook, state, files):
            hook = hook.replace(agent_type=hook.agent_type or "") if is_owed else hook
            with steps.one_at_a_time(hook):
                state = steps.load_state(hook, agent_id)
                brief = is_owed and not state.briefed
                selection = steps.select(hook, state, brief=brief, files=files, failure=failure, agent_id=agent_id)
                steps.save_state(hook, selection, agent_id)
        return Reply(context=selection.text, notice=announce(hook) if notify else "")


def after_own_tool(
    session: Session, reply: str = "", *, listing: str = "", agent_id: str = "", notify: bool = True
) -> Reply:
    """The agent has called th-memory, which is not logged, and got `reply`. Return the line that tells the user.

    A tool that only reads gives a `listing` instead.
    """
    from th_memory_core.capture import learning

    with hook_context(session) as hook:
        learning.credit_saves(hook, reply)
        if not agent_id:
            steps.note_seen(hook, reply, listing)
        if " erased)" in reply or '"copies":' in reply:  # As text, or as JSON.
            recorder.forget_call(hook)
        guard_turns.note_changes(hook.store, hook.store_path, guard_turns.marks_of(session))
        return Reply(notice=announce(hook) if notify else "")


def turn_ended(session: Session, answer: str, *, scheduled: Sequence[str] | None = None, notify: bool = True) -> Reply:
    """Keep the agent's answer, and the word rules' proposals if the agent saved nothing.

    `scheduled` are all the prompts that the agent has set to come later, if the host says.
    """
    from th_memory_core.capture import learning

    guard_turns.note_scheduled(guard_turns.marks_of(session), scheduled or ())
    with hook_context(session) as hook:
        recorder.answer(hook, answer)
        if scheduled is not None:
            steps.note_scheduled(hook, scheduled)
        learning.learn(hook, learning.BACKLOG_AT_PROMPT_S)
        learning.propose(hook)
        guard_turns.note_changes(hook.store, hook.store_path, guard_turns.marks_of(session))
        return Reply(notice=news(hook) if notify else "")


def briefing(session: Session, agent_id: str = "") -> Reply:
    """Return the briefing for a subagent, which shares the session's id but not what it was shown. It gets no guide."""
    from th_memory_core.capture import chores, learning

    with hook_context(session) as hook:
        recorder.visit(hook)
        learning.learn(hook, learning.BACKLOG_AT_PROMPT_S)
        chores.follow_files(hook)
        selection = steps.select(hook, SessionState(), brief=True)
        steps.save_state(hook, selection if agent_id else selection.replace(state=None), agent_id)
        return Reply(context=selection.text)


def end(session: Session) -> None:
    """Start `distill`, and `sync` if it is on, detached."""
    from th_memory_core.capture import chores, jobs

    store_path = settings.store_path(session.store_path)
    jobs.start("distill", store_path)
    chores.sync_if_on(store_path)


def unreadable(session: Session, problem: str, *, at_start: bool) -> Reply:
    """An event has failed for `problem`. Return the line that tells the user: at the start, and once in each turn."""
    marks = guard_turns.marks_of(session)
    if not at_start:
        if marks.of("warned"):
            return Reply()
        marks.add("warned")
    return Reply(notice=f"th-memory is not working, so its guards stop nothing: {problem}")


def _without_store(hook: HookContext, *, afresh: bool, notify: bool) -> Reply:
    from th_memory_core.context import interim_briefing

    return interim_briefing.reply(hook, afresh=afresh, notify=notify)


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
