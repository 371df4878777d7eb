"""Where the hosts' agents keep their own notes, and which project each folder belongs to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath

from th_memory_core.hosts import dashed
from th_memory_core.text.cleaning import well_formed
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.files import Skipped, UnknownFormatError, lines

# A transcript names its folder in one of its first records.
RECORDS_READ = 50
MAX_NAMESAKES = 100


@dataclass(frozen=True)
class MemoryFolder:
    path: Path
    directory: str | None
    """The project's folder. None if the notes hold everywhere, and empty if we cannot tell."""
    pattern: str = "*.md"
    heading: str = ""
    """If set, only what stands under it is taken."""

    def files(self) -> list[str]:
        return [str(path) for path in sorted(self.path.glob(self.pattern)) if path.is_file()]


def of_projects(projects: Path, transcripts: str, pattern: str = "*.md") -> Iterator[MemoryFolder]:
    """For hosts that name a project's folder by its path, with a dash for all but ASCII letters and digits."""
    for folder in sorted(projects.glob("*/memory")):
        yield MemoryFolder(folder, _directory(folder.parent, transcripts), pattern)


def _directory(state: Path, transcripts: str) -> str:
    """The name cannot be read back, so ask a transcript. Hosts delete those in time; then look for such a folder."""
    for path in sorted(state.glob(transcripts)):
        with suppress(OSError, UnknownFormatError):
            for record in islice(lines(path, Skipped()), RECORDS_READ):
                if directory := well_formed(text(record, "cwd")):
                    around = map(str, PurePath(directory).parents)
                    return next((parent for parent in around if _slug(parent) == _slug(state.name)), directory)
    found = folders_named(state.name, _slug)
    return found[0] if len(found) == 1 else ""


def folders_named(name: str, spell: Callable[[str], str]) -> list[str]:
    """Return the folders on this machine whose path a host would `spell` as `name`, each before those inside it."""
    wanted = os.path.normcase(spell(name))

    def below(folder: str) -> Iterator[str]:
        with suppress(OSError):
            for path in (os.path.join(folder, child) for child in os.listdir(folder)):
                spelled = os.path.normcase(spell(path))
                if spelled == wanted and os.path.isdir(path):
                    yield path
                if f"{wanted}-".startswith(f"{spelled}-"):
                    yield from below(path)

    return list(islice(below(f"{name[0]}:\\" if os.name == "nt" else "/"), MAX_NAMESAKES))


def _slug(path: str) -> str:
    return os.path.normcase(dashed(path))
