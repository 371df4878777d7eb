"""Checking a call against its function's signature, with errors of one line that name the argument and the fix."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache, wraps
from types import NoneType
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, Union, cast, get_args, get_origin

from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.domain.arguments import MAX_ID, MAX_LISTED, Check
from th_memory_core.errors import ArgumentError, ThMemoryError
from th_memory_core.text.cleaning import one_line, sanitize

_ERROR_CHARACTERS = 500


class _HasHandle(Protocol):
    _handle: StoreHandle


_Owner = TypeVar("_Owner", bound=_HasHandle)
_P = ParamSpec("_P")
_R = TypeVar("_R")


def validated(method: Callable[Concatenate[_Owner, _P], _R]) -> Callable[Concatenate[_Owner, _P], _R]:
    """Check the arguments against the signature, and run one call at a time."""
    names = [parameter.name for parameter in parameters(method) if parameter.kind != parameter.KEYWORD_ONLY]

    @wraps(method)
    def call(self: _Owner, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        if len(args) > len(names) or kwargs.keys() & names[: len(args)]:
            raise TypeError(f"{method.__name__}() takes {len(names)} positional arguments, each once")
        arguments = _checked(method, {**dict(zip(names, args, strict=False)), **kwargs})
        with self._handle.lock:
            # Not where the id says what to erase.
            if arguments.get("project_id") and "project_id" not in names:
                arguments["project_id"] = self._handle.expand_project_id(arguments["project_id"])
            return cast(Callable[..., _R], method)(self, **arguments)

    return call


@cache
def parameters(method: Callable[..., Any]) -> list[inspect.Parameter]:
    return [parameter for name, parameter in inspect.signature(method).parameters.items() if name != "self"]


def _checked(method: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments converted to their declared types."""
    known = {parameter.name: parameter for parameter in parameters(method)}
    converted = {}
    for name, parameter in known.items():
        if name in arguments:
            converted[name] = _converted(parameter, arguments[name])
        elif parameter.default is parameter.empty:
            raise ArgumentError(f"`{name}` is required: {expectation(json_schema(parameter))}")
    for name in arguments:
        if name not in known:
            raise ArgumentError(f"unknown argument {name[:50]!r}; use {', '.join(f'`{other}`' for other in known)}")
    return converted


def json_schema(parameter: inspect.Parameter) -> dict[str, Any]:
    """Return its JSON schema. A null branch would cost an agent tokens in every request, and tell it nothing new."""
    from pydantic import TypeAdapter
    from pydantic.json_schema import GenerateJsonSchema

    class WithoutNull(GenerateJsonSchema):
        def nullable_schema(self, schema: Any) -> dict[str, Any]:
            return self.generate_inner(schema["schema"])

    return TypeAdapter(parameter.annotation).json_schema(schema_generator=WithoutNull)


def expectation(schema: Mapping[str, Any]) -> str:
    """Say in words what a parameter takes."""
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if schema.get("type") == "integer" and schema.get("maximum", MAX_ID) == MAX_ID:
        return "a positive integer"
    if schema.get("type") == "array":
        items = "ids" if schema["items"]["type"] == "integer" else "patterns of up to 200 characters"
        return f"a list of at most {schema.get('maxItems', MAX_LISTED)} {items}"
    if "maximum" in schema:
        kind = "an integer" if schema["type"] == "integer" else "a number"
        return f"{kind} from {schema['minimum']} to {schema['maximum']}"
    if "maxLength" in schema:
        return f"{'non-empty ' if schema.get('minLength') else ''}text of at most {schema['maxLength']} characters"
    return {"boolean": "true or false", "object": "JSON"}.get(schema.get("type", ""), "text")


def error_line(error: ThMemoryError, spell: Callable[[str], str]) -> str:
    """Return the message safe to show, with argument names as `spell` writes them."""
    message = re.sub(r"`([a-z_]+)`", lambda name: spell(name[1]), str(error))
    return one_line(sanitize(message), _ERROR_CHARACTERS)


def _converted(parameter: inspect.Parameter, value: Any) -> Any:
    try:
        return _validator(parameter.annotation).validate_python(value)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
    if first["type"] == "value_error":
        raise ArgumentError(f"`{parameter.name}` {first['ctx']['error']}")
    raise ArgumentError(f"`{parameter.name}` must be {expectation(json_schema(parameter))}")


@cache
def _validator(annotation: Any) -> SchemaValidator:
    return SchemaValidator(_schema(annotation))


def _schema(annotation: Any) -> CoreSchema:
    """Load pydantic itself only for a type that no everyday command has."""
    match get_args(annotation):
        case (_, Check(schema=schema)):
            return schema
        case (inner, other) if other is NoneType and get_origin(annotation) is Union:
            return core_schema.nullable_schema(_schema(inner))
    if annotation in (bool, str):
        return core_schema.bool_schema() if annotation is bool else core_schema.str_schema()
    from pydantic import TypeAdapter

    return TypeAdapter(annotation).core_schema
