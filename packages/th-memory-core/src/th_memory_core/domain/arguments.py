"""The kinds of value that callers pass, with their limits. The facade, the tools and import all use these."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Annotated, Any

from th_memory_core import times
from th_memory_core.domain.constraints import Constraint, after, before, items, limits, only
from th_memory_core.domain.prior import DECAY_PER_DAY, SOURCE_WEIGHT
from th_memory_core.redaction import without_private
from th_memory_core.text import templates
from th_memory_core.text.cleaning import one_line, sanitize, well_formed

MEMORY_TYPES = tuple(DECAY_PER_DAY)
STATUSES = ("active", "stale", "superseded", "archived")
RELATIONS = ("supports", "contradicts", "supersedes", "derived_from", "related_to", "caused_by", "depends_on")
# `overrides` is made by replacing or merging, not by `link`.
STORED_RELATIONS = (*RELATIONS, "overrides")
MAX_ID = 2**53
MAX_LISTED = 20
MAX_NESTING = 32
MAX_METADATA_BYTES = 64 << 10
MAX_INLINE_BYTES = 8 << 20
MAX_FILE_BYTES = 512 << 20
_MAX_AT_ONCE = 1000
_BUDDHIST_ERA = 543


def _as_text(value: Any) -> Any:
    """Models send `8080`, `true` and `[80, 443]` for values that are text. Invisible text counts as empty."""
    if isinstance(value, bool | int | float) or (isinstance(value, list | dict) and value):
        return json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    return well_formed(value) if len(value) > 100 or one_line(value) else ""


def public(value: str) -> str:
    """Drop the private blocks of a text that is to be stored."""
    kept = without_private(value).strip()
    if value and not kept:
        raise ValueError("is all inside <private>, which is never stored; leave out the tags to store it")
    return kept


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _blank_is_none(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip() in ("", "null") else value


def _cues(value: Any) -> Any:
    """Models also send the words as a list."""
    is_words = isinstance(value, list | tuple) and all(isinstance(word, str) for word in value)
    return _blank_is_none(", ".join(value) if is_words else value)


def _one_of(choices: Iterable[str]) -> Callable[[Any], str]:
    spellings = {choice.casefold(): choice for choice in choices}

    def choose(value: Any) -> str:
        spelled = "_".join(str(value).casefold().replace("-", " ").split())
        if spelled not in spellings:
            raise ValueError(f"must be one of {', '.join(spellings.values())}")
        return spellings[spelled]

    return choose


def choices(*allowed: str) -> tuple[Constraint, ...]:
    return (before(_one_of(allowed), {"type": "string", "enum": list(allowed)}),)


def text(maximum: int, minimum: int = 1) -> tuple[Constraint, ...]:
    return limits(strip_whitespace=True, min_length=minimum, max_length=maximum), before(_as_text)


def _between(minimum: float, maximum: float) -> tuple[Constraint, ...]:
    return limits(ge=minimum, le=maximum), before(_no_boolean)


def _instant(value: Any) -> str:
    try:
        instant = times.parse(value.isoformat() if isinstance(value, date) else value[:100])
    except (ValueError, TypeError, AttributeError, KeyError):
        raise ValueError("must be a date or a date-time, such as 2026-03-01 or 2026-03-01T06:30:00+07:00") from None
    if (year := int(instant[:4])) - _BUDDHIST_ERA in range(2000, 2100):
        raise ValueError(
            f"has the year {year}, which looks Buddhist-era; subtract {_BUDDHIST_ERA}, as in 2026 for 2569"
        )
    return instant


def metadata(value: Any, max_bytes: int = MAX_METADATA_BYTES) -> dict[str, Any] | None:
    """Any JSON, kept as an object. Trust is a field of its own, which metadata cannot grant."""
    try:
        if isinstance(value, str) and value.lstrip().startswith(("{", "[", "null")) and len(value) <= max_bytes:
            value = _parsed_if_json(value)
        encoded = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (ValueError, TypeError, RecursionError):
        raise ValueError(f"must be JSON, nested at most {MAX_NESTING} deep") from None
    if len(encoded.encode(errors="replace")) > max_bytes or _too_deep(value, MAX_NESTING):
        raise ValueError(f"must be at most {max_bytes >> 10} KiB of JSON, nested at most {MAX_NESTING} deep")
    if value is None:
        return None
    return (
        {key: item for key, item in value.items() if key != "trusted"} if isinstance(value, dict) else {"value": value}
    )


def _parsed_if_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _too_deep(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return levels == 0 or any(
        _too_deep(item, levels - 1) for item in (value.values() if isinstance(value, dict) else value)
    )


def _path(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in os.fspath(value):
        raise ValueError("must be the path of a file")
    return str(os.fspath(value))


def _listed(value: Any) -> Any:
    """Models send one item for a list of one, and some hosts send a list as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith("[") and len(value) < MAX_METADATA_BYTES:
        value = _parsed_if_json(value)
    listed = value if isinstance(value, list | tuple) else [value]
    return [item for item in listed if _blank_is_none(item) is not None]


