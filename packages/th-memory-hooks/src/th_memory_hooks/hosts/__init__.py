"""Each host's events and settings as data, shared by the hook, `setup` and `doctor`.

For each of core's hosts, the module of its name has a `HOST`. The hook imports just the one that it serves.
"""

from __future__ import annotations

import os
import sys

from th_memory_core.hosts import HOSTS
from th_memory_core.struct import Struct
from th_memory_hooks.payload import file_head, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Literal

    from th_memory_core.hook import Reply
    from th_memory_hooks.events import Event
    from th_memory_hooks.payload import Payload

MAX_DEFINITION_BYTES = 1 << 18


class SettingsFile(Struct):
    path: str
    dialect: Literal["json", "json with comments", "jsonc", "toml"]
    """`jsonc` also allows a comma after the last item."""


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
    former_options: Mapping[str, object] = {}
    """Those that earlier versions wrote, and this one takes out."""
    workspace: str | None = None
    """What the host replaces with the project's folder in an argument, if it starts servers somewhere else."""


class HookSlot(Struct):
    """Where and how a host lists its command hooks."""

    file: SettingsFile
    grouped: bool = True
    """Whether an event lists groups, each with a matcher and its own `hooks`, rather than the hooks themselves."""
    matchers: Mapping[str, str] = {}
    former_matchers: tuple[tuple[str, str], ...] = ()
    """Events with the matchers that earlier versions gave their groups, and that an upgrade replaces."""
    later_events: tuple[str, ...] = ()
    """Those that the first release did not subscribe to, and an upgrade adds."""
    options: Mapping[str, object] = {}
    """Further keys of each hook."""
    required: Mapping[str, object] = {}
    """Top-level keys without which the host rejects the file."""
    timeout: int = 10
    """In the host's unit. Seconds unless its module says otherwise."""
    timeouts: Mapping[str, int] = {}
    """The events that differ from `timeout`."""
    shell: str = "bash"
    """What runs the command on Linux and macOS."""
    windows: Literal["powershell", "powershell if named", "no shell"] = "powershell"
    """How the command runs there. The last two take a `shell` or an `args` key in each hook."""
    blocks_if_missing: bool = False
    """Whether a command that fails to start would stop the user's prompt or the agent's tool."""
    trust_table: tuple[str, ...] | None = None
    """Where, in the server's file, the host records the hooks that the user agreed to run."""


class ToolList(Struct):
    """A list of tools in a host's settings."""

    file: SettingsFile
    path: tuple[str, ...]
    spelling: str
    """A tool's name in that list, with the fields `server` and `tool`."""


class OffSwitch(Struct):
    """A setting with which a user turns the hooks or our server off."""

    file: SettingsFile
    path: tuple[str, ...]
    when: Literal["true", "false", "names us", "omits us"]
    stops: Literal["hooks", "server"]


class Conversation(Struct):
    id: str
    directory: str
    root: str = ""
    """The project's folder, if the host names one that stays put while the agent moves about."""
    started_in: str = ""
    """The folder in which the host was started, if that is not `root`."""


class Host(Struct):
    name: str
    events: Mapping[str, Callable[[Payload], Event | None]]
    """The host's events that we subscribe to, each with its reader."""
    conversation: Callable[[Payload], Conversation | None]
    """Returns None if the payload is meant for another host's hook."""
    reply: Callable[[Payload, Reply], list[Payload]]
    """Turns an event and our reply into the lines of JSON that the host accepts."""
    is_headless: Callable[[Payload], bool]
    """Whether the host was started from a command line or an SDK."""
    shows_notice: Callable[[Payload], bool] = lambda payload: not payload.get("agent_id")
    """Whether the host shows the user a line that we send in reply to this event. If not, it is kept for later."""
    server: ServerSlot
    hooks: HookSlot | None = None
    plugin: str | None = None
    """Where the plugin goes, for a host that has no command hooks."""
    approvals: ToolList | None = None
    """The tools that the agent may call without asking."""
    policy: str | None = None
    """A file of our own that has them instead, in the form of Gemini CLI's policy engine."""
    former_approvals: ToolList | None = None
    """Where earlier versions listed them."""
    always_loaded: ToolList | None = None
    """The tools that the agent gets without a search step."""
    off_switches: tuple[OffSwitch, ...] = ()
    advice: str = ""
    """What is left for the user to do after `setup`."""

    @property
    def title(self) -> str:
        return HOSTS[self.name].title

    @property
    def folder(self) -> str:
        return folder_of(self.name)


def names() -> list[str]:
    return list(HOSTS)


def load(name: str) -> Host:
    """Return the host of that name. Raises LookupError."""
    if name not in HOSTS:
        raise LookupError(f"the host must be one of {', '.join(HOSTS)}")
    __import__(module := f"{__name__}.{name}")  # importlib would cost the hook a millisecond.
    host: Host = sys.modules[module].HOST
    return host


def folder_of(name: str) -> str:
    return HOSTS[name].folder


def user_folder(variable: str, *default: str) -> str:
    """Return the folder that an environment variable names, or else one in the user's home."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or os.path.join("~", *default)))


def conversation(payload: Payload, root_variable: str = "") -> Conversation:
    """A host that runs inside another inherits its variables, so name only one that this host sets for every hook."""
    root = os.environ.get(root_variable, "") if root_variable else ""
    return Conversation(id=text(payload, "session_id"), directory=text(payload, "cwd"), root=root)


def agent_definition(host: str, payload: Payload, agent_type: str) -> bytes:
    """Return the file in which the project, or else the user, defines a subagent of that name."""
    paths = HOSTS[host].agent_files(text(payload, "cwd"), agent_type)
    return next(filter(None, (file_head(path, MAX_DEFINITION_BYTES) for path in paths)), b"")


def claude_reply(payload: Payload, reply: Reply) -> list[Payload]:
    """The form that most hosts took from Claude Code. It never says `allow`, which would skip the user's approval."""
    specific = without_blanks(
        additionalContext=reply.context,
        permissionDecision=reply.refusal and "deny",
        permissionDecisionReason=reply.refusal,
    )
    event = text(payload, "hook_event_name")
    line = without_blanks(
        hookSpecificOutput=specific and {"hookEventName": event, **specific}, systemMessage=reply.notice
    )
    return [line] if line else []


def for_escaping(reply: Reply) -> Reply:
    """For hosts that turn every `<` into `&lt;`, after which stored text with `&lt;` could pass for the closing tag."""
    return reply.replace(context=reply.context.replace("&lt;", "&amp;lt;"))


def without_blanks(**fields: object) -> Payload:
    return {key: value for key, value in fields.items() if value}
