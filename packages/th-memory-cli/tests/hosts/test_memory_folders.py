"""The notes that hosts keep for themselves, which reach the other hosts."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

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
NOTED = "Never mock the database in integration tests.\n\n**Why:** a mock hid a broken migration."
INDEX = "# Memory\n\n- [No mocks](no-mocks.md) — use a real database\n- The ledger is sharded by month\n"
CODEX = "v1\n\n## User Profile\n\nWorks on a kiosk.\n\n## User preferences\n\n- Keep commit subjects short\n"


@pytest.fixture
def shop(user):
    """Its path becomes part of its notes' path, for which Windows has only 260 characters."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        subprocess.run(["git", "init", "-q", tree := Path(folder, "my.shop").resolve()], check=True)
        yield tree


@pytest.fixture
def memory(user, shop):
    with Memory(user.home / "data/memory.db", directory=shop) as opened:
        yield opened


def slug(path):
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def briefed(user, host, folder):
    store = str(user.home / "data/memory.db")
    context = hook.start(hook.Session(host=host, session_id="new", directory=str(folder), store_path=store)).context
    return set(re.findall(r"(?m)^\[\d+] \(\S+\) (?:#.*? ⏎ )?(?:- )?(.*?)(?: ⏎ .*)? \(from ", context))


def follow(memory, folder, shop):
    return memory.import_host_memory("claude", str(folder), directory=str(shop), apply=True)


def held(memory):
    return sorted(hit.memory.content for hit in memory.browse().hits if hit.memory.status == "active")


def test_each_hosts_notes_reach_the_other_hosts_in_their_project_only(user, shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user.home / "moved"))
    user.write(f"moved/projects/{slug(shop)}/memory/no-mocks.md", NOTE)
    user.write(f"moved/projects/{slug(shop)}/memory/MEMORY.md", INDEX)
    user.write(".gemini/tmp/shop/.project_root", str(shop))
    user.write(".gemini/tmp/shop/memory/MEMORY.md", "- Deploys go out on Tuesdays\n")
    user.write(f".qwen/projects/{slug(shop)}/chats/a.jsonl", json.dumps({"type": "system", "cwd": str(shop)}))
    user.write(
        f".qwen/projects/{slug(shop)}/memory/project/port.md", "---\ndescription: Staging listens on 7300\n---\n"
    )
    user.write(".qwen/memories/MEMORY.md", "- Answer in Thai\n")
    user.write(".codex/memories/memory_summary.md", CODEX)
    user.write("moved/projects/-gone-for-good/memory/MEMORY.md", "- Orders are kept in Mongo\n")
    before = user.files()

    dry_run = user.run("backfill")
    assert "Never mock the database" in dry_run
    assert "--apply" in dry_run
    assert "-gone-for-good" in dry_run.partition("could not read")[2]
    assert briefed(user, "cursor", shop) == set()

    user.run("backfill", "--apply")
    notes = {
        "claude": {"Never mock the database in integration tests.", "The ledger is sharded by month"},
        "gemini": {"Deploys go out on Tuesdays"},
        "qwen": {"Staging listens on 7300", "Answer in Thai"},
        "codex": {"Keep commit subjects short"},
        "cursor": set(),
    }

    for host, own in notes.items():
        assert briefed(user, host, shop) == set().union(*notes.values()) - own
    assert briefed(user, "cursor", user.home / "blog") == {"Answer in Thai", "Keep commit subjects short"}
    assert {folder["imported"] for folder in user.result("backfill", "--apply")["memoryFolders"]} == {0}
    assert user.files() == before


def test_the_memories_follow_the_files_unless_one_cannot_be_read(user, memory, shop):
    note, index = user.write("notes/no-mocks.md", NOTE), user.write("notes/MEMORY.md", INDEX)
    follow(memory, note.parent, shop)
    index.write_text(INDEX.replace("month", "year"), encoding="utf-8")
    note.write_bytes(b"\xff\xff caf\xe9")
    assert "not UTF-8" in str(follow(memory, note.parent, shop))
    assert held(memory) == ["# Memory\n\n\n- The ledger is sharded by year", NOTED]
    note.unlink()
    follow(memory, note.parent, shop)
    assert held(memory) == ["# Memory\n\n\n- The ledger is sharded by year"]


