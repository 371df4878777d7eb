"""The table `sources`: in which prompts and calls a memory was said."""

from __future__ import annotations

from th_memory_core.schema import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store


def add(store: Store, memory_id: int, interaction_id: int) -> None:
    """Does nothing if the interaction is no longer in the log."""
    sql = "INSERT OR IGNORE INTO sources (memory_id, interaction_id) SELECT ?, id FROM interactions WHERE id = ?"
    store.run(sql, (memory_id, interaction_id))


def said_in(store: Store, interaction_ids: Iterable[int]) -> list[Record]:
    return records.select(
        store,
        """WHERE id IN (SELECT memory_id FROM sources WHERE interaction_id IN (SELECT value FROM json_each(?)))
        ORDER BY id""",
        (list(interaction_ids),),
    )
