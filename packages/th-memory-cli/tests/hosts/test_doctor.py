import json
import os
import shutil
import subprocess

import apsw
import pytest


def problems(user, *options):
    return " ".join(found["text"] for found in user.result("doctor", *options, code=1) if found["level"] == "problem")


def send(user, **fields):
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", **fields}).encode()
    subprocess.run([shutil.which("th-memory-hook", path=user.scripts), "claude"], input=payload, check=True)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in server is a script")
@pytest.mark.hook_problems
def test_a_quiet_day_differs_from_payloads_that_cannot_be_read(user):
    user.run("setup", "claude", "opencode", "--yes")
    send(user, prompt="add a footer")
    quiet = user.run("doctor")
    assert "last ran" in quiet
    assert "last wrote" in quiet
    assert "handshake" in quiet
    for _ in range(3):
        send(user, msg="add a footer")
    assert "3 unreadable payloads" in problems(user)


def test_each_fault_in_the_wiring_is_named_with_its_fix(user):
    user.run("setup", "claude", "codex", "gemini", "opencode", "--yes")
    user.run("setup", "qwen", "--yes", "--db", user.home / "data/other.db")
    settings = user.read(".claude/settings.json")
    del settings["hooks"]["UserPromptSubmit"]
    user.write(".claude/settings.json", {**settings, "disableAllHooks": True})
    user.write(
        ".gemini/settings.json", user.files()[".gemini/settings.json"].replace(b"th-memory-hook", b"x/th-memory-hook")
    )
    plugin = ".config/opencode/plugins/th-memory.ts"
    user.write(plugin, user.files()[plugin] + b"// older")
    user.write(".cursor/mcp.json", "{")
    found = problems(user)
    assert "no hook for UserPromptSubmit; run `th-memory setup claude`" in found
    assert "disableAllHooks" in found
    assert "/hooks" in found
    assert "missing or not executable; run `th-memory setup gemini`" in found
    assert "another version; run `th-memory setup opencode`" in found
    assert "other.db" in found
    assert "mcp.json is unusable" in found


def test_every_off_switch_is_named(user):
    user.write(".codex/config.toml", "[features]\nhooks = false\n")
    user.write(".gemini/settings.json", {"mcp": {"allowed": ["docs"]}})
    user.write(".gemini/mcp-server-enablement.json", {"th-memory": {"enabled": False}})
    user.write(".qwen/settings.json", {"mcp": {"allowed": ["th-*"], "excluded": ["*memory"]}})
    user.write(".claude/settings.json", {"permissions": {"deny": ["mcp__th-memory__forget", "Bash(*)"]}})
    user.run("setup", "--yes", "codex", "gemini", "qwen", "claude", "cursor")
    state = b'[hooks.state."/x/hooks.json:user_prompt_submit:0:0"]\ntrusted_hash = "x"\nenabled = false\n'
    user.write(".codex/config.toml", user.files()[".codex/config.toml"] + state)
    user.write(".cursor/hooks.json", user.files()[".cursor/hooks.json"].replace(b": 10", b": 10,", 1))
    found = problems(user)
    for cause in ("features.hooks", "th-memory.enabled", "mcp.excluded", "UserPromptSubmit has enabled = false"):
        assert cause in found
    assert "spare comma" in found
    assert found.count("mcp.allowed") == 1
    assert "permissions.deny" not in found


def test_a_machine_where_no_host_is_set_up_is_not_passed(user):
    assert "no host uses it" in user.run("doctor")
    user.write(".claude.json", "{}")
    assert "none is set up" in problems(user)


@pytest.mark.skipif(os.name == "nt", reason="there is no launcher")
def test_the_hooks_line_is_run_and_stores_nothing(user):
    user.run("setup", "gemini", "--yes")
    assert "runs and answers" in user.run("doctor")
    assert "has not run yet" in user.run("doctor")
    launcher = user.home / ".gemini/th-memory-hook"
    launcher.write_text(launcher.read_text().replace("from th_memory_hooks", "from uninstalled"))
    assert "No module named 'uninstalled'" in problems(user)
    user.run("setup", "gemini", "--yes")
    launcher.chmod(0o644)
    assert "not executable" in problems(user)
    user.run("setup", "gemini", "--yes")
    assert "Nothing is wrong" in user.run("doctor")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
@pytest.mark.parametrize(("script", "fault"), [("exit 1", "exited"), ("read line; echo starting up", "not MCP")])
def test_a_server_that_does_not_answer_is_a_problem(user, script, fault):
    user.run("setup", "cursor", "--yes")
    broken = user.write("broken/th-memory-mcp", f"#!/bin/sh\n{script}\n")
    broken.chmod(0o755)
    config = user.read(".cursor/mcp.json")
    config["mcpServers"]["th-memory"]["command"] = str(broken)
    user.write(".cursor/mcp.json", config)
    assert fault in problems(user)


def test_a_foreign_store_is_named_and_left_alone_even_by_repair(user):
    store = user.write("data/memory.db", "shopping list")
    assert str(store) in problems(user, "--repair")
    assert store.read_text() == "shopping list"


def test_repair_rebuilds_the_search_index(user):
    user.run("remember", "Staging deploys go through the blue cluster")
    store = apsw.Connection(str(user.home / "data/memory.db"))
    store.execute("DELETE FROM postings")
    store.close()
    assert "--repair" in problems(user)
    user.run("doctor", "--repair")
    assert "blue cluster" in user.run("recall", "staging")


@pytest.mark.skipif(os.name == "nt", reason="git is put on the PATH by a link")
def test_a_rule_that_names_a_deleted_file_is_shown_with_its_line(user, monkeypatch):
    monkeypatch.chdir(user.home)
    user.write("AGENTS.md", b"# Rules\n\nFill the database with tools/seed.py\n")
    user.write("tools/seed.py", b"seed")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "AGENTS.md", "tools"], ["commit", "-m", "start"], ["rm", "tools/seed.py"]):
        subprocess.run([*git, *words], cwd=user.home, check=True, capture_output=True)
    user.run("setup", "claude", "--yes")
    assert "not all were checked" in user.run("doctor")
    (user.home / "bin").mkdir(exist_ok=True)
    (user.home / "bin/git").symlink_to(shutil.which("git"))
    told = user.run("doctor")
    assert "AGENTS.md:3: tools/seed.py is gone" in told
    assert "Nothing is wrong" not in told
