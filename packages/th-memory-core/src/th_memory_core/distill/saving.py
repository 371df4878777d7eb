"""Saving on request. The caller is often an agent in the middle of a turn, whose prompt the rules have read too."""

from collections.abc import Sequence

from th_memory_core.distill import proposals
from th_memory_core.domain.record import Record
from th_memory_core.history import turns
from th_memory_core.lifecycle import admission, replacements, twins
from th_memory_core.schema import links, records
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store

# Sharing this many words with the prompt, a memory is taken to come from it, and is forgotten with it.
_TRACED_OVERLAP = 3


def save(
    store: Store,
    draft: Record,
    read_filter: ReadFilter,
    *,
    project_id: str | None,
    replaces: Sequence[int],
    keep_scope: bool,
) -> admission.Written:
    """`project_id` is where the call comes from, and `keep_scope` says that the caller chose the draft's scope."""
    turn = max(
        turns.active(store, project_id),
        key=lambda turn: twins.overlap(store, draft, turn.prompt) if turn.prompt else 0,
        default=None,
    )
    draft = draft.replace(origin=turn.session_id if turn else None)
    prompts = [turn.prompt] if turn and turn.prompt else []
    proposals.learn(store, [prompt for prompt in prompts if not prompt.learned])
    captured = twins.captured_from(store, prompts)
    replaces = [_current_id(store, old_id, draft, captured) for old_id in replaces]
    replacements.check(store, replaces, draft if keep_scope else None)
    twin = next((record for record in captured if record.id in replaces), None) or twins.twin_of(store, draft, prompts)
    if twin and not links.may_pair(store, twin, draft):
        twin = None
    if twin:
        draft = twins.in_place_of(twin, draft)
        if not keep_scope:
            # The user said "here", which an agent's default must not widen.
            own = [link for link in links.touching(store, twin.id) if link.source_id == twin.id]
            keep_scope = any(link.relation == "overrides" for link in own)
            draft = replacements.in_widest_scope(draft, [twin] if keep_scope else [draft, twin])
    written = admission.write(store, draft, read_filter, replaces=replaces, keep_scope=keep_scope, route="agent")
    for prompt in prompts:
        if twin or twins.overlap(store, draft, prompt) >= _TRACED_OVERLAP:
            proposals.trace(store, written.memory.id, prompt.id)
    return written


def _current_id(store: Store, old_id: int, draft: Record, captured: Sequence[Record]) -> int:
    """The rules, or the same call made before, may have replaced it a moment ago."""
    for link in links.touching(store, old_id):
        if link.target_id == old_id and link.relation in ("supersedes", "overrides"):
            successor = records.get(store, link.source_id)
            if successor in captured or (successor.content == draft.content and successor.status == "active"):
                return successor.id
    return old_id
