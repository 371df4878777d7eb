"""What each host's module says about its transcripts and its own notes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from th_memory_hooks import events, tools
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.files import Skipped
from th_memory_hooks.transcripts.memory_folders import MemoryFolder


@dataclass(frozen=True)
class Entry:
    """A place and a time in a conversation. Its methods yield what happened there, if that is of use."""

    session_id: str
    directory: str
    at: object
    """As the host wrote it: ISO 8601 text, or milliseconds since 1970."""
    kind: Literal["prompt", "command", "edit"] = "prompt"
    text: str = ""
    author: Literal["user", "unknown"] = "user"
    error: str | None = None

    def prompt(self, words: str, *, headless: bool = False) -> Iterator[Entry]:
        if words := events.typed(words):
            is_tested = headless and self.author == "user"
            yield replace(self, text=words, author=events.headless_author(words) if is_tested else self.author)

    def call(self, tool: str, arguments: object, error: str | None) -> Iterator[Entry]:
        command = text(arguments, "command") if tool.lower() in tools.SHELLS else ""
        if command and tools.PATCH_START not in command:
            yield replace(self, kind="command", text=command, error=error)
        elif error is None and (command or tool.lower() in tools.EDITORS):
            yield replace(self, kind="edit")


Reader = Callable[[Path, Skipped], Iterator[Entry]]


@dataclass(frozen=True)
class Source:
    folder: str
    readers: Mapping[str, Reader]
    """By the pattern of the files in `folder` that each reads."""
    memory_folders: Callable[[Path], Iterable[MemoryFolder]] = lambda _: ()
    """Finds the host's own notes in `folder`."""
