"""The memories that a hook must not volunteer."""

from __future__ import annotations

from th_memory_core.retrieval import bitslices, facets, postings
from th_memory_core.schema.scopes import HOLDS, IN_SCOPE, MAY_NOT_HOLD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store


def withheld(store: Store) -> int:
    """Return the set of memories that are never volunteered: the untrusted and the tentative ones."""
    members = 0
    for found in postings.bitmaps(store, (facets.UNTRUSTED, facets.TENTATIVE)).values():
        members |= found
    return members


def not_holding(store: Store, read_filter: ReadFilter) -> tuple[int, str]:
    """Return the set of memories in scope that do not hold, and the next moment at which the clock may change that.

    The index knows nothing of time. Few memories can fail to hold now.
    """
    rows = store.rows(
        f"""SELECT m.id, {HOLDS},
            min(iif(m.valid_from > :at, m.valid_from, '~'), iif(m.valid_until > :at, m.valid_until, '~'))
        FROM ({"SELECT id FROM memories" if read_filter.is_past else MAY_NOT_HOLD}) CROSS JOIN memories m USING (id)
        WHERE {IN_SCOPE}""",
        read_filter.bindings(),
    )
    over = bitslices.as_set(memory_id for memory_id, holds, _ in rows if not holds)
    return over, min((moment for _, _, moment in rows), default="~")
