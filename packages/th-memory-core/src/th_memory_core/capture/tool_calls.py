"""A call of one of the agent's tools, in terms that every host shares, and the files that it touches."""

from __future__ import annotations

import os
import sys

from th_memory_core.hosts import HOSTS
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.text.commands import Command

_READERS = ("cat", "head", "tail", "nl", "less", "bat", "get-content", "gc", "type")
_READERS_WITH_A_SCRIPT = ("sed", "awk", "grep", "rg")
_WRITERS = ("tee", "touch", "rm", "truncate", "unlink")
_WRITERS_OF_ONE_FILE = ("set-content", "add-content", "clear-content", "out-file", "new-item")
_COPIERS = ("cp", "mv", "ln", "rsync")
_OUTPUT_OPTIONS = {"curl": ("o", "--output"), "wget": ("O", "--output-document")}
_OTHERS = (*_COPIERS, "perl", "apply_patch", "remove-item", "move-item", "copy-item", "del")
_FILE_PROGRAMS = frozenset((*_READERS, *_READERS_WITH_A_SCRIPT, *_WRITERS, *_WRITERS_OF_ONE_FILE, *_OTHERS))
_PUNCTUATION = dict.fromkeys(map(ord, ";&|(){}'\"`/\\."), " ")
_MAX_FILES = 50


class ToolCall(Struct):
    tool: str
    command: str = ""
    """The command line, for a shell tool only."""
    paths: tuple[str, ...] = ()
    """The files that it names: absolute, or relative to the session's directory."""
    edits: bool = False
    """Whether it changes `paths`, or only reads them."""
    subject: str = ""
    """What else it is about, such as a query or an address."""
    id: str | None = None
    folder: str = ""
    """Where a shell runs it, if the call names a folder of its own."""
    is_cut: bool = False
    """It was too large to read, and the middle of its command or patch is missing."""


def _bare_words(line: str) -> list[str]:
    """Split roughly, to tell without parsing which programs a line cannot be running."""
    return line.lower().translate(_PUNCTUATION).split()


def commands_of(call: ToolCall, host: str) -> list[Command]:
    from th_memory_core.text import commands

    is_posix = sys.platform != "win32" or (host in HOSTS and HOSTS[host].always_posix_shell)
    return commands.commands_in(call.command, powershell=call.tool.lower() == "powershell" or not is_posix)


def files_of(
    call: ToolCall, host: str, commands: Sequence[Command] | None = None, directory: str | None = None
) -> tuple[Sequence[str], Sequence[str]]:
    """Return the files that the call reads and those that it changes. Some hosts do both through the shell."""
    if commands is None:
        may_name_files = ">" in call.command or not _FILE_PROGRAMS.isdisjoint(_bare_words(call.command))
        commands = commands_of(call, host) if may_name_files else ()
    patched_in = next((command.folder for command in commands if command.program == "apply_patch"), "")
    named = [os.path.join(call.folder, patched_in, path) for path in call.paths]
    read, edited = ([], named) if call.edits else (named, [])
    for command in commands:
        folder = os.path.join(call.folder, command.folder)
        reads, changes = _copied(command, directory, folder) if command.program in _COPIERS else _operands(command)
        read += _files(folder, (*command.inputs, *reads))
        if command.program != "[[":  # There `>` compares.
            edited += _files(folder, (*command.outputs, *changes))
    return [*dict.fromkeys(read)][:_MAX_FILES], [*dict.fromkeys(edited)]


def _operands(command: Command) -> tuple[Sequence[str], Sequence[str]]:
    # A number is the value of an option, as in `head -n 20`.
    program, words = command.program, [word for word in command.words if word and not word.isdigit()]
    after_script = words if any(flag.startswith("-e=") for flag in command.flags) else words[1:]
    if program in ("sed", "perl") and any(flag.startswith(("-i", "-pi", "--in-place")) for flag in command.flags):
        return (), after_script
    if program in _READERS or program in _READERS_WITH_A_SCRIPT:
        return words if program in _READERS else after_script, ()
    if program in _OUTPUT_OPTIONS:
        letter, long = _OUTPUT_OPTIONS[program]
        given = (flag.partition("=") for flag in command.flags | command.guessed_flags)
        return (), [path for name, _, path in given if name == long or (name[-1:] == letter and name[:2] != "--")]
    if program == "git":
        return (), _changed_by_git(command)
    return (), words if program in _WRITERS else words[: program in _WRITERS_OF_ONE_FILE]


def _changed_by_git(command: Command) -> Sequence[str]:
    (verb, *paths), flags = command.words or [""], command.flags
    if flags & {"--dry-run", "--cached"} or ("--staged" in flags and "--worktree" not in flags):
        return ()
    if verb == "checkout":  # Any other word may be a branch.
        return paths if flags & {"--ours", "--theirs"} else command.after_dashes
    return paths if verb in ("rm", "mv", "restore") else ()


def _copied(command: Command, directory: str | None, folder: str) -> tuple[Sequence[str], Sequence[str]]:
    """What goes into a folder keeps its name there."""
    program, words = command.program, list(command.words)
    named = [flag.removeprefix("-t=") + "/" for flag in command.flags if flag.startswith("-t=")]
    *sources, target = words + (named or (["."] if program == "ln" and len(words) == 1 else [])) or [""]
    # There the last word may be an option's value, or on another machine.
    if program == "rsync" and (
        "--dry-run" in command.flags or ":" in target[2:] or command.sure_words[-1:] != (target,)
    ):
        return (), ()
    is_folder = target.endswith(("/", "\\")) or os.path.basename(target) in (".", "..")
    targets = [target]
    if is_folder or (directory and os.path.isdir(os.path.join(directory, folder, target))):
        names = (source.replace("\\", "/").rpartition("/")[2] for source in sources)
        targets = [os.path.join(target, "" if "$" in name else name) for name in names] or targets
    return ((), sources + targets) if program == "mv" else (sources, targets)


def _files(folder: str, words: Sequence[str]) -> list[str]:
    """Leave out what depends on a variable."""
    return [path for word in words if word and "$" not in (path := os.path.join(folder, word))]
