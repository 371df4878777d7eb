"""Whether a change of mind is about an older statement, however differently the two are worded.

It must turn the old choice down, say the opposite, or put a rival or another value in its place, and do so wherever
the old statement held.
"""

from __future__ import annotations

from itertools import pairwise

from th_memory_core.conflicts.claims import Claim, claims_of
from th_memory_core.conflicts.contradictions import contradicts
from th_memory_core.conflicts.families import are_opposites, are_rivals, has_family, names_a_tool
from th_memory_core.conflicts.vocabulary import (
    ACCUMULATING,
    ALSO_NOUNS,
    CONDITIONS,
    FILLERS,
    HEDGES,
    LINKING,
    PREPOSITIONS,
    SETTINGS,
    UNITS,
)

_LIMITING = CONDITIONS | {"in", "within"}
_PHRASE_ENDS = PREPOSITIONS | {",", "use", "and", "now", "must", "be", "not", "instead-of"}
# They negate only where they open a clause of a change: elsewhere one stops servers and drops tables.
_GIVING_UP = frozenset(("stop", "quit", "drop", "ditch"))
# In "from now on we will…" these are no doubts.
_DOUBTS = HEDGES - {"want", "will", "would", "next", "when"}
# Verbs that say no more than "use".
_LIGHT = frozenset(("add", "include", "start", "switch", "chang", "updat", "ใส่", "ปรับ", "ตั้ง"))
_REPLYING = frozenset(("reply", "answer", "respond", "respons", "ตอบ", "คำตอบ", "回答", "回复"))
_BEFORE_A_VALUE = frozenset(("be", "use", "with", "as", "in", "to", "via"))
_ADDING_UP = (ACCUMULATING - ALSO_NOUNS - {"install"}) | {"support", "import"}
# A choice names its value and its purpose. With more words, the value is only mentioned.
_PURPOSE_WORDS = 3


def announces_change(words: list[str]) -> bool:
    """Whether the words themselves report a change, or lay something down from now on."""
    new = _claims(words)
    if any(claim.announces for claim in new):
        return not any(claim.hedged for claim in new)
    return bool(new) and "now" in new[0].words and all(_DOUBTS.isdisjoint(claim.words) for claim in new)


def overturns(old_words: list[str], new_words: list[str], *, is_change: bool, is_rule: bool) -> bool:
    """The flags are those of `classify`."""
    old, new = _claims(old_words), _claims(new_words)
    if not (old and new):
        return False
    if is_change or announces_change(new_words):
        tests = [_says_the_opposite, _turns_down, _substitutes, _contradicts]
        # "From now on" may add to a rule, where "I changed my mind" cannot.
        tests += [_fills_its_slot] if is_change or any(claim.announces for claim in new) else []
    elif is_rule:
        tests = [_says_the_opposite, _turns_down, _substitutes]
    else:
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
    return any(test(rule, claim) for claim in (*parts, *wholes) if not _is_narrower(claim, rule) for test in tests)


def confirms(old_words: list[str], new_words: list[str]) -> bool:
    """Whether a change reports what is known: "we switched from pnpm to bun" after "use bun"."""
    old, new = _claims(old_words), _claims(new_words)
    if len(old) != 1 or len(new) != 1 or new[0].hedged or old[0].negated or new[0].negated:
        return False
    return _facts(old[0]) == _facts(new[0]) and names_a_tool(_facts(new[0]))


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


def _says_the_opposite(rule: Claim, claim: Claim) -> bool:
    shared = _facts(rule) & _facts(claim)
    own, others = _facts(rule) - shared, _facts(claim) - shared
    if rule.negated == claim.negated or others or not shared or own & SETTINGS:
        return False
    return own <= _flat(_limits(rule)) or (claim.negated and _is_choice_of(rule, shared, own))


def _contradicts(rule: Claim, claim: Claim) -> bool:
    """Two prepositions answer two questions: "log to Sentry" and "log with a request id" both hold."""
    shared = _facts(rule) & _facts(claim)
    leads = {
        next((before for before, word in pairwise(side.words) if word in _facts(side) - shared), "")
        for side in (rule, claim)
    }
    return bool(shared) and len(leads & PREPOSITIONS) < 2 and contradicts(rule, claim)


