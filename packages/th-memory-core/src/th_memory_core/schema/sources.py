"""The table `sources`: in which prompts and calls a memory was said."""

from __future__ import annotations

from th_memory_core.schema import exchange_rows, records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store


def add(store: Store, memory_id: int, interaction_id: int) -> None:
    """Does nothing if either of them is gone."""
    store.run(
        """INSERT OR IGNORE INTO sources (memory_id, interaction_id)
        SELECT m.id, i.id FROM memories m, interactions i WHERE m.id = ? AND i.id = ?""",
        (memory_id, interaction_id),
    )
    exchange_rows.link_memory(store, interaction_id, memory_id, traced=True)


def hand_over(store: Store, dropped_id: int, kept_id: int) -> None:
    store.run("UPDATE OR IGNORE sources SET memory_id = ? WHERE memory_id = ?", (kept_id, dropped_id))
    exchange_rows.hand_over(store, dropped_id, kept_id)


def ids_said_in(store: Store, interaction_id: int) -> list[int]:
    """Once a prompt is pruned, the id of its exchange stands for it."""
    return store.column(
        """SELECT memory_id FROM sources WHERE interaction_id = ?1
        UNION ALL SELECT memory_id FROM exchange_memories WHERE exchange_id = ?1 AND traced""",
        (interaction_id,),
    )


def said_in(store: Store, interaction_ids: Iterable[int]) -> list[Record]:
    return records.select(
        store,
        """WHERE id IN (SELECT memory_id FROM sources WHERE interaction_id IN (SELECT value FROM json_each(?)))
        ORDER BY id""",
        (list(interaction_ids),),
    )
