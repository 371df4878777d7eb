"""`th-memory ui` as a process, over HTTP. The page itself is tested in tests-integration/browser."""

import http.client
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from th_memory_core import Memory

UI = [shutil.which("th-memory", path=Path(sys.executable).parent), "ui"]


class Viewer:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        self.port = urlsplit(self.address).port
        self.token = self.address.partition("token=")[2]

    def request(self, method, path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def post(self, verb, body, **headers):
        return self.request("POST", f"/api/{verb}", body, **{"Authorization": f"Bearer {self.token}", **headers})

    def call(self, verb, /, **arguments):
        response = self.post(verb, json.dumps(arguments))
        assert response.status == 200, response.text
        return json.loads(response.text)

    def texts(self, **arguments):
        return [hit["memory"]["content"] for hit in self.call("browse", **arguments)["hits"]]


@pytest.fixture
def start():
    with ExitStack() as stack:

        def started(*options):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
            process = stack.enter_context(subprocess.Popen([*UI, *options], **pipes))
            stack.callback(process.kill)
            return Viewer(process)

        yield started


@pytest.fixture
def viewer(start):
    return start("--port", "0", "--no-open")


def test_the_printed_address_serves_the_page_and_all_that_it_names_under_a_strict_policy(viewer):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", viewer.address)
    page = viewer.request("GET", viewer.address.partition(str(viewer.port))[2])
    assert page.status == 200
    policy = page.getheader("Content-Security-Policy")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert (page.getheader("Cache-Control"), page.getheader("Referrer-Policy")) == ("no-store", "no-referrer")

    wanted, fetched = set(re.findall(r'(?:src|href)="(.*?)"', page.text)), set()
    while wanted:
        path = wanted.pop()
        asset = viewer.request("GET", path)
        assert asset.status == 200, path
        assert asset.getheader("Content-Type").startswith("text/javascript") == path.endswith(".js")
        fetched.add(path)
        wanted |= {f"/static/{name}" for name in re.findall(r'from "\./(.*?)"', asset.text)} - fetched
    assert "/static/graph.js" in fetched


def test_it_reads_and_writes_the_same_store_as_everything_else(viewer):
    with Memory() as memory:
        old = memory.remember("ฐานข้อมูลหลักใช้ MySQL", project_id="shop").memory
        (hit,) = viewer.call("browse", query="ฐานข้อมูล", projectId="shop")["hits"]
        assert (hit["memory"]["id"], hit["memory"]["projectId"]) == (old.id, "shop")
        assert viewer.texts(projectId="another") == []

        new = viewer.call("update", id=old.id, content="ฐานข้อมูลหลักใช้ PostgreSQL")["memory"]
        assert [version.id for version in memory.show(new["id"]).versions] == [old.id, new["id"]]
        assert viewer.call("briefing", projectId="shop")["text"] == memory.briefing(project_id="shop").text != ""

        stale = viewer.post("act", json.dumps({"action": "archive", "seen": [hit["memory"]["revision"]]}))
        assert (stale.status, memory.show(old.id).memory.status) == (409, "superseded")
        viewer.call("revert", changeId=viewer.call("act", action="archive", seen=[new["revision"]])["id"])
        assert viewer.texts(projectId="shop") == [new["content"]]

        assert viewer.call("forget", targetId=new["id"])["copies"] == [f"its other versions, #{old.id}"]
        assert memory.browse(everywhere=True).hits == ()


def test_nothing_is_read_or_written_without_this_runs_token(viewer, start):
    other_run = start("--no-open")
    assert viewer.request("GET", "/").status == 403
    assert viewer.request("POST", "/api/browse", "{}").status == 403
    for token in ("", viewer.token[:-1], viewer.token + "x", "é", other_run.token):
        assert viewer.post("remember", '{"content": "planted"}', Authorization=f"Bearer {token}").status == 403
    assert viewer.request("GET", "/?token=%E0%B8%81%FF").status == 403
    assert viewer.texts() == []


def test_another_host_or_origin_is_refused_even_with_the_token(viewer):
    port = viewer.port
    hosts = (f"rebound.example:{port}", f"localhost.rebound.example:{port}", "")
    origins = ("https://site.example", "null", f"http://127.0.0.1:{port + 1}", f"https://127.0.0.1:{port}")
    for headers in (*({"Host": host} for host in hosts), *({"Origin": origin} for origin in origins)):
        refused = viewer.post("remember", '{"content": "planted"}', **headers)
        assert (refused.status, refused.getheader("Access-Control-Allow-Origin")) == (403, None), headers
        assert viewer.request("GET", "/static/main.js", **headers).status == 403
    assert viewer.texts() == []
    forwarded = f"localhost:{port + 1}"
    for host in (f"127.0.0.1:{port}", f"localhost:{port}", forwarded):
        assert viewer.post("browse", "{}", Host=host, Origin=f"http://{host}").status == 200


def test_only_the_viewers_own_verbs_and_files_can_be_reached(viewer):
    for verb in ("import_file", "restore", "export", "close", "_store"):
        assert viewer.post(verb, "{}").status == 404
    assert viewer.request("GET", f"/api/forget?targetId=1&token={viewer.token}").status == 405
    for path in ("../guard.py", "%2e%2e/guard.py", "../api/browse", "../"):
        assert viewer.request("GET", f"/static/{path}").status == 404


def test_bad_input_gets_a_reason_and_changes_nothing(viewer):
    for verb, body, status, reason in (
        ("remember", "content=x", 400, "JSON object"),
        ("remember", b"\xff", 400, "JSON object"),
        ("remember", "[" * 100_000, 400, "JSON object"),
        ("remember", '{"\\ud800": 1}', 400, "JSON object"),
        ("remember", '{"content": " "}', 400, "content must be non-empty"),
        ("remember", '{"content": "x", "validUntil": "soon"}', 400, "valid until must be a date"),
        ("remember", '{"content": "x", "self": 1}', 400, "unknown argument 'self'"),
        ("act", '{"action": "keep", "seen": 7}', 400, "seen must be a list"),
        ("act", '{"action": "add", "fields": {"\\ud800": 1}}', 400, "unknown argument"),
        ("forget", '{"targetId": 99}', 404, "99 not found"),
    ):
        response = viewer.post(verb, body)
        assert response.status == status, response.text
        assert reason in json.loads(response.text)["error"]
    assert viewer.texts() == []


def test_a_large_body_is_refused_before_it_is_read(viewer):
    assert viewer.post("remember", None, **{"Content-Length": str(10**9)}).status == 413
    # The end never comes, and need not: the limit is passed by the last byte sent.
    size = (256 << 10) + 1
    unfinished = f"{size:x}\r\n".encode() + b" " * size
    assert viewer.post("remember", unfinished, **{"Transfer-Encoding": "chunked"}).status == 413


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_it_takes_the_port_on_one_address_only(viewer):
    socket.create_server(("127.0.0.2", viewer.port)).close()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script and SIGINT")
def test_it_opens_the_browser_by_an_address_that_works_once_and_ends_cleanly_on_an_interrupt(start, home, monkeypatch):
    browser = home / "browser"
    browser.write_text('#!/bin/sh\necho "opened $1"\n', encoding="utf-8")
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    viewer = start()
    opened = urlsplit(viewer.process.stdout.readline().removeprefix("opened ").strip())
    once, ticket = f"/?{opened.query}", opened.query.partition("=")[2]
    assert opened.port == viewer.port
    assert viewer.token not in opened.geturl()
    assert viewer.post("browse", "{}", Authorization=f"Bearer {ticket}").status == 403
    assert viewer.post(f"browse?{opened.query}", "{}", Authorization="").status == 403
    assert viewer.request("GET", once, Host="elsewhere.invalid").status == 403
    assert viewer.request("GET", "/?ticket=").status == 403
    assert viewer.request("GET", once).getheader("Location") == f"/?token={viewer.token}"
    again = viewer.request("GET", once)
    assert (again.status, viewer.token in again.text) == (403, False)
    assert viewer.texts() == []
    assert viewer.request("GET", f"/?token={viewer.token}").status == 200

    viewer.process.send_signal(signal.SIGINT)
    assert viewer.process.communicate(timeout=30) == ("", "The viewer runs until you press Ctrl+C.\n")
    assert viewer.process.returncode == 0


def test_a_busy_port_or_a_damaged_store_fails_the_command(home):
    damaged = home / "damaged.db"
    damaged.write_bytes(b"not a database" * 100)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = ["--port", str(taken.getsockname()[1])]
        for options, advice in ((busy, "--port 0 picks a free one"), (["--db", damaged], "damaged.db")):
            done = subprocess.run([*UI, "--no-open", *options], capture_output=True, encoding="utf-8", timeout=60)
            assert (done.returncode, done.stdout) == (1, "")
            assert advice in done.stderr
            assert not re.search("Unknown error|while attempting", done.stderr)


def test_listing_the_commands_does_not_load_the_web_framework(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = subprocess.run([UI[0], "--help"], capture_output=True, encoding="utf-8")
    assert "click" in done.stderr
    assert re.search(r"(?m)^  ui ", done.stdout)
    assert not re.search("starlette|uvicorn", done.stderr)
