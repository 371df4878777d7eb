"""Whether two claims about the same subject cannot both hold."""

from __future__ import annotations

from th_memory_core.conflicts.claims import Claim
from th_memory_core.conflicts.families import are_opposites, are_rivals, has_family
from th_memory_core.conflicts.vocabulary import (
    ACCUMULATING,
    ALSO_NOUNS,
    ASSIGNING,
    CONDITIONS,
    LINKING,
    NEGATIONS,
    ORDERING,
    PREPOSITIONS,
    SETTINGS,
    UNITS,
    VERBS,
)

# A name such as "Noto Sans Thai" has up to this many words; a longer difference is another statement.
_MAX_VALUE_LENGTH = 3
_ADJECTIVE_ENDINGS = ("less", "ent", "ant", "iv", "abl", "ibl", "ous", "ic", "iqu", "ful")


def contradicts(old: Claim, new: Claim) -> bool:
    if _settings_differ(old, new):
        return False
    if _turns_down(new, old) or _turns_down(old, new):
        return True
    only_old, only_new = _own_words(old, new), _own_words(new, old)
    if not old.content & new.content:
        # "Use tabs" and "Use spaces" share no subject, as both are about everything.
        is_bare_choice = len(old.content) == len(new.content) == 1 and not old.negated and not new.negated
        return is_bare_choice and are_rivals(only_old, only_new)
    if old.negated != new.negated:
        return _denies(old, new) if old.negated else _denies(new, old)
    if not only_old and not only_new:
        return _order_is_reversed(old, new)
    if not only_old or not only_new:
        return False
    if are_opposites(only_old, only_new):
        return len(only_old) == len(only_new) == 1
    if ("only" in only_new and "all" in old.words) or ("only" in only_old and "all" in new.words):
        return _is_one_phrase(old, only_old) and _is_one_phrase(new, only_new) and not _is_subject(old, only_old)
    if _amounts_differ(old, new, only_old, only_new):
        return True
    return not old.negated and _choices_differ(old, new, only_old, only_new)


def _own_words(claim: Claim, other: Claim) -> set[str]:
    """What only this claim speaks of. "Indent" and "indentation" speak of the same."""
    own, others = claim.content - other.content - LINKING, other.content - claim.content
    return {word for word in own if word + "ation" not in others and word.removesuffix("ation") not in others}


def _settings_differ(old: Claim, new: Claim) -> bool:
    return (old.content | old.rejected) & SETTINGS != (new.content | new.rejected) & SETTINGS


def _turns_down(claim: Claim, other: Claim) -> bool:
    """Whether one claim rejects by name what the other chooses, with no sign that they speak of different things."""
    if other.negated or claim.negated or not claim.rejected & other.content - claim.content:
        return False
    chosen = _own_words(claim, other)
    context = _own_words(other, claim) - claim.rejected
    return bool(chosen) and (not context or (len(chosen) == 1 and len(context) <= 2 and "use" in other.words))


def _denies(denial: Claim, claim: Claim) -> bool:
    only_denial, only_claim = _own_words(denial, claim), _own_words(claim, denial)
    if only_denial:
        # One more word may be the denial's own verb. Anywhere else it carves out an exception.
        is_verb = len(only_denial) == 1 and _word_before(denial, only_denial) in NEGATIONS
        return is_verb and not only_claim and len(claim.content) > 2
    order = _sequence(denial, claim)
    if len(order) > 1 and order[0] == _sequence(claim, denial)[-1] and _has_subject(denial) and _has_subject(claim):
        return False  # "A calls B" and "B never calls A" agree.
    if "time" in only_claim:
        only_claim = {word for word in only_claim if not _is_number(word)}  # "never retry" denies "retry 3 times"
    return len(only_claim) <= (2 if denial.announces else 1) and (
        not only_claim or not _is_condition(claim, only_claim)
    )


def _has_subject(claim: Claim) -> bool:
    """Whether the claim opens with a thing, and not with "we", a negation or a verb that we know."""
    return claim.words[0] in claim.content - VERBS and "must" not in claim.words and "be" not in claim.words


def _sequence(claim: Claim, other: Claim) -> list[str]:
    """The things that both claims name, in this one's order."""
    shared = (claim.content & other.content) - VERBS - LINKING
    return list(dict.fromkeys(word for word in claim.words if word in shared))


def _order_is_reversed(old: Claim, new: Claim) -> bool:
    """ "A before B" against "B before A"."""
    for word in ORDERING.intersection(old.words, new.words):
        first, second = old.words.index(word), new.words.index(word)
        if first and second:
            return bool(
                old.content.intersection(old.words[first:], new.words[:second])
                and old.content.intersection(old.words[:first], new.words[second:])
            )
    return False


def _is_number(word: str) -> bool:
    return word.lstrip("-v")[:1].isdigit() and sum(map(str.isalpha, word)) <= 2


def _amounts_differ(old: Claim, new: Claim, only_old: set[str], only_new: set[str]) -> bool:
    """The same measure with another number: one amount differs, and the subject does not."""
    remarks = []
    for claim, own in ((old, only_old), (new, only_new)):
        numbers = set(filter(_is_number, own))
        amount = numbers | (own & UNITS)
        if not amount or len(numbers) > 1 or not _is_one_phrase(claim, amount, gap=1):
            return False
        rest = own - amount - {"after", "only", "size", "limit"}
        if _is_label(claim, numbers) or (rest and (_is_subject(claim, rest) or _is_condition(claim, rest))):
            return False
        remarks.append(rest)
    if (remarks[0] and remarks[1]) or not any(map(_is_number, old.content | new.content)):
        return False
    if old.negated and not (old.content & UNITS):
        return False
    return len(remarks[0] | remarks[1]) <= 1 or old.announces or new.announces