def test_another_machines_notes_are_not_ended_for_being_absent_here(user, memory, shop):
    path = user.write("notes/MEMORY.md", "- Alpha is red\n")
    follow(memory, path.parent, shop)
    with Memory(user.home / "other/memory.db", directory=shop) as other:
        other.import_file(memory.export().path, apply=True)
        path.write_text("- Beta is green\n")
        follow(other, path.parent, shop)
        assert held(other) == ["- Alpha is red", "- Beta is green"]


def test_secrets_private_text_and_what_is_kept_out_stay_out(user, memory, shop, monkeypatch):
    folder = user.write("notes/no-mocks.md", NOTE).parent
    user.write("notes/MEMORY.md", "- The db password is Zx1fake0Kq77Lm\n<private>- Ann\n- earns more</private>\n")
    with monkeypatch.context() as patch:
        patch.setenv("MEMORY_CAPTURE", "off")
        hook.prompt(hook.Session(host="claude", session_id="s1"), "never mock the database")
    memory.exclude_project()
    assert follow(memory, folder, shop).imported == 0
    memory.exclude_project(undo=True)
    assert "Zx1fake" not in str(follow(memory, folder, shop))
    assert held(memory) == ["- The db password is [REDACTED]"]


@pytest.mark.parametrize("consent", [("setup", "claude", "--yes"), ("backfill", "--apply")])
def test_notes_that_are_written_later_reach_the_next_conversation(user, shop, consent):
    user.run(*consent)
    note = user.write(f".claude/projects/{slug(shop)}/memory/port.md", "Staging listens on 7300")
    assert (briefed(user, "codex", shop), briefed(user, "claude", shop)) == ({"Staging listens on 7300"}, set())
    assert briefed(user, "codex", user.home / "blog") == set()
    note.rename(note.with_name("other.md")).write_text("Staging listens on 7400")
    assert briefed(user, "codex", shop) == {"Staging listens on 7400"}

    user.run("import", "--file", str(user.home / ".claude"), "--stop")
    user.run(*consent)
    assert briefed(user, "codex", shop) == set()
    user.run("import", "--file", str(user.home / ".claude"), "--apply")
    assert briefed(user, "codex", shop) == {"Staging listens on 7400"}


def test_backfill_finds_the_project_of_notes_whose_folder_has_two_dashes_for_an_emoji(user, shop):
    subprocess.run(["git", "init", "-q", tree := shop.with_name("🛒shop")], check=True)
    user.write(f".claude/projects/{slug(shop.parent)}---shop/memory/port.md", "Staging listens on 7300")
    assert [folder["imported"] for folder in user.result("backfill", "--apply")["memoryFolders"]] == [1]
    assert briefed(user, "codex", tree) == {"Staging listens on 7300"}


def test_a_host_is_told_its_own_notes_from_another_machine(user, memory, shop):
    note = user.write(f".claude/projects/{slug(shop)}/memory/port.md", "Staging listens on 7300")
    with Memory(user.home / "other/memory.db", directory=shop) as other:
        follow(other, note.parent, shop)
        memory.import_file(other.export().path, apply=True)
    note.unlink()
    assert briefed(user, "claude", shop) == {"Staging listens on 7300"}


def test_a_forgotten_sentence_does_not_return_as_part_of_a_note(user, memory, shop):
    memory.forget(memory.remember("The codename is zanzibar").memory.id)
    path = user.write("notes/MEMORY.md", "- Alpha is red\n- The codename is zanzibar\n")
    follow(memory, path.parent, shop)
    assert held(memory) == ["- Alpha is red"]


def test_a_folder_that_two_projects_have_come_to_share_is_not_read(user, memory, shop):
    user.run("backfill", "--apply")
    note = user.write(f".claude/projects/{slug(shop)}/memory/port.md", "Staging listens on 7300")
    assert briefed(user, "codex", shop) == {"Staging listens on 7300"}
    subprocess.run(["git", "init", "-q", shop.with_name("my-shop")], check=True)
    note.with_name("other.md").write_text("The other project's plan")
    assert briefed(user, "codex", shop) == {"Staging listens on 7300"}
    assert "another project's notes" in memory.health().warnings[0]
