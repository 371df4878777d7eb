"""From what a caller passes to a memory that is ready to be written."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from th_memory_core.domain.record import Record
from th_memory_core.errors import ArgumentError
from th_memory_core.schema import scopes
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.text import templates
from th_memory_core.text.cleaning import sanitize

# A lesson that somebody saves is a correction.
CORRECTION = {"source": "corrected", "confidence": 0.9}


def statement(
    content: str | None, memory_type: str | None, category: str | None, key: str | None, value: str | None
) -> dict[str, str]:
    """Return the fields of free text or of a keyed preference, whichever the caller gave."""
    keyed = {"category": category, "key": key, "value": value}
    if content is not None:
        # Clients that must fill in every argument can leave text empty, but have to pick a category.
        if key or value:
            raise ArgumentError("give either `content` or `category`, `key` and `value`, not both")
        parts = templates.preference_parts(content) if memory_type in (None, "PREFERENCE") else None
        return _preference(*parts) if parts else {"content": content} | ({"type": memory_type} if memory_type else {})
    if not (category and key and value):
        missing = ", ".join(f"`{name}`" for name, given in keyed.items() if not given)
        raise ArgumentError(f"{missing} missing: give `category`, `key` and `value`, or else `content`")
    if memory_type not in (None, "PREFERENCE"):
        raise ArgumentError("`type` goes with `content`; a keyed value is always a PREFERENCE")
    return _preference(category, key, value)


def lesson(situation: str, mistake: str, correction: str) -> dict[str, object]:
    # Masked one by one, or an unclosed secret in one part would swallow the next.
    parts = {"situation": sanitize(situation), "mistake": sanitize(mistake), "correction": sanitize(correction)}
    return {"type": "LESSON", **parts, "content": templates.lesson_text(**parts)}


def follows_user(fields: Mapping[str, Any]) -> bool:
    """Keyed preferences are global by default, unless they name files, which are a project's."""
    return "key" in fields and not fields.get("paths")


def scoped(fields: Mapping[str, Any], named: ScopeKey, scope: str | None, project_id: str | None, now: str) -> Record:
    """Give the fields a scope and a time."""
    scope_key = scopes.scope_for(named, scope, project_id, global_by_default=follows_user(fields))
    draft = Record(**{"valid_from": now, **fields}, **vars(scope_key), created_at=now, updated_at=now)
    check_period(draft)
    return draft


def check_period(record: Record) -> None:
    if record.valid_until is not None and record.valid_until < record.valid_from:
        raise ArgumentError(
            f"`valid_until` ({record.valid_until}) is before `valid_from` ({record.valid_from}); change one of them"
        )


def _preference(category: str, key: str, value: str) -> dict[str, str]:
    return {
        "type": "PREFERENCE",
        "category": category,
        "key": key,
        "content": templates.preference_text(category, key, value),
    }
