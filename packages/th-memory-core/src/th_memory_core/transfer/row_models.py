"""What a row of each section must look like. Unknown keys are ignored, and a null stands for the default."""

import json
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from th_memory_core.domain import arguments as a
from th_memory_core.domain.fields import MAX_PATTERNS
from th_memory_core.domain.results import camel_case
from th_memory_core.history import exchanges, fixes
from th_memory_core.schema import links
from th_memory_core.schema.scopes import GLOBAL
from th_memory_core.text.cleaning import sanitize
from th_memory_core.text.templates import CATEGORIES, preference_parts
from th_memory_core.transfer.parser import plain_key

# Above the limits of a write, because masking lengthens text, and a derived memory quotes 10,000 characters.
MAX_TEXT_CHARACTERS = 20_000
_MAX_PART_CHARACTERS = MAX_TEXT_CHARACTERS // 4
_MAX_LABEL_CHARACTERS = 2000
_MAX_METADATA_BYTES = 4 * a.MAX_METADATA_BYTES
FORGOTTEN = "deleted"
"""The status under which the Node version kept what it was told to forget."""


def _masked(maximum: int) -> AfterValidator:
    """The limit holds after masking too, or the next export could not be imported."""

    def mask(text: str) -> str:
        if len(text := sanitize(text)) > maximum:
            raise ValueError(f"must be at most {maximum} characters once secrets are masked")
        return text

    return AfterValidator(mask)


def _object_in(value: Any) -> Any:
    """The Node version keeps JSON in strings."""
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip()[:1] == "{" else value
    except (ValueError, RecursionError):
        return value


def _required(at: str | None) -> str:
    if at is None:
        raise ValueError("is missing")
    return at


def _category(value: Any) -> str | None:
    """Other programs have categories of their own, which are no reason to refuse a memory."""
    return next((category for category in CATEGORIES if plain_key(category) == plain_key(str(value)[:100])), None)


def _link_kind(value: Any) -> str | None:
    """Another program may mean something else by the key."""
    return value if value in (links.VERSION, links.REPLACEMENT, links.MERGE) else None


def _relation(value: Any) -> Any:
    return "related_to" if str(value).lower() == "shares_entity" else value


