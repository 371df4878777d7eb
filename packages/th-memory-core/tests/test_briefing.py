import json
import re
import time

import pytest

from th_memory_core import Memory, hook


@pytest.fixture
def clock():
    """Hooks read the real clock, so the store must too."""
    return time.time


def load(memory, rows, trusted=True):
    memory.import_export(json=json.dumps(rows), apply=True, trusted=trusted)


def listed(text):
    return [int(found) for found in re.findall(r"(?m)^\[(\d+)\] \(", str(text))]


def left_out(text):
    return sum(map(int, re.findall(r"(?m)^\((\d+) more left out", str(text))))


def many(kind, count, **fields):
    return [
        {"type": kind, "content": f"{kind} {n}: images are resized to {n} px on upload", **fields} for n in range(count)
    ]


def test_the_order_is_pinned_rules_decisions_lessons_facts(memory):
    kinds = ("FACT", "LESSON", "DECISION", "PREFERENCE")
    load(memory, [{"type": "FACT", "content": "The codename is marmot", "importance": 0.8}])
    load(memory, [row for kind in reversed(kinds) for row in many(kind, 1)])
    assert listed(memory.briefing()) == [1, 2, 3, 4, 5]
    assert "left out" not in str(memory.briefing())


@pytest.mark.parametrize("crowd", ["FACT", "CONSTRAINT", "PREFERENCE"])
def test_prohibitions_and_the_reply_language_outlast_any_crowd(memory, crowd):
    for rule in ("Never push to main", "ห้ามลบไฟล์โดยไม่ถาม"):
        memory.remember(rule)
    load(memory, [{"type": "PREFERENCE", "content": "Answer in Thai", "source": "captured"}])
    load(memory, many(crowd, 600, importance=0.7))
    briefing = memory.briefing()
    assert set(listed(briefing)[:3]) == {1, 2, 3}
    assert len(listed(briefing)) + left_out(briefing) == 603


def test_a_projects_conventions_leave_room_for_the_users_own(memory):
    load(memory, [{"type": "PREFERENCE", "content": "Short commit messages", "importance": 0.3}])
    load(memory, many("CONSTRAINT", 300, projectId="shop"))
    assert 1 in listed(memory.briefing(project_id="shop"))


def test_the_latest_rule_gets_in_among_stronger_ones(memory):
    load(memory, many("CONSTRAINT", 300, importance=0.7, createdAt="2025-01-01"))
    load(memory, [{"type": "CONSTRAINT", "content": "Use tabs", "source": "captured"}])
    assert 301 in listed(memory.briefing())


@pytest.mark.parametrize("letter", ["x", "ก", "🚀"])
@pytest.mark.parametrize("limit", [None, 400, 50_000])
def test_a_full_briefing_is_capped_whole_and_counted(memory, db, monkeypatch, letter, limit):
    if limit:
        monkeypatch.setenv("MEMORY_BRIEFING_CHARACTERS", str(limit))
    load(memory, [{"type": "PREFERENCE", "content": f"{n} {letter * (n % 90)} end"} for n in range(300)])
    text = hook.start(hook.Session(host="claude", session_id="s1", store_path=str(db))).context
    guide = text.partition("</memory-reference>\n")[2]
    room = min(
        (limit or 6000) + len(guide) * (limit == 400) - len(text), 8600 - len(text.encode())
    )  # The rest is for naming files.
    assert 0 <= room < 60
    assert text.count(" end\n") == len(listed(text)) == 300 - left_out(text)
    assert text == str(memory.briefing())


def test_only_what_could_be_briefed_takes_a_place_or_is_counted(memory, monkeypatch):
    monkeypatch.setenv("MEMORY_BRIEFING_CHARACTERS", "500")
    load(memory, many("DECISION", 20))
    load(memory, many("LESSON", 600), trusted=False)
    load(memory, many("CONSTRAINT", 600, tentative=True))
    load(memory, many("PREFERENCE", 600, validFrom="2020-01-01", validUntil="2021-01-01"))
    load(memory, many("GOAL", 3, status="archived") + many("FACT", 3, validFrom="2099-01-01"))
    load(memory, many("EPISODE", 3, projectId="other"))
    briefing = memory.briefing()
    assert max(listed(briefing)) <= 20 == len(listed(briefing)) + left_out(briefing)


