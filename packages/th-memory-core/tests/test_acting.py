"""Acting on memories as a screen showed them, and taking that back."""

from pathlib import Path

import pytest

from th_memory_core import ChangedError, InvalidInputError, Memory, NotFoundError, PastEvent

MEANWHILE = {
    "reworded": lambda other, old, new: other.update(old.id, content="Staging listens on port 1", supersede=False),
    "given a new version": lambda other, old, new: other.update(old.id, content="Staging listens on port 1"),
    "archived": lambda other, old, new: other.update(old.id, status="archived"),
    "merged": lambda other, old, new: other.merge(new.id, old.id),
    "linked": lambda other, old, new: other.link(old.id, new.id, "related_to"),
    "forgotten": lambda other, old, new: other.forget(old.id),
}


def conflict(memory):
    for port in (8080, 9090):
        memory.remember(f"The staging server listens on port {port}")
    (pair,) = memory.review().conflicts
    return pair


def capture(memory, *prompts):
    where = {"host": "claude", "session_id": "talk", "directory": str(Path.home())}
    memory.backfill([PastEvent(**where, at="2026-01-01T12:00:01Z", text=text) for text in prompts], apply=True)


def revisions(*records):
    return [record.revision for record in records]


def state(memory):
    """All that holds, with its links but for those by which `forget` finds an undone edit."""
    found = [memory.show(hit.memory.id) for hit in memory.browse(everywhere=True).hits]
    return [
        (detail.memory.replace(updated_at=""), {link for link in detail.links if link.relation != "derived_from"})
        for detail in found
    ]


@pytest.mark.parametrize("change", MEANWHILE)
def test_nothing_is_done_to_a_memory_that_changed_since_it_was_shown(memory, db, clock, sql, change):
    old, new = conflict(memory)
    with Memory(db, clock=clock) as other:
        MEANWHILE[change](other, old, new)
    before = sql("SELECT * FROM memories; SELECT * FROM links")
    for action in ("keep", "archive", "restore", "pin", "unpin", "prefer", "merge", "keep_both"):
        with pytest.raises(ChangedError, match="meanwhile"):
            memory.act(action, revisions(new, old))
    with pytest.raises(ChangedError):
        memory.act("edit", revisions(old), fields={"content": "Staging is gone"})
    with pytest.raises(ChangedError):
        memory.forget_many([old.id], seen=revisions(old))
    assert sql("SELECT * FROM memories; SELECT * FROM links") == before


def test_being_used_is_no_change(memory):
    record = memory.remember("Logs rotate weekly").memory
    memory.recall("logs")
    assert memory.show(record.id).memory.use_count == 1
    memory.act("archive", revisions(record))
    assert memory.browse().hits == ()


@pytest.mark.parametrize(
    ("action", "count", "fields"),
    [
        *((action, 2, None) for action in ("keep", "archive", "pin", "prefer", "merge", "keep_both")),
        ("edit", 1, {"content": "Staging has moved to a socket", "cues": "port"}),
        ("edit", 1, {"content": "Staging has moved to a socket", "supersede": False}),
        ("edit", 1, {"type": "DECISION", "project_id": "shop"}),
        ("add", 0, {"category": "coding_pref", "key": "indent", "value": "spaces"}),
        ("add", 0, {"content": "Staging has no port", "replaces": [2]}),
    ],
)
def test_every_action_can_be_undone_once(memory, action, count, fields):
    memory.remember(category="coding_pref", key="indent", value="tabs")
    pair = conflict(memory)
    memory.link(pair[1].id, 1, "depends_on")
    before = state(memory)
    change = memory.act(action, revisions(*pair[:count]), fields=fields)
    assert state(memory) != before
    memory.revert(change.id)
    assert state(memory) == before
    assert [hit.memory.id for hit in memory.recall("8080").hits] == [pair[0].id]
    assert memory.health().faults == ()
    with pytest.raises(ChangedError):
        memory.revert(change.id)


