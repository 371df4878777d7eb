"""The check: reminding the agent of the guide at a prompt that may hold something. It never holds the user's words."""

from __future__ import annotations

from th_memory_core.context import guide
from th_memory_core.context.occasion import Check
from th_memory_core.schema import sources
from th_memory_core.text.cleaning import CHECK_TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.history.sessions import SessionState

# Each allows doing nothing: most checks are false alarms.
_SAVE = (
    "If the user just stated something new and lasting, or changed it, call `remember` now (one sentence, "
    "`cues`, `replaces`) or `forget`. Otherwise do nothing."
)
_FORGET = (
    "If the user just asked to forget a memory, call `forget` with its id now, or `remember` with `replaces` if it "
    "changed. Otherwise do nothing."
)
_SAVED = (
    "th-memory has saved what the user just asked it to remember, or the switch that they reported, as {}. Don't save "
    "that again, unless their words are unclear by themselves: then call `remember` with a better sentence and that id "
    "in `replaces`. Save anything else that lasts as usual."
)
_MAX_IDS = 10


def for_prompt(hook: HookContext, prompt: Interaction, state: SessionState) -> Check | None:
    """Return None for an ordinary prompt."""
    if state.private_turn or not (hook.store and guide.may_ask(hook, prompt)):
        return None
    from th_memory_core.distill.extraction import check_reason

    reason = check_reason(prompt.content)
    with hook.store.reading():
        saved = [f"id={record.id}" for record in sources.said_in(hook.store, [prompt.id]) if not record.tentative]
    if saved and reason != "forget":
        return _check(_SAVED.format(", ".join(saved[:_MAX_IDS])), "statement")
    return _check(_FORGET if reason == "forget" else _SAVE, reason) if reason else None


def _check(request: str, reason: str) -> Check:
    return Check(block=f"<{CHECK_TAG}>{request}</{CHECK_TAG}>", reason=reason)
