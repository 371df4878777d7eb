"""A host's transcripts and notes as its module describes them, and the events that core learns from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import apsw

from th_memory_core import PastEvent, times
from th_memory_core.text.cleaning import well_formed
from th_memory_hooks import events, tools
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.files import Skipped, UnknownFormatError
from th_memory_hooks.transcripts.memory_folders import MemoryFolder


@dataclass(frozen=True)
class Entry:
    """A place and a time in a conversation. Its methods yield what happened there, if that is of use."""

    session_id: str
    directory: str
    at: object
    """As the host wrote it: ISO 8601 text, or milliseconds since 1970."""
    kind: Literal["prompt", "answer", "command", "edit"] = "prompt"
    text: str = ""
    author: Literal["user", "unknown"] = "user"
    error: str | None = None

    def prompt(self, words: str, *, headless: bool = False) -> Iterator[Entry]:
        if words := events.typed(words):
            is_tested = headless and self.author == "user"
            yield replace(self, text=words, author=events.headless_author(words) if is_tested else self.author)

    def answer(self, words: str) -> Iterator[Entry]:
        if words.strip():
            yield replace(self, kind="answer", text=words)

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


def transcripts(source: Source) -> list[tuple[Path, Reader]]:
    folder = Path(source.folder).expanduser()
    return [
        (path, reader)
        for pattern, reader in source.readers.items()
        for path in sorted(folder.glob(pattern))
        if path.is_file()
    ]


def memory_folders(source: Source, skipped: Skipped) -> Iterator[MemoryFolder]:
    """Another project's notes must be neither global nor this one's, so those of an unknown project are left."""
    for folder in source.memory_folders(Path(source.folder).expanduser()):
        if folder.directory != "" and folder.path.is_dir():
            yield folder
        elif folder.files():
            skipped.note(folder.path, "its project is unknown; run `th-memory import --file` on its files from there")


def past_events(host: str, path: Path, reader: Reader, skipped: Skipped) -> Iterator[PastEvent]:
    roots: dict[str, str] = {}
    try:
        for entry in reader(path, skipped):
            if not (at := _instant(entry.at)):
                skipped.lines += 1
                continue
            # As it came, a damaged name could not even be looked up.
            session_id, directory = well_formed(entry.session_id or path.stem), well_formed(entry.directory)
            # Some hosts note where the agent's shell is. Where the conversation began names the project.
            root = roots.setdefault(session_id, directory)
            yield PastEvent(
                host=host,
                session_id=session_id,
                directory=directory or None,
                root=root if root and directory.startswith((f"{root}/", f"{root}\\")) else None,
                at=at,
                kind=entry.kind,
                text=entry.text,
                author=entry.author,
                error=entry.error,
            )
    except (OSError, apsw.Error, UnicodeDecodeError, UnknownFormatError) as error:
        skipped.note(path, error)


def _instant(written: object) -> str | None:
    try:
        return times.stamp(written / 1000) if isinstance(written, int | float) else times.parse(str(written))
    except (ValueError, OverflowError, OSError):
        return None
