"""A store or an export that a release wrote keeps every field. `released/make_data.py` wrote each folder of them."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).resolve().parent / "released"
VERSIONS = sorted(path.parent.name for path in RELEASED.glob("*/memory.db"))
WITH_SYNC, WITH_HOME = (
    [one for one in VERSIONS if (RELEASED / one / name).exists()] for name in ("sync.zip", "home.zip")
)
OLD_HOME = "/tmp/th-memory-user"


@pytest.fixture(params=VERSIONS)
def release(request):
    return RELEASED / request.param


@pytest.fixture
def exported(release):
    """The release's own export of its store, less what describes the act of exporting."""
    document = json.loads((release / "export.json").read_bytes())
    del document["exported_at"], document["version"]
    return document


@pytest.fixture
def old_store(product, release):
    product.db.parent.mkdir()
    shutil.copyfile(release / "memory.db", product.db)
    product.env["MEMORY_PROJECT"] = "example.invalid/shop"
    if release.name in WITH_HOME:
        if os.name == "nt":
            pytest.skip("it follows files by the paths that they had on Linux")
        shutil.unpack_archive(release / "home.zip", product.home)
        # As if the files had always been here.
        for (column,) in product.sql("SELECT name FROM pragma_table_info('followed_files') WHERE type = 'TEXT'"):
            product.sql(f"UPDATE followed_files SET {column} = replace({column}, ?, ?)", (OLD_HOME, str(product.home)))


def changes(old, new, path=""):
    """Say where `new` differs from `old`, other than by having more keys."""
    if isinstance(old, dict) and isinstance(new, dict) and not path.endswith(".metadata"):
        for key in old:
            yield from changes(old[key], new[key], f"{path}.{key}") if key in new else [f"{path}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{path}[{index}]")
    # As JSON, in which `true` is not 1.
    elif json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True):
        yield f"{path}: {old!r} became {new!r}"


def without_the_teams(document):
    """Their memories travel in their files alone."""
    theirs = {row["id"] for row in document["memories"] if row.get("checkout")}
    return document | {
        "memories": [row for row in document["memories"] if row["id"] not in theirs],
        "memoryLinks": [link for link in document["memoryLinks"] if not {link["sourceId"], link["targetId"]} & theirs],
    }


def by_uid(document):
    """An import numbers rows afresh, so put a memory's uid wherever its id stands."""
    uids = {row["id"]: row["uid"] for row in document["memories"]}
    for row in (*document["memories"], *document["preferences"], *document["lessons"]):
        row["id"] = uids[row["id"]]
        if merged := (row.get("metadata") or {}).get("merged_from"):
            row["metadata"]["merged_from"] = [uids[number] for number in merged]
    for link in document["memoryLinks"]:
        link.update(sourceId=uids[link["sourceId"]], targetId=uids[link["targetId"]])
    for row in document["interactions"]["rows"]:
        row.update(id=None, memory_ids=[uids[number] for number in row["memory_ids"]])
    for row in document["interactions"].get("exchanges", ()):
        numbered = {key: [uids[number] for number in row[key]] for key in ("memory_ids", "saved_ids")}
        row.update(numbered, id=None, interaction_id=None)
    return document


@pytest.mark.usefixtures("old_store")
def test_the_store_opens_with_every_field_unchanged(product, exported):
    assert list(changes(exported, product.export("--include-interactions"))) == []
    findings = json.loads(product.run("th-memory", "doctor", "--json").stdout)["result"]
    assert "sound" in findings[0]["text"]
    assert not [one for one in findings if one["level"] == "problem" and "none is set up" not in one["text"]]


def test_the_export_imports_with_every_field_unchanged(product, release, exported):
    product.cli("import", "--file", release / "export.json", "--apply")
    assert list(changes(by_uid(without_the_teams(exported)), by_uid(product.export("--include-interactions")))) == []


@pytest.mark.parametrize("release", WITH_SYNC, indirect=True)
def test_a_new_machine_receives_every_memory_from_the_sync_target(product, release, exported):
    shutil.unpack_archive(release / "sync.zip", target := product.home / "target")
    product.cli("sync", "init", target, "--key-file", release / "sync-key.txt")

    def travelling(document):
        fields = ("uid", "content", "type", "projectId", "tentative", "cues", "paths", "blocks")
        return sorted(json.dumps([row[field] for field in fields]) for row in document["memories"])

    assert travelling(product.export()) == travelling(without_the_teams(exported))


@pytest.mark.usefixtures("old_store")
def test_the_store_still_answers(product):
    assert "ห้ามบันทึกเลขบัตรเครดิตลงในล็อก" in product.server().call("recall", topic="บัตรเครดิต")
    assert "package_manager = pnpm" in product.hook("SessionStart", "next", source="startup")


@pytest.mark.usefixtures("old_store")
def test_what_was_forgotten_is_not_learned_again(product):
    """No export shows the hashes of forgotten text."""
    product.transcript("Remember that the spare key is under the blue flowerpot", "Remember that the van is green")
    product.cli("backfill", "claude", "--apply")
    learned = " ".join(row["content"] for row in product.export()["memories"])
    assert "the van is green" in learned
    assert "flowerpot" not in learned


@pytest.mark.parametrize("release", WITH_HOME, indirect=True)
@pytest.mark.usefixtures("old_store")
class TestWhatNoExportShows:
    def test_past_conversations_are_found_with_their_fixes(self, product):
        found = re.findall(r"(?m)^\[(\d+)\]", product.cli("history", "unsupported lockfile"))
        assert "npm install -g npm@11" in product.cli("show", found[0])
        assert "Refunds are done" in product.cli("history", "--file", "billing.py")

    def test_files_are_still_followed_and_the_team_still_trusted(self, product):
        edits = {
            product.home / ".codex/AGENTS.md": ("ISO format", "Buddhist era"),
            product.project / "AGENTS.md": ("satang", "baht"),
            product.project / ".th-memory/migrations.md": ("an applied", "a merged"),
        }
        for path, (old, new) in edits.items():
            assert old in product.cli("list", "--limit", 100)
            path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
            listed = product.cli("list", "--limit", 100)
            assert (old in listed, new in listed) == (False, True)

    def test_guards_still_stop(self, product):
        for command, is_stopped in (("git push --force", True), ("rm db/migrations/1.sql", True), ("git push", False)):
            call = {"hook_event_name": "PreToolUse", "cwd": str(product.project), "tool_name": "Bash"}
            payload = json.dumps({**call, "tool_input": {"command": command}}).encode()
            assert ("deny" in product.output("th-memory-hook", "claude", stdin=payload)) == is_stopped

    def test_what_memories_name_is_still_watched(self, product):
        assert "script e2e is gone" in product.cli("recall", "e2e before a release")
        (product.project / "tools/seed.py").unlink()
        assert "tools/seed.py is gone" in product.cli("recall", "test data")

    def test_a_dismissed_repeat_stays_dismissed(self, product):
        repeats = [repeat["text"] for repeat in product.result("review")["repeats"]]
        assert repeats == ["always run the linter before you commit"]

    def test_a_private_conversation_stays_private(self, product):
        for session in ("private", "first"):
            product.hook("PostToolUse", session, tool_name="Bash", tool_input={"command": f"make {session}"})
        recent = product.cli("recent")
        assert ("make private" in recent, "make first" in recent) == (False, True)

    def test_sync_takes_up_again_with_the_key_that_it_kept(self, product, release, exported):
        shutil.unpack_archive(release / "sync.zip", target := product.home / "target")
        product.cli("sync", "init", target)
        assert list(changes(exported["memories"], product.export()["memories"])) == []
