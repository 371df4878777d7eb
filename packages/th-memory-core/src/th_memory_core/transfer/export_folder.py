"""The `exports/` folder beside the store: the only place that an agent may write to or read from."""

import os
import re
import time
import unicodedata

from th_memory_core.errors import InvalidInputError, NotFoundError
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import sanitize

# File systems allow 255 bytes, and the name of the unfinished file is longer.
_STEM_BYTES = 200
_WINDOWS_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)"


def path_to_write(store: Store, filename: str | None) -> str:
    """A name that the caller gave replaces its namesake. The default name never does."""
    folder = _folder(store)
    if stem := _safe_stem(filename or ""):
        return os.path.join(folder, f"{stem}.json")
    base = os.path.join(folder, time.strftime("memory-export-%Y%m%d-%H%M%S", time.localtime(store.clock())))
    path, number = f"{base}.json", 1
    while os.path.lexists(path):
        number += 1
        path = f"{base}-{number}.json"
    return path


def path_to_read(store: Store, file: str) -> str:
    """Take a name in the folder, or any path that leads into it."""
    folder = os.path.realpath(_folder(store))
    spellings = (os.path.join(folder, file), os.path.join(store.folder, file))
    inside = [path for path in map(os.path.realpath, spellings) if path.startswith(folder + os.sep)]
    if not inside:
        raise InvalidInputError(f"`file` must be inside {folder}; move it there, or run `th-memory import --file`")
    for path in inside:
        if os.path.isfile(path):
            return path
    raise NotFoundError(f"file not found: {file}; give the name of an export in {folder}")


def _folder(store: Store) -> str:
    folder = os.path.join(store.folder, "exports")
    if os.path.islink(folder):
        raise InvalidInputError(f"{folder} is a symbolic link, which could lead anywhere; make it a real folder")
    return folder


def _safe_stem(filename: str) -> str:
    name = re.sub(r"(?i)\.json$", "", re.split(r"[/\\]", sanitize(filename))[-1])
    # Marks are kept because Thai vowels and tones are marks.
    kept = "".join(letter if letter in ".-" or unicodedata.category(letter)[0] in "LMN" else "_" for letter in name)
    stem = re.sub(r"\.{2,}", ".", kept).encode()[:_STEM_BYTES].decode(errors="ignore").strip(".-")
    return f"_{stem}" if re.match(_WINDOWS_DEVICE, stem) else stem