Text = Annotated[str, *a.text(MAX_TEXT_CHARACTERS), _masked(MAX_TEXT_CHARACTERS)]
Summary = Annotated[str, *a.text(MAX_TEXT_CHARACTERS, minimum=0), _masked(MAX_TEXT_CHARACTERS)]
Label = Annotated[str, *a.text(_MAX_LABEL_CHARACTERS), _masked(_MAX_LABEL_CHARACTERS)]
Part = Annotated[str, *a.text(_MAX_PART_CHARACTERS), _masked(_MAX_PART_CHARACTERS)]
# PowerShell writes an array of one as its only element.
Labels = Annotated[
    tuple[Label, ...],
    Field(max_length=MAX_PATTERNS),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
Count = Annotated[int, Field(ge=0, le=a.MAX_ID)]
# An id means something inside its file only, so it is kept as text, and 7, 7.0 and "7" are one id.
Reference = Annotated[str, *a.text(200), AfterValidator(lambda text: text.removesuffix(".0"))]


class Row(BaseModel):
    model_config = ConfigDict(alias_generator=plain_key, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _spelled_plainly(cls, row: Any) -> Any:
        if not isinstance(row, dict):
            raise ValueError("must be an object")
        plain = {plain_key(key[:100]): value for key, value in row.items()}
        given = {key: value for key, value in plain.items() if value is not None and (value != "" or key == "summary")}
        return cls.adapted(given, plain)

    @classmethod
    def adapted(cls, given: dict[str, Any], with_nulls: dict[str, Any]) -> dict[str, Any]:
        return given


class Header(Row):
    exported_at: a.Instant = None


class StatementRow(Row):
    """What memories, preferences and lessons have in common."""

    id: Reference | None = None
    uid: Label | None = None
    source: a.Source = "imported"
    confidence: a.Score = 0.7
    project_id: Label | None = None
    session_id: Label | None = None
    user_id: Label | None = None
    created_at: a.Instant = None
    updated_at: a.Instant = None


class MemoryRow(StatementRow):
    type: a.MemoryType | None = None
    content: Text
    summary: Summary | None = None
    status: Annotated[str, *a.choices(*a.STATUSES, FORGOTTEN)] = "active"
    trusted: bool = True
    reviewed: bool = True
    importance: a.Score = 0.5
    salience: a.Score = 0.5
    category: Annotated[str | None, BeforeValidator(_category)] = None
    scope: Any = None
    key: Label | None = None
    unkeyed: bool = False
    """Set when the file says that there is no key, whatever the text looks like."""
    valid_from: a.Instant = None
    valid_until: a.Instant = None
    origin: Label | None = None
    used_at: a.Instant = None
    use_count: Count = 0
    tentative: bool = False
    cues: Label | None = None
    paths: Labels = ()
    blocks: Labels = ()
    situation: Text | None = None
    mistake: Text | None = None
    correction: Text | None = None
    archived_at: a.Instant = None
    source_file: Label | None = None
    checkout: Label | None = None
    learned_by: Label | None = None
    supersedes_id: Reference | None = None
    metadata: Annotated[Any, BeforeValidator(lambda value: a.metadata(value, _MAX_METADATA_BYTES))] = None

    @classmethod
    def adapted(cls, given: dict[str, Any], with_nulls: dict[str, Any]) -> dict[str, Any]:
        given["unkeyed"] = "key" in with_nulls and "key" not in given
        # The Node version keeps trust in the metadata, where it can only be withheld.
        if "metadata" in given:
            metadata = given["metadata"] = _object_in(given["metadata"])
            if isinstance(metadata, dict) and str(metadata.get("trusted")).lower() in ("false", "0"):
                given["trusted"] = False
        return given

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            raise ValueError("validUntil is before validFrom")
        return self

    @model_validator(mode="after")
    def _check_value(self) -> Self:
        """A keyed value has one limit, however it is given. What was in a store stays importable."""
        is_keyed = self.type in (None, "PREFERENCE") and not (self.unkeyed or self.uid)
        parts = preference_parts(self.content, self.key) if is_keyed else None
        if parts and len(parts[2]) > _MAX_PART_CHARACTERS:
            raise ValueError(f"the value in content must be at most {_MAX_PART_CHARACTERS} characters")
        return self

    @model_validator(mode="after")
    def _check_scope(self) -> Self:
        """The ids decide the scope. With none of them, what was meant for one project would be shown in all."""
        name = str(self.scope).lower()
        if name in ("project", "session", "user") and not (self.project_id or self.session_id or self.user_id):
            raise ValueError(f"scope is {name}, but {name}Id is missing")
        return self


class PreferenceRow(StatementRow):
    category: a.Category
    key: Label
    value: Part
    confidence: a.Score = 0.5


class LessonRow(StatementRow):
    situation: Part
    mistake: Part
    correction: Part
    source: a.Source = "corrected"
    confidence: a.Score = 0.9


class LinkRow(Row):
    source_id: Reference
    relation: Annotated[a.StoredRelation, BeforeValidator(_relation)]
    target_id: Reference
    confidence: a.Score = 0.5
    created_at: a.Instant = None
    previous_until: a.Instant = None
    kind: Annotated[str | None, BeforeValidator(_link_kind)] = None


class ProfileRow(Row):
    owner: Label = GLOBAL
    section: Label
    content: Text
    updated_at: a.Instant = None


class FormerProjectRow(Row):
    project_id: Label
    former_id: Label


class InteractionRow(Row):
    """Its texts are masked and cut as a captured one's are."""

    ts: Annotated[a.Instant, AfterValidator(_required)]
    kind: a.InteractionKind
    content: Annotated[str, *a.text(a.MAX_INLINE_BYTES)]
    host: Label | None = None
    session_id: Label | None = None
    project_id: Label | None = None
    directory: Label | None = None
    tool: Label | None = None
    event_id: Label | None = None
    learned: bool = False
    author: Annotated[str, *a.choices("user", "program", "unknown")] = "user"
    command: Label | None = None
    exit_status: Annotated[int, Field(ge=-a.MAX_ID, le=a.MAX_ID)] | None = None
    paths: Labels = ()
    reflected: bool = False
    memory_ids: list[Reference] = Field(default_factory=list)

    @classmethod
    def adapted(cls, given: dict[str, Any], with_nulls: dict[str, Any]) -> dict[str, Any]:
        meta = _object_in(given.get("meta"))
        for name in ("tool", "directory"):
            if isinstance(meta, dict) and isinstance(meta.get(name), str) and meta[name].strip():
                given.setdefault(name, meta[name])
        return given


FixText = Annotated[str, *a.text(fixes.MAX_CHARACTERS), AfterValidator(exchanges.masked_answer)]


class FixRow(Row):
    """Its signature is worked out again."""

    at: Annotated[a.Instant, AfterValidator(_required)]
    error: FixText
    failed: FixText
    worked: FixText


class ExchangeRow(Row):
    """Its texts are masked and cut as a captured one's are."""

    at: Annotated[a.Instant, AfterValidator(_required)]
    updated_at: Annotated[a.Instant, AfterValidator(_required)]
    host: Label | None = None
    session_id: Label | None = None
    project_id: Label | None = None
    directory: Label | None = None
    checkout: Label | None = None
    branch: Label | None = None
    author: Annotated[str, *a.choices("user", "program", "unknown")] = "user"
    headless: bool = False
    sealed: bool = False
    prompt: Annotated[str, *a.text(a.MAX_INLINE_BYTES, minimum=0), AfterValidator(exchanges.masked_prompt)] = ""
    answer: Annotated[str, *a.text(a.MAX_INLINE_BYTES, minimum=0), AfterValidator(exchanges.masked_answer)] = ""
    files: Annotated[tuple[Label, ...], AfterValidator(exchanges.masked_files)] = ()
    fixes: Annotated[tuple[FixRow, ...], AfterValidator(lambda rows: [*map(vars, rows)])] = ()
    memory_ids: list[Reference] = Field(default_factory=list)
    saved_ids: list[Reference] = Field(default_factory=list)


class TallyRow(Row):
    project_id: Label = ""
    kind: Annotated[str, *a.choices("day", "directory", "tool")]
    name: Label
    count: Count


def error_message(model: type[Row], error: ValidationError) -> str:
    """Name the key and the cause. The value is never quoted: it may be a secret, or meant to be read as an order."""
    first = error.errors(include_url=False, include_input=False)[0]
    names = {field.alias: name for name, field in model.model_fields.items()}
    key = names.get(str(first["loc"][0]), "") if first["loc"] else ""
    # Spelled as exports spell it.
    key = camel_case(key) if model in (MemoryRow, LinkRow, FormerProjectRow) else key
    if first["type"] == "missing":
        return f"{key} is missing"
    cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"{key} {cause.removeprefix('Value ')}".strip()
