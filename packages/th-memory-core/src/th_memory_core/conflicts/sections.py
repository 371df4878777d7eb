"""Comparing a statement with a section of a rule file, line by line.

A line may mean the opposite of what it says alone, under a heading such as "Don't", and no list knows every such
heading. So a ban never conflicts with a line that merely names the act, and lines under a known one are not judged.
"""

from __future__ import annotations

from th_memory_core.conflicts.verdicts import classify
from th_memory_core.patterns import compiled
from th_memory_core.text import wording

_LINES_COMPARED = 30
_LABEL_CHARACTERS = 25
_DISAPPROVAL = (
    r"(?i)[❌🚫⛔✗✘]|anti.?pattern|mistake|pitfall|\bbad\b|wrong|incorrect|deprecated|obsolete|legacy|forbidden"
)
_INSISTENCE = r"(?i)\b(?:always|must)\b|เสมอ|ต้อง|必须"


def classify_section(section: str, text: str, *, is_change: bool) -> str:
    """Return `change`, `conflict` or `distinct`. A section is never repeated: what the user says must outlast it."""
    found, is_negated, is_ban = set(), False, wording.forbids(text)
    for line in section.split("```", maxsplit=1)[0].split("\n")[:_LINES_COMPARED]:
        rule = line.lstrip(" \t-*+")
        is_disapproved = bool(compiled(_DISAPPROVAL).search(rule))
        if line.startswith("#") or rule.rstrip("*_ ").endswith((":", "：")) or len(rule) < _LABEL_CHARACTERS:
            is_negated |= is_disapproved or wording.forbids(rule)
        if rule and not (is_negated or is_disapproved or line.startswith(("#", "|"))):
            verdict = classify(rule, text, is_change=is_change)
            if verdict == "change" or not is_ban or compiled(_INSISTENCE).search(rule):
                found.add(verdict)
    return next((one for one in ("change", "conflict") if one in found), "distinct")
