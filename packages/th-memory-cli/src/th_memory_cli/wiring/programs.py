"""The executables that hosts start, and their arguments."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from th_memory_core.errors import NotFoundError
from th_memory_hooks.hosts import Host

HOOK = "th-memory-hook"
SERVER = "th-memory-mcp"
# What hosts call the server.
SERVER_NAME = "th-memory"
# A package manager's wrapper is a few dozen lines.
_WRAPPER_BYTES = 8192


@dataclass(frozen=True)
class Programs:
    """Absolute paths, because a host started from the desktop has neither the shell's PATH nor its variables."""

    hook: str
    server: str | None
    store: str

    def hook_argv(self, host: Host) -> list[str]:
        return [self.hook, host.name, "--db", self.store]

    def server_argv(self, host: Host) -> list[str] | None:
        workspace = ["--workspace", host.server.workspace] if host.server.workspace else []
        return [self.server, "--db", self.store, *workspace] if self.server else None


def launcher_path(host: Host) -> Path:
    return Path(host.folder, HOOK)


def find(store: str) -> Programs:
    if not (hook := _locate(HOOK)):
        raise NotFoundError(f"{HOOK} is missing from this installation; install th-memory-cli again")
    return Programs(hook=hook, server=_locate(SERVER), store=store)


def _locate(name: str) -> str | None:
    """Prefer this installation's own. pipx and uv link the others into ~/.local/bin, which may be off the PATH."""
    own = [sysconfig.get_path("scripts"), os.path.dirname(sys.argv[0])]
    file = f"{name}.exe" if os.name == "nt" else name
    for folder in filter(os.path.isabs, (*own, *os.get_exec_path(), os.path.expanduser("~/.local/bin"))):
        if (found := shutil.which(os.path.join(folder, file))) and not is_node_script(found):
            return os.path.abspath(found)
    return None


def is_node_script(program: str) -> bool:
    """The Node version's server has the same name as ours. npm links to its script; pnpm wraps it in a shell script."""
    if Path(os.path.realpath(program)).suffix.lower() in (".js", ".mjs", ".cmd", ".ps1"):
        return True
    try:
        with open(program, "rb") as file:
            return b"node_modules" in file.read(_WRAPPER_BYTES)
    except (OSError, ValueError):
        return False


def is_named(program: str, name: str) -> bool:
    return PureWindowsPath(program).stem == name  # This flavour of path takes both kinds of slash.


def store_in(argv: Sequence[str]) -> str | None:
    words = [part for word in argv for part in (word.split("=", 1) if word.startswith("--db=") else [word])]
    return words[words.index("--db") + 1] if "--db" in words[:-1] else None
