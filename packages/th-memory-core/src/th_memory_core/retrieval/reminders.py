"""What a hook injects unasked. It stays silent unless a memory clearly bears on the moment."""

from __future__ import annotations

import math

from th_memory_core import rendering
from th_memory_core.retrieval import search
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from th_memory_core.retrieval.search import Candidate, Hit, Ranking
    from th_memory_core.schema.store import Store
    from th_memory_core.scopes import View

# Below every host's cap. The wrapper counts.
MOST_CHARACTERS = 3000
MOST_BYTES = 9000
_PER_PROMPT = 3
_PROMPT_READ = 1000
_REMINDER_CHARACTERS = 500
_LESSON_CHARACTERS = 1200

# How much of a word each kind of match is evidence for.
_WORDS = {"word": 1, "compound": 0.5, "concept": 1, "sibling": 0.5, "typo": 0.5, "trigram": 0.25, "pair": 0.5}


class Gate(Struct):
    """What a memory must match to be shown. Tuned on the benchmark's injection and lesson suites."""

    words: float
    coverage: float
    """The least share of the text's weight."""
    rarity: float
    """The least weight, in units of a word that only one memory has. So it grows with the store, as chance does."""


PROMPT_GATE = Gate(words=2, coverage=0.2, rarity=1.2)
FAILURE_GATE = Gate(words=3, coverage=0.1, rarity=2.5)


class Injection(Struct):
    lines: list[str]
    shown: list[int]
    used: list[int]
    """Those shown because they matched, rather than as part of the briefing."""


def compose(store: Store, view: View, shown: Collection[int], *, brief: bool, prompt: str, failure: str) -> Injection:
    lessons = _lesson_for(store, view, failure) if failure else []
    relevant = _relevant(store, view, prompt[:_PROMPT_READ]) if prompt else []
    relevant = [hit for hit in relevant if hit.memory.id not in (*shown, *(lesson.memory.id for lesson in lessons))]
    matched = [*lessons, *relevant]
    if matched:
        from th_memory_core.lifecycle.links import mark_conflicts

        matched = mark_conflicts(store, matched, view)
    lines = [
        rendering.hit_line(hit, _LESSON_CHARACTERS if position < len(lessons) else _REMINDER_CHARACTERS)
        for position, hit in enumerate(matched)
    ]
    while not fits(lines):
        lines.pop()
    used = [hit.memory.id for hit in matched[: len(lines)]]
    if not brief:
        return Injection(lines=lines, shown=used, used=used)

    from th_memory_core.retrieval.briefing import add_briefing

    lines, briefed = add_briefing(store, view, lines, used)
    return Injection(lines=lines, shown=used + briefed, used=used)


def fits(lines: list[str]) -> bool:
    text = rendering.wrap(lines)
    return len(text) <= MOST_CHARACTERS and len(text.encode()) <= MOST_BYTES


def _relevant(store: Store, view: View, prompt: str) -> list[Hit]:
    """The best three, shown before or not: a weaker match is no better for the stronger ones being known."""
    ranking = search.rank(store, prompt, view, _PER_PROMPT, trusted_only=True, typos=False)
    if not any(_passes(candidate, ranking, PROMPT_GATE) for candidate in ranking.candidates[:_PER_PROMPT]):
        return []
    best = ranking.candidates[0].score
    return search.hits(store, [found for found in ranking.candidates[:_PER_PROMPT] if found.score >= best / 2])


def _lesson_for(store: Store, view: View, failure: str) -> list[Hit]:
    ranking = search.rank(store, failure, view, 1, types=("LESSON",), trusted_only=True, typos=False)
    return search.hits(store, [found for found in ranking.candidates[:1] if _passes(found, ranking, FAILURE_GATE)])


def _passes(candidate: Candidate, ranking: Ranking, gate: Gate) -> bool:
    match = candidate.match
    return (
        sum(_WORDS.get(clause.kind, 0) for clause in match.clauses) >= gate.words
        and match.weight >= gate.coverage * ranking.query.weight
        and match.weight >= gate.rarity * math.log(1 + ranking.memories / 1.5)
    )
