"""A new user's first day, through the installed .exe files, and what only Windows can get wrong."""

import json
import subprocess
import sys
import time
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from driver import Server

HOSTS = ("claude", "codex", "copilot", "cursor", "gemini", "opencode", "qwen")
PREFERENCE = "จำไว้ว่าให้ตอบเป็นภาษาไทยเสมอ"


def send(user, event, session="first", **fields):
    """Run the entry that `setup` wrote for an event, as Claude Code does, and return the reply."""
    entry = json.loads((user.home / ".claude/settings.json").read_bytes())["hooks"][event][0]["hooks"][0]
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(user.project), **fields}
    stdin = json.dumps(payload, ensure_ascii=False).encode()
    reply = user.output(entry["command"], *entry["args"], stdin=stdin)
    return json.loads(reply or "{}").get("hookSpecificOutput", {})


def registered_server(user):
    entry = json.loads((user.home / ".claude.json").read_bytes())["mcpServers"]["th-memory"]
    return Server([entry["command"], *entry["args"]], user.project, user.env)


def leave_transcript(user, prompt):
    line = {"type": "user", "sessionId": "past", "cwd": str(user.project), "timestamp": "2025-01-01T00:00:00Z"}
    path = user.home / ".claude/projects/C--project/past.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({**line, "message": {"content": prompt}}) + "\n")


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(1)


def test_from_setup_to_removal(user):
    user.cli("setup", "claude", "opencode", "--yes")
    send(user, "UserPromptSubmit", prompt=PREFERENCE)
    assert "ภาษาไทย" in send(user, "SessionStart", "second", source="startup")["additionalContext"]
    assert user.db.exists()

    with registered_server(user) as server:
        assert len(server.request("tools/list")["tools"]) == 16
        saved = server.write("remember", content="ฐานข้อมูล staging อยู่ที่พอร์ต 5433", type="FACT")
        assert server.ids("recall", topic="ฐานข้อมูล") == [saved]
        assert server.stop() == (0, b"")

    leave_transcript(user, "From now on always use pnpm instead of npm")
    user.cli("backfill", "--apply")
    assert "pnpm" in user.cli("recall", "package manager")

    report = user.cli("doctor")
    assert report.count("runs and answers") == report.count("16 tools") == 2

    address = urlsplit(user.viewer().address)
    browser = build_opener(ProxyHandler({}))
    with browser.open(address.geturl()) as page:
        assert b"main.js" in page.read()
    with browser.open(Request(address._replace(path="/api/browse").geturl(), b"{}")) as listing:
        assert "พอร์ต 5433" in listing.read().decode()

    user.cli("setup", "--remove", "--yes")
    assert not (user.home / ".claude/settings.json").exists()
    assert "pnpm" in user.cli("recall", "package manager")


def test_every_host_is_set_up_once_and_removed_whole(user):
    def mentions():
        files = (path for path in user.home.glob(".*/**/*") if path.is_file() and path.suffix != ".bak")
        return {path: content for path in files if b"th-memory-hook.exe" in (content := path.read_bytes())}

    user.cli("setup", *HOSTS, "--yes")
    assert len(written := mentions()) == len(HOSTS)
    user.cli("setup", *HOSTS, "--yes")
    assert mentions() == written
    user.cli("setup", "--remove", "--yes")
    assert mentions() == {}


def test_settings_that_a_host_holds_open_stay_whole_and_the_advice_works(user):
    user.cli("setup", "claude", "--yes")
    with open(user.home / ".claude/settings.json", "rb") as held:
        refused = user.run("th-memory", "setup", "--remove", "--yes")
        assert json.load(held)["hooks"]
    assert refused.returncode == 1
    assert b"close it and run this again" in refused.stdout + refused.stderr
    user.cli("setup", "--remove", "--yes")
    assert not (user.home / ".claude/settings.json").exists()


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_two_users_sync_and_a_hook_does_so_in_the_background(user, new_user, tmp_path, kind):
    other, target = new_user("two"), tmp_path / "โฟลเดอร์ shared"
    if kind == "git":
        subprocess.run(["git", "init", "--quiet", "--bare", target := tmp_path / "ที่เก็บ remote.git"], check=True)
    user.cli("sync", "init", target)
    other.cli("sync", "init", target, "--key-file", "-", stdin=user.cli("sync", "key").encode())
    before = user.result("sync", "status")["syncedAt"]

    user.hook("UserPromptSubmit", prompt=PREFERENCE)
    user.hook("SessionEnd")
    eventually(lambda: user.result("sync", "status")["syncedAt"] != before)
    other.cli("sync")
    assert "ภาษาไทย" in other.cli("list")


def test_a_guard_knows_its_path_however_windows_spells_it(user):
    user.cli("remember", "Migrations are never edited", "--block", r"edit:db\migrations\**")
    path = str(user.project / "db/migrations/001.sql")
    user.cli("setup", "claude", "--yes")
    for spelling in (path, path.upper(), path.replace("\\", "/"), rf"\\?\{path}", r"db\migrations\001.sql"):
        reply = send(user, "PreToolUse", tool_name="Edit", tool_input={"file_path": spelling})
        assert reply.get("permissionDecision") == "deny", spelling
    assert not send(user, "PreToolUse", tool_name="Edit", tool_input={"file_path": r"db\seeds\001.sql"})


def test_reflection_runs_a_host_that_npm_installed_and_never_the_projects_own(user):
    """npm installs a .cmd file, and Windows looks for programs in the current folder first."""
    (folder := user.home / "AppData/Roaming/npm").mkdir(parents=True)
    (folder / "claude.py").write_text("""import json, re, sys
assert "--tools=" in sys.argv and sys.argv[-1].endswith("answer in JSON.")
first = re.search(r"(?m)^\\[(\\d+)\\] ", sys.stdin.buffer.read().decode())[1]
print(json.dumps([{"content": "Staging needs the office VPN", "prompts": [int(first)], "sure": True}]))
""")
    (folder / "claude.cmd").write_text('@"%PYTHON%" "%~dp0claude.py" %*\n')
    (user.project / "claude.cmd").write_text("@exit 1\n")
    user.env |= {"PATH": f"{user.env['PATH']};{folder}", "PYTHON": sys.executable}
    user.hook("UserPromptSubmit", prompt="the staging box is only reachable over the office vpn")
    user.cli("reflect", "--apply")
    assert "Staging needs the office VPN" in user.cli("list")


def test_sync_never_runs_the_projects_own_git(user, tmp_path):
    subprocess.run(["git", "init", "--quiet", "--bare", tmp_path / "remote.git"], check=True)
    (user.project / "git.bat").write_text("@echo ran> ran.txt\n")
    user.run("th-memory", "sync", "init", tmp_path / "remote.git")
    assert not (user.project / "ran.txt").exists()
    assert user.result("sync", "status")["on"]


def test_restoring_over_a_damaged_store_that_is_held_says_to_close_the_hosts(user):
    user.cli("remember", "The codename is marmot")
    backup = user.result("backup")["path"]
    with open(user.db, "r+b") as held:
        held.write(b"\0" * 4096)
        held.flush()
        refused = user.run("th-memory", "restore", backup)
    assert refused.returncode == 1
    assert b"close the hosts" in refused.stderr
    assert not list(user.db.parent.glob("backups/*-replaced*"))
    user.cli("restore", backup)
    assert "marmot" in user.cli("list")


def test_doctor_warns_that_cursor_may_garble_thai(user):
    user.cli("setup", "cursor", "--yes")
    assert b"garble Thai and Chinese" in user.run("th-memory", "doctor").stdout
