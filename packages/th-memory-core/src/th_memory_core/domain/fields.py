"""The one table of a memory's fields: how each is stored, how it travels, and how two values of it become one."""

from __future__ import annotations

from th_memory_core.domain.record import PINNED_IMPORTANCE, SOURCE_WEIGHT, Record
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Literal

# How close two memories are when one takes in the other. What passes at one step passes at the later ones too.
# A duplicate is one text that two machines have each stored.
SUCCESSION, MERGE, REPEAT, DUPLICATE = range(4)

# What a stored memory may hold, which is more than one call may give. Released versions refuse a row with more.
MAX_CUE_CHARACTERS = 2000
MAX_PATTERNS = 100
_EVERYWHERE = ""


class Items(Struct):
    """How a value comes apart into things that are added and removed one by one."""

    split: Callable[[Any], dict[str, Any]]
    """Gives each item under a key that is the same for equal ones."""
    gather: Callable[[list[Any], Any], Any]
    """Given the items, and a value to fall back on if they make none."""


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
    items: Items | None = None
    """With these, sync applies the edits that two machines made at once item by item."""
    in_duplicates: Literal["any", "equal", "equal or missing"] = "any"
    """Two memories with one text are two statements if their values are not so."""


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


_CUES = Items(
    split=lambda cues: {item.casefold(): item for item in cue_items(cues)},
    gather=lambda items, _: ", ".join(items) or None,
)
_PATTERNS = Items(split=lambda patterns: {item: item for item in patterns}, gather=lambda items, _: tuple(items))
_PATHS = Items(
    split=lambda paths: _PATTERNS.split(paths or (_EVERYWHERE,)),
    # Two machines that each removed one of two paths did not mean everywhere.
    gather=lambda items, fallback: () if _EVERYWHERE in items else tuple(items) or fallback,
)
_PIN = Items(
    split=lambda importance: {"pin": importance} if importance >= PINNED_IMPORTANCE else {},
    gather=lambda items, _: items[0] if items else Record.importance,
)

FIELDS = {
    "id": Field(is_local=True),
    "uid": Field(form="text", is_local=True),
    "type": Field(join=lambda kept, other: other if kept == Record.type else kept),
    "content": Field(form="text", group="text"),
    "summary": Field(form="text", join=_either, in_duplicates="equal or missing"),
    "status": Field(group="state"),
    "source": Field(join=lambda *both: max(both, key=SOURCE_WEIGHT.__getitem__)),
    "trusted": Field(form="flag", in_duplicates="equal"),
    "reviewed": Field(form="flag", join=_either),
    "confidence": Field(join=max),
    "importance": Field(join=_raised, joins_from=SUCCESSION, items=_PIN),
    "salience": Field(),
    "scope": Field(is_local=True),
    "project_id": Field(form="text", group="scope"),
    "session_id": Field(form="text", group="scope"),
    "user_id": Field(form="text", group="scope"),
    "category": Field(group="text"),
    "key": Field(form="text", group="text"),
    "valid_from": Field(form="time"),
    "valid_until": Field(form="time", group="state", in_duplicates="equal"),
    "origin": Field(form="text", join=_either, joins_from=DUPLICATE),
    "created_at": Field(form="time"),
    "updated_at": Field(form="time", join=max),
    "used_at": Field(form="time", is_local=True),
    "use_count": Field(is_local=True),
    "metadata": Field(form="json", join=_either, in_duplicates="equal or missing"),
    "tentative": Field(form="flag", join=_both, joins_from=MERGE),
    "cues": Field(form="text", join=_all_cues, joins_from=SUCCESSION, items=_CUES),
    "paths": Field(form="lines", join=_all_paths, joins_from=MERGE, items=_PATHS),
    "blocks": Field(form="lines", join=_all_patterns, joins_from=SUCCESSION, items=_PATTERNS),
    "situation": Field(group="text"),
    "mistake": Field(group="text"),
    "correction": Field(group="text"),
    "archived_at": Field(form="time", group="state"),
    # What the user also stated outlasts the rule file.
    "source_file": Field(form="text", join=_both, joins_from=DUPLICATE, in_duplicates="equal or missing"),
    "checkout": Field(is_local=True),
    "learned_by": Field(join=_either, joins_from=DUPLICATE),
}
ITEMISED = {name: field.items for name, field in FIELDS.items() if field.items}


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


def may_be_duplicates(one: Record, other: Record) -> bool:
    """Whether they could be joined without losing anything, given that they have one text."""
    for name, field in FIELDS.items():
        mine, theirs = getattr(one, name), getattr(other, name)
        if field.in_duplicates != "any" and mine != theirs and (field.in_duplicates == "equal" or (mine and theirs)):
            return False
    return not (excess(joined(one, other, DUPLICATE)) or excess(joined(other, one, DUPLICATE)))


def items_of(name: str, value: Any) -> dict[str, Any]:
    return ITEMISED[name].split(value)


def from_items(name: str, items: dict[str, Any], values: Sequence[Any]) -> Any:
    """Return the value that has just these items: the first such among `values`, as it was written, if there is one."""
    same = (value for value in values if items_of(name, value).keys() == items.keys())
    return next(same, ITEMISED[name].gather(list(items.values()), values[0]))


def excess(record: Record) -> str | None:
    """Say what a joined memory has too much of, if anything."""
    if len(record.cues or "") > MAX_CUE_CHARACTERS:
        return f"over {MAX_CUE_CHARACTERS} characters of `cues`"
    return next(
        (f"over {MAX_PATTERNS} `{name}`" for name in of_form("lines") if len(vars(record)[name]) > MAX_PATTERNS), None
    )
