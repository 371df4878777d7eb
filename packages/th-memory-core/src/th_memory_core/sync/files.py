"""Writing and removing sync's own files."""

import os
import shutil
from contextlib import suppress

from th_memory_core.system import held_files


def write(path: str, data: bytes) -> None:
    """A kill leaves the old file or the new one. Only one process may write to the folder at a time."""
    part = os.path.join(os.path.dirname(path), ".part")
    if os.path.lexists(part):
        os.unlink(part)
    with open(part, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    held_files.retry(os.replace, part, path)


def remove_folder(path: str) -> None:
    """Git makes its objects read-only, and Windows deletes no such file."""
    for folder, _, names in os.walk(path):
        for name in names:
            with suppress(OSError):
                os.chmod(os.path.join(folder, name), 0o600)
    shutil.rmtree(path, ignore_errors=True)
