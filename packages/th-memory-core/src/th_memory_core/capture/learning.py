"""What a hook learns from the prompts that the `recorder` stored. A busy store only puts it off."""

from __future__ import annotations

from contextlib import suppress

from th_memory_core.capture.hook_context import SECOND_WAIT_S
from th_memory_core.errors import StoreError
from th_memory_core.history import hook_activity, interactions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.lifecycle.written import Written
    from th_memory_core.schema.store import Store

# The user is waiting for a prompt, but hardly notices the start of a session.
BACKLOG_AT_PROMPT_S = 0.15
BACKLOG_AT_START_S = 1.0


def learn(hook: HookContext, budget_s: float, prompt: Interaction | None = None) -> None:
    """Write what is firm in the prompt, then in those that earlier hooks had to leave, while `budget_s` allows."""
    if not (store := hook.store):
        return
    with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S):
        if prompt and prompt.id:
            from th_memory_core.distill.proposals import learn_prompt

            _after_learning(hook, store, learn_prompt(store, prompt))
        with store.reading():
            has_backlog = interactions.has_unlearned(store)
        if has_backlog:
            from th_memory_core.distill.proposals import learn_backlog

            _note_mentions(hook, store, learn_backlog(store, budget_s))


def propose(hook: HookContext, begun: Interaction | None = None) -> None:
    """Write the proposals of the session's turns that are over, which that of `begun` is not."""
    if not (store := hook.store):
        return
    begun_id = begun.id if begun else 0
    with suppress(StoreError), store.busy_timeout(SECOND_WAIT_S):
        with store.reading():
            is_due = interactions.with_proposals(store, 1, hook.session_id, begun_id)
        if is_due:
            from th_memory_core.distill import proposals

            written = proposals.propose(store, BACKLOG_AT_PROMPT_S, session_id=hook.session_id, except_id=begun_id)
            _after_learning(hook, store, written)


def credit_saves(hook: HookContext, reply: str) -> None:
    """Note that the memories which one of our own replies reports were saved in this session."""
    if not ((store := hook.store) and "id=" in reply):
        return
    from th_memory_core.lifecycle import origins, written

    if saves := written.saves_in(reply):
        with suppress(StoreError), store.writing():
            for memory_id, is_new in saves:
                origins.credit(store, hook.session_id, memory_id, is_new=is_new)


def _note_mentions(hook: HookContext, store: Store, written: Sequence[Written]) -> None:
    if memories := [one.memory for one in written if one.memory.project_id]:
        from th_memory_core.mentions import rounds

        with store.reading():
            rounds.note(store, hook.read_filter(store), memories)


def _after_learning(hook: HookContext, store: Store, written: Sequence[Written]) -> None:
    hook.note(learned=written)
    _note_mentions(hook, store, written)
    if repeats := sum(one.outcome == "reinforced" and not one.memory.tentative for one in written):
        with store.writing():
            hook_activity.add(store, {"repeats": repeats})
