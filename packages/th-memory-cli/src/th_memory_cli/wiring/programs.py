"""What hosts start: the installed executables, and the launcher and the plugin that `setup` writes to reach the hook.

The launcher is a lighter way in than `th-memory-hook`. Installers' scripts import `re`, and Python's `site` reads every
`.pth` file; it does neither. It is a program of its own, and no argument to Python, because Python exits 2 if a script
is gone, and hosts then block the user's prompt.
"""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath

from th_memory_core.errors import NotFoundError
from th_memory_core.text import stemming
from th_memory_hooks.hosts import Host

HOOK = "th-memory-hook"
SERVER = "th-memory-mcp"
# What hosts call the server.
SERVER_NAME = "th-memory"
# A package manager's wrapper is a few dozen lines.
_WRAPPER_BYTES = 8192
_LAUNCHER_SIGNATURE = "# Written by `th-memory setup`, which also replaces and removes it."
_LAUNCHER = """\
{first_lines}
{signature}
import sys

if sys.version_info[:2] == {version}:
    sys.path += {folders}
else:  # Installed anew with another Python.
    import site

    site.main()

from th_memory_hooks.main import main

main()
"""
_PACKAGES = ("apsw", stemming.LIBRARY, "th_memory_core", "th_memory_hooks")
# Older kernels cut a longer first line.
_MAX_SHEBANG_BYTES = 127
_PLUGIN_COMMAND = re.compile(r"^(const HOOK: string\[\] = )(\[.*\])", re.MULTILINE)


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


def can_have_launcher() -> bool:
    """Windows cannot start a script as a program."""
    return os.name == "posix" and os.path.isabs(sys.executable)


def render_launcher() -> bytes:
    """Nothing in it changes with an upgrade of the packages, or of the Python that a virtual environment links to."""
    text = _LAUNCHER.format(
        first_lines=_first_lines(sys.executable),
        signature=_LAUNCHER_SIGNATURE,
        version=sys.version_info[:2],
        folders=ascii(list(dict.fromkeys(map(_folder_of, _PACKAGES)))),
    )
    return text.encode(errors="surrogateescape")


def is_launcher(content: bytes) -> bool:
    return _LAUNCHER_SIGNATURE.encode() in content


def _first_lines(python: str) -> str:
    shebang = f"#!{python} -IS"
    if len(python.split()) == 1 and len(os.fsencode(shebang)) <= _MAX_SHEBANG_BYTES:
        return shebang
    # A command to the shell, and a string to Python.
    return f"#!/bin/sh\n'''exec' {shlex.quote(python)} -IS \"$0\" \"$@\"\n' '''"


def _folder_of(package: str) -> str:
    spec = find_spec(package)
    assert spec
    assert spec.origin
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])


def render_plugin(hook_argv: list[str]) -> bytes:
    """OpenCode gets a copy, with the hook's command line written into it."""
    source = resources.files("th_memory_hooks").joinpath("opencode-plugin.ts").read_text(encoding="utf-8")
    return _PLUGIN_COMMAND.sub(lambda line: line[1] + json.dumps(hook_argv), source).encode()


def hook_argv_in_plugin(content: bytes) -> list[str] | None:
    """Return None for a file that is not our plugin."""
    line = _PLUGIN_COMMAND.search(content.decode(errors="replace"))
    try:
        return [str(word) for word in json.loads(line[2])] if line else None
    except ValueError:
        return None
