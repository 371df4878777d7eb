"""OpenCode's transcripts."""

import os
from collections.abc import Iterable, Iterator

from th_memory_hooks.hosts import user_folder
from th_memory_hooks.hosts.opencode import unquoted
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.source import PastPrompt, Record, Transcripts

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


def _prompts(_: str, rows: Iterable[Record]) -> Iterator[PastPrompt]:
    for row in rows:
        yield PastPrompt(
            session_id=text(row, "session_id"),
            directory=text(row, "directory"),
            at=row["at"],
            text=unquoted(text(row, "text")),
        )


TRANSCRIPTS = Transcripts(
    folder=os.path.join(user_folder("XDG_DATA_HOME", ".local", "share"), "opencode"),
    patterns=("opencode*.db",),
    prompts=_prompts,
    queries={"part": VERSION_1_PROMPTS, "session_message": VERSION_2_PROMPTS},
)
