"""Picking memories without a query: the ones that count most, and the latest."""

from __future__ import annotations

from th_memory_core.domain.record import DECAY_PER_DAY, PRIOR, Hit
from th_memory_core.retrieval import bitslices, search
from th_memory_core.schema import records
from th_memory_core.schema.scopes import HOLDS, VISIBLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

# The index orders by the stored part of the prior. Reading this many times more leaves room for age and source.
_MARGIN = 3
_LATEST_AMONG = 200


def strongest(
    store: Store, read_filter: ReadFilter, limit: int, types: Sequence[str] = tuple(DECAY_PER_DAY)
) -> list[Hit]:
    """Return the firm memories with the highest prior, sections last. Ties go to the narrower, then the newer."""
    found = []
    for breadth, owner in enumerate(read_filter.owners or store.column("SELECT DISTINCT owner FROM memories")):
        for memory_type in types:
            found += store.rows(
                f"""SELECT learned_by IS NOT 'file', round({PRIOR}, 3), -:breadth, id FROM memories m
                WHERE owner = :owner AND type = :type AND NOT tentative AND metadata ->> 'on_demand' IS NULL AND {HOLDS}
                ORDER BY 2 * importance + confidence + salience DESC, id DESC LIMIT :limit""",
                read_filter.bindings(
                    owner=owner, type=memory_type, breadth=breadth, now=store.now(), limit=_MARGIN * limit
                ),
            )
    best = sorted(found, reverse=True)[:limit]
    memories = records.by_id(store, [memory_id for *_, memory_id in best])
    return [Hit(memory=memories[memory_id], score=prior, standing=prior) for _, prior, _, memory_id in best]


def latest(store: Store, read_filter: ReadFilter, limit: int, types: Sequence[str] = ()) -> list[Hit]:
    """Return the most recently stated firm ones of the last memories stored in the view's scopes."""
    everything = (2 << (store.value("SELECT max(id) FROM memories") or 0)) - 1
    ids = bitslices.highest(search.allowed(store, read_filter, types) & everything, _LATEST_AMONG)
    found = records.select(
        store,
        f"""WHERE id IN (SELECT value FROM json_each(:ids)) AND NOT tentative AND {VISIBLE}
        ORDER BY updated_at DESC, id DESC LIMIT :limit""",
        read_filter.bindings(ids=ids, limit=limit),
    )
    return [Hit(memory=record) for record in found]


def tentative(store: Store, read_filter: ReadFilter, limit: int) -> list[Hit]:
    """Return the newest tentative memories."""
    found = records.select(
        store,
        f"INDEXED BY memories_tentative WHERE tentative AND {VISIBLE} ORDER BY id DESC LIMIT :limit",
        read_filter.bindings(limit=limit),
    )
    return [Hit(memory=record) for record in found]
