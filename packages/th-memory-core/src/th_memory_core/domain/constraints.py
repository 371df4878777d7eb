"""Annotations that mean what pydantic's own do, and can be checked without loading pydantic.

That would be the slowest part of a command. Its engine, `pydantic_core`, loads quickly and does all the checking.
"""

from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Union, cast, get_args, get_origin

from pydantic_core import CoreSchema, core_schema

Handler = Callable[[Any], CoreSchema]

_SIMPLE: dict[Any, Callable[[], CoreSchema]] = {
    str: core_schema.str_schema,
    int: core_schema.int_schema,
    float: core_schema.float_schema,
    bool: core_schema.bool_schema,
    Any: core_schema.any_schema,
}


class Constraint:
    """Makes a type's schema, given the type and a handler that applies the annotations before this one."""

    def __init__(self, build: Callable[[Any, Handler], CoreSchema], json_schema: dict[str, Any] | None = None) -> None:
        self._build = build
        self._json_schema = json_schema

    def __get_pydantic_core_schema__(self, source: Any, handler: Handler) -> CoreSchema:
        return self._build(source, handler)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: Callable[[CoreSchema], Any]) -> Any:
        return dict(self._json_schema) if self._json_schema else handler(schema)


def before(function: Callable[[Any], Any], json_schema: dict[str, Any] | None = None) -> Constraint:
    """`json_schema` describes a value whose type alone says too little."""
    return Constraint(
        lambda source, handler: core_schema.no_info_before_validator_function(function, handler(source)), json_schema
    )


def after(function: Callable[[Any], Any], json_schema: dict[str, Any] | None = None) -> Constraint:
    return Constraint(
        lambda source, handler: core_schema.no_info_after_validator_function(function, handler(source)), json_schema
    )


def only(function: Callable[[Any], Any]) -> Constraint:
    return Constraint(lambda *_: core_schema.no_info_plain_validator_function(function), {"type": "string"})


def limits(**bounds: float) -> Constraint:
    """For a plain text or number, as the first annotation: `min_length`, `ge` and the like."""
    return Constraint(lambda source, handler: cast(CoreSchema, {**handler(source), **bounds}))


def items(minimum: int, maximum: int) -> Constraint:
    """For a sequence, as the first annotation."""
    return Constraint(
        lambda source, _: core_schema.list_schema(
            schema_of(get_args(source)[0]), min_length=minimum, max_length=maximum
        )
    )


def schema_of(annotation: Any) -> CoreSchema:
    """Build what pydantic would for the everyday types, and leave any other to it."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Annotated and isinstance(last := arguments[-1], Constraint):
        inner = Annotated[*arguments[:-1]] if len(arguments) > 2 else arguments[0]
        return last.__get_pydantic_core_schema__(inner, schema_of)
    if get_origin(annotation) in (Union, UnionType) and arguments[1:] == (NoneType,):
        return core_schema.nullable_schema(schema_of(arguments[0]))
    if annotation in _SIMPLE:
        return _SIMPLE[annotation]()
    from pydantic import TypeAdapter

    return TypeAdapter(annotation).core_schema
