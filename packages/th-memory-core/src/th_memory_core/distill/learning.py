"""Turning the lasting statements in prompts into memories."""

from __future__ import annotations

from th_memory_core.domain import interactions, scopes
from th_memory_core.domain.records import Record
from th_memory_core.extraction import statements_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.interactions import Interaction
    from th_memory_core.extraction import Statement
    from th_memory_core.lifecycle.writing import Written
    from th_memory_core.schema.store import Store

_REQUESTED_IMPORTANCE = 0.7


def learn_pending(store: Store, limit: int) -> list[Written]:
    """Learn from the newest prompts that are still unread."""
    return learn(store, interactions.select(store, "WHERE NOT learned ORDER BY at DESC LIMIT ?", (limit,)))


def learn(store: Store, prompts: Iterable[Interaction], user_id: str | None = None) -> list[Written]:
    """Read each prompt once, in the order in which they were typed. Needs the write lock."""
    written: list[Written] = []
    for prompt in sorted(prompts, key=lambda prompt: (prompt.at, prompt.id)):
        store.run("UPDATE interactions SET learned = 1 WHERE id = ?", (prompt.id,))
        stated = (_state(store, statement, prompt, user_id) for statement in statements_in(prompt.content))
        written += filter(None, stated)
    return written


def created(written: Iterable[Written]) -> list[Record]:
    return [result.memory for result in written if result.outcome == "remembered"]


def _state(store: Store, statement: Statement, prompt: Interaction, user_id: str | None) -> Written | None:
    # Most prompts state nothing, and a hook that reads them need not load the write path.
    from th_memory_core.lifecycle import suppressions, writing

    if suppressions.is_suppressed(store, statement.text, prompt.at, prompt.project_id):
        return None
    draft = Record(
        type=statement.type,
        content=statement.text,
        source="captured",
        reviewed=False,
        importance=_REQUESTED_IMPORTANCE if statement.requested else Record.importance,
        project_id=None if statement.personal else prompt.project_id,
        user_id=user_id,
        origin=prompt.session_id,
        valid_from=prompt.at,
        created_at=prompt.at,
        updated_at=prompt.at,
    )
    read_filter = scopes.filter_for(store, scopes.ScopeKey(project_id=prompt.project_id, user_id=user_id))
    written = writing.write(store, draft, read_filter)
    store.run("INSERT OR IGNORE INTO sources (memory_id, interaction_id) VALUES (?, ?)", (written.memory.id, prompt.id))
    return written
