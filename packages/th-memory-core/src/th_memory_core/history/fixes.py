"""Following a failed command until its job works, for the hook and for `backfill`."""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.history import exchanges, interactions
from th_memory_core.history.exchanges import Fix
from th_memory_core.schema import exchange_rows
from th_memory_core.text import command_jobs
from th_memory_core.text.cleaning import one_line, sanitize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

MAX_CHARACTERS = 2000
"""No text of a fix is longer."""
_ERROR_CHARACTERS = 300
_STEP_CHARACTERS = 200
# The log cuts a command here, and what it loses may be a pipe.
_COMMAND_CHARACTERS = 500
# How long after a failure a success may count as its fix.
_OPEN_S = 3600
_MAX_OPEN = 5
_MAX_STEPS = 6
_EDITED = "edited "
_FAILED_AGAIN = "(it still failed)"
_QUOTES_AND_SLASH = "\"'/"


def error_in(command: str, output: str) -> str:
    """Return the masked line by which a failure is known, or nothing for an ordinary one."""
    from th_memory_core.text import causes

    line = causes.telling_line(command, interactions.public_part(output))
    return one_line(sanitize(line), _ERROR_CHARACTERS) if line else ""


def as_step(command: str) -> str:
    """Agents often begin with a `cd` to a long path, which would leave no room for the rest."""
    start, joint, rest = command.partition(" && ")
    if joint and start.startswith(("cd /", 'cd "/', "cd '/")):
        command = f"cd …/{start.rstrip(_QUOTES_AND_SLASH).rpartition('/')[2]} && {rest}"
    return one_line(command, _STEP_CHARACTERS)


class Tracker:
    """The open failures of one conversation. Each has the steps so far as its `worked`. Text arrives here masked."""

    def __init__(self, failures: Iterable[Fix] = ()) -> None:
        self.open = {failure.signature: failure for failure in failures}

    def fail(self, at: str, command: str, error: str) -> None:
        """If it is open already, the steps so far may be half of the fix, or of no use."""
        from th_memory_core.text import causes

        signature = causes.signature(error)
        if (signature in self.open or len(self.open) < _MAX_OPEN) and command_jobs.has_job(command):
            failure = self.open.get(signature) or Fix(at=at, signature=signature, error=error, failed="", worked="")
            tried = [step for step in failure.worked.splitlines() if step != _FAILED_AGAIN]
            worked = "\n".join((*tried, _FAILED_AGAIN)) if tried else ""
            self.open[signature] = failure.replace(failed=command, worked=worked)

    def edit(self, paths: Sequence[str]) -> None:
        for signature, failure in self.open.items():
            steps = failure.worked.splitlines()
            since = steps.index(_FAILED_AGAIN) if _FAILED_AGAIN in steps else 0
            at = next((at for at in range(since, len(steps)) if steps[at].startswith(_EDITED)), len(steps))
            before = "".join(steps[at : at + 1]).removeprefix(_EDITED).split(", ")
            named = [path for path in dict.fromkeys((*before, *paths)) if path not in ("", "files")]
            steps[at : at + 1] = [one_line(_EDITED + (", ".join(named) or "files"), _STEP_CHARACTERS)]
            self.open[signature] = failure.replace(worked="\n".join(steps))

    def succeed(self, command: str) -> list[Fix]:
        """Return the fixes that this command completes. A bare retry ends a failure, but is no fix."""
        step, is_step, fixed = as_step(command), command_jobs.may_change(command), []
        for signature, failure in list(self.open.items()):
            steps = [one for one in failure.worked.splitlines() if one != step]
            if len(command) < _COMMAND_CHARACTERS and command_jobs.does_job_of(failure.failed, command, failure.error):
                del self.open[signature]
                if steps or not command_jobs.is_retry(failure.failed, command):
                    fixed.append(failure.replace(worked="\n".join((*steps, step))))
            elif is_step and not command_jobs.is_retry(failure.failed, command.partition("|")[0]):
                # The first steps answer the error, and the last ones did what was still missing.
                middle = slice(_MAX_STEPS // 2, 1 - _MAX_STEPS // 2)
                steps[middle] = [one for one in steps[middle] if one == _FAILED_AGAIN]
                self.open[signature] = failure.replace(worked="\n".join((*steps, step)))
        return fixed

    def expire(self, now_s: float) -> None:
        since = times.stamp(now_s - _OPEN_S)
        self.open = {signature: failure for signature, failure in self.open.items() if failure.at > since}


def follow(store: Store, call: Interaction, *, error: str = "", edited: Sequence[str] | None = None) -> list[Fix]:
    """Take a hook's call into account, and return the fixes that it completes. Needs the write lock.

    A failure moves on to each exchange that adds to it, so that it ends beside the answer which explains it.
    """
    stored = exchanges.open_failures(store, call)
    tracker, fixed = Tracker(stored), []
    tracker.expire(now_s := store.clock())
    if error:
        exchange_rows.drop_open_failures(store, before=times.stamp(now_s - _OPEN_S))
        tracker.fail(call.at, call.command or "", error)
    elif edited is not None:
        tracker.edit(edited)
    else:
        fixed = tracker.succeed(call.command or "")
    for failure, exchange_id in stored.items():
        if failure not in tracker.open.values():
            exchange_rows.drop_fixes(store, exchange_id, [failure.signature])
    for is_open, changed in ((True, [one for one in tracker.open.values() if one not in stored]), (False, fixed)):
        if changed:
            exchange_rows.add_fixes(store, exchanges.current(store, call), map(vars, changed), is_open=is_open)
    return fixed


def of_error(store: Store, signature: int, projects: list[str], limit: int) -> list[tuple[int, str | None]]:
    """Return the last exchange that fixed it in each conversation, with that conversation's id, the latest first."""
    return [
        (exchange_id, session_id)
        for exchange_id, session_id, _ in store.rows(
            """SELECT id, session_id, max(f.at) AS latest FROM exchange_fixes f CROSS JOIN exchanges ON id = exchange_id
            WHERE signature = ? AND NOT is_open AND coalesce(project_id, '') IN (SELECT value FROM json_each(?))
            GROUP BY session_id ORDER BY latest DESC LIMIT ?""",
            (signature, projects or [""], limit),
        )
    ]
