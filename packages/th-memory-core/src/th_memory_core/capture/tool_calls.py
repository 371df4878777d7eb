"""A call of one of the agent's tools, in terms that every host shares, and the files that it touches."""

from __future__ import annotations

import os
import sys

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.capture.commands import Command

_READERS = ("cat", "head", "tail", "nl", "less", "bat", "get-content", "gc", "type")
_READERS_WITH_A_SCRIPT = ("sed", "awk", "grep", "rg")
_WRITERS = ("tee", "touch", "rm", "mv", "remove-item")
_WRITERS_OF_ONE_FILE = ("set-content", "add-content", "out-file")
_FILE_PROGRAMS = frozenset((*_READERS, *_READERS_WITH_A_SCRIPT, *_WRITERS, *_WRITERS_OF_ONE_FILE, "cp"))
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
    from th_memory_core.capture import commands

    # On Windows only Claude Code's shell tool is a POSIX one, whatever the others call theirs.
    powershell = call.tool.lower() == "powershell" or (sys.platform == "win32" and host != "claude")
    return commands.commands_in(call.command, powershell=powershell)


def files_of(call: ToolCall, host: str) -> tuple[Sequence[str], Sequence[str]]:
    """Return the files that the call reads and those that it changes. Some hosts do both through the shell."""
    read, edited = ([], [*call.paths]) if call.edits else ([*call.paths], [])
    if ">" in call.command or not _FILE_PROGRAMS.isdisjoint(bare_words(call.command)):
        folder = ""
        for command in commands_of(call, host):
            if command.program in ("cd", "pushd", "set-location"):
                folder = os.path.join(folder, command.words[0] if command.words else "~")
            reads, changes = _operands(command)
            read += _files(folder, (*command.inputs, *(word for word in reads if "." in word or "/" in word)))
            edited += _files(folder, (*command.outputs, *changes))
    return [*dict.fromkeys(read)][:_MAX_FILES], [*dict.fromkeys(edited)]


def _operands(command: Command) -> tuple[Sequence[str], Sequence[str]]:
    program, words = command.program, command.words
    if program == "sed" and any(flag.startswith(("-i", "--in-place")) for flag in command.flags):
        return (), [word for word in words if word][1:]
    if program in _READERS or program in _READERS_WITH_A_SCRIPT:
        return words[program in _READERS_WITH_A_SCRIPT :], ()
    if program == "cp":
        return words[:-1], words[-1:]
    return (), words if program in _WRITERS else words[: program in _WRITERS_OF_ONE_FILE]


def _files(folder: str, words: Sequence[str]) -> list[str]:
    """Leave out what depends on a variable."""
    return [path for word in words if word and "$" not in (path := os.path.join(folder, word))]
