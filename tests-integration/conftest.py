"""Drives the installed executables from outside. Nothing in this folder imports the packages."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest

EXECUTABLES = Path(sys.executable).parent


class Server:
    """One `th-memory-mcp` process, spoken to in raw JSON-RPC."""

    def __init__(self, argv, cwd, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(argv, cwd=cwd, env=env, **pipes)
        self._last_id = 0
        self._greeting = None

    def handshake(self, version="2025-11-25"):
        """Calls do this when needed, so that several servers can start side by side."""
        if self._greeting is None:
            client = {"name": "test", "version": "1"}
            hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
            self._greeting = self._exchange("initialize", hello)
            self.send({"method": "notifications/initialized"})
        return self._greeting

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        self.handshake()
        return self._exchange(method, params)

    def call(self, tool, /, **arguments):
        """Return the text of a call that must succeed."""
        return self._text(tool, arguments, failed=False)

    def refusal(self, tool, /, **arguments):
        """Return the text of a call that must fail."""
        return self._text(tool, arguments, failed=True)

    def write(self, tool, /, **arguments):
        """Return the id of the memory that a call wrote."""
        return int(re.search(r"\bid=(\d+)", self.call(tool, **arguments))[1])

    def ids(self, tool, /, **arguments):
        """Return the ids of the memories that a call lists."""
        return [int(found) for found in re.findall(r"(?m)^\[(\d+)\] \([A-Z]+/", self.call(tool, **arguments))]

    def stop(self):
        """Close its input, and return its exit code and any further output."""
        try:
            output = b"" if self.process.stdout.closed else self.process.communicate(timeout=30)[0]
        finally:
            self.process.kill()
        return self.process.wait(), output

    def _exchange(self, method, params):
        self._last_id += 1
        self.send({"id": self._last_id, "method": method, "params": params})
        reply = json.loads(self.process.stdout.readline())
        assert reply["id"] == self._last_id
        assert "error" not in reply, reply
        return reply["result"]

    def _text(self, tool, arguments, failed):
        result = self.request("tools/call", name=tool, arguments=arguments)
        (block,) = result["content"]
        assert result.get("isError", False) == failed, block["text"]
        assert "structuredContent" not in result
        return block["text"]


class Product:
    """A new user's installation: an empty home, no store yet, and one git project."""

    def __init__(self, home):
        self.home = home
        self.db = home / "data" / "memory.db"
        self.env = {**os.environ, "MEMORY_DB_PATH": str(self.db)}
        self.project = self.repository("project")
        self.servers = []

    def repository(self, name):
        subprocess.run(["git", "init", "-q", self.home / name], check=True)
        return self.home / name

    def executable(self, name):
        return shutil.which(name, path=EXECUTABLES)

    def run(self, name, *arguments, stdin=b"", cwd=None, env=None):
        argv = [self.executable(name), *map(str, arguments)]
        environment = {**self.env, **(env or {})}
        return subprocess.run(argv, input=stdin, cwd=cwd or self.project, env=environment, capture_output=True)

    def cli(self, *arguments, **how):
        """Return the output of a command that must succeed."""
        done = self.run("th-memory", *arguments, **how)
        assert done.returncode == 0, (done.stderr or done.stdout).decode()
        return done.stdout.decode()

    def result(self, *arguments, **how):
        return json.loads(self.cli("--json", *arguments, **how))["result"]

    def hook(self, event, session="s1", *, cwd=None, env=None, **fields):
        """Send one Claude Code event, and return what it injects."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(cwd or self.project), **fields}
        done = self.run("th-memory-hook", "claude", stdin=json.dumps(payload, ensure_ascii=False).encode(), env=env)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout.strip() or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def server(self, cwd=None, env=None):
        server = Server([self.executable("th-memory-mcp")], cwd or self.project, {**self.env, **(env or {})})
        self.servers.append(server)
        return server

    def export(self, *options):
        self.cli("export", "--filename", "snapshot.json", *options)
        return json.loads((self.db.parent / "exports" / "snapshot.json").read_text(encoding="utf-8"))

    def sql(self, statements, bindings=(), path=None):
        with closing(apsw.Connection(str(path or self.db))) as connection:
            connection.set_busy_timeout(60_000)
            return connection.execute(statements, bindings).fetchall()

    def start(self, *arguments):
        """Start a command and leave it running."""
        argv = [self.executable("th-memory"), *map(str, arguments)]
        return subprocess.Popen(argv, cwd=self.project, env=self.env, stdout=subprocess.DEVNULL)

    def transcript(self, *prompts, session="past"):
        """Leave a past conversation where Claude Code keeps them."""
        common = {"type": "user", "sessionId": session, "cwd": str(self.project), "timestamp": "2020-01-01T00:00:00Z"}
        path = self.home / ".claude" / "projects" / "project" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps({**common, "message": {"content": text}}) + "\n" for text in prompts))

    def files_holding(self, text):
        """Name the files in the store's folder whose bytes contain `text`."""
        files = (path for path in self.db.parent.rglob("*") if path.is_file())
        return sorted(path.name for path in files if text.encode() in path.read_bytes())


@pytest.fixture
def product(home):
    installed = Product(home)
    yield installed
    for server in installed.servers:
        server.stop()
