"""Checking a call against its function's signature, with errors of one line that name the argument and the fix."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from th_memory_core.domain.arguments import MAX_ID, MAX_LISTED
from th_memory_core.errors import ArgumentError, ThMemoryError
from th_memory_core.text.cleaning import one_line, sanitize

_ERROR_CHARACTERS = 500


class _PlainSchema(GenerateJsonSchema):
    """Titles, defaults and null branches cost an agent tokens in every request, and tell it nothing new."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


@cache
def parameters(method: Callable[..., Any]) -> list[inspect.Parameter]:
    return [parameter for name, parameter in inspect.signature(method).parameters.items() if name != "self"]


def checked(method: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments converted to their declared types."""
    try:
        model = _model(method).model_validate(arguments)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        raise ArgumentError(_error_message(method, str(first["loc"][0]), first)) from None
    return {name: getattr(model, f"the_{name}") for name in arguments}


def schemas(method: Callable[..., Any]) -> dict[str, dict[str, Any]]:
    """Return each parameter's JSON schema."""
    found: dict[str, dict[str, Any]] = _model(method).model_json_schema(schema_generator=_PlainSchema)["properties"]
    return found


def expectation(schema: Mapping[str, Any]) -> str:
    """Say in words what a parameter takes."""
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    if schema.get("type") == "integer" and schema.get("maximum", MAX_ID) == MAX_ID:
        return "a positive integer"
    if schema.get("type") == "array":
        items = "ids" if schema["items"]["type"] == "integer" else "patterns of up to 200 characters"
        return f"a list of at most {MAX_LISTED} {items}"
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


@cache
def _model(method: Callable[..., Any]) -> type[BaseModel]:
    # Prefixed, because a parameter such as `json` would shadow a method of BaseModel.
    fields: dict[str, Any] = {
        f"the_{parameter.name}": (
            parameter.annotation,
            Field(... if parameter.default is parameter.empty else parameter.default, alias=parameter.name),
        )
        for parameter in parameters(method)
    }
    return create_model(method.__name__, __config__=ConfigDict(extra="forbid", arbitrary_types_allowed=True), **fields)


def _error_message(method: Callable[..., Any], name: str, error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return f"unknown argument {name[:50]!r}; use {', '.join(f'`{known.name}`' for known in parameters(method))}"
    if error["type"] == "value_error":
        return f"`{name}` {error['ctx']['error']}"
    verb = "is required:" if error["type"] == "missing" else "must be"
    return f"`{name}` {verb} {expectation(schemas(method)[name])}"
