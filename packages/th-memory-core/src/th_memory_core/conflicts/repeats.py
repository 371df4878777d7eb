"""Whether two statements say the same thing. A repeat is dropped, so every doubt counts against it."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

from th_memory_core.conflicts.vocabulary import BINDING, PREPOSITIONS, SOFT, UNITS, VERBS

_PAUSES = (",", ";", ":")
_NAMED = (
    "branch|table|column|field|folder|directory|file|bucket|queue|schema|variable|script|tag|profile|namespace|module"
)
_NO_NAME = r"(?!(?:an?|the|is|are|all|every|each|our|my|your|of|in|on|at|to|for)\b)"
# What is quoted, what is called so, what stands beside a thing that has a name or is given as one, and a program.
_LITERAL = rf"""(?xi)
    [`"“]([^`"“”]+)[`"”] | \b(?:named|called)\ ([\w-]+) | \b(?:the|our)\ ([\w-]+)\ (?=(?:{_NAMED})\b)
  | (?:{_NAMED}|name)(?:\ is\ |\ *[:=]\ *|\ *(?:คือ|ชื่อ|เป็น|是)\ *|\ ){_NO_NAME}([\w-]+)\W*$
  | (?:\brun\ |รัน\ *){_NO_NAME}([\w-]+) | \b(?:use|with|via)\ (just)\b
"""


def is_repeat(old: list[str], new: list[str]) -> bool:
    """The same words in the same roles, give or take words that carry no fact."""
    if set(old).symmetric_difference(new).difference(SOFT, _PAUSES, ("by", "to", "over", "instead-of")):
        return False
    old, new = _plain(old), _plain(new)
    if ("by" in old) != ("by" in new):
        old, new = _active(old), _active(new)
    only_old, only_new = Counter(old) - Counter(new), Counter(new) - Counter(old)
    spare = {*only_old, *only_new}
    if not spare <= SOFT or SOFT.issuperset(old) or not _same_arguments(old, new):
        return False
    if PREPOSITIONS.intersection(only_old) and PREPOSITIONS.intersection(only_new):
        return False  # "The key in the vault" is not "the key for the vault".
    if "all" in spare and (_all_matters(old) or _all_matters(new)):
        return False
    # A soft word that both have stays, as it is what "A uses B" and "B uses A" turn on.
    first, second = ([word for word in words if word not in spare] for words in (old, new))
    heads = {*_phrase_heads(old), *_phrase_heads(new)}
    return first == second or (
        _is_harmless_reordering(first, second, heads) and _is_harmless_reordering(second, first, heads)
    )


def keeps_literals(old: str, new: str) -> bool:
    """Whether what either text quotes or names is in the other letter for letter: `test` is not `tests`."""
    return all(
        re.search(rf"(?<!\w){re.escape(''.join(found))}(?!\w)", other, re.ASCII | (0 if found[0] else re.IGNORECASE))
        for text, other in ((old, new), (new, old))
        for found in re.findall(_LITERAL, text, re.ASCII)
    )


def _plain(words: list[str]) -> list[str]:
    """Drop pauses, unless one shows how far a negation reaches: "No, use tabs" is not "Never use tabs"."""
    kept = [word for before, word in pairwise(["", *words]) if word not in _PAUSES or before == "not"]
    if "prefer" in kept and "over" not in kept:
        return ["over" if word in ("to", "instead-of") else word for word in kept]
    return kept


def _active(words: list[str]) -> list[str]:
    """Turn "A is owned by B" into "B owns A"."""
    by = words.index("by") if "by" in words else 0
    if by > 2 and words[by - 2] == "be":
        return [*words[by + 1 :], words[by - 1], *words[: by - 2]]
    return words


def _all_matters(words: list[str]) -> bool:
    """It does in "don't log all requests" and in "every 5 days"."""
    return "not" in words or any(
        word == "all" and (following in UNITS or following[0].isdigit()) for word, following in pairwise(words)
    )


def _same_arguments(old: list[str], new: list[str]) -> bool:
    first, second = _arguments(old), _arguments(new)
    return all(first[word] == second[word] for word in first.keys() & second.keys() & BINDING)


def _arguments(words: list[str]) -> dict[str, list[str]]:
    arguments: dict[str, list[str]] = {}
    for word, following in pairwise([*(word for word in words if word not in SOFT), ""]):
        arguments.setdefault(word, []).append(following)
    return arguments


def _phrase_heads(words: list[str]) -> list[str]:
    return [word for before, word in pairwise(words) if before in PREPOSITIONS or before == "be"]


def _is_harmless_reordering(first: list[str], second: list[str], phrase_heads: set[str]) -> bool:
    """Allow one phrase to move, or two to trade places around "and" or "be". Around anything else they trade roles."""
    start = next(index for index, pair in enumerate(zip(first, second, strict=True)) if pair[0] != pair[1])
    end = len(first)
    while first[end - 1] == second[end - 1]:
        end -= 1
    before, after = first[start:end], second[start:end]
    is_whole = len(before) == len(first)
    for cut in range(1, len(before)):
        left, pivot, right = before[:cut], before[cut], before[cut:]
        if after == [*right[1:], pivot, *left]:
            if pivot in ("and", "or") and "then" not in first:
                return _is_plain_list(first[:start], left, right[1:], first[end:])
            if pivot == "be" and is_whole and "all" not in first and len(first) > 3:
                return True
        if after == right + left and (_can_move(left, phrase_heads) or _can_move(right, phrase_heads)):
            return True
        if after == right + left and (is_whole or start == 0) and len(first) > 2 and not "".join(first).isascii():
            return True  # Thai puts its topic first, with no word to mark it.
    return False


def _can_move(phrase: list[str], phrase_heads: set[str]) -> bool:
    """A verb or a phrase with a preposition means the same anywhere, where "staging" belongs to the noun beside it."""
    head = phrase[0]
    return head in VERBS or head in PREPOSITIONS or head in BINDING or head in phrase_heads or head in ("when", "all")


def _is_plain_list(before: list[str], left: list[str], right: list[str], after: list[str]) -> bool:
    """Whether the items are things, where order is idle, and not steps as in "lint and test the app"."""
    has_own_verb = not VERBS.isdisjoint(before) or not VERBS.isdisjoint(after[:1])
    return has_own_verb and "run" not in before and not any(word in VERBS or word[0].isdigit() for word in left + right)
