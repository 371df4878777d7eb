"""What an agent should know before the first prompt: pinned memories, rules, decisions, lessons, then facts."""

from __future__ import annotations

from th_memory_core.context.eligibility import not_holding
from th_memory_core.context.selection import MAX_SIDES, Selection
from th_memory_core.domain.record import PRIOR
from th_memory_core.history import profile_sections
from th_memory_core.retrieval import bitslices, facets, postings, search
from th_memory_core.schema.scopes import VISIBLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.context.occasion import Occasion
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

    # prior, when it was last stated, id, characters, bytes
    Row = tuple[float, str, int, int, int]

_TIERS = (facets.PINNED, facets.ESSENTIAL, facets.RULE, facets.kind("DECISION"), facets.kind("LESSON"))
# More lines than any briefing has room for.
_CONSIDERED = 450
_LATEST = 3
_LABEL_CHARACTERS = len("[1] (FACT/stale) ")
# Memories are shown whole or not at all, so a longer one waits until the others of its tier are in.
_LONG_CHARACTERS = 1200
_SECTION_CHARACTERS = 160
_STATISTICS = ("topics", "usage_stats")


def add_briefing(selection: Selection, occasion: Occasion, elsewhere: dict[int, bool]) -> list[int]:
    """Fill the room that is left, and end with the count of what did not fit. Return what need not be shown again.

    A memory for other files waits for them. A prohibition would then come after the edit, so it comes now as well.
    """
    store, read_filter = selection.store, selection.read_filter
    selection.withheld |= bitslices.as_set(memory_id for memory_id, forbids in elsewhere.items() if not forbids)
    listed = len(selection.ids)
    over = not_holding(store, read_filter)[0] if occasion.not_holding is None else occasion.not_holding
    wanted = search.allowed(store, read_filter) & ~selection.withheld & ~bitslices.as_set(selection.ids)
    left_out = (wanted & ~over).bit_count()
    for _, _, memory_id, characters, size in _in_order(store, read_filter, wanted):
        # Counting the closing note spares reading hundreds of memories that would only fit without it.
        besides = _LABEL_CHARACTERS + sum(map(len, _note(left_out - MAX_SIDES)))
        if selection.may_fit(characters + besides, size + besides):
            sides = selection.sides(memory_id)
            if selection.add(sides, leaving=_note(left_out - len(sides))):
                left_out -= len(sides)
    for name, text in profile_sections.read(store, read_filter).items():
        line = profile_sections.line(name, text, _SECTION_CHARACTERS)
        if name not in _STATISTICS and selection.fits([line, *_note(left_out)]):
            selection.write([line])
    if selection.fits(_note(left_out)):
        selection.write(_note(left_out))
    return [memory_id for memory_id in selection.ids[listed:] if memory_id not in elsewhere]


def _in_order(store: Store, read_filter: ReadFilter, wanted: int) -> Iterator[Row]:
    owners = [facets.owner(owner) for owner in read_filter.owners or ()]
    sets = postings.bitmaps(store, [*_TIERS, *owners, facets.PROMINENT])
    prominent = sets.get(facets.PROMINENT, 0)
    for tier in (*(sets.get(name, 0) for name in _TIERS), -1):
        members, wanted = wanted & tier, wanted & ~tier
        by_scope = [_strongest(store, read_filter, members & sets.get(owner, 0), prominent) for owner in owners]
        yield from sorted(_in_turns(by_scope), key=lambda row: row[3] > _LONG_CHARACTERS)


def _strongest(store: Store, read_filter: ReadFilter, members: int, prominent: int) -> list[Row]:
    """Rank the newest of those that were stated outright or marked important, and the newest of the others."""
    rows: list[Row] = []
    for remaining in (members & prominent, members & ~prominent):
        enough = len(rows) + _CONSIDERED
        while remaining and len(rows) < enough:
            ids = bitslices.highest(remaining, _CONSIDERED)
            remaining &= (1 << ids[-1]) - 1
            rows += store.rows(
                f"""SELECT round({PRIOR}, 2), m.updated_at, m.id, length(m.content), octet_length(m.content)
                FROM json_each(:ids) wanted CROSS JOIN memories m ON m.id = wanted.value WHERE {VISIBLE}""",
                read_filter.bindings(ids=ids, now=store.now()),
            )
    return sorted(rows, reverse=True)


def _in_turns(by_scope: list[list[Row]]) -> list[Row]:
    """The scopes take turns, so that a project's many conventions cannot crowd out the user's few own.

    What was said last gets turns too: it should reach the next session however full the store is.
    """
    latest = sorted((row for rows in by_scope for row in rows), key=lambda row: row[1:3], reverse=True)[:_LATEST]
    queues = [*by_scope, latest]
    turns = (rows[turn] for turn in range(max(map(len, queues))) for rows in queues if turn < len(rows))
    return list(dict.fromkeys(turns))


def _note(left_out: int) -> list[str]:
    return [f"({left_out} more left out; the recall tool finds them)"] if left_out > 0 else []
