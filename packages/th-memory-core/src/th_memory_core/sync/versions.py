"""A memory as it travels, and how versions that were written on two machines at once become one.

No decision here depends on a clock, except to break a tie: each version counts its own edits. Release 0.2.0 reads and
writes the same versions. It passes on the fields and the counts that it does not know, and takes each field whole.
"""

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from th_memory_core import times
from th_memory_core.domain.fields import FIELDS, ITEMISED, excess, from_items, items_of, of_form
from th_memory_core.domain.record import Record
from th_memory_core.sync.encryption import digest
from th_memory_core.transfer import released
from th_memory_core.transfer.row_models import FORGOTTEN, MemoryRow

Fields = dict[str, Any]

TRAVELLING = tuple(name for name, field in FIELDS.items() if not field.is_local)
_DEFAULTS = {name: getattr(Record, name, None) for name in TRAVELLING}
_Count = Annotated[int, Field(ge=0, lt=2**53)]


class Version(BaseModel):
    fields: Fields
    """Those of `Record`, less the empty ones, in the released form. A later release's are passed on untouched."""
    at: Annotated[str, AfterValidator(times.parse)]
    """The furthest that its writers' clocks had got. A time up to here is past, whatever this machine's clock says."""
    edits: dict[str, _Count] = Field(default_factory=dict)
    """How often each group of fields was changed, and each item added or removed."""
    ends: _Count = 0
    """How often it was superseded or brought back."""
    earlier_texts: list[str] = Field(default_factory=list)
    """Digests of the texts that were edited in place, oldest first."""
    merged: list[str] = Field(default_factory=list)
    """`metadata.merged_from`, as uids. The metadata itself has an empty list."""

    @classmethod
    def first(cls, fields: Fields, merged: list[str], now: str) -> Self:
        at = max(now, fields["created_at"], fields["updated_at"])
        return cls(fields=_released(fields, merged), at=at, ends=int(fields["status"] == "superseded"), merged=merged)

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
        given = vars(row)
        checked = {name: given[name] for name in TRAVELLING if name in given}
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

    def items(self, name: str) -> dict[str, Any]:
        return items_of(name, _value(self.fields, name))

    def merges(self) -> list[str]:
        """Release 0.2.0 undoes the last merge by dropping the key from the metadata, and never shortens `merged`."""
        return self.merged if released.MERGED_FROM in self.fields.get("metadata", ()) else []

    def edited(self, changes: Fields, merged: list[str], now: str) -> Self:
        fields = _released(_in_order(in_columns(self.fields) | changes), merged)
        groups = set(map(_group, changes))
        for name in changes.keys() & ITEMISED.keys():
            toggled = self.items(name).keys() ^ items_of(name, _value(fields, name)).keys()
            groups |= {_by_item(name), *(_item(name, key) for key in toggled)}
        return type(self)(
            fields=fields,
            at=max(self.at, now),
            edits=self.edits | {group: self.edits.get(group, 0) + 1 for group in groups},
            ends=self.ends + ((fields["status"] == "superseded") != (self.fields["status"] == "superseded")),
            earlier_texts=self.texts() if "content" in changes else self.earlier_texts,
            merged=merged,
        )

    def as_of(self, now: str | None) -> Fields:
        """The fields, with `now` for the times that only a faster clock has reached."""
        if now is None or self.at <= now:
            return self.fields
        return self.fields | {name: now for name in of_form("time") if now < self.fields.get(name, "") <= self.at}


