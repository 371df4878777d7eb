"""The hook's first step: storing what happened, in one short transaction, or else leaving it in the spool."""

from __future__ import annotations

import os
from contextlib import suppress

from th_memory_core import settings
from th_memory_core.errors import StoreError, StoreUnavailableError
from th_memory_core.history import exchanges, exclusions, hook_activity, interactions, private_sessions, sessions, spool
from th_memory_core.history.interactions import MAX_CHARACTERS, public_part
from th_memory_core.redaction import has_private, without_private
from th_memory_core.repository import checkouts
from th_memory_core.schema import exchange_rows, known_checkouts
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import cut, sanitize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.capture.tool_calls import ToolCall
    from th_memory_core.history.exchanges import Fix
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

_SPOOLED_PER_RUN = 200
# An error's cause is at its start or its end.
_ERROR_END_CHARACTERS = 1500
_COMMAND_CHARACTERS = 200


class Recorded(Struct):
    interaction: Interaction | None = None
    """None if nothing new happened, or nothing may be kept. Its id is 0 while it waits in the spool."""
    problem: str = ""
    """Why the store cannot be written, if waiting will not help."""


class Failure(Struct):
    """A failed call, masked and cut."""

    command: str
    output: str
    error: str = ""
    """The line by which it is known again. An ordinary failure has none."""
    is_fixed: bool = False


def visit(hook: HookContext) -> Recorded:
    """Note only that the hook ran."""
    return _record(hook, None, lambda store: None)


def prompt(hook: HookContext, typed: Interaction | None, private_words: list[int] | None) -> Recorded:
    if private_words is not None:
        with suppress(OSError):
            private_sessions.mark(hook.store_path, hook.session_id)

    def begin_turn(store: Store) -> None:
        sessions.begin_turn(store, hook.session_id, private_words)
        if not exclusions.covers_project(store, hook.project_id):
            directory = interactions.label(hook.logged_directory)
            sessions.note_place(store, hook.session_id, hook.host, hook.project_id, directory)
        if typed and hook.captures:
            _note_place(hook, store, sealed=private_words is not None)

    def leave_mark() -> None:
        if private_words is not None:
            spool.leave_private_turn(hook.store_path, hook.session_id, private_words)

    return _record(hook, typed, begin_turn, otherwise=leave_mark)


def fork(hook: HookContext, idle_s: float | None) -> None:
    """Take it for private if the conversation that it copies may have been."""
    if not (store := hook.store):
        return
    answered_s = None if idle_s is None else store.clock() - idle_s
    with store.reading():
        is_new = not exchanges.latest_id(store, hook.session_id)
        parents = exchanges.sealed_sessions(store, hook.host, hook.project_id, answered_s) if is_new else []
    if any(private_sessions.is_marked(hook.store_path, parent) for parent in parents):
        private_sessions.mark(hook.store_path, hook.session_id)


def private_words_in(text: str) -> list[int] | None:
    """Return the fingerprints of the words that only its `<private>` text has, or None if it has no such text."""
    if not has_private(text):
        return None
    from th_memory_core.text import fingerprints

    public = without_private(text, " ") + " <private>"
    return fingerprints.of(fingerprints.words_of(text) - fingerprints.words_of(public))


def success(
    hook: HookContext, call: ToolCall, exit_status: int | None, read: Sequence[str], edited: Sequence[str]
) -> Failure | None:
    """Return the failure that this call has got past, if any."""
    fixed: list[Fix] = []

    def note_changes(store: Store) -> None:
        if not (event and hook.captures):
            return
        # Of what a shell command changed, only the files that are there: `rm -rf dist` is no work to take up.
        left = [path for path in edited if call.edits or os.path.isfile(os.path.join(hook.root or "", path))]
        if left:
            exchange_rows.add_files(store, exchanges.current(store, event), exchanges.masked_files(left))
            _note_place(hook, store, updated_at=event.at)
        if (call.edits or call.command) and exchanges.open_failures(store, event):
            from th_memory_core.history import fixes

            fixed.extend(fixes.follow(store, event, edited=exchanges.masked_files(edited) if call.edits else None))

    event = _tool_event(hook, "tool_call", f"tool={call.tool} {_subject(call)}", call, exit_status, (*edited, *read))
    _record(hook, event, note_changes)
    return next((Failure(command=fix.failed, output=fix.error, error=fix.error, is_fixed=True) for fix in fixed), None)


