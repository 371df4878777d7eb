"""The kinds of value that callers pass, with their limits. The facade, the tools and import all use these.

They are written for pydantic's engine, as pydantic's own annotations would add two fifths to a command's time.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from datetime import date
from typing import Annotated, Any

from pydantic_core import CoreSchema, core_schema
from pydantic_core.core_schema import no_info_after_validator_function as _after
from pydantic_core.core_schema import no_info_before_validator_function as _before

from th_memory_core import times
from th_memory_core.domain.record import DECAY_PER_DAY, SOURCE_WEIGHT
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


class Check:
    """Gives an annotation its whole schema. `json_schema` describes a value whose schema says too little."""

    def __init__(self, schema: CoreSchema, json_schema: dict[str, Any] | None = None) -> None:
        self.schema = schema
        self._json_schema = json_schema

    def __get_pydantic_core_schema__(self, *_: Any) -> CoreSchema:
        # Pydantic writes into what it is given, and kinds share their parts.
        return deepcopy(self.schema)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: Callable[[CoreSchema], Any]) -> Any:
        return deepcopy(self._json_schema) or handler(schema)


def _as_text(value: Any) -> Any:
    """Models send `8080`, `true` and `[80, 443]` for values that are text. Invisible text counts as empty."""
    if isinstance(value, bool | int | float) or (isinstance(value, list | dict) and value):
        return json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    return well_formed(value) if len(value) > 100 or one_line(value) else ""


def _public(value: str) -> str:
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


def _optional(schema: CoreSchema, convert: Callable[[Any], Any] = _blank_is_none) -> Check:
    return Check(_before(convert, core_schema.nullable_schema(schema)))


def choices(*allowed: str) -> tuple[Check]:
    spellings = {choice.casefold(): choice for choice in allowed}

    def choose(value: Any) -> str:
        spelled = "_".join(str(value).casefold().replace("-", " ").split())
        if spelled not in spellings:
            raise ValueError(f"must be one of {', '.join(allowed)}")
        return spellings[spelled]

    return (_function(choose, {"type": "string", "enum": list(allowed)}),)


def text(maximum: int, minimum: int = 1) -> tuple[Check]:
    return (Check(_text(maximum, minimum)),)


def integer(minimum: int, maximum: int) -> Check:
    return Check(_before(_no_boolean, core_schema.int_schema(ge=minimum, le=maximum)))


def _text(maximum: int, minimum: int = 1) -> CoreSchema:
    return _before(_as_text, core_schema.str_schema(strip_whitespace=True, min_length=minimum, max_length=maximum))


def _stored_text(maximum: int, minimum: int = 1) -> CoreSchema:
    return _after(_public, _text(maximum, minimum))


def _function(convert: Callable[[Any], Any], json_schema: dict[str, Any]) -> Check:
    return Check(core_schema.no_info_plain_validator_function(convert), json_schema)


def _instant(value: Any) -> str:
    try:
        instant = times.parse(value.isoformat() if isinstance(value, date) else value[:100])
    except (ValueError, TypeError, AttributeError, KeyError):
        raise ValueError("must be a date or a date-time, such as 2026-03-01 or 2026-03-01T06:30:00+07:00") from None
    if (year := int(instant[:4])) - times.BUDDHIST_ERA in range(2000, 2100):
        raise ValueError(
            f"has the year {year}, which looks Buddhist-era; subtract {times.BUDDHIST_ERA}, as in 2026 for 2569"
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
    if len(encoded.encode(errors="replace")) > max_bytes or too_deep(value, MAX_NESTING):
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


def too_deep(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return levels == 0 or any(
        too_deep(item, levels - 1) for item in (value.values() if isinstance(value, dict) else value)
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


def _list_of(item: CoreSchema, json_type: str) -> Check:
    listed = _before(_listed, core_schema.list_schema(item, max_length=MAX_LISTED))
    return Check(_after(_distinct, listed), {"type": "array", "items": {"type": json_type}})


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
    from th_memory_core.text.guard_patterns import fault_of

    if fault := fault_of(pattern):
        raise ValueError(f"has a pattern that would stop nothing: it {fault}")
    return one_line(pattern)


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

Key = Annotated[str, Check(_stored_text(200))]
Content = Annotated[str, Check(_stored_text(2000))]
Summary = Annotated[str, Check(_stored_text(2000, minimum=0))]
LessonPart = Annotated[str, Check(_stored_text(1000))]
Cues = Annotated[str | None, _optional(_stored_text(300), _cues)]
_PATTERN = _after(one_line, _stored_text(200))
PathPatterns = Annotated[Sequence[str], _list_of(_after(_path_pattern, _PATTERN), "string")]
Names = Annotated[Sequence[str], _list_of(_text(100), "string")]
BlockPatterns = Annotated[Sequence[str], _list_of(_after(_block_pattern, _stored_text(200)), "string")]
Topic = Annotated[str, *text(500)]
OptionalTopic = Annotated[str | None, _optional(_text(500))]
Query = Annotated[str, *text(10_000, minimum=0)]
FileName = Annotated[str, *text(200)]
FilePath = Annotated[str, *text(500)]
AnyPath = Annotated[str | os.PathLike[str], _function(_path, {"type": "string"})]
_JSON_TEXT = core_schema.str_schema(min_length=1, max_length=MAX_INLINE_BYTES)
InlineJson = Annotated[str, Check(_before(_json_text, _JSON_TEXT))]
# Masked here as it is when stored, so that a read names the same scope as the write did.
_OWNER = _after(sanitize, _text(200))
Owner = Annotated[str, Check(_OWNER)]
OwnerId = Annotated[str | None, _optional(_OWNER)]
Instant = Annotated[str | None, _optional(_before(_instant, core_schema.str_schema()))]
Metadata = Annotated[Any, _function(metadata, {"type": "object"})]

_ID = integer(1, MAX_ID)
Id = Annotated[int, _ID]
OptionalId = Annotated[int | None, _optional(_ID.schema)]
Ids = Annotated[Sequence[int], _list_of(_ID.schema, "integer")]
ManyIds = Annotated[list[int], Check(core_schema.list_schema(_ID.schema, min_length=1, max_length=_MAX_AT_ONCE))]
PreviewedIds = Annotated[list[int] | None, Check(core_schema.nullable_schema(core_schema.list_schema(_ID.schema)))]
Revisions = Annotated[Sequence[str], _function(_revisions, {"type": "string"})]
Score = Annotated[float, Check(_before(_no_boolean, core_schema.float_schema(ge=0, le=1)))]
Limit = Annotated[int, integer(1, 50)]
RecentLimit = Annotated[int, integer(1, 100)]
ScanLimit = Annotated[int, integer(1, 200)]
PageSize = Annotated[int, integer(1, 1000)]
Offset = Annotated[int, integer(0, 10**9)]
Days = Annotated[int, integer(1, 3660)]
TokenBudget = Annotated[int, integer(100, 8000)]
ClusterSize = Annotated[int, integer(2, 20)]
