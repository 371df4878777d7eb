"""The coding hosts as data, shared by the hook, `setup` and `doctor`.

Each module here describes one host in a `HOST` record, and its name is the host's name on the command line. The hook
imports just the one that it serves.
"""

from __future__ import annotations

import os
import sys

from th_memory_core.struct import Struct
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Literal

    from th_memory_hooks.events import Event
    from th_memory_hooks.payload import Payload


class SettingsFile(Struct):
    path: str
    dialect: Literal["json", "jsonc", "toml"]


class ServerSlot(Struct):
    """Where and how a host lists its MCP servers."""

    file: SettingsFile
    table: str = "mcpServers"
    nested_table: str | None = None
    """A table inside `table` that takes its place in files which have it."""
    argv_in_command: bool = False
    """Whether `command` is the whole argument list, not the program beside `args`."""
    options: Mapping[str, object] = {}
    """Further keys of our entry, above all the one that lists the tools without a search step."""


class HookSlot(Struct):
    """Where and how a host lists its command hooks."""

    file: SettingsFile
    grouped: bool = True
    """Whether an event lists groups, each with a matcher and its own `hooks`, rather than the hooks themselves."""
    matchers: Mapping[str, str] = {}
    required: Mapping[str, object] = {}
    """Top-level keys without which the host rejects the file."""
    timeout: int = 10
    """In the host's unit. Seconds unless its module says otherwise."""
    timeouts: Mapping[str, int] = {}
    """The events that differ from `timeout`."""
    powershell: bool = False
    """Whether the host runs the command with PowerShell on Windows."""
    blocks_if_missing: bool = False
    """Whether the shell's "command not found" would stop the user's prompt."""
    off_switches: Mapping[tuple[str, ...], object] = {}
    """Settings in the same file with which a user turns all hooks off."""
    trust_table: tuple[str, ...] | None = None
    """Where, in the server's file, the host records the hooks that the user agreed to run."""


class Host(Struct):
    name: str
    title: str
    folder: str
    """The host counts as installed if this folder exists or `program` is on the PATH."""
    program: str
    events: Mapping[str, Callable[[Payload], Event | None]]
    """The host's events that we subscribe to, each with its reader."""
    conversation: Callable[[Payload], tuple[str, str] | None]
    """Reads the conversation's id and directory, or None if the payload is meant for another host's hook."""
    reply: Callable[[str, str], Payload | None]
    """Turns the name of an event and the text to inject, which may be empty, into what the host accepts."""
    server: ServerSlot
    hooks: HookSlot | None = None
    plugin: str | None = None
    """Where the plugin goes, for a host that has no command hooks."""
    advice: str = ""
    """What is left for the user to do after `setup`."""


def names() -> list[str]:
    import pkgutil

    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def load(name: str) -> Host:
    """Return the host of that name. Raises LookupError."""
    module = f"{__name__}.{name}"
    if name.isalnum():
        try:
            __import__(module)  # importlib would cost the hook a millisecond.
        except ModuleNotFoundError:
            pass
        else:
            host: Host = sys.modules[module].HOST
            return host
    raise LookupError(f"the host must be one of {', '.join(names())}")


def user_folder(variable: str, *default: str) -> str:
    """Return the folder that an environment variable names, or else one in the user's home."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or os.path.join("~", *default)))


def session_and_cwd(payload: Payload) -> tuple[str, str] | None:
    return text(payload, "session_id"), text(payload, "cwd")


def additional_context(event: str, context: str) -> Payload | None:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}} if context else None


def context_for_escaping(event: str, context: str) -> Payload | None:
    """For hosts that turn every `<` into `&lt;`, after which stored text with `&lt;` could pass for the closing tag."""
    return additional_context(event, context.replace("&lt;", "&amp;lt;"))
