"""A memory as it travels, and how versions that were written on two machines at once become one.

No decision here depends on a clock, except to break a tie: each version counts its own edits.
"""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from th_memory_core import times
from th_memory_core.domain.fields import FIELDS
from th_memory_core.domain.record import Record
from th_memory_core.sync.encryption import digest
from th_memory_core.transfer.row_models import FORGOTTEN, MemoryRow

Fields = dict[str, Any]

_LOCAL = ("id", "uid", "scope", "used_at", "use_count", "checkout")
TRAVELLING = tuple(name for name in FIELDS if name not in _LOCAL)
_TIMES = ("created_at", "updated_at", "valid_from", "valid_until", "archived_at")
# Fields that only make sense together are taken from one version. Any other field is a group of its own.
_GROUPS = {
    **dict.fromkeys(("content", "category", "key", "situation", "mistake", "correction"), "text"),
    **dict.fromkeys(("status", "valid_until", "archived_at"), "state"),
    **dict.fromkeys(("project_id", "session_id", "user_id"), "scope"),
}
_Count = Annotated[int, Field(ge=0, lt=2**53)]


class Version(BaseModel):
    fields: Fields
    """Those of `Record`, less the empty ones. A later release's fields are passed on untouched."""
    at: Annotated[str, AfterValidator(times.parse)]
    """The furthest that its writers' clocks had got. A time up to here is past, whatever this machine's clock says."""
    edits: dict[str, _Count] = Field(default_factory=dict)
    """How often each group of fields was changed."""
    ends: _Count = 0
    """How often it was superseded or brought back."""
    earlier_texts: list[str] = Field(default_factory=list)
    """Digests of the texts that were edited in place, oldest first."""
    merged: list[str] = Field(default_factory=list)
    """`metadata.merged_from`, as uids."""

    @classmethod
    def first(cls, fields: Fields, merged: list[str], now: str) -> Self:
        at = max(now, fields["created_at"], fields["updated_at"])
        return cls(fields=fields, at=at, ends=int(fields["status"] == "superseded"), merged=merged)

    @classmethod
    def parse(cls, encoded: str) -> Self | None:
        """Return None for anything but a memory that import would take too."""
        try:
            version = cls.model_validate_json(encoded)
            row = MemoryRow.model_validate({"key": None, **version.fields})
        except ValidationError:
            return None
        if row.status == FORGOTTEN or not (row.type and row.created_at and row.updated_at and row.valid_from):
            return None
        if row.status == "superseded" and not row.valid_until:
            return None
        checked = {name: getattr(row, name) for name in TRAVELLING if hasattr(row, name)}
        version.fields = _without_empty(version.fields | checked)
        return version

    def encode(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def identity(self) -> str:
        """The same on two machines that made the same version, such as copies of one store."""
        parts = [self.fields, self.edits, self.ends, self.earlier_texts, self.merged]
        return digest(json.dumps(parts, sort_keys=True).encode())

    def texts(self) -> list[str]:
        return [*self.earlier_texts, digest(self.fields["content"].encode())]

    def edited(self, changes: Fields, merged: list[str], now: str) -> Self:
        fields = _in_order({**self.fields, **changes})
        groups = {_GROUPS.get(name, name) for name in changes}
        return type(self)(
            fields=fields,
            at=max(self.at, now),
            edits=self.edits | {group: self.edits.get(group, 0) + 1 for group in groups},
            ends=self.ends + ((fields["status"] == "superseded") != (self.fields["status"] == "superseded")),
            earlier_texts=self.texts() if "content" in changes else self.earlier_texts,
            merged=list(dict.fromkeys(self.merged + merged)),
        )

    def as_of(self, now: str | None) -> Fields:
        """The fields, with `now` for the times that only a faster clock has reached."""
        if now is None or self.at <= now:
            return self.fields
        return self.fields | {name: now for name in _TIMES if now < self.fields.get(name, "") <= self.at}


def join(versions: Sequence[Version]) -> tuple[Version, list[Version]]:
    """Return the one version that holds, the same on every machine, and those whose text it would lose."""
    if len(versions) == 1:
        return versions[0], []
    ordered = sorted(versions, key=lambda version: (version.fields["updated_at"], version.identity()), reverse=True)
    main = max(ordered, key=lambda version: (version.ends, len(version.earlier_texts)))

    def holder(group: str) -> Version:
        if group == "text":
            return main
        return max(ordered, key=lambda version: (version.ends if group == "state" else 0, version.edits.get(group, 0)))

    names = dict.fromkeys(name for version in ordered for name in version.fields)
    joined = Version(
        fields=_in_order({name: holder(_GROUPS.get(name, name)).fields.get(name) for name in names}),
        at=max(version.at for version in ordered),
        edits={group: max(v.edits.get(group, 0) for v in ordered) for version in ordered for group in version.edits},
        ends=main.ends,
        earlier_texts=main.earlier_texts,
        merged=list(dict.fromkeys(uid for version in ordered for uid in version.merged)),
    )
    rivals = [
        version
        for version in ordered
        if version.fields["content"] != main.fields["content"]
        and version.texts() != main.earlier_texts[: len(version.texts())]
    ]
    return joined, rivals


def rival_uid(uid: str, version: Version) -> str:
    """Name the memory that keeps a text which lost to another edit. Every machine arrives at the same name."""
    return digest(uid.encode()) + version.texts()[-1]


def fields_of(record: Record) -> Fields:
    """Staleness is each machine's own."""
    fields = _without_empty({name: getattr(record, name) for name in TRAVELLING})
    return fields | {"status": "active"} if record.status == "stale" else fields


def values_of(fields: Fields) -> Fields:
    """Return the fields as `Record` takes them."""
    values = {name: fields.get(name, getattr(Record, name, None)) for name in TRAVELLING}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def ageing_of(record: Record, fields: Fields) -> Fields:
    """Return what only use or the lack of it has changed in the record. An edit would have moved `updated_at`."""
    if record.updated_at != fields["updated_at"]:
        return {}
    faded = record.status in ("stale", "archived")
    state = {"status": record.status, "archived_at": record.archived_at}
    return {"salience": record.salience, **(state if faded and fields["status"] == "active" else {})}


def _without_empty(fields: Fields) -> Fields:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in fields.items()
        if value is not None and value != ()
    }


def _in_order(fields: Fields) -> Fields:
    """A start and an end that come from two machines may have passed each other."""
    fields = _without_empty(fields)
    if "valid_until" in fields:
        fields["valid_until"] = max(fields["valid_until"], fields["valid_from"])
    return fields
