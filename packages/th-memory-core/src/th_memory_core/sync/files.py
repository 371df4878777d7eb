"""Writing and removing sync's own files."""

import os
import shutil
from contextlib import suppress

from th_memory_core.system import whole_files


def write(path: str, data: bytes) -> None:
    """A kill leaves the old file or the new one. Only one process may write to the folder at a time."""
    with whole_files.writing(path, draft=os.path.join(os.path.dirname(path), ".part")) as file:
        file.write(data)


def remove_folder(path: str) -> None:
    """Git makes its objects read-only, and Windows deletes no such file."""
    for folder, _, names in os.walk(path):
        for name in names:
            with suppress(OSError):
                os.chmod(os.path.join(folder, name), 0o600)
    shutil.rmtree(path, ignore_errors=True)