def test_a_global_value_that_the_project_hides_is_not_counted(memory):
    memory.remember(category="other", key="editor", value="vim")
    memory.remember(category="other", key="editor", value="helix", project_id="shop")
    briefing = memory.briefing(project_id="shop")
    assert (listed(briefing), left_out(briefing)) == ([2], 0)


def test_the_sides_of_a_conflict_stand_together_with_their_dates(memory):
    load(memory, [{"type": "CONSTRAINT", "content": "Squash before merging", "createdAt": "2025-03-01T12:00:00Z"}])
    load(memory, many("DECISION", 200))
    load(memory, [{"type": "FACT", "content": "Merges keep their commits", "createdAt": "2025-06-01T12:00:00Z"}])
    memory.link(1, 202, "contradicts")
    first, second = str(memory.briefing()).splitlines()[2:4]
    assert first.endswith("Squash before merging (stated 2025-03-01) (conflicts with #202)")
    assert second.endswith("Merges keep their commits (stated 2025-06-01) (conflicts with #1)")


@pytest.mark.parametrize(
    ("when", "dated"),
    [
        *((when, True) for when in ("next Monday", "on Friday", "next week", "next month", "yesterday", "in 3 days")),
        *((when, True) for when in ("tomorrow's", "พรุ่งนี้", "วันจันทร์หน้า", "สัปดาห์หน้า", "下周一", "明天")),
        *((when, False) for when in ("every Monday", "on Fridays", "weekly", "on the next page", "ทุกวันจันทร์")),
    ],
)
def test_a_relative_date_is_shown_with_the_day_it_was_said(memory, when, dated):
    load(memory, [{"type": "FACT", "content": f"The demo is {when}", "createdAt": "2025-09-02T12:00:00Z"}])
    for reply in (memory.briefing(), memory.recall("demo"), memory.context("demo")):
        assert (f"{when} (stated 2025-09-02)" in str(reply)) == dated


def test_word_counts_stay_in_the_profile(memory, db):
    hook.prompt(hook.Session(host="claude", session_id="s1", store_path=str(db)), "polish the checkout footer")
    memory.distill()
    assert "footer" in str(memory.profile())
    assert "footer" not in str(memory.briefing())


@pytest.mark.parametrize(
    ("folder", "briefed"), [(".", [3]), ("api", [3, 1]), ("api/routes", [3, 1]), ("web", [3, 2]), ("apiary", [3])]
)
def test_a_rule_for_some_files_is_briefed_in_their_folder_and_a_prohibition_anywhere(db, git, home, folder, briefed):
    start = git(home / "shop", "init") / folder
    start.mkdir(parents=True, exist_ok=True)
    rules = {
        "Validate with zod": "api/**",
        "Use hooks": "web/**/*.tsx",
        "Never edit it": "vendor/",
        "Use CTEs": "*.sql",
    }
    with Memory(db, directory=start) as memory:
        load(memory, [{"type": "CONSTRAINT", "content": rule, "paths": [path]} for rule, path in rules.items()])
        text = hook.start(hook.Session(host="claude", session_id="s1", directory=str(start), store_path=str(db)))
        assert (listed(text.context), left_out(text.context)) == (briefed, 0)
        assert text.context == str(memory.briefing())


def test_tentative_memories_are_labelled_and_come_after_firm_ones(memory):
    load(memory, [{"type": "CONSTRAINT", "content": f"squash commits {n}", "tentative": True} for n in range(10)])
    load(memory, [{"type": "FACT", "content": "The merge queue may squash", "source": "captured", "reviewed": False}])
    for reply in (memory.recall("squash commits"), memory.context("squash commits"), memory.context(), memory.review()):
        assert listed(reply)[0] == 11
        assert str(reply).count("(CONSTRAINT/active) [tentative] squash") == len(listed(reply)) - 1 > 0
    assert listed(memory.recall("squash commits", limit=1)) == listed(memory.briefing()) == [11]
    assert listed(memory.profile()) == [11]


def test_show_prints_where_a_memory_applies(memory):
    fields = {"cues": "deploy", "paths": ["api/", "*.sql"], "blocks": ["git push"], "sourceFile": "AGENTS.md"}
    load(memory, [{"type": "CONSTRAINT", "content": "Ask first", **fields}])
    lines = str(memory.show(1)).splitlines()
    assert {"cues: deploy", "paths: api/, *.sql", "blocks: git push", "source file: AGENTS.md"} <= set(lines)
