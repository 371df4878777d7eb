"""The base of the public types that the hook never loads, and results as JSON values, for `--json` and the viewer."""

import dataclasses
from typing import Any, Self, dataclass_transform

from th_memory_core.domain.record import Record
from th_memory_core.struct import Struct


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Result:
    """Makes each subclass a frozen, keyword-only dataclass with the `replace` that a `Struct` has."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True, kw_only=True)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        return type(self)(**{**vars(self), **changes})


def as_json(value: Any, *, revisions: bool = False) -> Any:
    """Fields get the camelCase names that tools and export files use. With `revisions`, each memory has its own."""
    if isinstance(value, Struct | Result):
        fields = {camel_case(name): field for name, field in vars(value).items()}
        value = {**fields, "revision": value.revision} if revisions and isinstance(value, Record) else fields
    if isinstance(value, dict):
        return {key: as_json(item, revisions=revisions) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item, revisions=revisions) for item in value]
    return value


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
