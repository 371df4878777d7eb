"""Qwen Code's transcripts."""

import os
from collections.abc import Iterable, Iterator

from th_memory_hooks.hosts.qwen import FOLDER
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.source import PastPrompt, Record, Transcripts


def _prompts(_: str, records: Iterable[Record]) -> Iterator[PastPrompt]:
    for record in records:
        typed = record.get("type") == "user" and record.get("provenance", "real_user") == "real_user"
        if typed and not record.get("isSidechain"):
            yield PastPrompt(
                session_id=text(record, "sessionId"),
                directory=text(record, "cwd"),
                at=record.get("timestamp"),
                text=text(record, "systemPayload", "displayText") or text(record, "message", "parts"),
            )


TRANSCRIPTS = Transcripts(
    folder=os.environ.get("QWEN_RUNTIME_DIR") or FOLDER, patterns=("projects/*/chats/*.jsonl",), prompts=_prompts
)
