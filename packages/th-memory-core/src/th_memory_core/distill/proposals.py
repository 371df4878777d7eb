"""Turning the lasting statements in prompts into memories."""

from __future__ import annotations

import time

from th_memory_core.domain.record import Record
from th_memory_core.history import interactions
from th_memory_core.lifecycle import announcements
from th_memory_core.schema import records, scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from th_memory_core.distill.extraction import Statement
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.lifecycle.admission import Written
    from th_memory_core.schema.store import Store

REQUESTED_IMPORTANCE = 0.7
# One transaction each: what a kill can cost, and how long other writers wait.
_PROMPTS_PER_BATCH = 50
_STATEMENTS_PER_BATCH = 10
_SOURCES_COMPARED = 3


def learn_prompt(store: Store, prompt: Interaction) -> list[Written]:
    """Learn from one stored prompt. Call it outside a transaction: it reads the prompt before it takes the lock."""
    return _commit(store, [(prompt, statements_of(prompt))])


def learn_backlog(store: Store, budget_s: float | None = None) -> list[Written]:
    """Learn from the unread prompts, oldest first, until the time is up. Call it outside a transaction."""
    deadline = time.monotonic() + (float("inf") if budget_s is None else budget_s)
    written: list[Written] = []
    while True:
        with store.reading():
            prompts = interactions.select(store, "WHERE NOT learned ORDER BY at, id LIMIT ?", (_PROMPTS_PER_BATCH,))
        batch: list[tuple[Interaction, list[Statement]]] = []
        for prompt in prompts:
            batch.append((prompt, statements_of(prompt)))
            if time.monotonic() >= deadline or sum(len(found) for _, found in batch) >= _STATEMENTS_PER_BATCH:
                break
        written += _commit(store, batch) if batch else []
        if len(batch) == len(prompts) < _PROMPTS_PER_BATCH or time.monotonic() >= deadline:
            return written
        store.yield_write_lock()


def learn(store: Store, prompts: Iterable[Interaction], user_id: str | None = None) -> list[Written]:
    """Learn from stored prompts in the order in which they were typed, inside the caller's transaction."""
    ordered = sorted(prompts, key=lambda prompt: (prompt.at, prompt.id))
    return _commit(store, [(prompt, statements_of(prompt)) for prompt in ordered], user_id)


def statements_of(prompt: Interaction) -> list[Statement]:
    """A program's prompt teaches nothing, and one that may be a program's nothing firm."""
    if prompt.author == "program" or prompt.kind != "prompt":
        return []
    from th_memory_core.distill.extraction import statements_in

    found = statements_in(prompt.content)
    return found if prompt.author == "user" else [one.replace(firm=False, firm_if_replacing=False) for one in found]


def state(
    store: Store,
    draft: Record,
    prompts: Sequence[Interaction],
    *,
    route: str,
    replaces: Sequence[int] = (),
    keep_scope: bool = False,
    change: bool = False,
) -> Written | None:
    """Write what `prompts` said, dated by the last of them and traced to all. Needs the write lock.

    Returns None if it has been forgotten since. The other arguments are those of `writing.write`.
    """
    # Most prompts state nothing, and a hook that reads them need not load the write path.
    from th_memory_core.lifecycle import admission, promotion, replacements, twins
    from th_memory_core.schema import suppressions

    last = max(prompts, key=lambda prompt: (prompt.at, prompt.id))
    if suppressions.is_suppressed(store, draft.content, last.at, last.project_id):
        return None
    draft = draft.replace(origin=last.session_id, valid_from=last.at, created_at=last.at, updated_at=last.at)
    if route != "rules":
        # The rules did not word it, so they must not judge it later.
        draft = draft.replace(metadata={"learned_by": route})
    if route != "rules" and (twin := twins.twin_of(store, draft, prompts)):
        if draft.tentative and not twin.tentative:
            return admission.Written(memory=twin, outcome="unchanged")
        draft = twins.in_place_of(twin, draft)
        draft = draft if keep_scope else replacements.in_widest_scope(draft, [draft, twin])
    elif route != "rules" and (twin := twins.ended_twin_of(store, draft, prompts)):
        return admission.Written(memory=twin, outcome="unchanged")
    read_filter = scopes.filter_for(store, scopes.ScopeKey(project_id=last.project_id, user_id=draft.user_id))
    if route == "rules" and not change and (known := _reworded(store, draft, read_filter)):
        written = admission.reinforce(store, known, draft, route)
    else:
        written = admission.write(
            store, draft, read_filter, replaces=replaces, keep_scope=keep_scope, change=change, route=route
        )
    for prompt in prompts:
        trace(store, written.memory.id, prompt.id)
        is_said = prompt.kind == "prompt" and prompt.author == "user"
        if written.memory.tentative and is_said and promotion.note_repetition(store, written.memory, prompt):
            written = promotion.promote(store, written.memory).replace(outcome="remembered")
            announcements.note(store, written.memory.id, route, prompt.session_id)
    return written