def failure(hook: HookContext, call: ToolCall, exit_status: int | None, files: Sequence[str], output: str) -> Failure:
    from th_memory_core.history import fixes

    failed = Failure(
        command=cut(_masked_ends(_subject(call)), _COMMAND_CHARACTERS),
        output=_ends(_masked_ends(output), _ERROR_END_CHARACTERS),
        error=fixes.error_in(call.command, output) if call.command else "",
    )

    def open_failure(store: Store) -> None:
        if event and hook.captures and failed.error and hook.without_forgotten(failed.error):
            fixes.follow(store, event, error=failed.error)

    heading = f"tool={call.tool} {failed.command}\n"
    content = heading + _ends(failed.output, (MAX_CHARACTERS["error"] - len(heading)) // 2 - 2)
    event = _tool_event(hook, "error", content, call, exit_status, files)
    _record(hook, event, open_failure)
    return failed


def answer(hook: HookContext, text: str) -> Recorded:
    masked = exchanges.masked_answer(text) if hook.captures and settings.handoff_is_on() else ""
    kept = hook.without_forgotten(masked)
    event = hook.interaction("answer", kept)

    def end_turn(store: Store) -> None:
        sessions.end_turn(store, hook.session_id)
        if event:
            _note_place(hook, store, sealed=kept != masked)

    return _record(hook, event, end_turn)


def forget_call(hook: HookContext) -> None:
    """The agent has called `forget`, which could only guess in which conversation."""
    from th_memory_core.history import sealed_turns

    if store := hook.store:
        with suppress(StoreError):
            with spool.writing(store, _SPOOLED_PER_RUN):
                has_erased = sealed_turns.note_forget_call(store, hook.session_id)
            if has_erased:
                from th_memory_core.capture import jobs

                jobs.start("distill", hook.store_path)  # It wipes the file.


def _record(
    hook: HookContext,
    interaction: Interaction | None,
    also: Callable[[Store], None],
    otherwise: Callable[[], None] = lambda: None,
) -> Recorded:
    """`also` runs in the same transaction, and `otherwise` if there could be none."""
    interaction, problem = interaction if hook.captures else None, ""
    hook.note(project=hook.project_id, captures=hook.captures, private=hook.is_private)
    if store := hook.store:
        try:
            with spool.writing(store, _SPOOLED_PER_RUN):
                stored = _store(hook, store, interaction)
                also(store)
                hook.note(stored=stored)
                return Recorded(interaction=stored)
        except StoreUnavailableError:
            pass
        except StoreError as error:
            problem = str(error)
    hook.note(store_busy=not problem, store_unwritable=problem)
    # A store that can only be read still reminds, even if its folder takes no spool either.
    with suppress(*(OSError, StoreError) if problem else ()):
        if interaction:
            spool.leave(hook.store_path, interaction, unanswered=store is None)
        otherwise()
    if problem:
        note_problem(hook.host, problem, store_path=hook.store_path)
    return Recorded(interaction=interaction, problem=problem)


def note_problem(host: str, message: str, *, store_path: str | None = None, unreadable: bool = False) -> None:
    """Record a fault for `doctor`, if there is anywhere to record it. Give it no captured text."""
    from th_memory_core.history import error_log

    with suppress(OSError, ValueError):
        error_log.append(settings.store_path(store_path), host, message, unreadable=unreadable)


def _store(hook: HookContext, store: Store, interaction: Interaction | None) -> Interaction | None:
    if hook.checkout:
        known_checkouts.note_checkout(store, hook.checkout)
    if not hook.captures:
        exclusions.add_session(store, hook.session_id)
    # The checkout may just have shown the project to be an excluded one under a new id.
    is_kept = interaction and not exclusions.covers_project(store, hook.project_id)
    new_id = exchanges.log(store, interaction) if interaction and is_kept else None
    hook_activity.note_run(store, hook.host, wrote=new_id is not None)
    return interaction.replace(id=new_id) if interaction and new_id else None


def _note_place(hook: HookContext, store: Store, *, sealed: bool = False, **more: object) -> None:
    """Say where the session's exchange is now. Its agent may have changed the branch."""
    if exchange_id := exchanges.latest_id(store, hook.session_id):
        if not hook.is_private:
            branch = interactions.label(hook.root and checkouts.branch(hook.root))
            more["branch"] = hook.without_forgotten(branch or "") or None
        if sealed or hook.is_private or not settings.handoff_is_on():
            more["sealed"] = True
        if hook.headless:  # Not every event can tell.
            more["headless"] = True
        exchange_rows.update(store, exchange_id, checkout=interactions.label(hook.root), **more)


def _tool_event(
    hook: HookContext, kind: str, content: str, call: ToolCall, exit_status: int | None, files: Sequence[str]
) -> Interaction | None:
    return hook.interaction(
        kind,
        content,
        tool=call.tool,
        event_id=call.id,
        command=call.command,
        exit_status=exit_status if exit_status is None or abs(exit_status) < 2**63 else None,
        paths=tuple(dict.fromkeys(files)),
    )


def _subject(call: ToolCall) -> str:
    return call.command or call.subject or " ".join(call.paths)


def _masked_ends(text: str) -> str:
    """Keep far more of both ends than is ever used, so that a secret which this cuts in half is dropped later."""
    return sanitize(_ends(public_part(text), 10 * _ERROR_END_CHARACTERS))


def _ends(text: str, each: int) -> str:
    each = max(each, 1)
    return text if len(text) <= 2 * each else f"{text[:each]} … {text[-each:]}"
