import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from th_memory_core import Memory, PastEvent, times
from th_memory_core.distill import proposals
from th_memory_core.startup.opening import open_store


@pytest.fixture
def typed(memory, clock):
    """Log prompts as a hook would, without learning from them."""

    def log(*prompts, session="s1", kind="prompt", **more):
        rows = [
            {"ts": times.stamp(clock()), "session_id": session, "kind": kind, "content": text, **more}
            for text in prompts
        ]
        memory.import_export(json=json.dumps({"interactions": {"rows": rows}}), apply=True, trusted=True)

    return log


def contents(memory, **filters):
    return [hit.memory.content for hit in memory.browse(everywhere=True, **filters).hits]


def past(text, day, session="old"):
    """Typed in the home folder, which is no project."""
    return PastEvent(host="claude", session_id=session, at=f"{day}T09:00:00Z", text=text, directory=str(Path.home()))


def test_only_a_lasting_statement_becomes_a_memory(memory, typed):
    typed(
        "ok thanks",
        "Do you remember why the build broke?",
        "I can't remember the port",
        "จำไม่ได้ว่าใช้พอร์ตอะไร",
        "<task-notification>job 7 done; always retry</task-notification>",
        "จำไว้ว่าโปรเจกต์นี้ใช้ ruff",
    )
    typed("Remember that indent is tabs", kind="tool_call")
    assert [record.content for record in memory.extract().memories] == ["โปรเจกต์นี้ใช้ ruff"]
    assert contents(memory) == []
    assert memory.extract(kind="tool_call", apply=True).memories == ()
    (learned,) = memory.extract(apply=True).memories
    assert (learned.source, learned.origin, learned.confidence) == ("captured", "s1", 0.5)
    assert memory.extract().memories == memory.extract(apply=True).memories == (learned,)
    assert memory.distill().learned == ()
    assert memory.review().captured == (learned,)
    memory.confirm(learned.id)
    assert memory.review().captured == ()


def test_repeats_within_one_run_make_one_memory(memory, typed):
    typed("I prefer pnpm", "I prefer pnpm.")
    assert [record.confidence for record in memory.distill().learned] == [0.5]
    assert memory.show(1).memory.confidence == 0.6


def test_personal_preferences_follow_the_user_and_the_rest_stays_in_the_project(memory, git, home):
    shop = str(git(home / "shop", "init"))
    said = ("I prefer tabs over spaces", "We always run migrations in this repo with make migrate")
    events = [past(text, "2025-12-01").replace(directory=shop) for text in said]
    assert [record.scope for record in memory.backfill(events, apply=True).memories] == ["GLOBAL", "PROJECT"]


def test_an_old_transcript_never_replaces_what_was_stated_later(memory):
    memory.remember("We use npm for the storefront")
    memory.backfill([past("Remember that we switched from npm to pnpm for the storefront", "2025-06-01")], apply=True)
    assert memory.show(1).memory.status == "active"


def test_an_old_transcript_does_not_revive_what_was_replaced(memory):
    memory.backfill([past("Remember that we use npm for the storefront", "2025-05-01")], apply=True)
    memory.remember("We switched from npm to pnpm for the storefront")
    memory.backfill([past("Remember that we use npm for the storefront", "2025-04-01", "older")], apply=True)
    assert contents(memory) == ["We switched from npm to pnpm for the storefront"]


def test_an_old_transcript_does_not_revive_what_was_archived(memory):
    memory.update(memory.remember("I prefer tabs").memory.id, status="archived")
    memory.backfill([past("I prefer tabs", "2025-04-01")], apply=True)
    assert contents(memory) == []


@pytest.mark.parametrize(
    ("prompt", "saved"),
    [
        ("Remember that the codename is zzmarmotword", "[other] internal_release_name = zzmarmotword"),
        ("จำไว้ว่าชื่อลับของโปรเจกต์คือ zzmarmotword", "The project codename is zzmarmotword"),
    ],
)
def test_forgetting_what_the_agent_saved_in_other_words_takes_the_prompt_too(memory, typed, prompt, saved):
    typed(prompt, "fix the footer")
    assert len(memory.forget(memory.remember(saved).memory.id).interactions) == 1
    assert memory.distill().learned == ()
    assert [found.content for found in memory.recent().interactions] == ["fix the footer"]


