"""Results as JSON values, for `--json` and the viewer."""

from typing import Any

from th_memory_core.domain.record import Record
from th_memory_core.struct import Struct


def as_json(value: Any, *, revisions: bool = False) -> Any:
    """Fields get the camelCase names that tools and export files use. With `revisions`, each memory has its own."""
    if isinstance(value, Struct):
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
