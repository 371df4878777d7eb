"""Claude Code's transcripts."""

from collections.abc import Iterable, Iterator

from th_memory_hooks.hosts.claude import FOLDER
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.source import PastPrompt, Record, Transcripts

NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain", "toolUseResult")


def _prompts(_: str, records: Iterable[Record]) -> Iterator[PastPrompt]:
    for record in records:
        if record.get("type") == "user" and not any(map(record.get, NOT_TYPED)):
            yield PastPrompt(
                session_id=text(record, "sessionId"),
                directory=text(record, "cwd"),
                at=record.get("timestamp"),
                text=text(record, "message", "content"),
            )


TRANSCRIPTS = Transcripts(folder=FOLDER, patterns=("projects/*/*.jsonl",), prompts=_prompts)
