"""What a hook tells its host, and the notices in it for the user."""

from contextlib import suppress

from th_memory_core.capture.hook_context import SECOND_WAIT_S, HookContext
from th_memory_core.errors import StoreError
from th_memory_core.files import sources
from th_memory_core.history.marks import Marks
from th_memory_core.lifecycle import announcements
from th_memory_core.struct import Struct


class Reply(Struct):
    context: str = ""
    """For the model."""
    notice: str = ""
    """For the user alone."""
    refusal: str = ""
    """Why the tool call must not run, for the model."""


def news(hook: HookContext, *, at_start: bool = False) -> str:
    """Every host that shows a notice at all does so at the start or at a turn's end."""
    lines = (
        _take_notice(hook),
        announce(hook),
        *((_remind_of_review(hook), _offer_files(hook)) if at_start else ()),
    )
    return "\n".join(filter(None, lines))


def announce(hook: HookContext) -> str:
    """Return, once, the news of guards, memories and followed files. If the store is busy, a later event does."""
    return "\n".join(filter(None, (changed_guards(hook.store_path), _writes(hook))))


def changed_guards(store_path: str) -> str:
    """Any session tells of them, since the one in which it happened may be unable to."""
    changed, forgotten = (
        {memory_id for memory_id, *_ in Marks(store_path).take(kind)} for kind in ("changed", "forgotten")
    )
    lines = [
        f"th-memory: guard #{memory_id} was changed or removed just after it had refused a call of the agent's. "
        f"That call stays denied for that turn. To see what is left, run `th-memory show {memory_id}`"
        for memory_id in sorted(changed)
    ]
    if others := sorted(forgotten - changed):
        from th_memory_core.domain import rendering

        lines.append(f"th-memory forgot guard {rendering.id_list(others)} (no longer blocks anything)")
    return "\n".join(lines)


def _take_notice(hook: HookContext) -> str:
    """Return it once, in any host: some can show nothing."""
    from th_memory_core.history import notices

    with suppress(StoreError):
        return notices.take(hook.store) if hook.store else ""
    return ""


def _writes(hook: HookContext) -> str:
    if not (store := hook.store):
        return ""
    with store.reading():
        is_waiting = announcements.waiting(store) or sources.has_notices(store, hook.place)
    if is_waiting:
        with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S), store.writing():
            lines = [
                *sources.take_notices(store, hook.place),
                announcements.take(store, hook.session_id, hook.read_filter(store)),
            ]
            return "\n".join(filter(None, lines))
    return ""


def _offer_files(hook: HookContext) -> str:
    from th_memory_core.files import offers

    if store := hook.store:
        with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S):
            return offers.take(store, hook.place)
    return ""


def _remind_of_review(hook: HookContext) -> str:
    """Return the weekly line about what waits. If the store is busy, a later session does."""
    if not (store := hook.store):
        return ""
    from th_memory_core.context import review_reminder

    with store.reading():
        line = review_reminder.line(store, hook.read_filter(store))
    if line:
        with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S), store.writing():
            return review_reminder.take(store, hook.read_filter(store))
    return ""
