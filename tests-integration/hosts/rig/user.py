"""A new user: an empty home with one repository, and none of the caller's settings."""

import json
import os
import select
import signal
import socket
import subprocess
import sysconfig
import tempfile
import termios
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import apsw

from rig.hosts import GEMINI_USER_POLICY, GEMINI_USER_SETTINGS, HOSTS, codex_flags
from rig.mock_model import MockModel

TIMEOUT_S, SCREEN_TIMEOUT_S = 240, 60
CURSOR_QUERY, CURSOR_REPORT = b"\x1b[6n", b"\x1b[1;1R"


class User:
    def __init__(self, folder):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("hosts run only in a loopback-only namespace; use `tox -e hosts`")
        self._hosts = Path(os.environ["HOSTS_FOLDER"])
        self.home = folder / "ผู้ใช้ ทดสอบ (dev)"
        self.project = self.home / "project"
        self.screen = ""
        """What the host printed in the latest conversation."""
        # th-memory is not on this PATH: what `setup` writes must be enough.
        self._env = {
            "HOME": str(self.home),
            "PWD": str(self.project),
            "PATH": f"{self._hosts}/node/node_modules/node/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            "SHELL": "/bin/bash",
        }
        (self.home / ".gemini/policies").mkdir(parents=True)
        (self.home / ".gemini/policies/mine.toml").write_text(GEMINI_USER_POLICY)
        (self.home / ".gemini/settings.json").write_text(json.dumps(GEMINI_USER_SETTINGS, indent=2))
        subprocess.run(["git", "init", "-q", self.project], env=self._env, check=True)

    def enter(self, folder):
        """Work in another folder from now on."""
        self.project, self._env["PWD"] = folder, str(folder)

    def th_memory(self, *arguments, code=0):
        """Run the CLI and return its structured result."""
        argv = [Path(sysconfig.get_path("scripts"), "th-memory"), *arguments, "--json"]
        done = subprocess.run(argv, env=self._env, cwd=self.project, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)["result"]

    def set_up(self, *hosts):
        self.th_memory("setup", *(host.program for host in hosts), "--yes")
        for host in hosts:
            if host.name == "codex":
                self._trust_hooks(host)

    def type(self, prompt):
        """Put a prompt in the log without running a host."""
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(self.project), "prompt": prompt}
        argv = [Path(sysconfig.get_path("scripts"), "th-memory-hook"), "claude"]
        subprocess.run(argv, input=json.dumps(event), env=self._env, capture_output=True, text=True, check=True)

    def captured(self, kind, *options):
        return [row["content"] for row in self.th_memory("recent", "--kind", kind, *options)["interactions"]]

    def exchanges(self, *options):
        """Return every exchange, oldest first, which no search would show."""
        path = options[1] if options else next(self.home.glob(".local/share/*/memory.db"))
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as store:
            store.set_busy_timeout(10_000)
            ids = store.execute("SELECT id FROM exchanges ORDER BY at").fetchall()
        return [self.th_memory("show", str(found), *options)["exchange"] for (found,) in ids]

    def converse(self, host, prompt, script=(), flags=(), **options):
        """Run one turn, and return the requests that the host sent to the model. `flags` go before the prompt."""
        with MockModel(script) as model, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            arguments, variables = host.launch(prompt, model.url, Path(scratch), **options)
            place = arguments.index("-p" if "-p" in arguments else prompt)
            arguments[place:place] = flags
            log = Path(scratch, "log")
            with log.open("wb") as output:
                process = subprocess.Popen(
                    [self._program(host), *arguments],
                    env={**self._env, "TMPDIR": scratch, **variables},
                    cwd=self.project,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            try:
                process.wait(TIMEOUT_S)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                model.shutdown()
            self.screen = log.read_text(errors="replace")
            assert (process.returncode, model.script) == (0, []), self.screen
        return model.requests

    def watch(self, host, command, until):
        """Type a command into a terminal, and return the screen once it shows `until`."""
        with MockModel([]) as model, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            variables = host.launch("", model.url, Path(scratch))[1]
            path = f"{self._program(host).parent}:{self._env['PATH']}"
            env = {**self._env, **variables, "TMPDIR": scratch, "PATH": path, "TERM": "xterm-256color"}
            screen, terminal = os.openpty()
            termios.tcsetwinsize(terminal, (50, 150))
            process = subprocess.Popen(
                ["bash", "-c", command], env=env, cwd=self.home, preexec_fn=partial(os.login_tty, terminal)
            )
            os.close(terminal)
            shown, deadline = b"", time.monotonic() + SCREEN_TIMEOUT_S
            try:
                while until.encode() not in shown and time.monotonic() < deadline:
                    if select.select([screen], [], [], 1)[0]:
                        shown += (new := os.read(screen, 1 << 16))
                        os.write(screen, CURSOR_REPORT * new.count(CURSOR_QUERY))
            except OSError:  # The host has left.
                pass
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                os.close(screen)
                model.shutdown()
        return shown.decode(errors="replace")

    def _program(self, host):
        return self._hosts / host.name / "node_modules/.bin" / host.program

    def _trust_hooks(self, codex):
        """Record what a user agrees to in Codex's /hooks screen. `setup` itself never does."""
        argv = [self._program(codex), "app-server", *codex_flags("http://127.0.0.1:1")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        env = {**self._env, "MOCK_API_KEY": "dummy"}
        with subprocess.Popen(argv, cwd=self.project, env=env, encoding="utf-8", **pipes) as server:

            def call(method, params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

            call("initialize", {"clientInfo": {"name": "tests", "version": "0"}})
            hooks = call("hooks/list", {"cwds": [str(self.project)]})["data"][0]["hooks"]
        assert {hook["trustStatus"] for hook in hooks} == {"untrusted"}
        with (self.home / ".codex/config.toml").open("a", encoding="utf-8") as config:
            for hook in hooks:
                key = json.dumps(hook["key"], ensure_ascii=False)
                config.write(f'\n[hooks.state.{key}]\ntrusted_hash = "{hook["currentHash"]}"\n')


def with_two_hosts(name, tmp_path_factory):
    """Return a new user who has set up this host and the one before it, and both hosts."""
    names = list(HOSTS)
    host, other = HOSTS[name], HOSTS[names[names.index(name) - 1]]
    user = User(tmp_path_factory.mktemp(name))
    user.set_up(host, other)
    return user, host, other
