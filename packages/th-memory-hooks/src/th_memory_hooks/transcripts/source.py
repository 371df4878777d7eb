"""What each host's module says about its transcripts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]


@dataclass(frozen=True)
class PastPrompt:
    session_id: str
    directory: str
    at: object
    """As the host wrote it: ISO 8601 text, or milliseconds since 1970."""
    text: str


@dataclass(frozen=True)
class Transcripts:
    folder: str
    patterns: tuple[str, ...]
    prompts: Callable[[str, Iterable[Record]], Iterator[PastPrompt]]
    """Picks the user's prompts from the path and the records of one file."""
    queries: Mapping[str, str] = field(default_factory=dict)
    """For SQLite files rather than JSON Lines: by table, the query whose rows are the records."""
