"""Whether a change of mind ends an older statement.

It must name the old choice as it turns it down, and do so wherever the old statement held. Which tool takes the place
of which is never guessed: a wrong guess costs a true memory, and a missed one only leaves a question for the agent.
"""

from __future__ import annotations

from itertools import pairwise

from th_memory_core.conflicts.claims import Claim, claims_of
from th_memory_core.conflicts.contradictions import contradicts
from th_memory_core.conflicts.families import are_rivals
from th_memory_core.conflicts.vocabulary import (
    CONDITIONS,
    FILLERS,
    LINKING,
    PREPOSITIONS,
    SETTINGS,
    UNITS,
)

_LIMITING = CONDITIONS | {"in", "within"}
_PHRASE_ENDS = PREPOSITIONS | {",", "use", "and", "now", "must", "be", "not", "instead-of"}
# They negate only where they open a clause of a change: elsewhere one stops servers and drops tables.
_GIVING_UP = frozenset(("stop", "quit", "drop", "ditch"))
# Verbs that say no more than "use".
_LIGHT = frozenset(("add", "include", "start", "switch", "chang", "updat", "ใส่", "ปรับ", "ตั้ง"))
_REPLYING = frozenset(("reply", "answer", "respond", "respons", "ตอบ", "คำตอบ", "回答", "回复"))
_PERMITTING = frozenset(("allow", "permit", "can", "may", "fine", "ok", "okay", "ได้", "อนุญาต", "可以", "允许"))
# A choice names its value and its purpose. With more words, the value is only mentioned.
_PURPOSE_WORDS = 3


def announces_change(words: list[str]) -> bool:
    """Whether the words themselves report a change."""
    new = _claims(words)
    return any(claim.announces for claim in new) and not any(claim.hedged for claim in new)


def overturns(old_words: list[str], new_words: list[str]) -> bool:
    """Whether the new words, which are known to be a change of mind, are about the old ones."""
    old, new = _claims(old_words), _claims(new_words)
    if not (old and new):
        return False
    rule, *sequel = old
    said = {word for claim in new for word in claim.content | claim.rejected}
    # The rest of the old text would be lost with it, so that may only be a reason or be about the same.
    if any((claim.negated or {"use", "must"} & {*claim.words}) and not _facts(claim) & said for claim in sequel):
        return False
    if (said & SETTINGS) - rule.content - rule.rejected or _is_list(rule):
        return False
    parts = [part for claim in new for part in _parts(claim)]
    if any(_agrees(rule, part) for part in parts) or _is_narrower(new[0], rule):
        return False
    wholes = [] if any(part.negated for part in parts) else new
    claims = (claim for claim in (*parts, *wholes) if not _is_narrower(claim, rule))
    return any(_gives_up(rule, claim) or _turns_down(rule, claim) for claim in claims)


def reverses(old_words: list[str], new_words: list[str]) -> bool:
    """Whether one allows or asks for just what the other forbids, with no word more."""
    old, new = _claims(old_words), [part for claim in _claims(new_words) for part in _parts(claim)]
    if len(old) != 1 or len(new) != 1 or new[0].hedged:
        return False
    return old[0].negated != new[0].negated and _facts(old[0]) - _PERMITTING == _facts(new[0]) - _PERMITTING


def switches_to(new_words: list[str], value: list[str]) -> bool:
    return any(claim.rejected and not claim.negated and {*value} <= claim.content for claim in _claims(new_words))


def _claims(words: list[str]) -> list[Claim]:
    return claims_of(tuple("reply" if word in _REPLYING else word for word in words))


def _parts(claim: Claim) -> list[Claim]:
    """Its clauses one by one, so that remarks do not blur the point. แล้ว, read as "now", ends one."""
    if claim.rejected:
        return [claim]
    words = [";" if word in (",", "now", "and") else word for word in claim.words]
    opening = [True, *(word in (";", "we", "was") for word in words)]
    words = ["not" if opens and word in _GIVING_UP else word for opens, word in zip(opening, words, strict=False)]
    return [part.replace(announces=claim.announces) for part in claims_of(tuple(words))]


def _facts(claim: Claim) -> set[str]:
    return claim.content - LINKING - FILLERS - _LIGHT


def _agrees(rule: Claim, claim: Claim) -> bool:
    is_reversed = claim.rejected & _facts(rule) or contradicts(rule, claim)
    return rule.negated == claim.negated and _facts(rule) <= _facts(claim) and not is_reversed


def _is_list(rule: Claim) -> bool:
    return "and" in rule.words[1:-1]


def _is_narrower(claim: Claim, rule: Claim) -> bool:
    """Whether it holds "for the admin site" or "in Kotlin", of which the rule did not speak."""
    return any(not limit & rule.content and not _is_value(limit, rule) for limit in _limits(claim))


def _limits(claim: Claim) -> list[set[str]]:
    limits: list[set[str]] = []
    is_open = False
    for word in claim.words:
        if word in _LIMITING:
            limits.append(set())
            is_open = True
        elif word in _PHRASE_ENDS:
            is_open = False
        elif is_open and word in _facts(claim):
            limits[-1].add(word)
    return list(filter(None, limits))


def _is_value(limit: set[str], rule: Claim) -> bool:
    """In "reply in English" the phrase is what is chosen, as it is not in "use tabs in Go"."""
    chooses_elsewhere = any(word == "use" and following not in _PHRASE_ENDS for word, following in pairwise(rule.words))
    is_rival = are_rivals(limit, _facts(rule)) and not (chooses_elsewhere and are_rivals(limit, _flat(_limits(rule))))
    return is_rival or all(word[0].isdigit() or word in UNITS for word in limit)


def _flat(limits: list[set[str]]) -> set[str]:
    return set().union(*limits)


def _gives_up(rule: Claim, claim: Claim) -> bool:
    """As in "we no longer use yarn"."""
    named = _facts(claim)
    rest = _facts(rule) - named
    if rule.negated or not claim.negated or not named or not named <= _facts(rule) or rest & SETTINGS:
        return False
    return rest <= _flat(_limits(rule)) or _is_choice_of(rule, named, rest)


def _turns_down(rule: Claim, claim: Claim) -> bool:
    named = claim.rejected & _facts(rule) - claim.content
    is_all_named = not claim.rejected - rule.content - FILLERS - LINKING
    rest = _facts(rule) - claim.rejected - claim.content
    return bool(named) and is_all_named and not (rule.negated or claim.negated) and _is_choice_of(rule, named, rest)


def _is_literal(word: str) -> bool:
    """A number, or a word that is spelled like code."""
    return word.isascii() and word not in SETTINGS and any(letter.isdigit() or letter in "_/" for letter in word)


def _is_choice_of(rule: Claim, values: set[str], rest: set[str]) -> bool:
    """Whether the rule picks `values`, and is not about them as "Redis listens on 6380" and "run Jest with -i" are."""
    if not rest:
        return True
    is_subject = rule.words[0] in values and not {"use", "for"} & {*rule.words[1:3]} and "when" not in rule.words
    has_detail = any(_is_literal(word) or word[0] == "-" for word in rest)
    # Unknown Thai is cut into more pieces than it has words.
    size = sum(1 if word.isascii() else 0.5 for word in rest)
    return size <= _PURPOSE_WORDS and not is_subject and not has_detail
