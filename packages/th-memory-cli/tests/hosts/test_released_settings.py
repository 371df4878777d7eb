"""What `setup` of each release wrote, under this version. `released/` has the files, with marks for the paths."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from th_memory_cli.wiring import programs
from th_memory_hooks import hosts

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the files were written on Linux")

RELEASES = {path.stem: json.loads(path.read_bytes()) for path in Path(__file__).with_name("released").glob("*.json")}
OUTDATED = ("0.1.0", "0.2.0")
STORE = ".local/share/th-memory/memory.db"
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "copilot": ".copilot/hooks/th-memory.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
    "opencode": ".config/opencode/plugins/th-memory.ts",
    "qwen": ".qwen/settings.json",
}
UPDATED = "th-memory has updated its own entries in"


@pytest.fixture
def user(user, home, monkeypatch):
    """In a home whose path needs no quoting, like the one in which the files were written."""
    user.home = user.home.rename(home / "dev")
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("MEMORY_DB_PATH", str(user.home / STORE))
    return user


def install(user, release):
    marks = {
        "@SCRIPTS@/th-memory-mcp": user.home / ".local/bin/th-memory-mcp",
        "@SCRIPTS@": user.scripts,
        "@HOME@": user.home,
        "@PYTHON@": sys.executable,
        "@VERSION@": sys.version_info[:2],
        "@PACKAGES@": [folder for folder in sys.path if os.path.isabs(folder)],
    }
    for name, content in RELEASES[release].items():
        for mark, value in marks.items():
            content = content.replace(mark, str(value))
        user.write(name, content).chmod(0o755 if name.endswith("th-memory-hook") else 0o644)


def start(user, host, session="s"):
    """Start a conversation through the command in the host's settings, and return what that prints."""
    name = "sessionStart" if host == "cursor" else "SessionStart"
    if host == "opencode":
        argv = programs.hook_argv_in_plugin((user.home / HOOK_FILES[host]).read_bytes())
    else:
        entry = user.read(HOOK_FILES[host])["hooks"][name][0]
        argv = ["sh", "-c", entry.get("hooks", [entry])[0]["command"]]
    payload = json.dumps({"hook_event_name": name, "session_id": session, "cwd": str(user.home)})
    done = subprocess.run(argv, input=payload, capture_output=True, encoding="utf-8", check=True)
    assert "<memory-guide>" in done.stdout
    return done.stdout


def problems(user):
    findings = user.result("doctor", code=None)
    return [one["text"] for one in findings if one["level"] == "problem" and "not trusted yet" not in one["text"]]


@pytest.mark.parametrize("release", sorted(RELEASES.keys() - OUTDATED))
def test_a_recent_releases_entries_work_in_every_host(user, release):
    install(user, release)
    for host in HOOK_FILES:
        start(user, host)
    assert problems(user) == []


@pytest.mark.parametrize("release", OUTDATED)
def test_each_hosts_first_conversation_brings_our_entries_up_to_date(user, release):
    install(user, release)
    wired = [host for host, name in HOOK_FILES.items() if name in RELEASES[release]]
    assert problems(user)
    told = "".join(start(user, host) for host in wired) + start(user, "claude", "next")
    assert problems(user) == []
    assert "alwaysLoad" not in str(user.files())
    assert "invoke_agent" in user.read(HOOK_FILES["gemini"])["hooks"]["BeforeTool"][0]["matcher"]
    visible = user.read(HOOK_FILES["qwen"])["tools"]["visible"]
    assert visible == [f"mcp__th-memory__{tool}" for tool in ("remember", "recall", "search_history")]
    outdated = wired if release == "0.1.0" else ["claude", "copilot", "gemini", "opencode", "qwen"]
    assert [host for host in wired for _ in range(told.count(f"{UPDATED} {hosts.load(host).title}"))] == outdated
    assert ("open /hooks and trust" in told) == ("codex" in outdated)

    user.run("setup", "--remove", "--yes")
    assert not [name for name, content in user.files().items() if b"th-memory" in content]


