"""Reading, backing up and replacing files that belong to a host."""

import glob
import os
import stat
from pathlib import Path

from th_memory_core.errors import ThMemoryError
from th_memory_core.system import held_files, whole_files

# ~/.claude.json, the largest of them, grows to a few megabytes.
MAX_BYTES = 32 << 20


class UneditableError(ThMemoryError):
    """A file must be left as it is. The message finishes the sentence "The file was not changed, because"."""


def read(path: Path) -> bytes | None:
    """Return None if there is no such file."""
    try:
        if not path.exists():
            return None
        if not path.is_file():
            raise UneditableError("it is not a regular file")
        if path.stat().st_size > MAX_BYTES:
            raise UneditableError(f"it is larger than {MAX_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise UneditableError(f"it cannot be read: {error.strerror}") from None


def replace(path: Path, content: bytes | None, *, executable: bool = False) -> None:
    """Swap the content in one step, keeping symbolic links and permissions. None deletes, but never a link's target."""
    try:
        if content is None:
            held_files.retry(os.unlink, path)
        else:
            _write(Path(os.path.realpath(path)), content, executable=executable)
    except OSError as error:
        is_held = isinstance(error, PermissionError) and held_files.WAITS_S
        advice = "; if its host is running, close it and run this again" if is_held else ""
        raise UneditableError(f"it cannot be written: {error.strerror}{advice}") from None


def is_read_only(path: Path) -> bool:
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def back_up(path: Path, content: bytes) -> Path:
    """Keep a copy under the next free number, unless the latest copy is the same."""
    earlier = backups(path)
    if earlier and read(earlier[0]) == content:
        return earlier[0]
    # Beside the link rather than its target, which may be in a repository of dotfiles.
    backup = path.with_name(f"{path.name}.th-memory-{_number(earlier[0]) + 1 if earlier else 1}.bak")
    try:
        _write(backup, content)
    except OSError as error:
        raise UneditableError(f"it cannot be backed up: {error.strerror}") from None
    return backup


def backups(path: Path) -> list[Path]:
    """Return the copies of a file, latest first."""
    found = path.parent.glob(f"{glob.escape(path.name)}.th-memory-*.bak")
    return sorted(filter(_number, found), key=_number, reverse=True)


def _number(backup: Path) -> int:
    digits = backup.stem.rpartition("-")[2]
    return int(digits) if digits.isdecimal() else 0


def _write(path: Path, content: bytes, *, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o755 if executable else stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    with whole_files.writing(str(path), mode=mode) as file:
        file.write(content)
