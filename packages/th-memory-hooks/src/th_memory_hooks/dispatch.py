"""From the command line and the payload to the reply. What goes wrong is recorded for `th-memory doctor`."""

from __future__ import annotations

import os
import sys

from th_memory_hooks import events, hosts, payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from th_memory_core.hook import Reply, Session
    from th_memory_hooks.events import Event

USAGE = "usage: th-memory-hook HOST [--db PATH] < payload.json\n`th-memory setup` makes coding hosts run this command."
# `doctor` sends this event. No host does.
PROBE = "ThMemoryProbe"
# It usually takes a tenth of this. The OpenCode plugin stops a hook after five seconds.
_REPAIR_TIMEOUT_S = 3


class UsageError(Exception):
    """The command line is wrong. The message never quotes it."""


def run(arguments: list[str]) -> None:
    if not arguments or "--help" in arguments or "-h" in arguments or sys.stdin.isatty():
        print(USAGE, file=sys.stderr)
        return
    name, store_path, surplus = _parse(arguments)
    try:
        host = hosts.load(name)
    except LookupError as error:
        print(f"th-memory-hook: {error}", file=sys.stderr)
        return
    if not os.environ.get("MEMORY_DEBUG"):
        _handle(host, store_path, surplus, lambda **facts: None)
        return
    from th_memory_core import debug_log

    with debug_log.entry("hook", store_path, host=host.name) as entry:
        _handle(host, store_path, surplus, entry.note)


def _handle(host: hosts.Host, store_path: str | None, surplus: list[str], note: Callable[..., None]) -> None:
    try:
        message = payload.read(sys.stdin.buffer)
        if os.environ.get("TH_MEMORY_REFLECTING"):  # That agent is told nothing, and nothing of it is kept.
            note(skipped="the agent is that of `reflect`")
            return
        if surplus:  # Perhaps a misspelt --db, so the default store may be the wrong one.
            raise UsageError("the hook's command has an unknown argument; run `th-memory setup` again")
        lines = _answer(host, message, store_path, note)
    except Exception as error:
        note(error=error)
        _logged(host, error, store_path)
    else:
        for line in lines:
            print(payload.dumps(line))


def _logged(host: hosts.Host, error: Exception, store_path: str | None) -> str:
    from th_memory_core import debug_log, hook

    unreadable = isinstance(error, payload.UnreadablePayloadError)
    problem = str(error) if unreadable or isinstance(error, UsageError) else debug_log.problem(error)
    hook.note_problem(host.name, problem, store_path=store_path, unreadable=unreadable)
    print(f"th-memory-hook: {problem}", file=sys.stderr)  # The log's folder may be what is wrong.
    return problem


def _parse(arguments: list[str]) -> tuple[str, str | None, list[str]]:
    """Return the host, the store's path and whatever else there is."""
    store_path, others = None, []
    remaining = iter(arguments)
    for argument in remaining:
        flag, _, value = argument.partition("=")
        if flag == "--db" and (value := value or next(remaining, "")):
            store_path = value
        else:
            others.append(argument)
    name = next((other for other in others if not other.startswith("-")), "")
    return name, store_path, [other for other in others if other != name]


