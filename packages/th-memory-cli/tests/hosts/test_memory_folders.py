"""The notes that hosts keep for themselves, read by `backfill`."""

import json
import re
import subprocess

import pytest

from th_memory_core import Memory, hook

NOTE = """---
name: no-mocks
description: Integration tests use a real database
metadata:
  type: feedback
  originSessionId: s1
---

Never mock the database in integration tests.

**Why:** a mock hid a broken migration.
"""
NOTED = "Never mock the database in integration tests. Why: a mock hid a broken migration."
INDEX = "# Memory\n\n- [No mocks](no-mocks.md) — use a real database\n- The ledger is sharded by month\n"
CODEX = "v1\n\n## User Profile\n\nWorks on a kiosk.\n\n## User preferences\n\n- Keep commit subjects short\n"


@pytest.fixture
def shop(user):
    subprocess.run(["git", "init", "-q", user.home / "my.shop"], check=True)
    return user.home / "my.shop"


@pytest.fixture
def memory(user, shop):
    with Memory(user.home / "data/memory.db", directory=shop) as opened:
        yield opened


def slug(path):
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def briefing(user, host, folder):
    session = hook.Session(
        host=host, session_id="new", directory=str(folder), store_path=str(user.home / "data/memory.db")
    )
    return hook.briefing(session).context


def follow(memory, folder, shop):
    files = [str(path) for path in sorted(folder.glob("*.md"))]
    return memory.import_host_memory("claude", str(folder), files, directory=str(shop), apply=True)


def held(memory):
    return sorted(hit.memory.content for hit in memory.browse().hits if hit.memory.status == "active")


def test_each_hosts_notes_reach_the_other_hosts_in_their_project_only(user, shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user.home / "moved"))
    user.write(f"moved/projects/{slug(shop)}/memory/no-mocks.md", NOTE)
    user.write(f"moved/projects/{slug(shop)}/memory/MEMORY.md", INDEX)
    user.write(".gemini/tmp/shop/.project_root", str(shop))
    user.write(".gemini/tmp/shop/memory/MEMORY.md", "- Deploys go out on Tuesdays\n")
    user.write(".qwen/projects/p/chats/a.jsonl", json.dumps({"type": "system", "cwd": str(shop)}))
    user.write(".qwen/projects/p/memory/project/port.md", "---\ndescription: Staging listens on 7300\n---\n")
    user.write(".qwen/memories/MEMORY.md", "- Answer in Thai\n")
    user.write(".codex/memories/memory_summary.md", CODEX)
    user.write("moved/projects/-gone-for-good/memory/MEMORY.md", "- Orders are kept in Mongo\n")
    before = user.files()

    dry_run = user.run("backfill")
    assert NOTED in dry_run
    assert "--apply" in dry_run
    assert "-gone-for-good" in dry_run.partition("could not read")[2]
    assert briefing(user, "cursor", shop) == ""

    user.run("backfill", "--apply")
    notes = {
        "claude": {NOTED, "The ledger is sharded by month"},
        "gemini": {"Deploys go out on Tuesdays"},
        "qwen": {"Staging listens on 7300", "Answer in Thai"},
        "codex": {"Keep commit subjects short"},
        "cursor": set(),
    }

    def briefed(host, folder):
        return set(re.findall(r"(?m)^\[\d+] \(\S+\) (.*)", briefing(user, host, folder)))

    for host, own in notes.items():
        assert briefed(host, shop) == set().union(*notes.values()) - own
    assert briefed("cursor", user.home / "blog") == {"Answer in Thai", "Keep commit subjects short"}
    assert {folder["imported"] for folder in user.result("backfill", "--apply")["memoryFolders"]} == {0}
    assert user.files() == before


def test_the_memories_follow_the_files_unless_one_cannot_be_read(user, memory, shop):
    note, index = user.write("notes/no-mocks.md", NOTE), user.write("notes/MEMORY.md", INDEX)
    follow(memory, note.parent, shop)
    index.write_text(INDEX.replace("month", "year"), encoding="utf-8")
    note.write_bytes(b"\xff\xff caf\xe9")
    assert "not UTF-8" in str(follow(memory, note.parent, shop))
    assert held(memory) == [NOTED, "The ledger is sharded by year"]
    note.unlink()
    follow(memory, note.parent, shop)
    assert held(memory) == ["The ledger is sharded by year"]


def test_it_does_not_undo_what_the_user_did_to_them(user, memory, shop):
    path = user.write("notes/MEMORY.md", "- Alpha is red\n- Beta is green\n- Gamma is blue\n- Delta is grey\n")
    follow(memory, path.parent, shop)
    memory.forget(1)
    memory.update(2, content="Beta is teal")
    memory.update(3, content="Gamma is navy", supersede=False)
    memory.update(4, status="archived")
    follow(memory, path.parent, shop)
    assert held(memory) == ["Beta is teal", "Gamma is navy"]


def test_another_machines_notes_are_not_ended_for_being_absent_here(user, memory, shop):
    path = user.write("notes/MEMORY.md", "- Alpha is red\n")
    follow(memory, path.parent, shop)
    with Memory(user.home / "other/memory.db", directory=shop) as other:
        other.import_file(memory.export().path, apply=True)
        path.write_text("- Beta is green\n")
        follow(other, path.parent, shop)
        assert held(other) == ["Alpha is red", "Beta is green"]


def test_secrets_private_text_and_what_is_kept_out_stay_out(user, memory, shop, monkeypatch):
    folder = user.write("notes/no-mocks.md", NOTE).parent
    user.write("notes/MEMORY.md", "- The db password is Zx1fake0Kq77Lm\n- <private>Ann\n- earns more</private>\n")
    with monkeypatch.context() as patch:
        patch.setenv("MEMORY_CAPTURE", "off")
        hook.prompt(hook.Session(host="claude", session_id="s1"), "never mock the database")
    memory.exclude_project()
    assert follow(memory, folder, shop).imported == 0
    memory.exclude_project(undo=True)
    assert "Zx1fake" not in str(follow(memory, folder, shop))
    assert held(memory) == ["The db password is [REDACTED]"]


def test_a_long_note_is_cut_between_statements_or_gives_way_to_its_description(user, memory, shop):
    essay = "It goes on. " * 60
    folder = user.write("notes/a.md", f"{NOTE}\n{essay}\n").parent
    user.write("notes/b.md", f"---\ndescription: The importer is slow\ntype: project\n---\n{essay}\n")
    follow(memory, folder, shop)
    assert {(hit.memory.type, hit.memory.content) for hit in memory.browse().hits} == {
        ("CONSTRAINT", NOTED),
        ("FACT", "The importer is slow"),
    }


def test_a_note_is_not_taken_for_an_outdated_rule_file(user, memory, shop):
    user.write("notes/no-mocks.md", NOTE)
    follow(memory, user.home / "notes", shop)
    assert held(memory) == [NOTED]
    assert [warning for warning in memory.health().warnings if "no longer says" in warning] == []
