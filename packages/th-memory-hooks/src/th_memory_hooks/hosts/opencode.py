"""OpenCode 1 and 2. They have no command hooks, so our plugin sends the events, in Claude Code's shapes."""

from __future__ import annotations

import os

from th_memory_hooks import events, hosts
from th_memory_hooks.payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from th_memory_hooks.payload import Payload

FOLDER = os.path.join(hosts.user_folder("XDG_CONFIG_HOME", ".config"), "opencode")

# Both versions keep their conversations in one file. A session with a parent is a subagent's, prompted by the model.
VERSION_1_PROMPTS = """
    SELECT session.id AS session_id, session.directory, message.time_created AS at,
           group_concat(part.data ->> 'text', char(10) ORDER BY part.id) AS text
    FROM message
    JOIN session ON session.id = message.session_id AND session.parent_id IS NULL
    JOIN part ON part.message_id = message.id
    WHERE CASE WHEN json_valid(message.data) AND json_valid(part.data) THEN
        message.data ->> 'role' = 'user' AND part.data ->> 'type' = 'text' AND part.data ->> 'synthetic' IS NOT TRUE
    END
    GROUP BY message.id ORDER BY at
"""
VERSION_2_PROMPTS = """
    SELECT session.id AS session_id, session.directory, message.time_created AS at,
           CASE WHEN json_valid(message.data) THEN message.data ->> 'text' END AS text
    FROM session_message AS message
    JOIN session_v2 AS session ON session.id = message.session_id AND session.parent_id IS NULL
    WHERE message.type = 'user' ORDER BY at
"""


def _settings_path() -> str:
    """OpenCode reads both files. If there are two, take the one that has our entry or the Node version's."""
    paths = [os.path.join(FOLDER, name) for name in ("opencode.json", "opencode.jsonc")]
    found = list(filter(os.path.isfile, paths)) or paths[:1]
    return max(found, key=_mentions_us) if len(found) > 1 else found[0]


def _mentions_us(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"th-memory-mcp" in file.read()
    except OSError:
        return False


def _unquoted(prompt: str) -> str:
    """`opencode run` wraps an argument that has spaces in quotation marks, and escapes those inside it."""
    inside = prompt[1:-1]
    wrapped = prompt[:1] == prompt[-1:] == '"' and " " in inside and '"' not in inside.replace('\\"', "")
    return inside.replace('\\"', '"') if wrapped else prompt


def _prompt(payload: Payload) -> events.Event | None:
    event = events.prompt({**payload, "prompt": _unquoted(text(payload, "prompt"))} if "prompt" in payload else payload)
    return event and event.replace(id=text(payload, "message_id") or None)


def _prompts(_: str, rows: Iterable[Payload]) -> Iterator[hosts.PastPrompt]:
    for row in rows:
        yield hosts.PastPrompt(
            session_id=text(row, "session_id"),
            directory=text(row, "directory"),
            at=row["at"],
            text=_unquoted(text(row, "text")),
        )


HOST = hosts.Host(
    name="opencode",
    title="OpenCode",
    folder=FOLDER,
    program="opencode",
    events={
        "SessionStart": events.start,
        "UserPromptSubmit": _prompt,
        "PostToolUse": events.success,
        "PostToolUseFailure": events.failure,
        "SessionEnd": events.end,
    },
    conversation=hosts.session_and_cwd,
    reply=hosts.additional_context,
    server=hosts.ServerSlot(
        file=hosts.SettingsFile(path=_settings_path(), dialect="jsonc"),
        table="mcp",
        nested_table="servers",
        argv_in_command=True,
        options={"type": "local", "codemode": False},
    ),
    plugin=os.path.join(FOLDER, "plugins", "th-memory.ts"),
    transcripts=hosts.Transcripts(
        folder=os.path.join(hosts.user_folder("XDG_DATA_HOME", ".local", "share"), "opencode"),
        patterns=("opencode*.db",),
        prompts=_prompts,
        queries={"part": VERSION_1_PROMPTS, "session_message": VERSION_2_PROMPTS},
    ),
)
