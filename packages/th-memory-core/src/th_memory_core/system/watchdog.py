"""`python watchdog.py FOLDER`: once its input closes, end the process whose id it was given, and delete the folder.

That process has a session of its own, so no signal for us reaches it. The input closes however we end, even by SIGKILL,
and a library may not install signal handlers. It imports nothing of ours, so that it starts at once.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

DONE = "done"
"""As the last word of its input, it leaves everything as it is."""


def end(pid: int) -> None:
    if sys.platform == "win32":
        taskkill = os.path.expandvars(r"%SYSTEMROOT%\System32\taskkill.exe")
        argv = [taskkill, "/T", "/F", "/PID", str(pid)]
        subprocess.run(argv, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
    else:
        parents, family = _parents(), [pid]
        for member in family:
            family += [child for child, parent in parents.items() if parent == member and child not in family]
        for member in family:  # A child may lead a group of its own.
            with suppress(OSError):
                os.killpg(member, signal.SIGKILL)


def _parents() -> dict[int, int]:
    parents = {}
    with suppress(OSError):
        if not os.path.exists("/proc/self/stat"):
            listed = subprocess.run(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True).stdout
            return {int(pid): int(parent) for pid, parent in map(bytes.split, listed.splitlines())}
        for name in filter(str.isdecimal, os.listdir("/proc")):
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
                parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
    return parents


if __name__ == "__main__":
    if not (given := sys.stdin.read()).endswith(DONE):
        if given:
            end(int(given))
        shutil.rmtree(sys.argv[1], ignore_errors=True)
