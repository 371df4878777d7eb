"""A tool is a method of the facade, described for an agent. Its schema and checks come from the method's signature."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from mcp import types

from th_memory_core import Memory, api
from th_memory_core.api import MAX_ID, camel_case
from th_memory_core.errors import ArgumentError
from th_memory_core.hosts import ALWAYS_LOADED_TOOLS

# Gemini CLI adds this to every tool.
_IGNORED = "wait_for_previous"


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    method: str
    effect: Literal["reads", "adds", "changes"]
    """A tool `changes` if it can erase, overwrite or retire something. Counting a use of a memory is still reading."""
    description: str
    hints: Mapping[str, str] = field(default_factory=dict)
    """Descriptions of arguments, by their Python names."""
    left_out: tuple[str, ...] = ()
    clearable: tuple[str, ...] = ()
    """Arguments for which null means something."""
    keeps_snake_case: bool = False
    idempotent: bool = False
    """Whether a tool that writes has no further effect when the same call comes again."""

    def spell(self, parameter: str) -> str:
        return parameter if self.keeps_snake_case else camel_case(parameter)

    def given(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return a call's arguments as the method takes them."""
        given = {}
        for name, value in arguments.items():
            parameter = self._parameters.get(name)
            if parameter is None and name != _IGNORED:
                known = ", ".join(self._parameters) or "none"
                raise ArgumentError(f"unknown argument {name[:50]!r}; {self.name} takes: {known}")
            if parameter and (parameter.name in self.clearable or not _is_left_out(parameter, value)):
                given[parameter.name] = value
        return given

    def listing(self) -> types.Tool:
        properties = {name: self._describe(found) for name, found in self._parameters.items()}
        required = [name for name, found in self._parameters.items() if found.default is found.empty]
        # Codex asks for approval on every call unless a tool is read-only, or neither destructive nor open-world.
        hints: dict[str, Any] = {"read_only_hint": self.effect == "reads", "open_world_hint": False}
        if self.effect != "reads":
            hints |= {"destructive_hint": self.effect == "changes", "idempotent_hint": self.idempotent}
        return types.Tool(
            name=self.name,
            title=self.title,
            description=self.description,
            input_schema={"type": "object", "properties": properties, **({"required": required} if required else {})},
            annotations=types.ToolAnnotations(title=self.title, **hints),  # Where the older protocols have it.
            _meta={"anthropic/alwaysLoad": True} if self.name in ALWAYS_LOADED_TOOLS else None,
        )

    @cached_property
    def _function(self) -> Any:
        return inspect.unwrap(getattr(Memory, self.method))

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        offered = (found for found in api.parameters(self._function) if found.name not in self.left_out)
        return {self.spell(found.name): found for found in offered}

    def _describe(self, parameter: inspect.Parameter) -> dict[str, Any]:
        """Codex drops ranges and defaults from schemas, so the description repeats them."""
        schema, notes = api.json_schema(parameter), [self.hints.get(parameter.name, "")]
        if schema.get("maximum") == MAX_ID:
            del schema["maximum"]
        if parameter.name.endswith("_id") and "maxLength" in schema:
            schema = {"type": "string"}
        if "maximum" in schema:
            notes.append(f"{schema['minimum']}-{schema['maximum']}")
        if isinstance(parameter.default, bool | int | float | str) and parameter.default != "":
            schema["default"] = parameter.default
            notes.append(f"default {str(parameter.default).lower()}" if parameter.default else "")
        if parameter.name in self.clearable:
            schema = {"anyOf": [schema, {"type": "null"}]}
        description = ", ".join(filter(None, notes))
        return {**schema, "description": description} if description else schema


def _is_left_out(parameter: inspect.Parameter, value: Any) -> bool:
    """Models fill in null or "" for an optional argument that they do not mean to give."""
    return value is None or (value == "" and parameter.default is None)
