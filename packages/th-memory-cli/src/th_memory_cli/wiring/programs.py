"""The executables that hosts start: finding them, and spelling and reading their command lines."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from th_memory_core.errors import NotFoundError
from th_memory_hooks.hosts import HookSlot, Host

HOOK = "th-memory-hook"
SERVER = "th-memory-mcp"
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

    def server_argv(self) -> list[str] | None:
        return [self.server, "--db", self.store] if self.server else None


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


def shell_command(argv: Sequence[str], slot: HookSlot, *, windows: bool = os.name == "nt") -> str:
    if not windows:
        return shlex.join(argv) + (" || true" if slot.blocks_if_missing else "")
    # Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
    words = [_quoted_for_windows(word.replace("\\", "/")) for word in argv]
    # To PowerShell, a line that starts with a quoted word is a string, not a command.
    return ("& " if slot.powershell and words[0][0] in "\"'" else "") + " ".join(words)


def _quoted_for_windows(word: str) -> str:
    if re.fullmatch(r"[\w./:-]+", word, re.ASCII):
        return word
    return f"'{word}'" if re.search(r"[$`]", word) else f'"{word}"'


def hook_argv_in(command: str) -> list[str] | None:
    """Return the arguments of our hook in a shell command, or None if it runs something else."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    while words and (words[0] in ("&", "env") or re.match(r"\w+=", words[0])):
        words.pop(0)
    return words if words and is_named(words[0], HOOK) else None


def is_chained(command: str) -> bool:
    """Whether a shell command goes on to run another, beyond what `shell_command` writes."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\.|>&|&>""", "", command.strip().removeprefix("& ").removesuffix(" || true"))
    return any(operator in unquoted for operator in "&|;\n")
