"""A Wine prefix of our own, which is one Windows machine with one user."""

import fcntl
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

USER = "ผู้ใช้ ทดสอบ"
# Without these Wine offers to download Mono and Gecko, writes desktop menus, and waits in a debugger after a crash.
# Its WMI, which `platform` asks, is slow and can hang.
_DISABLED = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe,wbemprox"
_STEP_TIMEOUT_S = 600


class Prefix:
    def __init__(self, folder):
        self.folder = folder
        self.drive = folder / "prefix/drive_c"
        self.home = self.drive / "users" / USER
        self._env = {
            "HOME": str(folder / "unix-home"),
            "USER": USER,
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"{_DISABLED}=",
        }

    @contextmanager
    def running(self):
        """Keep this prefix's server up, and end it afterwards with every Windows process that it still has."""
        for name in ("HOME", "WINEPREFIX"):
            os.makedirs(self._env[name], exist_ok=True)
        with open(self.folder / "lock", "wb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                sys.exit(f"Another run is using {self.folder}; wait for it, or set WINDOWS_FOLDER to another folder.")
            self._stop()
            try:
                # If this process is killed, the server ends 30 s after its last program.
                self._quietly("wineserver", "-p30")
                # Wine's services start here, so that they do not hold a later program's output open.
                self._quietly("wine", "wineboot")
                yield
            finally:
                self._stop()

    def complete(self):
        """Make it Windows 10, and add the one function that Rust's extensions need and Wine 8 lacks."""
        self._quietly("wine", "winecfg", "-v", "win10")
        library = self.drive / "windows/system32/bcryptprimitives.dll"
        if not library.exists():
            exports = self.folder / "bcryptprimitives.def"
            exports.write_text("LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
            subprocess.run(["x86_64-w64-mingw32-ld", "--shared", "-e", "0", "-o", library, exports], check=True)

    def path(self, path):
        """Spell a path as Windows programs know it."""
        spelt = f"C:/{path.relative_to(self.drive)}" if path.is_relative_to(self.drive) else f"Z:{path}"
        return spelt.replace("/", "\\")

    def run(self, program, *arguments, cwd=None, timeout_s=_STEP_TIMEOUT_S):
        """Return a Windows program's exit code. Its output is piped, since Python cannot start on a Unix file."""
        process = subprocess.Popen(
            ["wine", self.path(program), *arguments],
            cwd=cwd or self.home,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        relay = threading.Thread(target=_relay, args=(process.stdout,), daemon=True)
        relay.start()
        try:
            return process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            sys.exit(f"{program.name} did not finish within {timeout_s} s.")
        finally:
            relay.join(5)

    def must_run(self, program, *arguments):
        if code := self.run(program, *arguments):
            sys.exit(f"{program.name} exited with {code}; its message is above. Delete {self.folder} to start afresh.")

    def _quietly(self, *argv, check=True):
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(argv, env=self._env, check=check, timeout=_STEP_TIMEOUT_S, **nowhere)

    def _stop(self):
        self._quietly("wineserver", "-k", check=False)  # It fails when none is running.
        self._quietly("wineserver", "-w")


def _relay(output):
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as ours:
        shutil.copyfileobj(output, ours)
