"""What a hook injects unasked. It stays silent unless a memory clearly bears on the moment."""

from __future__ import annotations

import math

from th_memory_core.domain import rendering
from th_memory_core.retrieval import search
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from th_memory_core.domain.records import Hit
    from th_memory_core.domain.scopes import ReadFilter
    from th_memory_core.retrieval.search import Candidate, Ranking
    from th_memory_core.schema.store import Store

_PER_PROMPT = 3
_PROMPT_READ = 1000
_REMINDER_CHARACTERS = 500
_LESSON_CHARACTERS = 1200

# A memory must match this share of the prompt, and more than one rare word's worth. Chance matches of several common
# words multiply as a store grows, so past a few hundred memories the bar rises. Tuned on the injection benchmark.
_MIN_SHARE = 0.1
_MIN_RARE_WORDS = 1.1
_RISE_FROM_MEMORIES = 200
_RISE_PER_E_FOLD = 0.06


class Injection(Struct):
    lines: list[str]
    shown: list[int]
    used: list[int]
    """Those shown because they matched, rather than as part of the briefing."""


def compose(
    store: Store,
    read_filter: ReadFilter,
    shown: Collection[int],
    *,
    brief: bool,
    prompt: str,
    failure: tuple[str, str] | None,
) -> Injection:
    """`failure` is a command and its error."""
    lessons = []
    if failure:
        from th_memory_core.recall.lesson_matching import lesson_for

        lessons = lesson_for(store, read_filter, *failure)
    relevant = _relevant(store, read_filter, prompt[:_PROMPT_READ]) if prompt else []
    relevant = [hit for hit in relevant if hit.memory.id not in (*shown, *(lesson.memory.id for lesson in lessons))]
    matched = [*lessons, *relevant]
    if matched:
        from th_memory_core.domain.links import mark_conflicts

        matched = mark_conflicts(store, matched, read_filter)
    lines = [
        rendering.hit_line(hit, _LESSON_CHARACTERS if position < len(lessons) else _REMINDER_CHARACTERS)
        for position, hit in enumerate(matched)
    ]
    while not rendering.fits(lines):
        lines.pop()
    used = [hit.memory.id for hit in matched[: len(lines)]]
    if not brief:
        return Injection(lines=lines, shown=used, used=used)

    from th_memory_core.recall.briefing import add_briefing

    lines, briefed = add_briefing(store, read_filter, lines, used)
    return Injection(lines=lines, shown=used + briefed, used=used)


def _relevant(store: Store, read_filter: ReadFilter, prompt: str) -> list[Hit]:
    """The best three, shown before or not: a weaker match is no better for the stronger ones being known."""
    ranking = search.rank(store, prompt, read_filter, _PER_PROMPT, trusted_only=True, typos=False)
    if not any(_is_clear(candidate, ranking) for candidate in ranking.candidates[:_PER_PROMPT]):
        return []
    best = ranking.candidates[0].score
    return search.hits(store, [found for found in ranking.candidates[:_PER_PROMPT] if found.score >= best / 2])


def _is_clear(candidate: Candidate, ranking: Ranking) -> bool:
    rare_words = _MIN_RARE_WORDS + _RISE_PER_E_FOLD * math.log(max(ranking.memories / _RISE_FROM_MEMORIES, 1))
    query = ranking.query
    return candidate.match.weight >= max(_MIN_SHARE * query.weight, rare_words * query.rare_word)
