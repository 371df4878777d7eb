"""Comparing two memories: statements, keyed preferences or lessons."""

from __future__ import annotations

from functools import lru_cache

from th_memory_core.conflicts.claims import claims_of
from th_memory_core.conflicts.contradictions import contradicts, replaces
from th_memory_core.conflicts.gists import gist
from th_memory_core.conflicts.repeats import is_repeat, keeps_literals
from th_memory_core.conflicts.tokens import align, tokenize
from th_memory_core.conflicts.vocabulary import SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Verdict = Literal["repeat", "conflict", "change", "distinct"]

# Rules about one sentence say little about a page, and aligning Thai is quadratic. Longer texts only repeat exactly.
_LONGEST_STATEMENT = 600
# A write is compared with about ten memories, and neighbouring writes with many of the same.
_CACHED_TEXTS = 512

_gist = lru_cache(maxsize=_CACHED_TEXTS)(gist)
_tokens = lru_cache(maxsize=_CACHED_TEXTS)(tokenize)


def judge_memories(old: str, new: str) -> Verdict:
    if _gist(old) == _gist(new):
        return "repeat"
    old_lesson, new_lesson = _lesson(old), _lesson(new)
    if old_lesson or new_lesson:
        return _judge_lessons(old_lesson, new_lesson) if old_lesson and new_lesson else "distinct"
    old_preference, new_preference = _preference(old), _preference(new)
    if old_preference and new_preference:
        return _judge_preferences(old_preference, new_preference)
    if old_preference or new_preference:
        # A keyed value is replaced through its key, never by a sentence.
        verdict = _judge_statements(_as_sentence(old_preference) or old, _as_sentence(new_preference) or new)
        return "conflict" if verdict in ("conflict", "change") else "distinct"
    return _judge_statements(old, new)


def _judge_statements(old: str, new: str) -> Verdict:
    if max(len(old), len(new)) > _LONGEST_STATEMENT:
        return "repeat" if _gist(old) == _gist(new) else "distinct"
    old_words, new_words = align(_tokens(old), _tokens(new))
    if is_repeat(old_words, new_words):
        return "repeat" if keeps_literals(old, new) else "distinct"
    old_claims, new_claims = claims_of(old_words), claims_of(new_words)
    if not old_claims or not new_claims:
        return "distinct"
    if contradicts(old_claims[0], new_claims[0]):
        is_plain = len(old_claims) == 1 and "but" not in new_words and not any(claim.hedged for claim in new_claims)
        return "change" if is_plain and replaces(old_claims[0], new_claims[0]) else "conflict"
    # A later clause leans on the first for its subject, so it is only held against a text that is a single claim.
    if min(len(old_claims), len(new_claims)) == 1 and SETTINGS & {*old_words} == SETTINGS & {*new_words}:
        pairs = [(first, second) for first in old_claims for second in new_claims][1:]
        if any(len(first.content & second.content) > 1 and contradicts(first, second) for first, second in pairs):
            return "conflict"
    return "distinct"


def _preference(text: str) -> tuple[str, str, str] | None:
    """The category, key and value of `[category] key = value`."""
    head, equals, value = text.partition(" = ")
    category, bracket, key = head.partition("] ")
    return (category[1:], key, value) if equals and bracket and category.startswith("[") else None


def _as_sentence(preference: tuple[str, str, str] | None) -> str:
    return f"{preference[1].replace('_', ' ')} is {preference[2]}" if preference else ""


def _judge_preferences(old: tuple[str, str, str], new: tuple[str, str, str]) -> Verdict:
    same_key = gist(old[1]) == gist(new[1])
    if not same_key or old[0] != new[0]:
        return "distinct"
    return "repeat" if gist(old[2]) == gist(new[2]) else "conflict"


def _lesson(text: str) -> tuple[str, str, str] | None:
    """The situation, mistake and correction of a lesson."""
    if not text.startswith("Situation: "):
        return None
    situation, _, rest = text.removeprefix("Situation: ").partition(" | Mistake: ")
    mistake, found, correction = rest.partition(" | Correction: ")
    return (situation, mistake, correction) if found else None


def _judge_lessons(old: tuple[str, str, str], new: tuple[str, str, str]) -> Verdict:
    def same(first: str, second: str) -> bool:
        return gist(first) == gist(second) or _judge_statements(first, second) == "repeat"

    if not same(old[0], new[0]):
        return "distinct"
    if same(old[2], new[2]):
        return "repeat" if same(old[1], new[1]) else "distinct"
    # Two remedies for one situation can both be right, unless one forbids the other or calls it the mistake.
    forbids = ("not" in _tokens(old[2])) != ("not" in _tokens(new[2])) and _judge_statements(
        old[2], new[2]
    ) != "distinct"
    return "conflict" if forbids or same(old[2], new[1]) or same(old[1], new[2]) else "distinct"
