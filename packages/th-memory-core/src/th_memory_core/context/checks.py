"""The check: reminding the agent of the guide at a prompt that may hold something. Its block quotes nobody."""

from __future__ import annotations

from contextlib import suppress

from th_memory_core.capture.hook_context import SECOND_WAIT_S
from th_memory_core.context import guide
from th_memory_core.context.occasion import Check
from th_memory_core.errors import StoreError
from th_memory_core.schema import sources
from th_memory_core.text.cleaning import CHECK_TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.history.sessions import SessionState
    from th_memory_core.schema.store import Store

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
_REPEATED = (
    "The user has typed the `[repeated]` line in three or more conversations. If it is a standing wish, a workflow or "
    "a fact, and no memory says it, call `remember` now (one self-contained sentence, `cues`). If it is a task, a "
    "complaint or chatter, do nothing."
)
_MAX_IDS = 10


def for_prompt(hook: HookContext, prompt: Interaction, state: SessionState) -> Check | None:
    """Note the prompt's clauses, and return its check. An ordinary prompt has none."""
    if state.private_turn or not (hook.store and guide.may_ask(hook, prompt)):
        return None
    from th_memory_core.distill.extraction import check_reason

    reason = check_reason(prompt.content)
    with hook.store.reading():  # Most prompts state nothing, and asking for ids is far cheaper.
        said = sources.said_in(hook.store, [prompt.id]) if sources.ids_said_in(hook.store, prompt.id) else []
    saved = [f"id={record.id}" for record in said if not record.tentative]
    if reason == "forget":
        return _check(_FORGET, reason)
    request = _SAVED.format(", ".join(saved[:_MAX_IDS])) if saved else _SAVE if reason else ""
    if repeated := _repeated(hook, hook.store, prompt):
        requests = [request, _REPEATED] if saved or reason != "news" else [_REPEATED]
        return _check(" ".join(requests).strip(), "change" if reason == "change" else "statement", repeated)
    if saved:
        return _check(request, "statement")
    return _check(request, reason) if reason else None


def _repeated(hook: HookContext, store: Store, prompt: Interaction) -> str:
    """If the store is busy, the next prompt's hook reads this one too."""
    from th_memory_core.distill.repeats import quotes

    with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S), store.writing():
        return quotes.for_prompt(store, hook.read_filter(store), prompt)
    return ""


def _check(request: str, reason: str, repeated: str = "") -> Check:
    return Check(block=f"<{CHECK_TAG}>{request}</{CHECK_TAG}>", reason=reason, repeated=repeated)
