"""Applying the rules to text and to JSON."""

from __future__ import annotations

from functools import cache

from th_memory_core.redaction.names import Secrecy, secrecy_of
from th_memory_core.redaction.private import without_private
from th_memory_core.redaction.rules import RULES, Rule
from th_memory_core.redaction.values import MASK, compiled, is_secret

MAX_DEPTH = 32
# A mask can uncover the start of a secret that was glued to it. The bound keeps the time linear.
_MAX_PASSES = 4


def redact(text: str) -> str:
    """Replace each secret and private block with MASK. Idempotent, and linear in the length of the text."""
    for _ in range(_MAX_PASSES):
        masked = _mask_once(without_private(text, MASK))
        if masked == text:
            break
        text = masked
    return text


def redact_json(value: object) -> object:
    """Return a copy with secrets masked in keys and strings, and scalars under a secret's name masked whole.

    A container nested deeper than MAX_DEPTH is masked whole too, as it has not been checked.
    """
    return _mask_json(value, Secrecy.NONE, 0)


def _mask_once(text: str) -> str:
    lowered = text.lower()
    present = {word for mark, group in _keywords_by_mark() if mark in lowered for word in group if word in lowered}
    if present:
        for rule in RULES:
            if not present.isdisjoint(rule.keywords) and any(sign in lowered for sign in rule.signs):
                text = _apply(rule, text)
    return text


@cache
def _keywords_by_mark() -> tuple[tuple[str, frozenset[str]], ...]:
    """Group the keywords by a rare character of theirs, so that one look rules out a whole group."""
    groups: dict[str, set[str]] = {}
    for keyword in (keyword for rule in RULES for keyword in rule.keywords):
        groups.setdefault(next((mark for mark in "_-:/=xjzั密" if mark in keyword), ""), set()).add(keyword)
    return tuple((mark, frozenset(group)) for mark, group in groups.items())


def _apply(rule: Rule, text: str) -> str:
    pattern = compiled(rule.pattern)
    pieces: list[str] = []
    copied = position = 0
    while match := pattern.search(text, position):
        position = match.end()
        if span := rule.locate(match):
            pieces += text[copied : span[0]], MASK
            copied = span[1]
            position = max(position, copied)
    return "".join(pieces) + text[copied:]


def _mask_json(value: object, secrecy: int, depth: int) -> object:
    if isinstance(value, dict | list | tuple):
        if depth >= MAX_DEPTH:
            return MASK
        if isinstance(value, dict):
            return _mask_object(value, depth + 1)
        return [_mask_json(item, secrecy, depth + 1) for item in value]
    if secrecy == Secrecy.TOKEN and isinstance(value, str):
        secrecy = Secrecy.CERTAIN  # A whole string under the name cannot be the next word of a sentence.
    if secrecy and isinstance(value, str | int | float) and is_secret(str(value), secrecy):
        return MASK
    return redact(value) if isinstance(value, str) else value


def _mask_object(members: dict[object, object], depth: int) -> dict[object, object]:
    masked: dict[object, object] = {}
    # Headers and container environments are often lists of {"name": ..., "value": ...}.
    label = members.get("name", members.get("key"))
    for position, (key, value) in enumerate(members.items()):
        name = label if key == "value" else key
        secrecy = secrecy_of(name) if isinstance(name, str) else Secrecy.NONE
        safe_key = redact(key) if isinstance(key, str) else key
        while safe_key in masked:
            safe_key = f"{safe_key} ({position})"
        masked[safe_key] = _mask_json(value, secrecy, depth)
    return masked
