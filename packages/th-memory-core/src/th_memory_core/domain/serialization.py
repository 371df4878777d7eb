"""Results as JSON values, for `--json` and the viewer."""

from typing import Any

from th_memory_core.domain.results import Result
from th_memory_core.struct import Struct


def as_json(value: Any) -> Any:
    """Fields get the camelCase names that tools and export files use."""
    if isinstance(value, Struct | Result):
        return {camel_case(name): as_json(field) for name, field in vars(value).items()}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