def join(versions: Sequence[Version]) -> tuple[Version, list[Version]]:
    """Take each group of fields whole, as release 0.2.0 does. Also returns the versions whose text would be lost."""
    if len(versions) == 1:
        return versions[0], []
    ordered = _latest_first(versions)
    main = max(ordered, key=lambda version: (version.ends, len(version.earlier_texts)))

    def holder(group: str) -> Version:
        if group == "text":
            return main
        return max(ordered, key=lambda version: (version.ends if group == "state" else 0, version.edits.get(group, 0)))

    names = dict.fromkeys(name for version in ordered for name in version.fields)
    joined = Version(
        fields=_in_order({name: holder(_group(name)).fields.get(name) for name in names}),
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


def unite(versions: Sequence[Version], is_linked: Callable[[str], bool]) -> tuple[Version, list[Version]]:
    """Return the one version that holds, the same on every machine, and those that it cannot take in.

    `is_linked` says whether the memory still ends the one with a given uid.
    """
    joined, rivals = join(versions)
    if len(versions) == 1:
        return joined, rivals
    ordered = _latest_first(versions)
    fields = in_columns(joined.fields)
    # Otherwise the time of one side of a conflict might be that of the other.
    fields["updated_at"] = next(version.fields["updated_at"] for version in ordered if version not in rivals)
    fields["learned_by"] = next(filter(None, (in_columns(v.fields).get("learned_by") for v in ordered)), None)
    for name in ITEMISED:
        values = [_value(version.fields, name) for version in (joined, *ordered)]
        items = _lasting_items(name, joined, ordered)
        united = fields | {name: from_items(name, items, values)}
        if not excess(Record(**values_of(united))):
            fields = united
        else:
            left_out = items.keys() - joined.items(name).keys()
            rivals += [
                version for version in ordered if version not in rivals and left_out & version.items(name).keys()
            ]
    merged = [
        uid
        for uid in dict.fromkeys(uid for version in ordered for uid in version.merges())
        if is_linked(uid) or all(uid in version.merges() for version in ordered)
    ]
    return joined.model_copy(update={"fields": _released(fields, merged), "merged": merged}), rivals


def rival_uid(uid: str, version: Version) -> str:
    """Name the memory that keeps a text which lost to another edit. Every machine arrives at the same name."""
    return digest(uid.encode()) + version.texts()[-1]


def fields_of(record: Record) -> Fields:
    """Staleness is each machine's own."""
    fields = _without_empty({name: getattr(record, name) for name in TRAVELLING})
    return fields | {"status": "active"} if record.status == "stale" else fields


def in_columns(fields: Fields) -> Fields:
    """Return the fields without what the released form adds to the metadata."""
    metadata, learned_by = released.without_learner(fields.get("metadata"), fields.get("learned_by"))
    return _without_empty(fields | {"metadata": released.without_empty_merges(metadata), "learned_by": learned_by})


def values_of(fields: Fields) -> Fields:
    """Return the fields as `Record` takes them."""
    return _DEFAULTS | {name: _value(fields, name) for name in fields if name in _DEFAULTS}


def ageing_of(record: Record, fields: Fields) -> Fields:
    """Return what only use or the lack of it has changed in the record. An edit would have moved `updated_at`."""
    if record.updated_at != fields["updated_at"]:
        return {}
    faded = record.status in ("stale", "archived")
    state = {"status": record.status, "archived_at": record.archived_at}
    return {"salience": record.salience, **(state if faded and fields["status"] == "active" else {})}


def _lasting_items(name: str, joined: Version, ordered: Sequence[Version]) -> dict[str, Any]:
    """An item is as that version has it in which it was most often added or removed.

    Release 0.2.0 counts only the edits of the whole field, so next the version with most of those decides. If that
    leaves it open, the item stays.
    """
    held = [(version.edits, version.items(name)) for version in ordered]

    def lasts(key: str) -> bool:
        return max(
            (edits.get(_item(name, key), 0), edits.get(name, 0) - edits.get(_by_item(name), 0), key in items)
            for edits, items in held
        )[-1]

    found = joined.items(name)
    for _, items in held:
        found |= {key: item for key, item in items.items() if key not in found}
    return {key: item for key, item in found.items() if lasts(key)}


def _group(name: str) -> str:
    """A field that belongs to no group, or to a later release, is a group of its own."""
    return (name in FIELDS and FIELDS[name].group) or name


def _item(name: str, key: str) -> str:
    """Name an item's count. A digest, because the count outlasts the item."""
    return f"{name} {digest(key.encode())}"


def _by_item(name: str) -> str:
    """Name the count of those edits of a field whose items were counted too."""
    return f"{name} by item"


def _latest_first(versions: Sequence[Version]) -> list[Version]:
    return sorted(versions, key=lambda version: (version.fields["updated_at"], version.identity()), reverse=True)


def _value(fields: Fields, name: str) -> Any:
    value = fields.get(name, _DEFAULTS[name])
    return tuple(value) if isinstance(value, list) else value


def _released(fields: Fields, merged: list[str]) -> Fields:
    metadata = released.with_learner(fields.get("metadata"), fields.get("learned_by"))
    return _without_empty(fields | {"metadata": released.with_merges(metadata, []) if merged else metadata})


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
