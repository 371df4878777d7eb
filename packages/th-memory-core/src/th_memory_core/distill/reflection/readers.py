"""A reader is the name of a host, or a command line. It gets a request on stdin and replies on stdout."""

import os
import shlex
import sys
from pathlib import Path

from th_memory_core.distill.reflection.launchers import LAUNCHERS
from th_memory_core.errors import ArgumentError, ReflectionError
from th_memory_core.hosts import HOSTS

# Our hook does nothing under it, should the reader run hooks after all.
_QUIET = {"TH_MEMORY_REFLECTING": "1", "NO_COLOR": "1"}


def resolve(reader: str) -> str:
    """Return it in a spelling that works from any folder. Raises if its program is missing."""
    if reader.lower() in LAUNCHERS:
        _program(reader.lower())
        return reader.lower()
    if host := HOSTS.get(reader.lower()):
        raise ReflectionError(
            f"{host.title} cannot be run without its tools; name another host or a command with --with"
        )
    program, *arguments = _words(reader)
    return shlex.join([_program(program), *arguments])


def name_of(reader: str) -> str:
    """Leave out a command's arguments, which may hold a key."""
    return os.path.basename(_words(reader)[0])


def ask(reader: str, request: str, timeout_s: float) -> str:
    # Every command loads this module, and few need these.
    import tempfile

    from th_memory_core.distill.reflection import processes

    name, *arguments = _words(reader)
    program = _program(name)
    with tempfile.TemporaryDirectory(prefix="th-memory-reflect-", ignore_cleanup_errors=True) as folder:
        env = dict(_QUIET)

        def run(*words: str, text: str = "") -> str:
            return processes.run([program, *words], text, folder=folder, env=env, timeout_s=timeout_s)

        if reader not in LAUNCHERS:
            return run(*arguments, text=request)
        try:
            arguments, variables = LAUNCHERS[reader](run, Path(folder))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ReflectionError("its settings could not be read, so its tools cannot be turned off") from error
        env |= variables
        # Even without tools, hosts attach the file that follows an @.
        return run(*arguments, text=request.replace("@", "＠")).replace("＠", "@")


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError:
        raise ArgumentError("the reading command has a quotation mark that is never closed") from None


def _program(name: str) -> str:
    from th_memory_core.system import programs

    if not (found := programs.find(os.path.expanduser(name))):
        raise ReflectionError(f"no program {name[:100]!r} was found; install it, or name another with --with")
    return found
