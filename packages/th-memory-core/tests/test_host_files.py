"""Where the hosts keep their rule files and their agents' notes."""

import json
import os
import re
import subprocess

import pytest

from th_memory_core.files.host_files import notes_folders, personal_rules, project_rules
from th_memory_core.hosts import HOSTS


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def repository(path):
    subprocess.run(["git", "init", "-q", path], check=True)
    return path


def notes(host, top):
    return notes_folders(HOSTS[host], top and str(top))


def of_project(home, host, top):
    name = re.sub(r"[^A-Za-z0-9]", "-", os.path.normcase(top) if host == "qwen" else str(top))
    return str(home / f".{host}/projects/{name}/memory"), False


def test_the_users_rules_move_with_the_hosts_folder(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/moved")
    assert personal_rules(HOSTS["claude"]) == [str(home / "moved/CLAUDE.md"), str(home / "moved/rules")]
    assert personal_rules(HOSTS["opencode"]) == [str(home / ".config/opencode/AGENTS.md")]
    assert personal_rules(HOSTS["cursor"]) == []


def test_a_projects_rules_are_those_of_any_host_that_it_has(home):
    for name in ("AGENTS.md", ".cursorrules", ".claude/rules/a.md", "README.md", "api/CLAUDE.md", "GEMINI.md/a"):
        write(home / "shop" / name)
    assert project_rules(str(home / "shop")) == [".claude/rules", ".cursorrules", "AGENTS.md"]


def test_without_a_project_there_are_only_the_notes_that_hold_everywhere(home):
    found = [folder for host in HOSTS for folder in notes(host, None)]
    assert found == [(str(home / ".codex/memories"), True), (str(home / ".qwen/memories"), True)]


@pytest.mark.skipif(os.name == "nt", reason="under Wine, git names the worktree by its Unix path")
def test_claudes_worktrees_share_their_notes_and_qwens_do_not(home):
    shop, tree = repository(home / "my.shop"), home / "ทดลอง"
    git = ["git", "-C", shop, "-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", tree], check=True)
    assert notes("claude", tree) == notes("claude", shop / "api") == [of_project(home, "claude", shop)]
    assert notes("qwen", tree)[1] == of_project(home, "qwen", tree)

    write(home / "download/.git", (tree / ".git").read_text(encoding="utf-8"))
    assert notes("claude", home / "download") == [of_project(home, "claude", home / "download")]


@pytest.mark.skipif(os.name == "nt", reason="the name depends on the drive")
def test_claude_counts_in_utf16_and_cuts_a_long_name():
    [(folder, _)] = notes("claude", f"/nowhere/😀/{'y' * 200}")
    assert folder.split("/")[-2] == f"-nowhere----{'y' * 188}-wfcm6s"


@pytest.mark.parametrize("host", ["claude", "qwen"])
@pytest.mark.parametrize(("one", "other"), [("商店", "博客"), ("shop-api", "shop/api")])
def test_notes_that_a_host_mixes_with_another_projects_belong_to_neither(home, host, one, other):
    own = of_project(home, host, repository(home / one))
    os.makedirs(own[0])
    (repository(home / "shop") / "api").mkdir()
    assert own in notes(host, home / one)
    repository(home / other)
    assert own not in notes(host, home / one) + notes(host, home / other)


def test_only_the_user_can_move_the_notes(home, monkeypatch):
    shop = repository(home / "shop")
    write(shop / ".claude/settings.json", json.dumps({"autoMemoryDirectory": "~/diary"}))
    assert notes("claude", shop) == [of_project(home, "claude", shop)]
    for useless in ('{"autoMemoryDirectory": "notes"}', '{"autoMemoryDirectory": "~/"}', '{"autoMemoryDirectory'):
        write(home / ".claude/settings.json", useless)
        assert notes("claude", shop) == [of_project(home, "claude", shop)]
    write(home / ".claude/settings.json", json.dumps({"autoMemoryDirectory": "~/notes"}))
    assert notes("claude", shop) == [(str(home / "notes"), True)]
    write(shop / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": "~/diary"}))
    assert notes("claude", shop) == []

    monkeypatch.setenv("QWEN_RUNTIME_DIR", "~/state")
    assert notes("qwen", shop)[0] == (str(home / "state/memories"), True)
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(shop / "state"))  # As its `.env` could.
    assert notes("qwen", shop) == []


def test_geminis_registry_tells_projects_of_one_name_apart(home):
    first, second = repository(home / "a/shop"), repository(home / "b/shop")
    own = [(str(home / ".gemini/tmp/shop-1/memory"), False)]
    write(home / ".gemini/tmp/shop/.project_root", str(first))
    assert notes("gemini", second) == []
    write(home / ".gemini/tmp/shop-1/.project_root", str(second))
    assert notes("gemini", second) == own
    for name, folders in (("shop-1", own), ("shop", []), ("../../diary", [])):
        write(home / ".gemini/projects.json", json.dumps({"projects": {str(first): "shop", str(second): name}}))
        assert notes("gemini", second) == folders
    assert notes("gemini", first / "api") == []
