"""Whether a change of mind ends an older statement.

It must name the old choice as it turns it down. Up to there, it may hold no other word than the new choice and the old
statement's own: any other may be another subject, place or time, or a supposition. Which tool takes the place of which
is never guessed. A wrong guess costs a true memory, and a missed one only leaves a question for the agent.
"""

from __future__ import annotations

from itertools import pairwise, takewhile

from th_memory_core.conflicts.claims import Claim, claims_of
from th_memory_core.conflicts.vocabulary import CONDITIONS, FILLERS, LINKING, PERIODS, PREPOSITIONS, SETTINGS

_LIMITING = CONDITIONS | {"in", "within", "only"}
_VALUE_ENDS = PREPOSITIONS | _LIMITING | {",", "and"}
# They negate only where they open a clause of a change: elsewhere one stops servers and drops tables.
_GIVING_UP = frozenset(("stop", "quit", "drop", "ditch"))
# Verbs that say no more than "use".
_LIGHT = frozenset(("add", "include", "start", "switch", "chang", "updat", "ใส่", "ปรับ", "ตั้ง"))
_REPLYING = frozenset(("reply", "answer", "respond", "respons", "ตอบ", "คำตอบ", "回答", "回复"))
_PERMITTING = frozenset(("fine", "ok", "okay"))
_CHOOSING = frozenset(("use", "prefer", "with", "via"))
# A choice names its value and its purpose. With more words, the value is only mentioned.
_PURPOSE_WORDS = 3
# People switch from these a dozen times a day, and mean no rule by it.
_BRANCHES = frozenset(("main", "master", "trunk", "develop", "dev"))
# As in "Noto Sans Thai".
_VALUE_WORDS = 3
_MAY_ANNOUNCE = _GIVING_UP | {"switched", "no-longer", "anymore", "now", "replace"}


def may_announce(words: list[str]) -> bool:
    """Rule out most texts at a glance. Aligning may yet take a hyphenated word apart."""
    return not _MAY_ANNOUNCE.isdisjoint(words) or "-" in "".join(words)


def overturns(old_words: list[str], new_words: list[str], *, is_change: bool) -> bool:
    """With `is_change`, the new words need not announce a change themselves."""
    old, new = _claims(old_words), _parts(new_words)
    is_announced = is_change or any(claim.announces for claim in (*new, *_claims(new_words)))
    if not (old and is_announced) or "but" in new_words or any(part.hedged for part in new):
        return False
    rule, *sequel = old
    said = {word for part in new for word in part.content | part.rejected}
    # The rest of the old text would be lost with it, so that may only be a reason or be about the same.
    if any((claim.negated or {"use", "must"} & {*claim.words}) and not _facts(claim) & said for claim in sequel):
        return False
    if rule.negated or "and" in rule.words[1:-1] or (said & SETTINGS) - rule.content - rule.rejected:
        return False
    for at, part in enumerate(new):
        if _strangers(part, rule):
            return False
        if named := _turned_down(part, rule):
            return _is_choice_of(rule, named, said) and not any(_takes_back(one, named, rule) for one in new[at + 1 :])
    return False


def reverses(old_words: list[str], new_words: list[str]) -> bool:
    """Whether one allows or asks for just what the other forbids, in the same words and roles."""
    old, new = _claims(old_words), _parts(new_words)
    if len(old) != 1 or len(new) != 1 or any(claim.hedged or claim.rejected for claim in (*old, *new)):
        return False
    (rule,), (claim,) = old, new
    is_past_or_asked = ("was" in claim.words and not claim.negated) or claim.words[:2] in (
        ["can", "we"],
        ["can", "you"],
    )
    return rule.negated != claim.negated and not is_past_or_asked and _roles(rule) == _roles(claim) != []


def switches_to(new_words: list[str], value: list[str]) -> bool:
    return any(part.rejected and not part.negated and _new_value(part) == {*value} for part in _parts(new_words))


def _claims(words: list[str]) -> list[Claim]:
    return claims_of(tuple("reply" if word in _REPLYING else word for word in words))


