"""OpenCode 1 and 2. They have no command hooks, so our plugin sends the events, in Claude Code's shapes."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts, tools
from th_memory_hooks.payload import file_head, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.payload import Payload

FOLDER = hosts.folder_of("opencode")
MAX_SETTINGS_BYTES = 1 << 20


def _settings_path() -> str:
    """OpenCode reads both files. If there are two, take the one that has our entry or the Node version's."""
    paths = [os.path.join(FOLDER, name) for name in ("opencode.json", "opencode.jsonc")]
    found = list(filter(os.path.isfile, paths)) or paths[:1]
    return max(found, key=_mentions_us) if len(found) > 1 else found[0]


def _mentions_us(path: str) -> bool:
    return b"th-memory-mcp" in file_head(path, MAX_SETTINGS_BYTES)


def unquoted(prompt: str) -> str:
    """`opencode run` wraps an argument that has spaces in quotation marks, and escapes those inside it."""
    inside = prompt[1:-1]
    wrapped = prompt[:1] == prompt[-1:] == '"' and " " in inside and '"' not in inside.replace('\\"', "")
    return inside.replace('\\"', '"') if wrapped else prompt


def is_from_run(prompt: str) -> bool:
    """What was piped to `opencode run` follows its argument, on a new line."""
    argument = prompt[: prompt.replace('\\"', "  ").find('"', 1) + 1]
    return unquoted(argument) != argument and prompt[len(argument) :][:1] in ("", "\n")


def _prompt(payload: Payload) -> events.Event | None:
    event = events.prompt({**payload, "prompt": unquoted(text(payload, "prompt"))} if "prompt" in payload else payload)
    return event and event.replace(id=text(payload, "message_id") or None)


SETTINGS = hosts.SettingsFile(path=_settings_path(), dialect="jsonc")
HOST = hosts.Host(
    name="opencode",
    events={
        "SessionStart": events.start,
        "SubagentStart": events.subagent,
        "UserPromptSubmit": _prompt,
        "PreToolUse": tools.before,
        "PostToolUse": tools.success,
        "PostToolUseFailure": lambda payload: tools.failure(payload, tools.exit_status(payload.get("exit_status"))),
        "Stop": events.turn_end,
        "SessionEnd": events.end,
    },
    conversation=hosts.conversation,
    reply=hosts.claude_reply,
    is_headless=lambda payload: payload.get("headless") is True or is_from_run(text(payload, "prompt")),
    shows_notice=lambda payload: payload.get("shows_notice") is True,
    server=hosts.ServerSlot(
        file=SETTINGS,
        table="mcp",
        nested_table="servers",
        argv_in_command=True,
        options={"type": "local", "codemode": False},
    ),
    plugin=os.path.join(FOLDER, "plugins", "th-memory.ts"),
    off_switches=(
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "th-memory", "enabled"), when="false", stops="server"),
        hosts.OffSwitch(file=SETTINGS, path=("mcp", "servers", "th-memory", "disabled"), when="true", stops="server"),
    ),
)
