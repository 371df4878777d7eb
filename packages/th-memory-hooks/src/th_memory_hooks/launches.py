"""How the host's process was started, for hosts whose payloads do not say whether they run headless."""

from __future__ import annotations

import os

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Between the host and us there may be a shell, and a command that the user chained to ours.
MAX_ANCESTORS = 4
MAX_COMMAND_BYTES = 1 << 20
PS_TIMEOUT_S = 1
INTERPRETERS = ("node", "nodejs", "bun")
# An editor drives the host through pipes, and a person types there.
EDITOR_FLAGS = ("--acp", "--experimental-acp")


class Launch(Struct):
    words: tuple[str, ...]
    has_terminal: bool

    def runs(self, program: str) -> bool:
        names = (os.path.basename(word).partition(".")[0] for word in self.words if not word.startswith("-"))
        return next((name for name in names if name not in INTERPRETERS), "") == program

    def has(self, flags: tuple[str, ...]) -> bool:
        return any(word.partition("=")[0] in flags for word in self.words)


def of(program: str) -> Launch | None:
    """Return the nearest process of `program` above ours. On Windows there is no telling."""
    return next((launch for launch in _ancestors() if launch.runs(program)), None)


def headless(program: str, flags: tuple[str, ...] = ("-p", "--prompt")) -> Launch | None:
    """Return it only if it was given one of `flags`, or reads from no terminal."""
    launch = of(program)
    return launch if launch and (launch.has(flags) or not (launch.has_terminal or launch.has(EDITOR_FLAGS))) else None


def _ancestors() -> Iterator[Launch]:
    if os.name != "posix":
        return
    pid, read = os.getppid(), _from_proc if os.path.exists("/proc/self/stat") else _from_ps
    for _ in range(MAX_ANCESTORS):
        try:
            pid, launch = read(pid)
        except (OSError, ValueError, IndexError):  # It has ended, or is another user's.
            return
        yield launch


def _from_proc(pid: int) -> tuple[int, Launch]:
    """Return the process's parent, and how it was started."""
    with open(f"/proc/{pid}/stat", "rb") as stat, open(f"/proc/{pid}/cmdline", "rb") as command:
        parent = int(stat.read().rpartition(b")")[2].split()[1])
        words = command.read(MAX_COMMAND_BYTES).decode(errors="replace").split("\0")
    has_terminal = os.readlink(f"/proc/{pid}/fd/0").startswith(("/dev/pts/", "/dev/tty", "/dev/console"))
    return parent, Launch(words=tuple(words), has_terminal=has_terminal)


def _from_ps(pid: int) -> tuple[int, Launch]:
    """It tells only whether the process has a terminal at all, and splits its arguments at every space."""
    import subprocess

    argv = ["/bin/ps", "-ww", "-o", "ppid=", "-o", "tty=", "-o", "args=", "-p", str(pid)]
    try:
        listed = subprocess.run(argv, capture_output=True, timeout=PS_TIMEOUT_S, check=True).stdout
    except subprocess.SubprocessError as error:
        raise OSError from error
    parent, terminal, *words = listed[:MAX_COMMAND_BYTES].decode(errors="replace").split()
    return int(parent), Launch(words=tuple(words), has_terminal=bool(terminal.strip("?-")))