def sources(store: Store, memory_id: int) -> list[Interaction]:
    """Return the prompts in which a memory was said, as far as they are still in the log."""
    return interactions.select(
        store, "WHERE id IN (SELECT interaction_id FROM sources WHERE memory_id = ?)", (memory_id,)
    )


def _reworded(store: Store, draft: Record, read_filter: scopes.ReadFilter) -> Record | None:
    """Find the memory that a model worded when the user said this before, which rules would not see as the same."""
    from th_memory_core import conflicts
    from th_memory_core.lifecycle import comparison, twins

    for old in comparison.closest(store, draft, read_filter):
        is_models = old.source != "captured" or "learned_by" in (old.metadata or ())
        if is_models and not old.tentative and comparison.covers(store, old, draft, read_filter):
            for prompt in sources(store, old.id)[-_SOURCES_COMPARED:]:
                for said in statements_of(prompt):
                    is_repeat = conflicts.classify(said.text, draft.content) == "repeat"
                    if is_repeat and twins.rewords(store, old, draft.replace(content=said.text), prompt):
                        return old
    return None


def trace(store: Store, memory_id: int, interaction_id: int) -> None:
    """Note where a memory was said, if that is still in the log."""
    sql = "INSERT OR IGNORE INTO sources (memory_id, interaction_id) SELECT ?, id FROM interactions WHERE id = ?"
    store.run(sql, (memory_id, interaction_id))


def created(written: Iterable[Written]) -> list[Record]:
    return list({result.memory.id: result.memory for result in written if result.outcome == "remembered"}.values())


def _commit(
    store: Store, batch: Sequence[tuple[Interaction, list[Statement]]], user_id: str | None = None
) -> list[Written]:
    written: list[Written] = []
    with store.writing():
        for prompt, statements in batch:
            # Another process may have learned or forgotten it since it was read.
            if store.run("UPDATE interactions SET learned = 1 WHERE id = ? AND NOT learned", (prompt.id,)):
                written += filter(None, [_capture(store, statement, prompt, user_id) for statement in statements])
    return written


def _ends_a_memory(store: Store, draft: Record) -> bool:
    from th_memory_core.lifecycle import admission, comparison

    near = comparison.closest(store, draft, scopes.filter_for(store, records.scope_of(draft)))
    return any(admission.ends(old, draft, verdict) for old, verdict in comparison.verdicts(draft, near, change=True))


def _capture(store: Store, statement: Statement, prompt: Interaction, user_id: str | None) -> Written | None:
    from th_memory_core.lifecycle import comparison

    is_local = statement.local or comparison.as_here(statement.text, prompt.project_id) != statement.text
    draft = Record(
        type=statement.type,
        content=statement.text,
        source="captured",
        reviewed=False,
        tentative=not statement.firm,
        importance=REQUESTED_IMPORTANCE if statement.requested else Record.importance,
        paths=statement.paths,
        project_id=None if statement.personal and not is_local else prompt.project_id,
        user_id=user_id,
        valid_from=prompt.at,
        created_at=prompt.at,
        updated_at=prompt.at,
    )
    if statement.firm_if_replacing and _ends_a_memory(store, draft):
        draft = draft.replace(tentative=False)
    return state(store, draft, [prompt], route="rules", keep_scope=is_local, change=statement.change)
