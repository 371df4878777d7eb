"""Spelling the hook's command line for each host's shell, and reading it back."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from th_memory_cli.wiring import programs
from th_memory_core.system.programs import find
from th_memory_hooks.hosts import HookSlot

WINDOWS = os.name == "nt"

_POSIX_GUARD, _POWERSHELL_GUARD = " || true", "; exit 0"
# PowerShell takes the typographic quotation marks for the plain ones.
_POWERSHELL_APOSTROPHE = "['‘’‚‛]"
_POWERSHELL_WORD = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)"|(\S+)""")


def spell(argv: Sequence[str], slot: HookSlot, *, windows: bool = WINDOWS) -> dict[str, Any]:
    """Return the keys of an entry that runs `argv`."""
    if not windows:
        return {"command": shlex.join(argv) + (_POSIX_GUARD if slot.blocks_if_missing else "")}
    if slot.windows == "no shell":
        return {"command": argv[0], "args": list(argv[1:])}
    # With forward slashes, a line that needs no quoting suits any shell.
    words = [_quoted_for_powershell(word.replace("\\", "/")) for word in argv]
    # A line that starts with a quoted word is a string, not a command.
    line = ("& " if words[0][0] in "\"'" else "") + " ".join(words)
    named = {"shell": "powershell"} if slot.windows == "powershell if named" else {}
    return {"command": line + (_POWERSHELL_GUARD if slot.blocks_if_missing else ""), **named}


def hook_argv_in(entry: Mapping[str, Any]) -> list[str] | None:
    """Return the arguments of our hook in an entry, or None if it runs something else."""
    command = entry["command"]
    words = [command, *map(str, entry["args"])] if _has_args(entry) else _words(_unguarded(command))
    while words and (words[0] in ("&", "env") or re.match(r"\w+=", words[0])):
        words.pop(0)
    return words if words and programs.is_named(words[0], programs.HOOK) else None


def is_chained(entry: Mapping[str, Any]) -> bool:
    """Whether an entry goes on to run another command, beyond what `spell` writes."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\.|>&|&>""", "", _unguarded(entry["command"]).removeprefix("& "))
    return not _has_args(entry) and any(operator in unquoted for operator in "&|;\n")


def as_the_host_runs(entry: Mapping[str, Any], slot: HookSlot) -> tuple[str, ...] | str:
    """Return the arguments of the process that the host starts, or else a line for the system's own shell."""
    command: str = entry["command"]
    if _has_args(entry):
        return command, *map(str, entry["args"])
    if not WINDOWS:
        return find(slot.shell) or "/bin/sh", "-c", command
    if slot.windows != "powershell" and entry.get("shell") != "powershell":
        return command
    return find("pwsh") or find("powershell") or "powershell", "-NoProfile", "-NonInteractive", "-Command", command


def _has_args(entry: Mapping[str, Any]) -> bool:
    return isinstance(entry.get("args"), list)


def _unguarded(command: str) -> str:
    return command.strip().removesuffix(_POSIX_GUARD).removesuffix(_POWERSHELL_GUARD)


def _words(command: str) -> list[str]:
    if command.startswith("& "):
        found = _POWERSHELL_WORD.findall(command)
        return [
            re.sub(rf"({_POWERSHELL_APOSTROPHE})\1", r"\1", single) + double + bare for single, double, bare in found
        ]
    try:
        return shlex.split(command)
    except ValueError:
        return []


def _quoted_for_powershell(word: str) -> str:
    if re.fullmatch(r"[\w./:-]+", word, re.ASCII):
        return word
    if not re.search(r"[$`“”„]", word):
        return f'"{word}"'
    return "'" + re.sub(_POWERSHELL_APOSTROPHE, r"\g<0>\g<0>", word) + "'"