@pytest.mark.parametrize("release", OUTDATED)
def test_doctor_notices_earlier_entries_and_setup_brings_them_up_to_date(user, release):
    install(user, release)
    assert "our entries are from an earlier version; run `th-memory setup gemini`" in problems(user)
    user.run("setup", "gemini", "copilot", "--yes")
    assert not [problem for problem in problems(user) if "gemini" in problem or "copilot" in problem]
    settings = user.read(HOOK_FILES["gemini"])
    assert "tools" not in settings
    assert {groups[0]["hooks"][0]["name"] for groups in settings["hooks"].values()} == {"th-memory-hook"}
    assert user.read(".copilot/mcp-config.json")["mcpServers"]["th-memory"]["deferTools"] == "never"


@pytest.mark.parametrize("release", RELEASES)
def test_earlier_entries_are_removed_without_an_update_first(user, release):
    install(user, release)
    user.run("setup", "--remove", "--yes")
    assert not [name for name, content in user.files().items() if b"th-memory" in content]


def test_geminis_update_approves_and_turns_on_nothing_that_the_user_had_not(user):
    install(user, "0.2.0")
    settings = user.read(HOOK_FILES["gemini"])
    settings["tools"]["allowed"] = ["run_shell_command(git)", "mcp_th-memory_recall"]
    hooks = settings["hooks"]["SessionEnd"][0]["hooks"]
    hooks[0]["command"] = hooks[0]["command"].replace(" gemini ", "  gemini ")
    user.write(HOOK_FILES["gemini"], {**settings, "hooksConfig": {"disabled": [hooks[0]["command"]]}})
    start(user, "gemini")
    updated = user.read(HOOK_FILES["gemini"])
    assert updated["tools"]["allowed"] == ["run_shell_command(git)"]
    assert updated["hooks"]["SessionEnd"][0]["hooks"] == hooks
    assert b'toolName = ["recall"]' in user.files()[".gemini/policies/th-memory.toml"]


def test_a_repair_keeps_the_users_own_settings_and_the_hooks_that_codex_trusts(user):
    install(user, "0.1.0")
    before = user.read(HOOK_FILES["codex"])["hooks"]
    before["Stop"] = [{"hooks": [{"type": "command", "command": "echo mine"}]}]
    original = user.write(HOOK_FILES["codex"], {"hooks": before}).read_bytes()
    start(user, "codex")
    after = user.read(HOOK_FILES["codex"])["hooks"]
    assert {event: after[event][:1] for event in before} == before
    assert after["Stop"][1] == before["SessionStart"][0]
    assert list(user.files(backups=True).values()) == [original]


def test_a_hook_that_the_user_took_out_stays_out_and_is_mentioned_once(user):
    install(user, "0.2.0")
    settings = user.read(HOOK_FILES["codex"])
    del settings["hooks"]["Stop"]
    user.write(HOOK_FILES["codex"], settings)
    assert "no hook for Stop in Codex" in start(user, "codex")
    assert "systemMessage" not in start(user, "codex", "next")
    assert user.read(HOOK_FILES["codex"]) == settings


def test_a_file_that_cannot_be_repaired_is_left_and_named_once(user):
    install(user, "0.2.0")
    broken = user.write(".claude.json", "// mine\n" + (user.home / ".claude.json").read_text()).read_bytes()
    assert "run `th-memory setup claude`" in start(user, "claude")
    assert "systemMessage" not in start(user, "claude", "next")
    assert user.files()[".claude.json"] == broken


def test_a_hook_that_runs_on_another_store_repairs_nothing(user):
    install(user, "0.1.0")
    before = user.files()
    argv = [Path(user.scripts, "th-memory-hook"), "claude", "--db", user.home / "data/other.db"]
    done = subprocess.run(argv, input=b'{"hook_event_name": "SessionStart"}', capture_output=True)
    assert list(json.loads(done.stdout)) == ["hookSpecificOutput"]
    assert user.files() == before


def test_entries_that_this_version_wrote_need_no_repair(user):
    user.run("setup", *HOOK_FILES, "--yes")
    before = user.files()
    assert "its own entries" not in "".join(start(user, host) for host in [*HOOK_FILES, "claude"])
    assert user.files() == before
