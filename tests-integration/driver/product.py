"""An installation as a new user has it. The product edits hosts' settings, so it never gets the caller's own home."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from driver.errors import ProductError
from driver.server import Server

NETWORK_SETTINGS = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_", "REQUESTS_CA_")
"""For `inherited`, where something must be downloaded."""

# Windows starts no program without the first three; the others say where there is room for temporary files.
_SYSTEM_SETTINGS = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "TMPDIR")


def inherited(*prefixes: str) -> dict[str, str]:
    """Pick the caller's variables whose names start with one of `prefixes`, in any letter case."""
    return {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}


def _environment(home: Path, bin_dir: Path) -> dict[str, str]:
    system_path = os.path.join(os.environ["SYSTEMROOT"], "System32") if os.name == "nt" else os.defpath
    return {
        **{name: os.environ[name] for name in _SYSTEM_SETTINGS if name in os.environ},
        "HOME": str(home),
        "USERPROFILE": str(home),
        "APPDATA": str(home / "AppData/Roaming"),
        "LOCALAPPDATA": str(home / "AppData/Local"),
        "PATH": os.pathsep.join([str(bin_dir), system_path]),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
    }


class _RunOptions(TypedDict, total=False):
    stdin: bytes
    cwd: Path | None
    env: Mapping[str, str] | None


@dataclass(frozen=True)
class Viewer:
    process: subprocess.Popen[bytes]
    address: str
    """With the token."""


class Product:
    """The executables in `bin_dir`, with an empty home, no store yet and one git project.

    Leaving it as a context manager ends the servers and viewers that it started.
    """

    def __init__(self, home: Path, bin_dir: Path = Path(sys.executable).parent) -> None:
        self.home = home
        self.bin_dir = bin_dir
        self.db = home / "data" / "memory.db"
        self.env = _environment(home, bin_dir) | {"MEMORY_DB_PATH": str(self.db)}
        self.project = self.repository("project")
        self.cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def repository(self, name: str) -> Path:
        subprocess.run([shutil.which("git") or "git", "init", "-q", self.home / name], env=self.env, check=True)
        return self.home / name

    def executable(self, name: str) -> str:
        """Find a program in `bin_dir`, unless `name` is a whole path."""
        if not (found := shutil.which(name, path=self.bin_dir)):
            raise ProductError(f"{self.bin_dir} has no {name}")
        return found

    def run(
        self,
        name: str,
        *arguments: object,
        stdin: bytes = b"",
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        argv = [self.executable(name), *map(str, arguments)]
        environment = {**self.env, **(env or {})}
        return subprocess.run(argv, input=stdin, cwd=cwd or self.project, env=environment, capture_output=True)

    def output(self, name: str, *arguments: object, **how: Unpack[_RunOptions]) -> str:
        """Return the output of a program that must succeed."""
        done = self.run(name, *arguments, **how)
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace").strip()
            raise ProductError(f"{' '.join([name, *map(str, arguments)])} exited {done.returncode}: {said}")
        return done.stdout.decode().replace(os.linesep, "\n")

    def cli(self, *arguments: object, **how: Unpack[_RunOptions]) -> str:
        return self.output("th-memory", *arguments, **how)

    def result(self, *arguments: object, **how: Unpack[_RunOptions]) -> Any:
        return json.loads(self.cli("--json", *arguments, **how))["result"]

    def export(self, *options: str) -> Any:
        return json.loads(Path(self.result("export", "--filename", "snapshot.json", *options)["path"]).read_bytes())

    def hook(
        self,
        event: str,
        session: str = "s1",
        *,
        cwd: Path | str | None = None,
        env: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> str:
        """Send one Claude Code event, and return what it injects."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(cwd or self.project), **fields}
        reply = self.output("th-memory-hook", "claude", stdin=json.dumps(payload, ensure_ascii=False).encode(), env=env)
        return str(json.loads(reply.strip() or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def start(self, *arguments: object) -> subprocess.Popen[bytes]:
        """Start a command and leave it running."""
        argv = [self.executable("th-memory"), *map(str, arguments)]
        return subprocess.Popen(argv, cwd=self.project, env=self.env, stdout=subprocess.DEVNULL)

    def server(self, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Server:
        server = Server([self.executable("th-memory-mcp")], cwd or self.project, {**self.env, **(env or {})})
        self.cleanup.callback(server.stop)
        return server

    def viewer(self, cwd: Path | None = None) -> Viewer:
        argv = [self.executable("th-memory"), "ui", "--no-open"]
        process = subprocess.Popen(argv, cwd=cwd or self.project, env=self.env, stdout=subprocess.PIPE)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        assert process.stdout
        if not (address := process.stdout.readline().decode().strip()):
            raise ProductError("the viewer exited without printing its address")
        return Viewer(process, address)