def test_a_backfill_dry_run_reports_what_the_real_run_does(memory):
    events = [past(f"Remember that build {n % 120} needs flag zz{n % 120}", "2025-12-01", f"s{n}") for n in range(130)]
    events += [events[0], events[0].replace(at="yesterday")]
    dry, real, again = (memory.backfill(events, apply=apply) for apply in (False, True, True))
    assert (dry.prompts, dry.known, dry.skipped, len(dry.memories)) == (130, 1, 1, 120)
    assert (real.prompts, real.known, real.skipped, len(real.memories)) == (130, 1, 1, 120)
    assert (again.prompts, again.known, again.memories) == (0, 131, ())


def test_totals_survive_pruning(memory, typed, clock, monkeypatch):
    typed("ช่วยแก้ฐานข้อมูลลูกค้าหน่อย", "fix the billing report")
    typed("tool=Bash ls", kind="tool_call", meta='{"tool": "Bash"}')
    clock.advance(6)
    typed("billing again")
    memory.distill()
    assert memory.profile().sections["topics"].startswith("frequent topics: billing, ")
    assert "ลูกค้า" in memory.profile().sections["topics"].split(", ")
    monkeypatch.setenv("RETENTION_DAYS", "5")
    assert [memory.distill().pruned for _ in range(2)] == [3, 0]
    assert memory.profile().sections["usage_stats"] == "prompts: 3 across 2 days\ntop tools: Bash(1)"
    assert sum(day.prompts for day in memory.activity()) == 3


def test_two_distills_at_once_learn_and_count_once(memory, typed, clock, db):
    typed(*(f"Remember that build {n} needs flag zz{n}" for n in range(150)))
    clock.advance(40)

    def distill(_):
        with Memory(db, clock=clock) as own:
            return own.distill()

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(distill, range(2)))
    assert (sum(len(run.learned) for run in runs), sum(run.pruned for run in runs)) == (150, 150)
    assert {hit.memory.confidence for hit in memory.browse(limit=200).hits} == {0.5}
    assert memory.profile().sections["usage_stats"] == "prompts: 150 across 1 day"


def test_memories_go_stale_by_type_and_are_still_found(memory, clock):
    for kind in ("EPISODE", "FACT", "CONSTRAINT"):
        memory.remember(f"gateway {kind}", type=kind)
    clock.advance(100)
    assert memory.distill().stale == 1
    clock.advance(100)
    assert memory.distill().stale == 1
    assert [(hit.memory.type, hit.memory.status) for hit in memory.recall("gateway").hits] == [
        ("CONSTRAINT", "active"),
        ("FACT", "stale"),
        ("EPISODE", "stale"),
    ]


@pytest.mark.parametrize(
    "revive", [lambda memory: memory.recall("gateway"), lambda memory: memory.remember("gateway down")]
)
def test_use_or_confirmation_revives(memory, clock, revive):
    memory.remember("gateway down")
    clock.advance(200)
    assert memory.distill().stale == 1
    revive(memory)
    assert memory.distill().stale == 0
    assert memory.show(1).memory.status == "active"


def test_age_archives_guesses_but_never_what_the_user_stated(memory, clock):
    rows = [{"type": "FACT", "content": source, "source": source} for source in ("explicit", "captured", "inferred")]
    memory.import_export(json=json.dumps(rows), apply=True, trusted=True)
    clock.advance(3650)
    assert memory.distill().archived == 1
    assert contents(memory) == ["captured", "explicit"]
    assert contents(memory, status="archived") == ["inferred"]


def test_a_tentative_memory_that_nobody_confirms_is_archived(memory, typed, clock):
    typed("dont push to main", "Remember that deploys need a ticket")
    assert [record.tentative for record in memory.distill().learned] == [False, True]
    for days, archived in ((89, 0), (2, 1)):
        clock.advance(days)
        assert memory.distill().archived == archived
    assert contents(memory) == ["deploys need a ticket"]


@pytest.mark.parametrize(("author", "tentative"), [("user", [False]), ("unknown", [True]), ("program", [])])
def test_only_the_user_teaches_anything_firm(memory, typed, sql, author, tentative):
    for number in range(3):
        typed(f"Remember that we respond in JSON. Fix page {number}", session=f"s{number}")
    sql("UPDATE interactions SET author = ?", (author,))
    memory.distill()
    assert [hit.memory.tentative for hit in memory.browse(everywhere=True).hits] == tentative


def test_a_backlog_is_worked_off_in_batches_that_each_last(memory, typed, db, sql):
    typed(*(f"Remember that build {n} needs flag zz{n}" for n in range(30)))
    with closing(open_store(str(db))) as store:
        assert len(proposals.learn_backlog(store, budget_s=0)) == 1
        assert sql("SELECT count(*) FROM interactions WHERE learned") == [(1,)]
        assert len(proposals.learn_backlog(store)) == 29
