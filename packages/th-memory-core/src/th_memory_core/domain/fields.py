"""The one table of a memory's fields: how each is stored, how it travels, and how two values of it become one."""

from __future__ import annotations

from th_memory_core.domain.prior import SOURCE_WEIGHT
from th_memory_core.domain.record import Record
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal

# How close two memories are when one takes in the other. What passes at one step passes at the later ones too.
SUCCESSION, MERGE, REPEAT = range(3)

# What a stored memory may hold, which is more than one call may give. Released versions refuse a row with more.
MAX_CUE_CHARACTERS = 2000
MAX_PATTERNS = 100


class Field(Struct):
    form: Literal["plain", "text", "lines", "flag", "time", "json"] = "plain"
    """`text`, `lines` and `json` may hold what a user wrote, and are masked."""
    join: Callable[[Any, Any], Any] | None = None
    """Given the value of the memory that stays and then the other's. Without it, the first stands."""
    joins_from: int = REPEAT
    group: str | None = None
    """Fields that only make sense together, which sync takes from one version."""
    is_local: bool = False
    """It means something in this store only, and never travels."""


def cue_items(cues: str | None) -> list[str]:
    return [item for part in (cues or "").split(",") if (item := part.strip())]


def _all_cues(kept: str | None, other: str | None) -> str | None:
    known = {item.casefold() for item in cue_items(kept)}
    return ", ".join(filter(None, (kept, *(item for item in cue_items(other) if item.casefold() not in known)))) or None


def _all_patterns(kept: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(kept + other))


def _all_paths(kept: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    """No paths means everywhere."""
    return _all_patterns(kept, other) if kept and other else ()


def _raised(kept: float, other: float) -> float:
    """A pin passes on. The usual importance is no reason to raise one that was lowered."""
    return max(kept, other) if other > Record.importance else kept


def _either(kept: Any, other: Any) -> Any:
    return kept or other


def _both(kept: Any, other: Any) -> Any:
    return other and kept


FIELDS = {
    "id": Field(is_local=True),
    "uid": Field(form="text", is_local=True),
    "type": Field(join=lambda kept, other: other if kept == Record.type else kept),
    "content": Field(form="text", group="text"),
    "summary": Field(form="text", join=_either),
    "status": Field(group="state"),
    "source": Field(join=lambda *both: max(both, key=SOURCE_WEIGHT.__getitem__)),
    "trusted": Field(form="flag"),
    "reviewed": Field(form="flag", join=_either),
    "confidence": Field(join=max),
    "importance": Field(join=_raised, joins_from=SUCCESSION),
    "salience": Field(),
    "scope": Field(is_local=True),
    "project_id": Field(form="text", group="scope"),
    "session_id": Field(form="text", group="scope"),
    "user_id": Field(form="text", group="scope"),
    "category": Field(group="text"),
    "key": Field(form="text", group="text"),
    "valid_from": Field(form="time"),
    "valid_until": Field(form="time", group="state"),
    "origin": Field(form="text"),
    "created_at": Field(form="time"),
    "updated_at": Field(form="time", join=max),
    "used_at": Field(form="time", is_local=True),
    "use_count": Field(is_local=True),
    "metadata": Field(form="json", join=_either),
    "tentative": Field(form="flag", join=_both, joins_from=MERGE),
    "cues": Field(form="text", join=_all_cues, joins_from=SUCCESSION),
    "paths": Field(form="lines", join=_all_paths, joins_from=MERGE),
    "blocks": Field(form="lines", join=_all_patterns, joins_from=SUCCESSION),
    "situation": Field(group="text"),
    "mistake": Field(group="text"),
    "correction": Field(group="text"),
    "archived_at": Field(form="time", group="state"),
    "source_file": Field(form="text"),
    "checkout": Field(is_local=True),
    "learned_by": Field(),
}


def of_form(*forms: str) -> tuple[str, ...]:
    return tuple(name for name, field in FIELDS.items() if field.form in forms)


def joined(kept: Record, other: Record, closeness: int) -> Record:
    """Return `kept` with what it takes from `other`."""
    return kept.replace(
        **{
            name: field.join(getattr(kept, name), getattr(other, name))
            for name, field in FIELDS.items()
            if field.join and field.joins_from <= closeness
        }
    )


def excess(record: Record) -> str | None:
    """Say what a joined memory has too much of, if anything."""
    if len(record.cues or "") > MAX_CUE_CHARACTERS:
        return f"over {MAX_CUE_CHARACTERS} characters of `cues`"
    return next(
        (f"over {MAX_PATTERNS} `{name}`" for name in of_form("lines") if len(vars(record)[name]) > MAX_PATTERNS), None
    )
