"""Where the hosts' agents keep their own notes, and which project each folder belongs to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath

from th_memory_core.text.cleaning import well_formed
from th_memory_hooks.payload import text
from th_memory_hooks.transcripts.files import Skipped, UnknownFormatError, lines

# A transcript names its folder in one of its first records.
RECORDS_READ = 50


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
    root = f"{state.name[0]}:\\" if os.name == "nt" else "/"
    found = list(islice(_named(root, _slug(state.name)), 2))
    return found[0] if len(found) == 1 else ""


def _named(folder: str, slug: str) -> Iterator[str]:
    with suppress(OSError):
        for path in (os.path.join(folder, name) for name in os.listdir(folder)):
            if _slug(path) == slug and os.path.isdir(path):
                yield path
            elif slug.startswith(f"{_slug(path)}-"):
                yield from _named(path, slug)


def _slug(path: str) -> str:
    return os.path.normcase(re.sub(r"[^A-Za-z0-9]", "-", path))
