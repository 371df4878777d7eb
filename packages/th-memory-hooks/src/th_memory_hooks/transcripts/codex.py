"""Codex's transcripts."""

from collections.abc import Iterable, Iterator

from th_memory_hooks.hosts.codex import FOLDER, request
from th_memory_hooks.payload import field, text
from th_memory_hooks.transcripts.source import PastPrompt, Record, Transcripts


def _prompts(_: str, records: Iterable[Record]) -> Iterator[PastPrompt]:
    session = None
    for record in records:
        payload = record.get("payload")
        if record.get("type") == "session_meta":
            if field(payload, "source", "subagent"):
                return
            session = session or payload
        elif field(payload, "type") == "item_completed" and field(payload, "item", "type") == "UserMessage":
            yield _past_prompt(session, record, text(payload, "item", "content"))
        elif field(payload, "type") == "user_message":  # Before Codex kept its history as items.
            yield _past_prompt(session, record, text(payload, "message"))


def _past_prompt(session: object, record: Record, words: str) -> PastPrompt:
    return PastPrompt(
        session_id=text(session, "id"), directory=text(session, "cwd"), at=record.get("timestamp"), text=request(words)
    )


TRANSCRIPTS = Transcripts(
    folder=FOLDER, patterns=("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl"), prompts=_prompts
)