def _parts(words: list[str]) -> list[Claim]:
    """The clauses one by one, so that remarks do not blur the point. แล้ว, read as "now", ends one."""
    parts = []
    for claim in _claims(words):
        if claim.rejected:
            parts.append(claim)
            continue
        cut = [";" if word in (",", "and") or _ends_clause(claim, at) else word for at, word in enumerate(claim.words)]
        parts += claims_of(tuple(_as_negation(before, word) for before, word in pairwise([";", *cut])))
    return parts


def _ends_clause(claim: Claim, at: int) -> bool:
    """In "the docs site now no longer uses yarn", "now" does not."""
    return claim.words[at] == "now" and not {"not", "no-longer", "switched"}.isdisjoint(claim.words[:at])


def _as_negation(before: str, word: str) -> str:
    return {";": "not", "we": "not", "was": "no-longer"}.get(before, word) if word in _GIVING_UP else word


def _facts(claim: Claim) -> set[str]:
    return claim.content - LINKING - FILLERS - _LIGHT


def _roles(claim: Claim) -> list[str]:
    kept = (_facts(claim) - _PERMITTING) | PREPOSITIONS | (claim.content & LINKING - {"can"})
    return [word for word in claim.words if word in kept]


def _new_value(claim: Claim) -> set[str]:
    """What follows "to", "with" or "use", or else what opens the clause, as in "Zustand replaced Redux"."""
    words = claim.words[claim.words.index("switched") :] if "switched" in claim.words else claim.words
    leads = [at for at, word in enumerate(words[:-1]) if word in ("to", "with", "use", "prefer", "via", "be", "go")]
    if claim.negated or not (leads or claim.rejected):
        return set()
    rest = words[leads[0] + 1 :] if leads else words[:1]
    # A name in Latin letters ends where the sentence goes on in Thai or Chinese.
    is_name = rest[0].isascii() and rest[0][0].isalpha()
    more = takewhile(lambda word: word not in _VALUE_ENDS and (word.isascii() or not is_name), rest[1:])
    value = _facts(claim) & {rest[0], *more}
    return value if len(value - PERIODS) <= _VALUE_WORDS else set()


def _strangers(claim: Claim, rule: Claim) -> set[str]:
    """What it speaks of, besides a new value, that the rule does not. A verb counts only beside another."""
    own = (_facts(claim) | claim.rejected) - _new_value(claim) - rule.content - rule.rejected - FILLERS
    verbs = [(one.content & LINKING) - {"prefer", "go", "need", "can", "have"} for one in (claim, rule)]
    is_other_activity = verbs[0] - verbs[1] and not _CHOOSING & {*rule.words}
    return (own - PERIODS if {"last", "ago"} & (claim.content | claim.rejected) else own) | (
        verbs[0] if is_other_activity else set()
    )


def _turned_down(claim: Claim, rule: Claim) -> set[str]:
    """As in "we switched from yarn", or "we no longer use yarn"."""
    if claim.negated:
        return set() if claim.rejected else _facts(claim)
    return claim.rejected & _facts(rule) - claim.content


def _takes_back(claim: Claim, named: set[str], rule: Claim) -> bool:
    """Whether a later clause limits the change, or keeps the old choice after all."""
    is_limit = claim.words[0] in _LIMITING and bool(_facts(claim) - rule.content)
    return is_limit or (not claim.negated and named <= _new_value(claim))


def _is_choice_of(rule: Claim, named: set[str], said: set[str]) -> bool:
    """Whether the rule picks what is named, and is not about it as "Redis listens on 6380" and "test on Linux" are."""
    rest = _facts(rule) - said
    if named <= _BRANCHES and rule.content - said:
        return False
    if not rest:
        return True
    is_chosen = any(before in _CHOOSING and word in named for before, word in pairwise(rule.words))
    has_detail = any(word in SETTINGS or _is_literal(word) for word in rest)
    # Unknown Thai is cut into more pieces than it has words.
    return is_chosen and not has_detail and sum(1 if word.isascii() else 0.5 for word in rest) <= _PURPOSE_WORDS


def _is_literal(word: str) -> bool:
    """A number, or a word that is spelled like code."""
    return word.isascii() and (word[0] == "-" or any(letter.isdigit() or letter in "_/" for letter in word))
