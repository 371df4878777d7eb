import random
from contextlib import suppress

import pytest

from th_memory_core import Memory, PastEvent, StoreError, hook, times


@pytest.fixture
def stocked(memory):
    memory.remember("Deploys go through the blue cluster")
    memory.remember("ทีมเราใช้ฐานข้อมูลทดสอบแยกจากของจริง")
    memory.close()
    return memory


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM postings",
        "DELETE FROM terms",
        "DELETE FROM postings WHERE term = 'cluster'",
        "DELETE FROM search_entries WHERE id = 1",
        "UPDATE search_state SET memories = 0",
    ],
)
def test_doctor_finds_a_wrong_index_and_repairs_it(stocked, sql, harm):
    sql(harm)
    (fault,) = stocked.health().faults
    assert "doctor --repair" in fault
    assert stocked.health(repair=True).faults == ()
    assert [hit.memory.id for hit in stocked.recall("cluster").hits] == [1]


def test_a_repair_leaves_no_exchange_for_the_next_search_to_index(memory, sql, clock):
    said = PastEvent(host="claude", session_id="s", at=times.stamp(clock()), text="fix the footer")
    memory.backfill([said], apply=True)
    memory.health(repair=True)
    assert sql("SELECT indexed FROM exchanges") == [(1,)]


def test_an_index_without_its_state_is_rebuilt_on_opening(stocked, sql):
    sql("DELETE FROM search_state")
    assert stocked.recall("ฐานข้อมูล").hits


def test_doctor_finds_any_ruined_page_and_does_not_repair_over_it(stocked, db, sql):
    pages = [page for (page,) in sql("SELECT rootpage FROM sqlite_schema WHERE rootpage UNION VALUES (1)")]
    sound = db.read_bytes()
    for page in pages:
        start, end = max((page - 1) * 4096, 100), page * 4096
        damaged = sound[:start] + random.Random(page).randbytes(end - start) + sound[end:]
        db.write_bytes(damaged)
        (fault,) = stocked.health(repair=True).faults
        stocked.close()
        assert str(db) in fault
        assert "th-memory restore" in fault
        assert db.read_bytes() == damaged


@pytest.mark.hook_problems
def test_once_damage_is_known_nothing_writes_until_a_restore(stocked, db, sql):
    backup = stocked.backup().path
    stocked.close()
    ((page,),) = sql("SELECT rootpage FROM sqlite_schema WHERE name = 'tallies'")
    sound = db.read_bytes()
    damaged = sound[: (page - 1) * 4096] + b"\xff" * 4096 + sound[page * 4096 :]
    db.write_bytes(damaged)
    assert stocked.health().faults
    stocked.close()

    with pytest.raises(StoreError, match="th-memory restore"):
        stocked.remember("Logs rotate weekly")
    with suppress(StoreError):
        hook.prompt(hook.Session(host="claude", session_id="s1", store_path=str(db)), "add a footer")
    assert stocked.recall("cluster").hits
    stocked.close()
    assert db.read_bytes() == damaged

    stocked.restore(backup)
    assert stocked.remember("Logs rotate weekly")


@pytest.mark.parametrize("harm", ["DROP TABLE links", "UPDATE memories SET content = CAST(x'97' AS TEXT)"])
def test_doctor_finds_damage_that_sqlite_does_not_look_for(stocked, sql, harm):
    sql(harm)
    assert "th-memory restore" in stocked.health().faults[0]


def test_a_file_of_one_byte_is_not_taken_for_an_empty_store(db):
    db.parent.mkdir()
    db.write_bytes(b"\n")
    with pytest.raises(StoreError, match="left as it is"):
        Memory(db).remember("Logs rotate weekly")
    assert db.read_bytes() == b"\n"


@pytest.mark.parametrize("event", ["{", "[]", '{"kind": "prompt", "content": "x"}', '{"at": 5, "kind": "prompt"}'])
def test_a_broken_spool_file_does_not_stop_writes(stocked, db, event):
    folder = db.parent / "spool" / db.name
    folder.mkdir(parents=True)
    (folder / "1-1.json").write_text(event)
    assert stocked.remember("Logs rotate weekly")
    assert list(folder.iterdir()) == []
