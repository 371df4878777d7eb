"""Finding and ending other programs."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

from th_memory_core.system import watchdog

_DYING_S = 2
# What Windows can start with no shell. npm installs a .cmd file beside a script that has no suffix.
_SUFFIXES = (".exe", ".com", ".cmd", ".bat") if sys.platform == "win32" else ("",)


def find(name: str) -> str | None:
    """Return a program's whole path. A bare name is looked for only in folders that the PATH names in full.

    `shutil.which` starts in the current folder on Windows, and would run a `git.bat` that came with a repository.
    """
    folders = [""] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
    files = [name] if name.lower().endswith(_SUFFIXES) else [name + suffix for suffix in _SUFFIXES]
    paths = (os.path.abspath(os.path.join(folder, file)) for folder in folders for file in files)
    return next(filter(shutil.which, paths), None)


def kill(process: subprocess.Popen[bytes]) -> None:
    """End a process that was started in a session of its own, and all that it started."""
    watchdog.end(process.pid)
    process.kill()
    # Ctrl-C in an earlier `wait` can leave Popen's own lock held, and one without a limit would then never return.
    with suppress(subprocess.TimeoutExpired):
        process.wait(_DYING_S)