def _turns_down(rule: Claim, claim: Claim) -> bool:
    named = claim.rejected & _facts(rule) - claim.content
    is_all_named = not claim.rejected - rule.content - FILLERS - LINKING
    rest = _facts(rule) - claim.rejected - claim.content
    return bool(named) and is_all_named and not (rule.negated or claim.negated) and _is_choice_of(rule, named, rest)


def _substitutes(rule: Claim, claim: Claim) -> bool:
    """The same subject, with a rival tool or another number or name in the place of the old one."""
    if rule.negated or claim.negated or _accumulates(rule):
        return False
    shared = _facts(rule) & _facts(claim)
    own, others = _facts(rule) - shared - UNITS, _facts(claim) - shared - UNITS
    values = {word for word in own if are_rivals({word}, others) or are_opposites({word}, others)}
    offered = {word for word in others if are_rivals({word}, values) or are_opposites({word}, values)}
    if any(map(_is_literal, own)) and any(map(_is_literal, others)):
        values, offered = set(filter(_is_literal, own)), set(filter(_is_literal, others))
        is_other_subject = own - values and others - offered and len(shared - UNITS) < 2
        if is_other_subject or not shared - UNITS or min(values)[0].isdigit() != min(offered)[0].isdigit():
            return False
    elif (
        not values
        or not _is_choice_of(rule, values, own - values)
        or has_family(own - values - (_flat(_limits(rule)) if shared else set()))
    ):
        return False
    remarks = others - offered
    if len(values) > 1 or has_family(remarks) or _qualifies(rule, own - values, shared, inner_only=True):
        return False
    if not shared:
        # With nothing in common but the kind of value, the change must be about everything.
        return not remarks and names_a_tool(values)
    return not _qualifies(claim, remarks, shared) and (claim.announces or not _lies_among(claim, remarks, shared))


def _fills_its_slot(rule: Claim, claim: Claim) -> bool:
    """Both end in another value after the same words, as "start branch names with…" does."""
    if rule.negated or claim.negated or _accumulates(rule):
        return False
    shared = _facts(rule) & _facts(claim)
    slot = _slot(rule, shared)
    return bool(slot) and slot == _slot(claim, shared)


def _slot(claim: Claim, shared: set[str]) -> list[str]:
    """Return the two words before the value, if there is one and nothing else differs."""
    own = _facts(claim) - shared
    start = next((at for at, word in enumerate(claim.words) if word in own), 0)
    lead = claim.words[:start][-2:]
    is_framed = len(lead) == 2 and not shared.isdisjoint(lead) and (lead[1] in _BEFORE_A_VALUE or lead[0] == "use")
    return lead if is_framed and len(own) <= _PURPOSE_WORDS and not has_family(own) else []


def _is_literal(word: str) -> bool:
    """A number, or a word that is spelled like code."""
    return word.isascii() and word not in SETTINGS and any(letter.isdigit() or letter in "_/" for letter in word)


def _accumulates(rule: Claim) -> bool:
    """Whether its verb is one like "support", whose objects add up."""
    return not _ADDING_UP.isdisjoint(rule.words)


def _qualifies(claim: Claim, words: set[str], shared: set[str], *, inner_only: bool = False) -> bool:
    """Whether one of the words stands before a shared one, as "argument" does in "function argument names"."""
    order = ["", *claim.words]
    return any(
        word in words and following in shared and (before in shared or not inner_only)
        for before, word, following in zip(order, order[1:], order[2:], strict=False)
    )


def _lies_among(claim: Claim, words: set[str], shared: set[str]) -> bool:
    last = max(at for at, word in enumerate(claim.words) if word in shared)
    return not words.isdisjoint(claim.words[:last])


def _is_choice_of(rule: Claim, values: set[str], rest: set[str]) -> bool:
    """Whether the rule picks `values`, and is not about them as "Redis listens on 6380" and "run Jest with -i" are."""
    if not rest:
        return True
    is_subject = rule.words[0] in values and not {"use", "for"} & {*rule.words[1:3]} and "when" not in rule.words
    has_detail = any(_is_literal(word) or word[0] == "-" for word in rest)
    # Unknown Thai is cut into more pieces than it has words.
    size = sum(1 if word.isascii() else 0.5 for word in rest)
    return size <= _PURPOSE_WORDS and not is_subject and not has_detail
