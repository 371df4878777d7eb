"""A host's transcripts and notes, as its module describes them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import apsw

from th_memory_core import PastEvent
from th_memory_hooks.transcripts.files import Skipped, UnknownFormatError
from th_memory_hooks.transcripts.memory_folders import MemoryFolder
from th_memory_hooks.transcripts.transcript import Transcript

Reader = Callable[[Transcript], Iterator[PastEvent]]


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
    try:
        yield from reader(Transcript(host, path, skipped))
    except (OSError, apsw.Error, UnicodeDecodeError, UnknownFormatError) as error:
        skipped.note(path, error)


def without_copies(events: Iterable[PastEvent]) -> Iterator[PastEvent]:
    """Drop the turns that a fork or a second file repeats. Straight after the first, they would pass for new ones."""
    for _, own in groupby(events, key=attrgetter("session_id")):
        seen: set[int] = set()
        is_copy = False
        for event in own:
            if event.kind == "prompt":
                is_copy = (turn := hash((event.at, event.text))) in seen
                seen.add(turn)
            if not is_copy:
                yield event
