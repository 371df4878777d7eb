"""The memories that have taken the place of others."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store

# Pairs each of the ids `?1` with itself, and with all that replaced or overrode it, in any number of steps.
WITH_LATER = """WITH RECURSIVE later (first_id, id) AS (
    SELECT value, value FROM json_each(?1)
    UNION SELECT first_id, source_id FROM links JOIN later ON target_id = later.id
    WHERE relation IN ('supersedes', 'overrides'))"""


def of(store: Store, ids: list[int]) -> list[tuple[int, int]]:
    """Pair each memory with those that may hold in its place somewhere, such as another scope's value of its key."""
    return store.rows(
        f"""{WITH_LATER} SELECT first_id, id FROM (
            SELECT first_id, id FROM later
            UNION SELECT o.id, n.id FROM json_each(?1) wanted
                CROSS JOIN memories o ON o.id = wanted.value JOIN memories n USING (slot))
        WHERE id NOT IN (SELECT value FROM json_each(?1))""",
        (ids,),
    )