def _is_label(claim: Claim, numbers: set[str]) -> bool:
    """A number ahead of the verb names the subject, as in "port 80 is open"."""
    if not numbers:
        return False
    position = _positions(claim, numbers)[0]
    verbs = _positions(claim, VERBS | {"must"})
    return bool(verbs) and position < verbs[0] and UNITS.isdisjoint(claim.words[position : position + 2])


def _choices_differ(old: Claim, new: Claim, only_old: set[str], only_new: set[str]) -> bool:
    """The same slot with another value in it."""
    sides = ((old, only_old), (new, only_new))
    if not all(_is_one_phrase(claim, own) and not _is_condition(claim, own) for claim, own in sides):
        return False
    if any(_takes_many(claim, own) for claim, own in sides):
        return False
    if all(_is_subject(claim, own) for claim, own in sides):
        # Two subjects are two facts, unless one is said to be the successor or they are rivals for one role.
        is_rivalry = are_rivals(only_old, only_new) and _words_after(new, only_new)[:1] == ["be"]
        return (is_rivalry or "now" in new.words) and len(old.content & new.content) > 1
    if are_rivals(only_old, only_new):
        return not any(_is_place(claim, own) for claim, own in sides)
    if has_family(only_old) and has_family(only_new):
        return False
    if new.announces and only_new <= _value_after_announcement(new):
        return not _is_subject(old, only_old)
    return _sequence(old, new) == _sequence(new, old) and all(_fills_a_slot(claim, own) for claim, own in sides)


def _takes_many(claim: Claim, own: set[str]) -> bool:
    """Whether the nearest verb is one like "supports", whose objects add up."""
    lead = claim.words[: _positions(claim, own)[0]]
    verb = next((word for word in reversed(lead) if word in VERBS), "")
    return verb in ACCUMULATING or (not verb and not ALSO_NOUNS.isdisjoint(lead[-1:]))


def _is_place(claim: Claim, own: set[str]) -> bool:
    """In "Use tabs in Java" the value is tabs, and Java is where it applies."""
    return (
        _word_before(claim, own) == "in"
        and "use" in claim.words[:2]
        and claim.words.index("use") + 1 < claim.words.index("in")
    )


def _fills_a_slot(claim: Claim, own: set[str]) -> bool:
    """Whether unknown words stand where a sentence gives its one value: after "use", or at the end after a subject."""
    lead = claim.words[: _positions(claim, own)[0]]
    subject = claim.content.intersection(lead) - LINKING
    rest = claim.content.intersection(_words_after(claim, own))
    before = _word_before(claim, own)
    if before in ("use", "prefer"):
        return bool(rest) or len(claim.content.intersection(lead)) > 1
    if not subject or _is_place(claim, own) or _is_subject(claim, own):
        return False
    if before == "be":
        # "Must be unique" and "is idempotent" describe, and descriptions add up.
        describes = len(own) == 1 and min(own).endswith(_ADJECTIVE_ENDINGS)
        return "must" not in lead and not rest and not describes
    if before in PREPOSITIONS or before in (":", "=", "อยู่"):
        return len(rest) <= 1 and before != "of"
    return not rest and not {"be", "use", "via", "in", "with"}.isdisjoint(lead[-2:])


def _value_after_announcement(claim: Claim) -> set[str]:
    """The new value: what follows "to", "with" or "use", or else the word before the rejected one."""
    words = claim.words
    starts = [index for index, word in enumerate(words[:-1]) if word in ("to", "with", "use", "via", "be")]
    if "switched" in words:
        starts = [index for index in starts if index > words.index("switched")]
    value: set[str] = set()
    for word in words[starts[0] + 1 :] if starts else words[:1]:
        if value and (word in PREPOSITIONS or word in CONDITIONS or word in (",", "only", "and")):
            break
        if word in claim.content:
            value.add(word)
    return value if len(value) <= _MAX_VALUE_LENGTH else set()


def _positions(claim: Claim, chosen: set[str] | frozenset[str]) -> list[int]:
    return [index for index, word in enumerate(claim.words) if word in chosen]


def _is_one_phrase(claim: Claim, own: set[str], gap: int = 0) -> bool:
    positions = _positions(claim, own)
    return bool(positions) and positions[-1] - positions[0] < min(len(positions), _MAX_VALUE_LENGTH) + gap


def _word_before(claim: Claim, own: set[str]) -> str:
    before = [word for word in claim.words[: _positions(claim, own)[0]] if word != "now"]
    return before[-1] if before else ""


def _words_after(claim: Claim, own: set[str]) -> list[str]:
    return claim.words[_positions(claim, own)[-1] + 1 :]


def _is_subject(claim: Claim, own: set[str]) -> bool:
    """Whether the words come before the verb, or open a clause that has no verb we know."""
    first = _positions(claim, own)[0]
    verbs = _positions(claim, VERBS | {"must", "not"})
    return first < verbs[0] if verbs else first < 2 and first < len(claim.words) - len(own)


def _is_condition(claim: Claim, own: set[str]) -> bool:
    """Whether the words stand in a phrase such as "for the admin site" or "before merging"."""
    for word in reversed(claim.words[: _positions(claim, own)[0]]):
        if word in CONDITIONS:
            return True
        if word in ASSIGNING or word in (",", ":", "must", "switched", "to"):
            break
    return False
