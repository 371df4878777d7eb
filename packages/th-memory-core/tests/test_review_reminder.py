import json
import time

import pytest

from th_memory_core import Memory, hook, times


@pytest.fixture
def start(db, home):
    session = hook.Session(host="claude", session_id="s", directory=str(home), store_path=str(db))
    return lambda **how: hook.start(session, **how)


@pytest.fixture
def add_tentative(db):
    def add(text, **fields):
        with Memory(db) as memory:
            rows = [{"type": "FACT", "content": text, "tentative": True, **fields}]
            memory.import_export(json=json.dumps(rows), apply=True, trusted=True)

    return add


def test_the_user_alone_hears_what_waits_here(start, add_tentative, db):
    with Memory(db) as memory:
        memory.remember("Tea is at four")
        memory.remember("Logs rotate weekly")
        add_tentative("The blog uses Jekyll", scope="PROJECT", projectId="acme/blog")
        assert "review" not in start().notice
        memory.link(2, 1, "contradicts")
    add_tentative("Builds use yarn")
    assert start(notify=False).notice == ""
    reply = start()
    assert "1 conflict and 1 tentative memory for you to look at: run `th-memory review`" in reply.notice
    assert "review" not in reply.context
    assert start().notice == ""


@pytest.mark.parametrize(("days_ago", "is_told"), [(6.9, False), (7.1, True), (-1, False), (-400, True)])
def test_it_comes_again_after_a_week_or_a_wrong_clock(start, add_tentative, sql, days_ago, is_told):
    add_tentative("Builds use yarn")
    assert "review" in start().notice
    told_at = times.stamp(time.time() - days_ago * times.DAY_S)
    sql("UPDATE options SET value = ? WHERE name = 'review_reminder_at'", (told_at,))
    assert ("review" in start().notice) == is_told
