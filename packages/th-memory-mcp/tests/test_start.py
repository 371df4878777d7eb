"""The server answers from a recording while the SDK loads. These run it as a process, and decide when that ends."""

import json
import subprocess
import sys
from contextlib import closing

import apsw
import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from th_memory_core import Memory

# The import of the SDK waits until the file `gate` exists. One more module stands for the installed source files.
LAUNCHER = """
import os, sys, time, types

class Gate:
    def find_spec(self, name, *_):
        while name == "mcp" and not os.path.exists("gate"):
            time.sleep(0.01)

sys.meta_path.insert(0, Gate())
sys.modules["th_memory_mcp.edited"] = types.SimpleNamespace(__file__=os.path.abspath("source.py"))
from th_memory_mcp.main import main
main()
"""
LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
CLIENT = {"name": "host", "version": "1"}
CAPABILITIES = {"roots": {"listChanged": True}, "elicitation": {"form": {}}, "extensions": {"host/lease": {}}}


def envelope(version="2026-07-28"):
    fields = {"protocolVersion": version, "clientInfo": CLIENT, "clientCapabilities": CAPABILITIES}
    return {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in fields.items()}}


def hello(version="2025-11-25"):
    return "initialize", {"protocolVersion": version, "capabilities": CAPABILITIES, "clientInfo": CLIENT}


def call(tool, **arguments):
    return "tools/call", {"name": tool, "arguments": arguments}


class Host:
    def __init__(self, home, *, held):
        self.gate, self.sent = home / "gate", 0
        self.gate.unlink(missing_ok=True)
        if not held:
            self.gate.touch()
        argv = [sys.executable, "-c", LAUNCHER, "--db", home / "memory.db"]
        self.process = subprocess.Popen(argv, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def notify(self, method, params, **more):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode())
        self.process.stdin.write(b"\r\n")
        self.process.stdin.flush()

    def send(self, method, params):
        self.sent += 1
        self.notify(method, params, id=self.sent)
        return self.sent

    def ask(self, method, params):
        self.send(method, params)
        return self.process.stdout.readline()

    def leave(self):
        output = self.process.communicate(timeout=60)[0]
        assert self.process.returncode == 0
        return [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def start(home):
    (home / "source.py").write_text("first")
    hosts = []

    def started(*, held=False):
        hosts.append(Host(home, held=held))
        return hosts[-1]

    yield started
    for host in hosts:
        with host.process:
            host.process.kill()


@pytest.fixture
def recorded(start, home):
    """A start with no input makes the recording, as `setup` does."""
    start().leave()
    (path,) = home.rglob("server-*")
    return path


def test_early_replies_are_the_sdks_own_in_every_version_and_need_no_sdk(start, recorded):
    openings = [[hello(v), *((method, {}) for method in ("ping", *LISTS))] for v in HANDSHAKE_PROTOCOL_VERSIONS]
    openings += [[(method, envelope(v)) for method in ("server/discover", *LISTS)] for v in MODERN_PROTOCOL_VERSIONS]
    early = []
    for requests in openings:
        host = start(held=True)
        early.append([host.ask(*request) for request in requests])
        assert host.leave() == []
    recorded.unlink()
    recorded.parent.rmdir()
    recorded.parent.write_text("in the way, so that nothing is recorded")
    for requests, expected in zip(openings, early, strict=True):
        host = start()
        assert [host.ask(*request) for request in requests] == expected
        assert all(b'"result"' in reply for reply in expected)


def test_early_requests_are_answered_once_and_in_order_even_if_the_input_closes(start, recorded):
    host = start(held=True)
    host.ask(*hello())
    host.notify("notifications/initialized", {})
    host.send(*call("remember", content="Releases are on Tuesdays"))
    host.send("tools/list", {})
    host.notify("notifications/cancelled", {"requestId": host.send(*call("forget", target_id=1))})
    host.send(*call("recall", topic="releases"))
    host.send("ping", {})
    host.gate.touch()
    replies = host.leave()
    assert [reply["id"] for reply in replies] == [2, 3, 5, 6]
    assert "Tuesdays" in replies[2]["result"]["content"][0]["text"]


def test_the_sdk_carries_on_a_stateless_connection_and_refuses_what_it_would_have(start, recorded):
    host = start(held=True)
    assert b'"listChanged":true' not in host.ask("server/discover", envelope())
    host.send("tools/list", {})
    host.send("tools/list", envelope("2025-11-25"))
    host.send(*hello())
    host.send("tools/call", {"name": "memory_stats", **envelope()})
    host.gate.touch()
    assert ["error" in reply for reply in host.leave()] == [True, True, True, False]


@pytest.mark.parametrize("change", ["source", "recording"])
def test_an_outdated_or_damaged_recording_is_not_used_and_is_made_again(start, recorded, home, change):
    before = recorded.read_bytes()
    if change == "source":
        (home / "source.py").write_text("upgraded")
    else:
        before = before.replace(b"long-term", b"wrong-way")
        recorded.write_bytes(before)
    host = start()
    assert b"long-term" in host.ask(*hello())
    host.leave()
    assert recorded.read_bytes() != before
    assert b"long-term" in start(held=True).ask(*hello())


@pytest.mark.parametrize("cancelled", [True, False])
def test_a_call_that_waits_for_the_lock_ends_with_its_cancellation_or_the_input(start, home, cancelled):
    with Memory(home / "memory.db") as memory, closing(apsw.Connection(str(home / "memory.db"))) as other:
        memory.remember("Releases are on Tuesdays")
        host = start()
        host.ask(*hello())
        host.ask(*call("memory_stats"))
        other.execute("BEGIN IMMEDIATE")
        forget = host.send(*call("forget", target_id=1))
        host.ask("ping", {})
        if cancelled:
            host.notify("notifications/cancelled", {"requestId": forget})
            assert b"Tuesdays" in host.ask(*call("recall", topic="releases"))
            other.execute("ROLLBACK")
        host.leave()
        assert memory.show(1).memory.content == "Releases are on Tuesdays"
