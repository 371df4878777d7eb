"""The check: asking the agent to save what rules cannot be sure of. It holds our words only, never the user's."""

from __future__ import annotations

from th_memory_core import settings
from th_memory_core.context.occasion import Check
from th_memory_core.text.cleaning import CHECK_TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.history.sessions import SessionState

# Each names the call, says when to make it, and allows doing nothing: most checks are false alarms.
_SAVE = (
    "Did the user themselves just state a rule, preference, correction or decision that outlasts this task? If so, "
    "call th-memory's `remember` now, before other work: one self-contained sentence for each, in their language, "
    "with `cues`, and `replaces` if it changes a listed memory. If they asked to drop one, call `forget`. One-off "
    "requests, pastes and repeats don't count. If there is nothing, do nothing and don't mention this."
)
_SAVE_AGAIN = (
    "If the user just stated something new and lasting, or changed it, call `remember` now (one sentence, "
    "`cues`, `replaces`) or `forget`. Otherwise do nothing."
)
_FORGET = (
    "Did the user themselves just ask you to forget something? If so, call th-memory's `forget` now, before other "
    "work, with the id of that memory only: it is listed above, or `recall` finds it. If they gave a new rule in its "
    "place, call `remember` instead, with one self-contained sentence, `cues` and `replaces`. If they only meant to "
    "drop a task, do nothing and don't mention this."
)
_FORGET_AGAIN = (
    "If the user just asked to forget a memory, call `forget` with its id now, or `remember` with `replaces` if it "
    "changed. Otherwise do nothing."
)


def for_prompt(prompt: Interaction, state: SessionState) -> Check | None:
    """Return None for an ordinary prompt."""
    if prompt.author == "program" or state.private_turn or not settings.check_is_on():
        return None
    from th_memory_core.distill.extraction import check_reason

    if not (reason := check_reason(prompt.content)):
        return None
    first, later = (_FORGET, _FORGET_AGAIN) if reason == "forget" else (_SAVE, _SAVE_AGAIN)
    return Check(block=f"<{CHECK_TAG}>{later if state.checks else first}</{CHECK_TAG}>", reason=reason)