def test_an_undo_never_overwrites_what_came_after(memory, clock):
    record = memory.remember(category="coding_pref", key="indent", value="tabs").memory
    clock.advance(2)
    change = memory.act("edit", revisions(record), fields={"valid_until": "2026-01-02T12:00Z"})
    memory.remember(category="coding_pref", key="indent", value="spaces")
    with pytest.raises(ChangedError, match="another value"):
        memory.revert(change.id)
    assert [hit.memory.content for hit in memory.browse().hits] == ["[coding_pref] indent = spaces"]
    with pytest.raises(NotFoundError):
        memory.revert(change.id + 1)


def test_a_refused_action_leaves_the_next_one_working(memory):
    record = memory.remember(category="coding_pref", key="indent", value="tabs").memory
    for action, seen, fields, reason in (
        ("edit", revisions(record), {"type": "FACT"}, "has a key"),
        ("edit", revisions(record), {"colour": "red"}, "unknown argument"),
        ("merge", revisions(record), None, "must have 2"),
        ("keep", ["one"], None, "revision"),
    ):
        with pytest.raises(InvalidInputError, match=reason):
            memory.act(action, seen, fields=fields)
    written = memory.act("edit", revisions(record), fields={"content": "Indent = spaces"}).written
    assert written.memory.content == "[coding_pref] indent = spaces"


def test_review_counts_all_and_says_what_a_captured_change_replaced(memory, clock):
    old = memory.remember("Always use npm").memory
    clock.advance(1)
    capture(memory, "From now on use pnpm instead of npm", "Remember that invoices go out on Mondays")
    review = memory.review(limit=1)
    assert (len(review.captured), review.captured_count, review.conflict_count) == (1, 2, 0)
    review = memory.review()
    assert [[record.id for record in found] for found in review.replaced.values()] == [[old.id]]
    change = memory.act("archive", revisions(*review.captured))
    assert [record.id for record in change.restored] == [old.id]
    assert memory.review().captured_count == 0


def test_keeping_both_sides_takes_them_off_the_list(memory, clock):
    clock.advance(1)
    capture(memory, *(f"Remember that the staging server listens on port {port}" for port in (8080, 9090)))
    (pair,) = memory.review().conflicts
    memory.act("keep_both", revisions(*pair))
    assert str(memory.review()) == "nothing to review"


def test_sharing_is_undone_and_a_teams_side_of_a_conflict_can_be_kept(db, clock, git, home):
    shop = git(home / "shop", "init")
    with Memory(db, clock=clock, directory=shop) as memory:
        record = memory.remember("The staging server listens on port 8080").memory
        memory.revert(memory.act("share", revisions(record)).id)
        assert list((shop / ".th-memory").iterdir()) == []
        memory.update(record.id, status="archived")
        (shop / ".th-memory/port.md").write_text(record.content)
        (shared,) = memory.trust().memories
        own = memory.remember("The staging server listens on port 9090").memory
        memory.act("prefer", revisions(shared, own))
        assert [hit.memory for hit in memory.browse().hits] == [shared]


def test_an_undo_reaches_a_machine_that_had_received_the_action(memory, home, clock):
    older, newer = conflict(memory)
    memory.sync_init(home / "mirrored")
    with Memory(home / "other" / "memory.db", clock=clock) as other:
        other.sync_init(home / "mirrored", key=memory.sync_key())

        def arrived():
            memory.sync()
            other.sync()
            return sorted(hit.memory.content for hit in other.browse().hits), other.review().conflict_count

        before = arrived()
        for action, ids, fields in (
            ("prefer", (older.id, newer.id), None),
            ("edit", (older.id,), {"content": "No staging"}),
        ):
            change = memory.act(action, revisions(*(memory.show(found).memory for found in ids)), fields=fields)
            assert arrived() != before
            memory.revert(change.id)
            assert arrived() == before == ([older.content, newer.content], 1)


def test_the_index_after_decisions_is_the_one_that_a_rebuild_gives(memory, clock, sql):
    clock.advance(1)
    capture(memory, "Don't add comments to the tests", "Remember that invoices go out on Mondays")
    memory.revert(memory.act("keep", revisions(*memory.review().captured)).id)
    memory.act("pin", revisions(*memory.review().captured))
    memory.update(2, type="CONSTRAINT")
    index = "SELECT * FROM terms ORDER BY term"
    edited = sql(index)
    assert dict(edited)["@pinned"] == 2
    sql("UPDATE search_state SET version = 0")
    memory.close()
    memory.browse()
    assert sql(index) == edited
