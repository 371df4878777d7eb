"""What a person gets at a terminal, here a pseudo-terminal."""

import os
import re
import select
import subprocess
from contextlib import suppress

import pytest

pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminal", exc_type=ImportError)


class Terminal:
    def __init__(self, product, arguments, env):
        self._ours, theirs = pty.openpty()
        product.cleanup.callback(os.close, self._ours)
        argv = [product.executable("th-memory"), *arguments]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(argv, cwd=product.project, env=product.env | env, **streams)
        product.cleanup.enter_context(self.process)
        product.cleanup.callback(self.process.kill)
        os.close(theirs)

    def read(self):
        """Return what is printed up to the next question, or the end."""
        printed = b""
        with suppress(OSError):  # How Linux tells of the end.
            while not printed.endswith(b"\n> "):
                assert select.select([self._ours], [], [], 60)[0], printed
                if not (more := os.read(self._ours, 65536)):
                    break
                printed += more
        return printed.decode().replace("\r\n", "\n")

    def answer(self, line):
        os.write(self._ours, f"{line}\n".encode())
        return self.read()


@pytest.fixture
def terminal(product):
    return lambda *arguments, **env: Terminal(product, arguments, env)


def test_list_adds_scope_and_local_date_and_a_pipe_stays_plain(product, terminal):
    rows = """[
        {"type": "FACT", "content": "Tea is at four", "createdAt": "2020-03-01T20:00:00Z", "validUntil": "2021-01-01"},
        {"type": "DECISION", "content": "ใช้ pnpm\\u001b[2J", "scope": "PROJECT", "projectId": "acme/shop",
         "createdAt": "2020-03-01T10:00:00Z", "tentative": true}]"""
    product.cli("import", "--json", rows, "--apply")
    everything = ("list", "--everywhere", "--include-history")
    assert terminal(*everything, TZ="ICT-7", NO_COLOR="1").read().splitlines() == [
        "#2    ใช้ pnpm[2J",
        "      decision · acme/shop · 2020-03-01 · tentative",
        "#1    Tea is at four",
        "      fact · global · 2020-03-02 · expired 2021-01-01",
    ]
    styled = terminal(*everything, "--limit", "1").read()
    assert "\x1b[1m#2" in styled
    assert "--offset 1" in styled
    assert (
        product.cli(*everything) == "[2] (DECISION/active) [tentative] ใช้ pnpm[2J\n[1] (FACT/active) Tea is at four\n"
    )


def test_history_names_each_prompts_project(product, terminal):
    product.hook("UserPromptSubmit", cwd=product.repository("blog"), prompt="fix the footer")
    shown = terminal("history", "footer", "--everywhere", "--plain").read()
    assert re.fullmatch(r"#\d+ fix the footer\n +prompt · blog@\w+ · [\d-]{10} \d\d:\d\d · claude\n", shown)
