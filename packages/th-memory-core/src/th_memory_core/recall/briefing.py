"""What an agent should know before the first prompt."""

from __future__ import annotations

from th_memory_core.domain import links, profile_sections, rendering
from th_memory_core.domain.scopes import VISIBLE
from th_memory_core.recall import top_memories
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.domain.records import Hit
    from th_memory_core.domain.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_RULE_TYPES = ("PROFILE", "PREFERENCE", "CONSTRAINT")
_CONSIDERED = 80
_IMPORTANT = 0.8
_RECENT_STATEMENTS = 8
_RECENT_LESSONS = 5
_SECTION_CHARACTERS = 160
# Items are shown whole or not at all, and only an important one may crowd out the rest.
_MAX_ITEM_CHARACTERS = 1200


class Briefing(Struct):
    text: str
    """Exactly what a hook injects, or "" when there is nothing to say."""
    tokens: int

    def __str__(self) -> str:
        return self.text


def preview(store: Store, read_filter: ReadFilter) -> Briefing:
    lines, _ = add_briefing(store, read_filter, [], [])
    text = rendering.wrap(lines) if lines else ""
    return Briefing(text=text, tokens=-(-len(text.encode()) // rendering.BYTES_PER_TOKEN))


def add_briefing(
    store: Store, read_filter: ReadFilter, lines: list[str], shown: list[int]
) -> tuple[list[str], list[int]]:
    """Fill the room that `lines` leave. Return all lines, and the ids that were added."""
    wanted = {hit.memory.id: hit for hit in _in_order_of_claim(store, read_filter) if hit.memory.trusted}
    left_out = len(wanted) + _beyond_considered(store, read_filter, wanted)
    ending = [
        profile_sections.line(name, text, _SECTION_CHARACTERS)
        for name, text in profile_sections.read(store, read_filter).items()
    ][:3]
    if not rendering.fits([*lines, *ending, _note(left_out)]):
        return lines, []
    lines, added = list(lines), []
    for hit in links.mark_conflicts(store, list(wanted.values()), read_filter):
        line = rendering.hit_line(hit)
        if hit.memory.id in shown:
            left_out -= 1
        elif (len(line) <= _MAX_ITEM_CHARACTERS or hit.memory.importance >= _IMPORTANT) and rendering.fits(
            [*lines, line, *ending, _note(left_out)]
        ):
            lines.append(line)
            added.append(hit.memory.id)
            left_out -= 1
    return [*lines, *ending, *([_note(left_out)] if left_out else [])], added


def _in_order_of_claim(store: Store, read_filter: ReadFilter) -> list[Hit]:
    """What was just said comes before the bulk, so that it reaches the next conversation however full the store is."""
    rules = top_memories.strongest(store, read_filter, _CONSIDERED, _RULE_TYPES)
    important = [hit for hit in rules if hit.memory.importance >= _IMPORTANT]
    stated = [
        hit
        for hit in top_memories.latest(store, read_filter, _CONSIDERED)
        if hit.memory.source in ("explicit", "captured") and hit.memory.type != "LESSON"
    ]
    lessons = top_memories.latest(store, read_filter, _RECENT_LESSONS, ("LESSON",))
    return [
        *important[:5],
        *stated[:2],
        *lessons[:2],
        *important,
        *stated[:_RECENT_STATEMENTS],
        *rules[:10],
        *lessons,
        *rules,
    ]


def _beyond_considered(store: Store, read_filter: ReadFilter, wanted: dict[int, Hit]) -> int:
    total: int = store.value(
        f"""SELECT count(*) FROM json_each(:owners) seen CROSS JOIN memories m ON m.owner = seen.value
        WHERE m.type IN {_RULE_TYPES} AND m.trusted AND {VISIBLE}""",
        read_filter.bindings(),
    )
    return total - sum(hit.memory.type in _RULE_TYPES for hit in wanted.values())


def _note(left_out: int) -> str:
    return f"({left_out} more left out; the recall tool finds them)"
