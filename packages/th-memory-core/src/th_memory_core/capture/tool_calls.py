"""A call of one of the agent's tools, in terms that every host shares, and the files that it touches."""

from __future__ import annotations

import os
import sys

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from th_memory_core.text.commands import Command

_READERS = ("cat", "head", "tail", "nl", "less", "bat", "get-content", "gc", "type")
_READERS_WITH_A_SCRIPT = ("sed", "awk", "grep", "rg")
_WRITERS = ("tee", "touch", "rm", "mv", "remove-item")
_WRITERS_OF_ONE_FILE = ("set-content", "add-content", "out-file")
_FILE_PROGRAMS = frozenset((*_READERS, *_READERS_WITH_A_SCRIPT, *_WRITERS, *_WRITERS_OF_ONE_FILE, "cp", "perl"))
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


def bare_words(line: str) -> list[str]:
    """Split roughly, to tell without parsing which programs a line cannot be running."""
    return line.lower().translate(_PUNCTUATION).split()


def commands_of(call: ToolCall, host: str) -> list[Command]:
    from th_memory_core.text import commands

    # On Windows only Claude Code's shell tool is a POSIX one, whatever the others call theirs.
    powershell = call.tool.lower() == "powershell" or (sys.platform == "win32" and host != "claude")
    return commands.commands_in(call.command, powershell=powershell)


def files_of(call: ToolCall, host: str) -> tuple[Sequence[str], Sequence[str]]:
    """Return the files that the call reads and those that it changes. Some hosts do both through the shell."""
    read, edited = ([], [*call.paths]) if call.edits else ([*call.paths], [])
    if ">" in call.command or not _FILE_PROGRAMS.isdisjoint(bare_words(call.command)):
        for command, folder in _with_folders(commands_of(call, host)):
            reads, changes = _operands(command)
            read += _files(folder, (*command.inputs, *reads))
            if command.program != "[[":  # There `>` compares.
                edited += _files(folder, (*command.outputs, *changes))
    return [*dict.fromkeys(read)][:_MAX_FILES], [*dict.fromkeys(edited)]


def _with_folders(commands: list[Command]) -> Iterator[tuple[Command, str]]:
    """Follow `cd`. Going back is taken to lead to where the line began."""
    folders: dict[tuple[int, ...], str] = {(): ""}
    for command in commands:
        around = (command.subshell[:depth] for depth in range(len(command.subshell), -1, -1))
        folder = next(folders[subshell] for subshell in around if subshell in folders)
        yield command, folder
        if command.program in ("popd", "pop-location") or (command.program, command.words) == ("cd", ("-",)):
            folders[command.subshell] = ""
        elif command.program in ("cd", "pushd", "set-location", "push-location"):
            folders[command.subshell] = os.path.join(folder, command.words[0] if command.words else "~")


def _operands(command: Command) -> tuple[Sequence[str], Sequence[str]]:
    # A number is the value of an option, as in `head -n 20`.
    program, words = command.program, [word for word in command.words if word and not word.isdigit()]
    after_script = words if any(flag.startswith("-e=") for flag in command.flags) else words[1:]
    if program in ("sed", "perl") and any(flag.startswith(("-i", "-pi", "--in-place")) for flag in command.flags):
        return (), after_script
    if program in _READERS or program in _READERS_WITH_A_SCRIPT:
        return words if program in _READERS else after_script, ()
    if program == "cp":
        targets = [flag.removeprefix("-t=") for flag in command.flags if flag.startswith("-t=")]
        return (words, targets) if targets else (words[:-1], words[-1:])
    if program == "git" and words[:1] in (["rm"], ["mv"]) and "--cached" not in command.flags:
        return (), words[1:]
    return (), words if program in _WRITERS else words[: program in _WRITERS_OF_ONE_FILE]


def _files(folder: str, words: Sequence[str]) -> list[str]:
    """Leave out what depends on a variable."""
    return [path for word in words if word and "$" not in (path := os.path.join(folder, word))]
