"""The two fixed forms of a memory's text: keyed preferences and lessons."""

from __future__ import annotations

from itertools import pairwise

from th_memory_core.text.canonical import fold

CATEGORIES = ("work_style", "coding_pref", "language", "domain", "other")
# Callers may give 200 characters, and masking may lengthen them.
_MAX_KEY_LENGTH = 300


def preference_text(category: str, key: str, value: str) -> str:
    return f"[{category}] {key} = {value}"


def preference_parts(content: str, key: str | None = None) -> tuple[str, str, str] | None:
    """Split into category, key and value. Pass the stored `key`, which may itself contain ` = `."""
    if not content.startswith("["):
        return None
    category, _, rest = content[1:].partition("] ")
    if category not in CATEGORIES:
        return None
    if key is None or not rest.startswith(f"{key} = "):
        key = rest.partition(" = ")[0]
    value = rest[len(key) + 3 :]
    return (category, key, value) if 0 < len(key.strip()) <= _MAX_KEY_LENGTH and value else None


def key_words(key: str) -> list[str]:
    """`Package manager`, `packageManager` and `package_manager` are one key."""
    spaced = (
        f" {letter}" if before.islower() and letter.isupper() else letter for before, letter in pairwise(f" {key}")
    )
    return fold("".join(spaced)).replace("_", " ").replace("-", " ").split() or [key]


def slot(category: str, key: str) -> str:
    return f"{category}/{''.join(key_words(key))}"


def lesson_text(situation: str, mistake: str, correction: str) -> str:
    return f"Situation: {situation} | Mistake: {mistake} | Correction: {correction}"


def lesson_parts(content: str) -> tuple[str, str, str] | None:
    if not content.startswith("Situation: "):
        return None
    situation, _, rest = content.removeprefix("Situation: ").partition(" | Mistake: ")
    mistake, _, correction = rest.partition(" | Correction: ")
    return (situation, mistake, correction) if correction else None


def without_labels(content: str) -> str:
    """Drop the labels of a form, which would match every memory of that form."""
    if preference := preference_parts(content):
        return " = ".join(preference[1:])
    if lesson := lesson_parts(content):
        return "\n".join(lesson)
    return content.removeprefix("Consolidated: ")
