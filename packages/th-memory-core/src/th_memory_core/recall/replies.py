"""What an agent gets when it asks: a recall, a context packed into a token budget, the profile or the log."""

from __future__ import annotations

from collections.abc import Callable

from th_memory_core import times
from th_memory_core.domain import rendering
from th_memory_core.domain.record import DECAY_PER_DAY, Hit
from th_memory_core.history import interactions, profile_sections, turns
from th_memory_core.history.exchanges import Exchange
from th_memory_core.history.interactions import Interaction
from th_memory_core.mentions.outdated_marks import OutdatedMarks
from th_memory_core.recall import past_conversations
from th_memory_core.retrieval import top_memories
from th_memory_core.schema import links
from th_memory_core.schema.scopes import ReadFilter, current
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import cut_to_bytes, one_line, sanitize
from th_memory_core.text.wording import is_question

_RECALL_CHARACTERS = 2000
_RECALL_CHARACTERS_PER_HIT = 250
_PROFILE_CHARACTERS = 3000
_HISTORY_CHARACTERS = 4000
_QUERY_BYTES = 60
_TRUNCATED = " (truncated to budget)"
_MENTIONS = 3
_MENTIONED_DAYS = 7
# How much further to look for firm matches once tentative ones are among the best.
_DEEPER = 100

Search = Callable[[Store, str, ReadFilter, int], list[Hit]]


class Recall(Struct):
    topic: str
    hits: tuple[Hit, ...]
    interactions: tuple[Interaction, ...] = ()
    """Recent ones that contain the topic word for word."""
    exchanges: tuple[Exchange, ...] = ()
    """Some that match in past conversations."""

    def __str__(self) -> str:
        listed = ", ".join(f"{one.id} ({rendering.local_day(one.at)})" for one in self.exchanges)
        pointer = f"\nPast conversations match, such as {listed}; search_history shows them." if listed else ""
        if not self.hits and not self.interactions:
            return f'no memory found for "{_quoted(self.topic, 300)}"{pointer or _advice(self.topic)}'
        logged = [interaction.line(150) for interaction in self.interactions]
        logged = ["[recent interactions matching the topic]", *logged] if logged else []
        budget = max(_RECALL_CHARACTERS, _RECALL_CHARACTERS_PER_HIT * len(self.hits))
        budget -= len(rendering.wrap(logged) + pointer)
        return rendering.wrap([*rendering.hit_lines(self.hits, budget), *logged]) + pointer


