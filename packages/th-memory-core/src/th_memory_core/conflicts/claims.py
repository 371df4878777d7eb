"""A statement as clauses, each with what it asserts, what it rejects and whether it announces a change."""

from __future__ import annotations

from functools import lru_cache

from th_memory_core.conflicts.vocabulary import ANNOUNCEMENTS, HEDGES, NEGATIONS, PREPOSITIONS, SOFT
from th_memory_core.struct import Struct

_GRAMMAR = SOFT | PREPOSITIONS | NEGATIONS | ANNOUNCEMENTS | {",", "or", "you", "was", "this", "still", "ยัง", "(", ")"}
_CLAUSE_ENDS = (";", "because", "but", "so")
_MAY_REJECT = frozenset(("not", "over", "than", "replace", "instead-of", "from"))
_REJECTION_ENDS = PREPOSITIONS | {",", "now", "be", "use", "switched"}
# Each text is compared with many others, and by several rules.
_CACHED_STATEMENTS = 512


class Claim(Struct):
    words: list[str]  # in order, less the rejected alternative
    content: set[str]  # the words that carry facts
    rejected: set[str]  # X in "instead of X", "not X", "switched from X"
    negated: bool
    announces: bool
    hedged: bool


@lru_cache(maxsize=_CACHED_STATEMENTS)
def claims_of(tokens: tuple[str, ...]) -> list[Claim]:
    clauses: list[list[str]] = [[]]
    for token in tokens:
        if token in _CLAUSE_ENDS:
            clauses.append([])
        else:
            clauses[-1].append(token)
    return [claim for claim in map(_claim, clauses) if claim.content]


def _claim(tokens: list[str]) -> Claim:
    start, end = _rejected_span(tokens)
    words = tokens[:start] + tokens[end:]
    negations = sum(map(NEGATIONS.__contains__, words))
    # "Now" and "replace" alone are too common in instructions, but not beside the value that they turn down.
    announces = "switched" in words or "no-longer" in words or "anymore" in words
    # Thai and Chinese say "no longer" as "not … already".
    announces |= negations == 1 and words[-1] == "now" and "for" not in words[-2:] and bool({"use", "need"} & {*words})
    is_no_report = "switched" in words and (negations > 0 or bool({"must", "need"} & {*words}) or _is_habit(words))
    return Claim(
        words=words,
        content=set(words) - _GRAMMAR,
        rejected=set(tokens[start + 1 : end]) - _GRAMMAR,
        negated=negations % 2 == 1,
        announces=announces or (start < end and ("now" in tokens or tokens[start] == "replace")),
        hedged=not HEDGES.isdisjoint(tokens) or negations > 1 or is_no_report or (start < end and "can" in words),
    )


def _is_habit(words: list[str]) -> bool:
    """Whether things "are moved", as a rule, rather than "were" or "have been"."""
    lead = words[: words.index("switched")]
    return lead[-1:] == ["be"] and "have" not in lead


def _rejected_span(tokens: list[str]) -> tuple[int, int]:
    for start, token in enumerate(tokens[:-1]):
        if token in _MAY_REJECT and _opens_rejection(token, tokens[:start], tokens[start + 1 :]):
            end = start + 2
            while end < len(tokens) and tokens[end] not in _REJECTION_ENDS:
                end += 1
            return start, end
    return 0, 0


def _opens_rejection(token: str, before: list[str], after: list[str]) -> bool:
    if token == "not":
        return before[-1:] == [","] and len(before) > 2 and len(after) <= 3
    if token in ("over", "than"):
        return "prefer" in before
    if token == "replace":
        return "by" not in after and "be" not in before[-1:]
    return token == "instead-of" or (token == "from" and "switched" in (*before, *after[1:3]))