def _list_of(item: dict[str, str]) -> tuple[Constraint, ...]:
    return items(0, MAX_LISTED), before(_listed), after(_distinct, {"type": "array", "items": item})


def _distinct(listed: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(listed))


def _path_pattern(pattern: str) -> str:
    spelled = pattern.replace("\\", "/")
    if spelled.startswith("~") or spelled[1:3] == ":/" or ".." in spelled.split("/"):
        raise ValueError("must be patterns from the repository's root, such as src/api/** or *.sql")
    return pattern


def _block_pattern(pattern: str) -> str:
    if pattern.startswith("edit:") and not _path_pattern(pattern.removeprefix("edit:").strip()):
        raise ValueError("needs a file pattern after edit:, such as edit:vendor/**")
    # A flag, a file pattern or a host's own syntax for permissions would make a guard that never stops anything.
    if not pattern.startswith("edit:") and re.search(r"^(?:-|\w{2,}[:(]|\S*\*|\S+/$)| -\S*\*|:\*$", pattern):
        raise ValueError("must be a command's start without wildcards, such as git push --force, or edit:GLOB")
    return pattern


def _revisions(value: Any) -> tuple[str, ...]:
    is_list = isinstance(value, list | tuple) and len(value) <= _MAX_AT_ONCE
    if not (is_list and all(isinstance(item, str) and re.fullmatch(r"[0-9]{1,16}-\w{16}", item) for item in value)):
        raise ValueError(f"must be a list of at most {_MAX_AT_ONCE} revisions of memories")
    return tuple(value)


def _json_text(value: Any) -> Any:
    """Some hosts parse a string argument that looks like JSON before they pass it on."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


Category = Annotated[str, *choices(*templates.CATEGORIES)]
MemoryType = Annotated[str, *choices(*MEMORY_TYPES)]
Status = Annotated[str, *choices(*STATUSES)]
SettableStatus = Annotated[str, *choices("active", "archived")]
Source = Annotated[str, *choices(*SOURCE_WEIGHT)]
Relation = Annotated[str, *choices(*RELATIONS)]
StoredRelation = Annotated[str, *choices(*STORED_RELATIONS)]
Scope = Annotated[str, *choices("global", "project")]
InteractionKind = Annotated[str, *choices("prompt", "tool_call", "error")]
ForgottenKind = Annotated[str, *choices("memory", "preference", "lesson", "interaction")]

Key = Annotated[str, *text(200), after(public)]
Content = Annotated[str, *text(2000), after(public)]
Summary = Annotated[str, *text(2000, minimum=0), after(public)]
LessonPart = Annotated[str, *text(1000), after(public)]
Cues = Annotated[Annotated[str, *text(300), after(public)] | None, before(_cues)]
_Pattern = Annotated[str, *text(200), after(public), after(one_line)]
PathPatterns = Annotated[Sequence[Annotated[_Pattern, after(_path_pattern)]], *_list_of({"type": "string"})]
BlockPatterns = Annotated[Sequence[Annotated[_Pattern, after(_block_pattern)]], *_list_of({"type": "string"})]
Topic = Annotated[str, *text(500)]
Query = Annotated[str, *text(10_000, minimum=0)]
FileName = Annotated[str, *text(200)]
FilePath = Annotated[str, *text(500)]
AnyPath = Annotated[str | os.PathLike[str], only(_path)]
InlineJson = Annotated[str, limits(min_length=1, max_length=MAX_INLINE_BYTES), before(_json_text)]
# Masked here as it is when stored, so that a read names the same scope as the write did.
Owner = Annotated[str, *text(200), after(sanitize)]
OwnerId = Annotated[Owner | None, before(_blank_is_none)]
Instant = Annotated[Annotated[str, before(_instant)] | None, before(_blank_is_none)]
Metadata = Annotated[Any, before(metadata, {"type": "object"})]

Id = Annotated[int, *_between(1, MAX_ID)]
Ids = Annotated[Sequence[Id], *_list_of({"type": "integer"})]
ManyIds = Annotated[list[Id], items(1, _MAX_AT_ONCE)]
Revisions = Annotated[Sequence[str], only(_revisions)]
Score = Annotated[float, *_between(0, 1)]
Limit = Annotated[int, *_between(1, 50)]
RecentLimit = Annotated[int, *_between(1, 100)]
ScanLimit = Annotated[int, *_between(1, 200)]
PageSize = Annotated[int, *_between(1, 1000)]
Offset = Annotated[int, *_between(0, 10**9)]
Days = Annotated[int, *_between(1, 3660)]
TokenBudget = Annotated[int, *_between(100, 8000)]
ClusterSize = Annotated[int, *_between(2, 20)]