class Context(Struct):
    query: str
    hits: tuple[Hit, ...]
    truncated: bool
    """Whether the budget left something out."""
    max_tokens: int

    def __str__(self) -> str:
        heading = self._heading()
        if not self.hits:
            return f"{heading}\n(no memories){_advice(self.query)}"
        lines = [rendering.hit_line(hit, with_metadata=True) for hit in self.hits]
        # The first hit is always there, if need be cut short.
        if len(lines[0].encode()) >= (room := _room(heading, self.max_tokens)):
            room -= len(rendering.hit_line(self.hits[0], 1).encode())
            fitting = cut_to_bytes(one_line(self.hits[0].memory.content), room)
            lines[0] = rendering.hit_line(self.hits[0], len(fitting))
        return f"{heading}\n{rendering.wrap(lines)}"

    def _heading(self) -> str:
        query = _quoted(self.query, min(_QUERY_BYTES, self.max_tokens // 5)) or "<no query>"
        return f'Context for "{query}": {len(self.hits)} found{_TRUNCATED if self.truncated else ""}'


class Profile(Struct):
    sections: dict[str, str]
    preferences: tuple[Hit, ...]
    lessons: tuple[Hit, ...]
    memories: tuple[Hit, ...]

    def __str__(self) -> str:
        top = rendering.within([profile_sections.line(name, text, 250) for name, text in self.sections.items()], 600)
        groups = {"preferences": self.preferences, "lessons": self.lessons, "memories": self.memories}
        hits = [hit for group in groups.values() for hit in group]
        frame = rendering.wrap([*top, *(f"[{title}]" for title in groups), "(none yet)"])
        lines = iter(rendering.hit_lines(hits, _PROFILE_CHARACTERS - len(frame)))
        for title, group in groups.items():
            if group or title == "preferences":
                top += [f"[{title}]", *([next(lines) for _ in group] or ["(none yet)"])]
        return rendering.wrap(top)


class History(Struct):
    """Interactions, newest first."""

    interactions: tuple[Interaction, ...]
    kind: str | None = None

    def __str__(self) -> str:
        if self.interactions:
            return rendering.wrap(rendering.within((found.line() for found in self.interactions), _HISTORY_CHARACTERS))
        return "no interactions found" + (f" with kind '{self.kind}'" if self.kind else "")


def marked(store: Store, hits: list[Hit], read_filter: ReadFilter) -> list[Hit]:
    """Say of each what it conflicts with, and what it names that is gone."""
    return OutdatedMarks(store, read_filter).on(links.mark_conflicts(store, hits, read_filter))


def recall(store: Store, search: Search, topic: str, read_filter: ReadFilter, limit: int, *, with_log: bool) -> Recall:
    hits = marked(store, _firm_first(store, search, topic, read_filter, limit), read_filter)
    logged = _recent_mentions(store, read_filter, topic) if with_log else ()
    past = past_conversations.pointers(store, topic, read_filter) if with_log else ()
    return Recall(topic=topic, hits=tuple(hits), interactions=logged, exchanges=past)


def for_task(
    store: Store, search: Search, query: str, read_filter: ReadFilter, limit: int, *, with_neighbours: bool
) -> list[Hit]:
    """Return what `pack` chooses from. Without a query, those are the memories that count most."""
    if query:
        hits = _firm_first(store, search, query, read_filter, limit)
    else:
        hits = top_memories.strongest(store, read_filter, limit)
        hits += top_memories.tentative(store, read_filter, limit - len(hits))
    if with_neighbours:
        hits += links.neighbours(store, hits, read_filter, limit)
    return marked(store, hits, read_filter)


def pack(query: str, hits: list[Hit], max_tokens: int) -> Context:
    """Take hits in order, passing over any that no longer fit."""
    whole = Context(query=query, hits=tuple(hits), truncated=False, max_tokens=max_tokens)
    sizes = [len(rendering.hit_line(hit, with_metadata=True).encode()) + 1 for hit in hits]
    if sum(sizes) <= (room := _room(whole._heading(), max_tokens)):
        return whole
    room -= len(_TRUNCATED)
    kept: list[Hit] = []
    for hit, size in zip(hits, sizes, strict=True):
        if size <= room or not kept:
            kept.append(hit)
            room -= size
    return whole.replace(hits=tuple(kept), truncated=True)


def profile(store: Store, read_filter: ReadFilter) -> Profile:
    other_types = [kind for kind in DECAY_PER_DAY if kind not in ("PREFERENCE", "LESSON")]
    preferences, lessons, memories = (
        tuple(marked(store, hits, read_filter))
        for hits in (
            top_memories.strongest(store, read_filter, 15, ("PREFERENCE",)),
            top_memories.latest(store, read_filter, 5, ("LESSON",)),
            top_memories.strongest(store, read_filter, 10, other_types),
        )
    )
    return Profile(
        sections=profile_sections.read(store, read_filter), preferences=preferences, lessons=lessons, memories=memories
    )


def _firm_first(store: Store, search: Search, query: str, read_filter: ReadFilter, limit: int) -> list[Hit]:
    """Tentative matches come last, and take at most a quarter of the places that firm ones could have."""
    hits = search(store, query, read_filter, limit)
    tentative = [hit for hit in hits if hit.memory.tentative]
    if tentative and len(hits) == limit:
        hits = search(store, query, read_filter, limit + _DEEPER)
    firm = [hit for hit in hits if not hit.memory.tentative][: limit - min(len(tentative), limit // 4)]
    return [*firm, *tentative][:limit]


def _recent_mentions(store: Store, read_filter: ReadFilter, topic: str) -> tuple[Interaction, ...]:
    """Leave out the question that is being answered, and prompts whose memory no longer holds."""
    since = times.stamp(store.clock() - _MENTIONED_DAYS * times.DAY_S)
    found = interactions.latest(store, read_filter, 10 * _MENTIONS, containing=topic, since=since)
    left_out = store.column(
        f"""SELECT interaction_id FROM sources JOIN memories m ON m.id = memory_id
        WHERE interaction_id IN (SELECT value FROM json_each(:ids)) AND NOT {current("m")}""",
        {"ids": [mention.id for mention in found], "at": store.now()},
    )
    turn_start = times.stamp(store.clock() - turns.TURN_S)
    return tuple(
        mention
        for mention in found
        if mention.id not in left_out
        and not (mention.kind == "prompt" and mention.at >= turn_start and is_question(mention.content))
    )[:_MENTIONS]


def _room(heading: str, max_tokens: int) -> int:
    """Return the bytes that are left for the hits."""
    return rendering.BYTES_PER_TOKEN * max_tokens - len(f"{heading}\n{rendering.wrap([])}".encode())


def _quoted(query: str, max_bytes: int) -> str:
    return cut_to_bytes(one_line(sanitize(query)), max_bytes)


def _advice(query: str) -> str:
    return "" if query.isascii() else "; try other words, or the same in English"