def _answer(
    host: hosts.Host, message: payload.Payload, store_path: str | None, note: Callable[..., None]
) -> list[payload.Payload]:
    name = payload.text(message, "hook_event_name")
    note(event=name if name in host.events or name == PROBE else "unknown")
    if name == PROBE:
        return [_probed(message)]
    if (conversation := host.conversation(message)) is None:
        note(skipped="it is another host's event, or that of the host's own upkeep")
        return []
    if not name:
        raise payload.UnreadablePayloadError('the payload has no "hook_event_name"')
    event = name in host.events and (host.events[name](message) or events.other_prompt(host.name, name, message))
    if not event:
        note(skipped="it has nothing to keep or answer")
        return []
    from th_memory_core import hook  # Here, so that an event which we ignore does not pay for it.

    # Finding out may start a process, so the many events around tools do without.
    headless = event.moment in ("start", "resume", "prompt", "turn_end") and host.is_headless(message)
    if headless and event.moment == "prompt" and event.author == "user":
        event = event.replace(author=events.headless_author(event.text))
    agent_id = payload.text(message, "agent_id")
    # `claude --agent` gives the main conversation a type too.
    is_subagent = agent_id or event.moment == "subagent"
    session = hook.Session(
        host=host.name,
        session_id=conversation.id,
        directory=conversation.directory or None,
        root=conversation.root or None,
        started_in=conversation.started_in,
        store_path=store_path,
        headless=headless,
        parent_id=payload.text(message, "parent_session_id") or (event.fork.parent_id if event.fork else ""),
        agent_type=(event.agent_type or payload.text(message, "agent_type")) if is_subagent else None,
        note=note,
    )
    notify = host.shows_notice(message)
    author = event.author if event.moment == "prompt" else None
    note(moment=event.moment, conversation=conversation.id, author=author, headless=headless, subagent=is_subagent)
    try:
        reply = _capture(host, event, session, agent_id, notify=notify)
        note(reply=reply)
        return host.reply(message, reply)
    except Exception as error:
        from th_memory_core.errors import StoreUnavailableError, ThMemoryError

        is_unreadable = isinstance(error, ThMemoryError) and not isinstance(error, StoreUnavailableError)
        # A host that shows nothing before a tool does so at the turn's end.
        is_due = event.moment == "before_tool" or (is_unreadable and event.moment in ("start", "resume", "turn_end"))
        if not (notify and is_due):
            raise
        note(error=error)
        at_start = event.moment in ("start", "resume")
        return host.reply(message, hook.unreadable(session, _logged(host, error, store_path), at_start=at_start))


def _capture(host: hosts.Host, event: Event, session: Session, agent_id: str, *, notify: bool) -> Reply:
    from th_memory_core import hook

    match event.moment:
        case "start" | "resume":
            resumed = event.moment == "resume"
            if event.fork and not session.parent_id:
                hook.forked(session, event.fork.idle_s)
            repair = hook.Repair(version=_version(), run=lambda store_path: _repair(host, store_path))
            notify = notify and (event.inject or resumed)  # Not in the middle of a compaction.
            return hook.start(session, resumed=resumed, inject=event.inject, notify=notify, repair=repair)
        case "subagent":
            return hook.briefing(session, agent_id)
        case "prompt":
            return hook.prompt(
                session,
                event.text,
                author=event.author,
                event_id=event.id,
                maybe_scheduled=event.maybe_scheduled,
                notify=notify,
            )
        case "other_prompt":
            hook.other_prompt(session)
        case "before_tool" if event.call:
            return hook.before_tool(session, event.call, notify=notify)
        case "after_tool" if event.call:
            return hook.after_tool(
                session,
                event.call,
                error=event.error,
                exit_status=event.exit_status,
                agent_id=agent_id,
                may_brief=event.may_brief,
                notify=notify,
            )
        case "own_tool":
            return hook.after_own_tool(session, event.text, listing=event.listing, agent_id=agent_id, notify=notify)
        case "turn_end":
            return hook.turn_ended(session, event.text, scheduled=event.scheduled, notify=notify)
        case "end":
            hook.end(session)
    return hook.Reply()


def _repair(host: hosts.Host, store_path: str) -> str:
    """Have the command line's package, which wrote our entries, update them. Return what the user must be told."""
    if not os.path.isfile(host.hooks.file.path if host.hooks else host.plugin or ""):
        return ""
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    # -P: the project's files must not shadow our imports.
    argv = [sys.executable, "-P", "-m", "th_memory_cli.wiring.repair", host.name, store_path]
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_REPAIR_TIMEOUT_S,
            check=True,
            creationflags=flags,
        )
    except (OSError, subprocess.SubprocessError):
        return f"th-memory could not check that its entries in {host.title} suit this version; run `th-memory doctor`"
    return done.stdout.decode(errors="replace")


def _version() -> str:
    return str(sys.modules["th_memory_core"].__version__)


def _probed(message: payload.Payload) -> payload.Payload:
    """Show that the libraries load and that text arrives whole. The store is not opened."""
    for module in ("apsw", "th_memory_core.text.stemming", "th_memory_core.hook"):
        __import__(module)
    return {"version": _version(), "echo": payload.text(message, "echo")}
