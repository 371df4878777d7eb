"""Gemini CLI's transcripts."""

import os
from collections.abc import Iterable, Iterator

from th_memory_hooks.hosts.gemini import FOLDER
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.source import PastPrompt, Record, Transcripts


def _prompts(path: str, records: Iterable[Record]) -> Iterator[PastPrompt]:
    directory, session_id = _project_root(path), ""
    prompts = {}  # A record is written again whenever it changes, and the last one counts.
    for record in records:
        if record.get("kind") == "subagent":
            return
        session_id = session_id or text(record, "sessionId")
        if record.get("type") == "user":
            prompts[text(record, "id")] = PastPrompt(
                session_id=session_id,
                directory=directory,
                at=record.get("timestamp"),
                text=text(record, "displayContent") or text(record, "content"),
            )
    yield from prompts.values()


def _project_root(transcript: str) -> str:
    try:
        with open(os.path.join(os.path.dirname(os.path.dirname(transcript)), ".project_root"), "rb") as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""


TRANSCRIPTS = Transcripts(folder=FOLDER, patterns=("tmp/*/chats/*.jsonl",), prompts=_prompts)
