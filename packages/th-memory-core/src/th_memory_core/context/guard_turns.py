"""What a turn does to guards: the user may lift one, and the agent may change one that has refused it."""

from __future__ import annotations

from contextlib import suppress

from th_memory_core import settings
from th_memory_core.errors import StoreError
from th_memory_core.history import interactions, sessions
from th_memory_core.history.marks import Marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.capture.hook_context import HookContext, Session
    from th_memory_core.schema.store import Store


def marks_of(session: Session) -> Marks:
    return Marks(settings.store_path(session.store_path), interactions.label(session.session_id) or "")


def lift(hook: HookContext, marks: Marks, typed: str, refused: set[int], *, maybe_scheduled: bool) -> str:
    """Lift the guards that the user names, and return the line that tells them, or that says what to type."""
    if not _may_lift(typed) or (maybe_scheduled and (sessions.scheduled_checksum(typed),) in marks.of("scheduled")):
        return ""
    from th_memory_core.context import guards, lifts
    from th_memory_core.domain import rendering

    ids = lifts.ids_in(typed)
    if ids and (store := hook.store):
        with suppress(StoreError):
            ids = guards.with_later_versions(store, ids)
    if not ids:
        meant = sorted(lifts.ids_near(typed) & refused)
        return "\n".join(
            f"th-memory: guard #{one} holds. To lift it, type allow {one} alone, unquoted" for one in meant
        )
    if all(marks.add("lift", memory_id) for memory_id in ids):
        return f"th-memory has lifted the guard of {rendering.id_list(ids)} until your next prompt"
    return f"th-memory could not lift {rendering.id_list(ids)}, as it cannot make a file beside {hook.store_path}"


def note_scheduled(marks: Marks, prompts: Sequence[str]) -> None:
    """The agent must not lift a guard with a prompt of its own, even if the store is too busy to note that one."""
    for prompt in prompts[: sessions.MAX_SCHEDULED]:
        if _may_lift(prompt) or len(prompt) > sessions.COMPARED_CHARACTERS:  # Its end may be missing.
            marks.add("scheduled", sessions.scheduled_checksum(prompt))


def note_changes(store: Store | None, store_path: str, marks: Marks) -> None:
    """Leave word for the user of any guard that has changed since it refused a call."""
    if store and marks.of("stop"):
        from th_memory_core.context import guards

        for memory_id in guards.changed_since_refusing(store, marks):
            Marks(store_path).add("changed", memory_id)


def _may_lift(prompt: str) -> bool:
    return "allow" in prompt.lower() or "อนุญาต" in prompt
