"""What the step to schema 3 makes of each release's store, and of what it had sent to a sync target."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from th_memory_core import Memory, hook

RELEASED = Path(__file__).resolve().parent / "released"
SHOP = "example.invalid/shop"
# The same in both stores.
FACT, NEW_VERSION, BLOG, MERGED, KEPT, PORT = 9, 12, 21, 23, 24, 25
# Only in the second.
REPLACED, REPLACEMENT, EXCEPTION = 34, 35, 37

only_the_second = pytest.mark.parametrize("release", ["0.2.0"], indirect=True)


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return RELEASED / request.param


@pytest.fixture
def db(home, release):
    return Path(shutil.copyfile(release / "memory.db", home / "memory.db"))


@pytest.fixture
def sql(db):
    """Before `memory` is first used, this is the store as the release left it."""

    def run(statement, *bindings):
        with closing(apsw.Connection(str(db))) as connection:
            return connection.execute(statement, bindings).fetchall()

    return run


@pytest.fixture
def memory(db):
    with Memory(db) as opened:
        yield opened


@pytest.fixture(params=["store", "export", "target"])
def arrived(request, release, home):
    """The release's data, by each of the ways in which it can come, and a way to find a memory by its id there."""
    path = home / "arrived.db"
    if request.param == "store":
        shutil.copyfile(release / "memory.db", path)
    with Memory(path) as memory:
        if request.param == "export":
            memory.import_file(release / "export.json", apply=True)
        elif request.param == "target":
            if not (release / "sync.zip").exists():
                pytest.skip("this release had no sync")
            shutil.unpack_archive(release / "sync.zip", home / "target")
            memory.sync_init(home / "target", key=(release / "sync-key.txt").read_text(encoding="utf-8"))
        uids = {row["id"]: row["uid"] for row in json.loads((release / "export.json").read_bytes())["memories"]}
        ids = {
            hit.memory.uid: hit.memory.id
            for hit in memory.browse(everywhere=True, include_history=True, limit=100).hits
        }
        yield memory, lambda old_id: memory.show(ids[uids[old_id]])


def set_metadata(sql, memory_id, metadata):
    sql("UPDATE memories SET metadata = ? WHERE id = ?", json.dumps(metadata), memory_id)


def test_one_opening_upgrades_it_and_what_was_firm_stays_firm(memory, sql, release, db):
    rows = json.loads((release / "export.json").read_bytes())["memories"]
    assert memory.health().faults == ()
    assert sql("PRAGMA user_version") == [(3,)]
    assert len(list(db.parent.glob("backups/*before-schema*"))) == 1
    assert sql("SELECT id, tentative, reviewed FROM memories ORDER BY id") == [
        (row["id"], row.get("tentative", False), row["reviewed"]) for row in rows
    ]


def test_an_old_merge_is_undone_and_an_old_version_stays_history(arrived):
    memory, shown = arrived
    assert [[link.kind for link in shown(n).links] for n in (NEW_VERSION, KEPT, PORT)] == [
        ["version"],
        ["merge"],
        [None],
    ]
    assert shown(KEPT).memory.metadata is None
    memory.undo(shown(KEPT).memory.id)
    assert shown(MERGED).memory.status == shown(KEPT).memory.status == "active"
    assert memory.update(shown(NEW_VERSION).memory.id, status="archived").restored == ()


@only_the_second
@pytest.mark.parametrize("take_back", [Memory.undo, Memory.forget, lambda m, n: m.update(n, status="archived")])
def test_an_old_replacement_is_taken_back(arrived, take_back):
    memory, shown = arrived
    assert [link.kind for n in (REPLACEMENT, EXCEPTION) for link in shown(n).links] == ["replacement"] * 2
    take_back(memory, shown(REPLACEMENT).memory.id)
    assert shown(REPLACED).memory.status == "active"


@pytest.mark.parametrize(
    ("before", "after", "learned_by", "kind"),
    [
        ({"learned_by": "reflect", "merged_from": [MERGED]}, None, "reflect", "merge"),
        (
            {"learned_by": "fix", "fix": "1a", "merged_from": [99, MERGED]},
            {"fix": "1a", "merged_from": [99]},
            "fix",
            "merge",
        ),
        (
            {"merged_from": ["wiki", True, None, {"a": [1]}, MERGED]},
            {"merged_from": ["wiki", True, None, {"a": [1]}]},
            None,
            "merge",
        ),
        *(
            (own, own, None, "version")
            for own in (
                {"learned_by": "Malee", "merged_from": "the wiki"},
                {"learned_by": ["reflect"], "merged_from": MERGED},
                {"learned_by": None, "merged_from": {"page": MERGED}},
                {"merged_from": [str(MERGED)]},
                {"merged_from": []},
            )
        ),
    ],
)
def test_only_the_product_s_own_notes_leave_the_metadata(memory, sql, before, after, learned_by, kind):
    set_metadata(sql, KEPT, before)
    shown = memory.show(KEPT)
    assert json.dumps(shown.memory.metadata) == json.dumps(after)
    assert (shown.memory.learned_by, shown.links[0].kind) == (learned_by, kind)
    rows = json.loads(Path(memory.export().path).read_bytes())["memories"]
    assert [row["metadata"] for row in rows if row["id"] == KEPT] == [before]


@pytest.mark.parametrize(
    ("project_id", "stays"),
    [("example.invalid/blog", False), ("example.invalid/old-shop", True), ("older-shop", True), (SHOP, True)],
)
def test_only_conflicts_between_two_projects_are_removed(memory, sql, project_id, stays):
    sql("INSERT INTO former_projects VALUES ('example.invalid/old-shop', 'older-shop')")
    sql("UPDATE memories SET project_id = ?1, owner = 'PROJECT:' || ?1 WHERE id = ?2", project_id, BLOG)
    for ends in ((BLOG, FACT), (PORT, BLOG)):
        sql(
            """INSERT INTO links (source_id, relation, target_id, confidence, created_at)
            VALUES (?, 'contradicts', ?, 0.8, '2026-01-01T00:00:00.000Z')""",
            *ends,
        )
    assert len(memory.show(BLOG).links) == 2 * stays


@pytest.mark.parametrize("reviewed", [False, True])
def test_the_user_is_asked_once_to_review_what_the_old_rules_made_firm(memory, sql, db, reviewed):
    if reviewed:
        sql("UPDATE memories SET reviewed = true")
    memory.stats()
    notices = [hook.start(hook.Session(host="claude", session_id=name, store_path=str(db))).notice for name in "ab"]
    asking = "still applies 2 memories that earlier word rules took"
    assert [asking in (notice or "") for notice in notices] == [not reviewed, False]


@only_the_second
def test_rewriting_rows_that_the_last_release_sent_is_no_edit(release, home):
    shutil.unpack_archive(release / "sync.zip", home / "target")
    with Memory(home / "new.db") as memory:
        memory.sync_init(home / "target", key=(release / "sync-key.txt").read_text(encoding="utf-8"))
        # As the upgrade does, which sets off sync's triggers.
        with closing(apsw.Connection(str(home / "new.db"))) as connection:
            connection.execute("UPDATE memories SET metadata = metadata; UPDATE links SET kind = kind")
        assert memory.sync_status().unsent
        assert memory.sync().sent == 0


def test_a_conversation_that_a_release_only_guessed_does_not_take_a_memory_with_it(memory, sql):
    sql("UPDATE memories SET origin = 'guessed', source = 'explicit' WHERE id = ?", FACT)
    forgotten = memory.forget_conversation("guessed", apply=True)
    assert forgotten.memories == ()
    assert f"in an unknown conversation, #{FACT}" in str(forgotten)
