"""Moving in from the Node version. The two fixtures hold the same invented store, as an export and as a database."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from th_memory_core import InvalidInputError, Memory, hook

FIXTURES = Path(__file__).parent / "fixtures"
CURRENT = {
    ("GLOBAL", "[coding_pref] package_manager = pnpm"),
    ("GLOBAL", "[language] reply_language = ตอบเป็นภาษาไทย แต่เขียนคอมเมนต์ในโค้ดเป็นภาษาอังกฤษ"),
    ("GLOBAL", "[work_style] commit_size = Small commits, one topic each"),
    ("GLOBAL", "Situation: Adding a column to the orders table"),
    ("GLOBAL", "Situation: ตั้งค่าฐานข้อมูลสำหรับทดสอบ"),
    ("PROJECT", "Background jobs run on Dramatiq with RabbitMQ"),
    ("USER", "มาลีชอบให้อธิบายโค้ดทีละขั้นพร้อมตัวอย่างสั้น ๆ"),
    ("SESSION", "Finish the invoice PDF endpoint before the demo"),
    ("GLOBAL", "รัน Alembic ก่อน deploy ทุกครั้ง"),
    ("GLOBAL", "ต้องรัน Alembic ก่อน deploy ทุกครั้งเสมอ"),
    ("GLOBAL", "Consolidated: รัน Alembic ก่อน deploy ทุกครั้ง"),
    ("GLOBAL", "Money amounts are stored as integer satang, never as floats"),
}


@pytest.fixture(autouse=True)
def _soon_after_the_fixtures(clock):
    clock.set("2026-10-24")


@pytest.fixture
def old(home):
    (home / "node").mkdir()
    return Path(shutil.copyfile(FIXTURES / "node-store.db", home / "node" / "memory.db"))


@pytest.fixture(params=["export", "database"])
def source(request, old):
    return old if request.param == "database" else FIXTURES / "node-export.json"


def change(path, statements):
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute(statements).fetchall()


def current(memory, **how):
    found = [hit.memory for hit in memory.browse(everywhere=True, **how).hits]
    return sorted((record.scope, record.content.partition(" | ")[0]) for record in found)


def test_both_routes_give_the_same_memories_and_say_what_stayed_behind(memory, source, files_holding):
    report = memory.import_file(source, apply=True)

    assert current(memory) == sorted(CURRENT)
    assert (report.invalid, report.invalid_links, report.profile_sections, report.interactions) == (0, 0, 2, 4)
    for told in ("row 9: it was forgotten", "row 1 is an outdated copy", "lantern-api"):
        assert told in str(report)
    assert files_holding("fake-sample-1234") == files_holding("blue sticky note") == []
    assert [hit.memory.user_id for hit in memory.browse(everywhere=True).hits if not hit.memory.trusted] == ["malee"]


@pytest.mark.parametrize(
    ("day", "runner"), [("2026-09-20", "cron"), ("2026-10-01", "Celery"), ("2026-10-20", "Dramatiq")]
)
def test_chains_come_with_their_dates(memory, source, day, runner):
    memory.import_file(source, apply=True)
    (hit,) = memory.browse(type="DECISION", project_id="lantern-api", as_of=day).hits
    assert runner in hit.memory.content
    assert len(memory.show(hit.memory.id).versions) == 3


def test_a_derived_memory_still_goes_with_its_member(memory, source):
    memory.import_file(source, apply=True)
    member = memory.browse(type="PROCEDURE").hits[0].memory
    assert len(memory.forget(member.id).memories) == 2


def test_importing_again_by_either_route_adds_nothing(memory, source, old):
    memory.import_file(source, apply=True)
    for again in (old, FIXTURES / "node-export.json"):
        report = memory.import_file(again, apply=True)
        assert (report.imported, report.links, report.interactions) == (0, 0, 0)
    assert current(memory) == sorted(CURRENT)


def test_a_preference_stated_here_since_wins(memory, source):
    memory.remember(category="coding_pref", key="package_manager", value="bun")
    memory.import_file(source, apply=True)
    assert [text for _, text in current(memory) if "package_manager" in text] == ["[coding_pref] package_manager = bun"]


def test_what_was_forgotten_comes_back_by_no_way(memory, old, files_holding):
    change(
        old,
        """DELETE FROM preferences WHERE key = 'package_manager'; DELETE FROM lessons WHERE id = 1;
        UPDATE memories SET status = 'deleted' WHERE id = 11;
        INSERT INTO interactions (ts, kind, content) VALUES
            ('2026-10-22T03:00:00.000Z', 'prompt', 'Remember that the office door code is on the blue sticky note')""",
    )
    assert memory.import_file(old, apply=True).forgotten == 5
    memory.distill()
    for text in ("= yarn", "orders table", "ทุกครั้งเสมอ", "blue sticky note"):
        assert files_holding(text) == []

    prompt = {
        "ts": "2026-10-22",
        "kind": "prompt",
        "content": "Remember that the office door code is on the blue sticky note",
    }
    memory.import_export(json=json.dumps({"interactions": [prompt]}), apply=True, trusted=True)
    memory.distill()
    assert not any("sticky" in text for _, text in current(memory))


def test_a_memory_merged_with_its_twin_survives(memory, old):
    change(old, "UPDATE memories SET content = 'Background jobs run on cron', created_at = '2026-09-01' WHERE id = 5")
    change(old, "UPDATE memories SET updated_at = created_at WHERE id = 5")
    memory.import_file(old, apply=True)
    assert ("PROJECT", "Background jobs run on cron") in current(memory)


def test_a_merge_of_the_node_version_can_be_undone(memory, old):
    change(old, """UPDATE memories SET metadata = '{"merged_from": [4]}' WHERE id = 5""")
    memory.import_file(old, apply=True)
    shown = [memory.show(hit.memory.id) for hit in memory.browse(everywhere=True).hits]
    (kept,) = [found.memory for found in shown if "merge" in [link.kind for link in found.links]]
    assert kept.metadata is None
    undone = memory.undo(kept.id)
    assert (undone.memory.status, len(undone.restored)) == ("active", 1)


def test_the_database_is_only_read_rows_still_in_its_log_included(memory, old):
    before = old.read_bytes()
    memory.import_file(old)
    assert (old.read_bytes(), list(old.parent.iterdir())) == (before, [old])

    with closing(apsw.Connection(str(old))) as running:
        running.execute("PRAGMA journal_mode = WAL").fetchall()
        running.execute("INSERT INTO lessons VALUES (9, 'late', CAST(x'f09f' AS TEXT), 'row', '2026-10-23')")
        memory.import_file(old, apply=True)
    assert ("GLOBAL", "Situation: late") in current(memory)


@pytest.mark.parametrize(("dropped", "expected"), [("", 5), ("preferences lessons profile", 0)])
def test_older_layouts_are_read(memory, old, dropped, expected):
    tables = ["relations", "entities", "memory_links", "memories", "users", "schema_meta", *dropped.split()]
    change(old, "".join(f"DROP TABLE {table};" for table in tables))
    report = memory.import_file(old, apply=True)
    assert (report.imported, report.interactions) == (expected, 4)


def test_other_databases_are_refused(memory, old, home):
    change(home / "foreign.db", "CREATE TABLE notes (text)")
    (home / "cut.db").write_bytes(old.read_bytes()[:6000])
    with Memory(home / "ours.db") as ours:
        ours.stats()
    for name, cause in (("foreign.db", "another program"), ("cut.db", "cannot read"), ("ours.db", "restore")):
        with pytest.raises(InvalidInputError, match=cause):
            memory.import_file(home / name, apply=True)


def test_a_store_pointed_at_the_old_file_is_filled_once(old, clock):
    before = old.read_bytes()
    with Memory(old, clock=clock) as first:
        assert current(first) == sorted(CURRENT)
        assert "unmasked copy" in " ".join(first.take_notices())
        first.forget_project("lantern-api", apply=True)
    with Memory(old, clock=clock) as second:
        assert {scope for scope, _ in current(second)} == {"GLOBAL", "USER"}
        assert second.take_notices() == []
    assert old.read_bytes() == before


def test_the_old_name_still_finds_the_memories_once_the_old_file_is_deleted(old, clock):
    with Memory(old, clock=clock) as memory:
        memory.stats()
    old.unlink()
    with Memory(old, clock=clock) as memory:
        assert current(memory) == sorted(CURRENT)


def test_it_is_filled_even_if_a_hook_came_first(old, clock):
    hook.prompt(hook.Session(host="claude", session_id="s", directory=None, store_path=str(old)), "Hello")
    with Memory(old, clock=clock) as memory:
        assert current(memory) == sorted(CURRENT)
        assert len(memory.history("Hello").hits) == 1


def test_an_old_project_name_can_be_joined_to_a_repository(memory, old):
    memory.import_file(old, apply=True)
    joined = {"formerProjects": [{"projectId": "example.com/team/lantern-api", "formerId": "lantern-api"}]}
    assert "1 former project id(s)" in str(memory.import_export(json=json.dumps(joined), apply=True, trusted=True))
    assert "Dramatiq" in str(memory.recall("background jobs", project_id="example.com/team/lantern-api"))
