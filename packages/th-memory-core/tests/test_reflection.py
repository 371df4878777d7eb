"""Reflection, with a small script as the reader."""

import json
import os
import re
import shlex
import sys
import threading
import time

import pytest

from th_memory_core import InvalidInputError, Memory, PastEvent, ReflectionError, hook, times
from th_memory_core.api import ServedMemory

READER = """
import json, os, pathlib, re, sys
here = pathlib.Path(__file__).parent
request = sys.stdin.buffer.read().decode()
with open(here / "requests", "a") as log:
    print(json.dumps({"text": request, "files": os.listdir()}), file=log)
ids = re.findall(r"(?m)^\\[(\\d+)\\] ", request)
exec((here / "action").read_bytes())
reply = (here / "reply").read_text("utf-8")
sys.stdout.buffer.write(re.sub(r'"#(\\d)"', lambda place: ids[int(place[1])], reply).encode())
"""
STAGING = "the staging box is only reachable over the office vpn"
FINDING = {"content": "Staging is reachable only over the office VPN", "prompts": ["#0"], "sure": True}


class Reader:
    """In a reply, "#0" stands for the id of the batch's first prompt."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "reader.py").write_text(READER)
        (folder / "requests").touch()
        self.command = shlex.join([sys.executable, "-S", str(folder / "reader.py")])
        self.replies([])

    def replies(self, reply, after=""):
        (self.folder / "reply").write_text(reply if isinstance(reply, str) else json.dumps(reply), "utf-8")
        (self.folder / "action").write_text(after, "utf-8")
        return self.command

    @property
    def requests(self):
        calls = [json.loads(line) for line in (self.folder / "requests").read_text().splitlines()]
        assert not any(call["files"] for call in calls)
        return [call["text"] for call in calls]


@pytest.fixture
def reader(home, monkeypatch):
    monkeypatch.setenv("PATH", "")  # No test may find a real host.
    return Reader(home / "my reader")


@pytest.fixture
def say(memory, home, clock):
    def typed(*texts, project="shop", host="claude", at=None):
        (home / project / ".git").mkdir(parents=True, exist_ok=True)
        (home / project / ".git/HEAD").write_text("ref: refs/heads/main\n")
        where = {"host": host, "session_id": f"{project} {at}", "directory": str(home / project)}
        memory.backfill([PastEvent(**where, at=at or times.stamp(clock()), text=text) for text in texts], apply=True)

    return typed


def unread(memory):
    return sum(memory.reflect("anyone").prompts.values())


def test_a_dry_run_says_what_would_go_where_and_runs_nothing(memory, say, reader):
    say(STAGING, "fix the header")
    say("fix the footer", host="codex")
    say("fix the menu", host="cursor")
    report = memory.reflect()
    assert (report.prompts, report.without_reader) == ({"claude": 2, "codex": 1}, 1)
    assert f"2 to claude, 1 to codex), about {report.tokens} tokens" in str(report)
    estimate = memory.reflect(reader.command).tokens
    assert reader.requests == []
    assert memory.reflect(reader.command, apply=True).tokens == estimate + 1


def test_findings_are_dated_traced_and_read_once(memory, say, reader, files_holding):
    say(STAGING, "the export is slow today", at="2025-06-01T10:00:00Z")
    findings = [
        {**FINDING, "type": "constraint", "cues": ["deploy", "ssh"], "paths": "deploy/**", "blocks": ["git status"]},
        {"content": "Exports should be quick", "prompts": ["#1"], "sure": "perhaps", "scope": "global", "type": "?"},
    ]
    reply = f"I would say [] of most.\n```json\n{json.dumps(findings, indent=1)}\n```\nSee [1000000001], not []."
    firm, unsure = memory.reflect(reader.replies(reply), apply=True).memories
    assert (firm.type, firm.scope, firm.tentative, firm.reviewed) == ("CONSTRAINT", "PROJECT", False, False)
    assert (firm.cues, firm.paths, firm.blocks) == ("deploy, ssh", ("deploy/**",), ())
    assert (firm.valid_from, firm.origin) == ("2025-06-01T10:00:00.000Z", "shop 2025-06-01T10:00:00Z")
    assert (unsure.scope, unsure.tentative) == ("GLOBAL", True)
    assert memory.reflect(reader.command, apply=True).prompts == {}
    assert len(reader.requests) == 1
    assert "2 prompts, about" in str(memory.stats())
    memory.forget(firm.id)
    assert files_holding("office vpn") == []


def test_only_the_users_own_masked_words_of_one_project_are_sent(memory, say, reader, sql):
    say("look at this\n```\npasted code\n```\n[7] and <private>my diary</private> then", "long " * 700 + "afterthought")
    say("another project's prompt", project="blog")
    say("a script wrote this", "stored before masking")
    sql("UPDATE interactions SET author = 'program' WHERE content LIKE 'a script%'")
    sql("UPDATE interactions SET content = ? WHERE content LIKE 'stored%'", ("the key is ghp_" + "a1B2" * 9,))
    say("kept out later", project="client")
    sql("INSERT INTO excluded_projects SELECT project_id FROM interactions WHERE content = 'kept out later'")
    memory.reflect(reader.command, apply=True)
    shop, blog = reader.requests
    assert "another project" in blog
    assert "look at this" in shop
    for absent in ("pasted code", "diary", "script wrote", "ghp_", "another project", "kept out", "\n[7]"):
        assert absent not in shop
    assert max(map(len, shop.splitlines())) < 900


def test_a_finding_must_cite_its_batch_and_replaces_only_what_was_shown(memory, say, reader):
    shown = memory.remember("Deploys go out on Fridays", scope="global").memory
    hidden = memory.remember("The blog is built with Hugo", project_id="blog").memory
    say("tuesday works better for shipping")
    change = {"content": "We ship on Tuesdays", "prompts": ["#0"], "sure": True, "replaces": [shown.id, hidden.id]}
    junk = [{**FINDING, "prompts": [5]}, {**FINDING, "prompts": []}, {**FINDING, "content": "x" * 3000}, "text", None]
    report = memory.reflect(reader.replies([change, *junk]), apply=True)
    assert ([new.content for new in report.memories], report.dropped) == (["We ship on Tuesdays"], 5)
    assert [memory.show(old.id).memory.status for old in (shown, hidden)] == ["superseded", "active"]
    assert "Hugo" not in reader.requests[0]


def test_an_old_prompt_does_not_end_a_newer_memory(memory, say, reader):
    newer = memory.remember("Deploys go out on Fridays", scope="global").memory
    say("tuesday works better for shipping", at="2025-01-01T00:00:00Z")
    memory.reflect(reader.replies([{**FINDING, "content": "We ship on Tuesdays", "replaces": [newer.id]}]), apply=True)
    assert memory.show(newer.id).memory.status == "active"


@pytest.mark.parametrize("how", ["replaced", "archived"])
def test_a_finding_does_not_bring_back_what_has_ended_since(memory, say, reader, clock, how):
    say("Remember: never deploy on Fridays")
    clock.advance(1)
    if how == "replaced":
        memory.remember("Any weekday will do for a release", replaces=[1])
    else:
        memory.update(1, status="archived")
    before = memory.browse(everywhere=True).hits
    memory.reflect(reader.replies([FINDING | {"content": "Do not deploy on a Friday"}]), apply=True)
    assert unread(memory) == 0
    assert memory.browse(everywhere=True, only="firm").hits == before


def test_in_a_large_store_the_memories_that_match_are_shown(memory, say, reader):
    memory.remember("Staging is open to the internet", scope="global", importance=0.1)
    rows = [{"type": "CONSTRAINT", "content": f"Service number{n} owns table{n}", "importance": 0.7} for n in range(60)]
    memory.import_export(json=json.dumps(rows), apply=True, trusted=True)
    say(STAGING)
    memory.reflect(reader.command, apply=True)
    assert "open to the internet" in reader.requests[0]


@pytest.mark.parametrize(
    ("reply", "action", "reason"),
    [
        ([FINDING], "print('quota for the office vpn', file=sys.stderr); sys.exit(3)", "code 3: quota"),
        ([FINDING], "import time; time.sleep(60)", "within 1 s"),
        ([FINDING], "while True: print('x' * 99999)", "8 MiB"),
        ("Sorry, I cannot help with [1000000001].", "", "no complete JSON array"),
        ('{"error": "overloaded", "details": []}', "", "no complete JSON array"),
        ('[{"content": "Cut short", "paths":\n[]}, {"conte', "", "no complete JSON array"),
        ('[{"content": Unquoted, "paths": []}]', "", "no complete JSON array"),
        ("I would answer [] if there were nothing, but the first prompt", "", "no complete JSON array"),
        ("Error: no models matched []", "", "no complete JSON array"),
        ("Either\n[]\nor, since the first prompt", "", "no complete JSON array"),
        ("```json\n[]\n```\nOn second thought:\n[\n", "", "no complete JSON array"),
        ("<think>With nothing found I answer\n[]", "", "no complete JSON array"),
        ('{"content": Unquoted, "paths":\n[]', "", "no complete JSON array"),
        ('[{"content": "An example", "prompts": ["#0"]}] and also [{"con', "", "no complete JSON array"),
        ([{"text": "Wrong field"}, {**FINDING, "prompts": [5]}, {"content": "No prompts"}], "", "none of its findings"),
        pytest.param('[{"a":' * 50_000, "", "no complete JSON array", id="nested"),
        pytest.param([FINDING] * 101, "", "more than 100", id="flood"),
    ],
)
def test_a_failure_stores_nothing_and_leaves_the_prompts_unread(memory, say, reader, reply, action, reason):
    say(STAGING)
    report = memory.reflect(reader.replies(reply, action), apply=True, timeout=1 if "sleep" in action else 60)
    assert reason in report.failures[0]
    assert (report.memories, unread(memory)) == ((), 1)
    assert "failed" in str(memory.reflection_status())
    assert "vpn" not in str(memory.reflection_status())


def test_one_projects_failure_does_not_hold_up_another_but_two_end_the_run(memory, say, reader):
    for project in ("bad1", "good", "bad2", "later"):
        say(f"a prompt in {project}", project=project)
    report = memory.reflect(reader.replies([], "assert 'in bad' not in request"), apply=True)
    assert (len(reader.requests), report.unread) == (3, 3)


@pytest.mark.parametrize(
    "reply", ["[ ]\n", "```json\n[]\n```\nAll are tasks.", "All are tasks.\n[]", '<think>[{"content"</think>[]']
)
def test_an_empty_array_that_stands_alone_is_an_answer(memory, say, reader, reply):
    say(STAGING)
    assert (memory.reflect(reader.replies(reply), apply=True).failures, unread(memory)) == ((), 0)


@pytest.mark.parametrize("automatic", [False, True])
def test_a_prompt_that_always_fails_is_singled_out_and_then_set_aside(memory, say, reader, clock, automatic):
    say("a poisoned prompt", *(f"change number {n}" for n in range(15)))
    memory.reflect_automatically(True, reader.replies([], "assert 'poisoned' not in request"))
    for day in range(9):
        say(f"a prompt of day {day}")
        clock.advance(days=1)
        report = memory.distill().reflection if automatic else memory.reflect(reader.command, apply=True)
    assert sum("poisoned" in request for request in reader.requests) == 6
    assert (report.unread, report.set_aside, report.failures) == (1, 1, ())
    assert "1 prompt set aside" in str(memory.reflection_status())
    assert memory.reflect(reader.replies([]), apply=True, retry=True).unread == 0


def test_automatic_runs_stop_paying_a_broken_reader_and_catch_up_when_it_works(memory, say, reader, clock):
    say(STAGING)
    memory.reflect_automatically(True, reader.replies("Out of credit"))
    for _ in range(8):
        clock.advance(days=1)
        memory.distill()
    assert len(reader.requests) == 3
    reader.replies([])
    say("fix the header")
    assert memory.distill().reflection.unread == 0


def test_a_missing_program_is_named_and_costs_nothing(memory, say, reader):
    say(STAGING)
    report = memory.reflect(apply=True)
    assert (report.tokens, report.unread) == (0, 1)
    assert "no program 'claude'" in report.failures[0]
    with pytest.raises(ReflectionError, match="no program 'olama'"):
        memory.reflect_automatically(True, "olama run qwen3")
    with pytest.raises(ReflectionError, match="Cursor cannot"):
        memory.reflect("cursor", apply=True)
    with pytest.raises(InvalidInputError, match="quotation mark"):
        memory.reflect("ollama run 'qwen3")


def test_a_run_keeps_to_its_budget_and_the_next_goes_on(memory, say, reader):
    say(*(f"change number {n}: {'move the button a little ' * 20}" for n in range(70)))
    first = memory.reflect(reader.command, apply=True, max_tokens=10_000)
    assert first.tokens <= 10_000
    assert 0 < first.unread < 70
    memory.reflect(reader.command, apply=True)
    assert [line.split()[3] for text in reader.requests for line in text.splitlines() if line.startswith("[1")] == [
        f"{n}:" for n in range(70)
    ]


def test_a_prompt_that_is_forgotten_while_it_is_read_teaches_nothing(memory, say, reader, db):
    say(STAGING)
    forget = f"from th_memory_core import Memory; Memory({str(db)!r}).forget(int(ids[0]))"
    report = memory.reflect(reader.replies([FINDING], forget).replace(" -S ", " "), apply=True)
    assert (report.memories, report.dropped, report.failures) == ((), 1, ())


def test_two_runs_at_once_pay_once(memory, say, reader, db):
    say(STAGING)
    reader.replies([FINDING], "import time; time.sleep(0.3)")
    with Memory(db) as other:
        thread = threading.Thread(target=other.reflect, args=(reader.command,), kwargs={"apply": True})
        thread.start()
        memory.reflect(reader.command, apply=True)
        thread.join()
    assert len(reader.requests) == 1


def test_distill_reflects_only_when_told_to_and_once_a_day(memory, say, reader, clock):
    say(STAGING)
    assert memory.distill().reflection is None
    memory.reflect_automatically(True, reader.replies([FINDING]))
    assert "office VPN" in str(memory.distill())
    say(*(f"change number {n}: {'move the button a little ' * 30}" for n in range(130)))
    assert memory.distill().reflection is None
    clock.advance(days=1)
    reader.replies([])
    report = memory.distill().reflection
    assert report.unread
    assert report.tokens <= memory.reflection_status().daily_tokens
    clock.advance(days=1)
    memory.reflect_automatically(False)
    assert memory.distill().reflection is None


def test_backfilled_history_waits_one_retention_period_to_be_read(memory, say, reader, clock):
    say(STAGING, at="2024-01-01T00:00:00Z")
    assert (memory.distill().pruned, unread(memory)) == (0, 1)
    memory.reflect(reader.command, apply=True)
    assert memory.distill().pruned == 1
    say("never read", at="2024-02-01T00:00:00Z")
    clock.advance(days=31)
    assert memory.distill().pruned == 1


def test_the_readers_own_conversation_is_neither_captured_nor_backfilled(memory, say, reader, db, sql):
    say(STAGING)
    memory.reflect(reader.command, apply=True)
    hook.prompt(hook.Session(host="gemini", session_id="child", store_path=os.fspath(db)), reader.requests[0])
    say(reader.requests[0], f'"{reader.requests[0]}"', project="temporary")
    assert sql("SELECT content FROM interactions") == [(STAGING,)]


def test_an_agent_in_a_conversation_shares_the_reading_position(memory, say, reader, db, home, sql):
    say(STAGING)
    say("another project's prompt", project="blog")
    with ServedMemory(db, directory=home / "shop") as agent:
        ((last,),) = sql("SELECT min(id) FROM interactions")
        request = agent.reflection_prompt()
        assert f"\n[{last}] {STAGING}\n" in request
        assert f"readThrough {last}" in request
        assert "another project" not in request
        agent.extract(read_through=last)
        assert agent.reflection_prompt() == request
        agent.extract(apply=True, read_through=last)
        assert "no unread prompts" in agent.reflection_prompt()
    assert unread(memory) == 1


def test_an_agent_reads_a_backlog_one_batch_at_a_time(memory, say, db, home, monkeypatch):
    monkeypatch.setattr("th_memory_core.distill.reflection.conversation._MAX_COUNTED", 40)
    say(*(f"page {number} " + "is slow to load " * 45 for number in range(50)))
    with ServedMemory(db, directory=home / "shop") as agent:
        ids = re.findall(r"(?m)^\[(\d+)\] ", request := agent.reflection_prompt())
        assert f"leaves at least {40 - len(ids)} prompts" in request
        agent.extract(apply=True, read_through=int(ids[-1]))
        assert unread(memory) == 50 - len(ids)
        assert "at least" not in agent.reflection_prompt()


def test_a_caller_hears_of_its_progress(memory, say, reader):
    say(STAGING)
    lines = []
    for _ in range(2):
        memory.reflect(reader.command, apply=True, progress=lines.append)
    assert [line for line in lines if not line.endswith("100%")] == ["Your agent is reading prompts: 0%"]


def test_the_next_conversation_tells_the_user_what_was_found(memory, say, reader, db, home, clock):
    clock.seconds = time.time()
    say(STAGING)
    memory.reflect(reader.replies([FINDING]), apply=True)
    session = hook.Session(host="claude", session_id="next", directory=str(home / "shop"), store_path=str(db))
    assert "office VPN" in hook.start(session).notice


def test_a_proposal_that_turns_firm_is_not_counted_as_a_new_memory(memory, say, reader):
    say(STAGING, "always use pnpm in this project")
    memory.distill()
    findings = [FINDING, {"content": "Always use pnpm in this project", "prompts": ["#1"], "sure": True}]
    assert "1 new memory, 1 made firm, " in str(memory.reflect(reader.replies(findings), apply=True))
    assert memory.stats().reflection.last_run.memories == 1
