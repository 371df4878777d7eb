"""Past conversations on the hosts themselves: kept once, found from another host, and taken up again."""

import json
import shlex
from types import SimpleNamespace

import pytest
from rig.hosts import HOSTS, codex_flags
from rig.mock_model import QWEN_AGENT, SUBAGENT_CALLS, sent
from rig.user import User, with_two_hosts

PROMPT = 'ช่วยดูหน่อย why the "invoice export" is slow\nIt takes a minute'
ANSWER = "Wombatize the totals table, as every row scans it."
SUBAGENTS_ANSWER = "The survey found nothing."
FOLLOW_UP, LATER_ANSWER = "and the refunds?", "Refunds have an index already."


@pytest.fixture(scope="module", params=HOSTS)
def story(request, tmp_path_factory):
    """In one host, the agent edits a file, asks a subagent if it has any, and answers."""
    user, host, other = with_two_hosts(request.param, tmp_path_factory)
    (user.project / ".qwen/agents").mkdir(parents=True)
    (user.project / ".qwen/agents/scout.md").write_text(QWEN_AGENT)
    delegation = [SUBAGENT_CALLS[host.name], {"text": SUBAGENTS_ANSWER}] if host.name in SUBAGENT_CALLS else []
    user.converse(host, PROMPT, [{"write": str(user.project / "totals.sql")}, *delegation, {"text": ANSWER}])
    live, fresh = user.exchanges(), ("--db", str(user.home / "fresh.db"))
    added = user.th_memory("backfill", "--apply")["exchanges"]
    user.th_memory("backfill", "--apply", *fresh)
    return SimpleNamespace(
        host=host, other=other, user=user, live=live, added=added, both=user.exchanges(), read=user.exchanges(*fresh)
    )


def test_the_hooks_and_the_transcript_each_give_the_main_agents_answer_and_its_files(story):
    for [exchange] in (story.live, story.read):
        assert (exchange["prompt"], exchange["answer"], exchange["files"]) == (PROMPT, ANSWER, ["totals.sql"])
    assert story.live[0]["sessionId"] == story.read[0]["sessionId"]


def test_backfill_adds_nothing_to_what_the_hooks_kept(story):
    assert (story.added, story.both) == (0, story.live)


def test_the_answer_is_found_from_another_host(story):
    search = {"tool": "search_history", "args": {"query": "invoice export slow"}}
    before, after = sent(story.user.converse(story.other, "what did we find?", [search]))
    assert after.count(ANSWER) > before.count(ANSWER)
    assert f"conversation={story.live[0]['sessionId']}" in after


def resume_command(story):
    return story.user.th_memory("show", str(story.live[0]["id"]))["resume"]


def test_the_resume_command_takes_the_conversation_up_and_its_turns_are_kept_once(story):
    user, [*_, program, flag, session_id] = story.user, shlex.split(resume_command(story))
    assert program == story.host.program
    [request] = sent(user.converse(story.host, FOLLOW_UP, [{"text": LATER_ANSWER}], flags=(flag, session_id)))
    assert "It takes a minute" in request
    assert '"quokka' in request or "+quokka" in request  # No briefing has what was written into the file.
    fresh = ("--db", str(user.home / "fresh.db"))
    for store in ((), fresh):
        user.th_memory("backfill", "--apply", *store)
        own = [one for one in user.exchanges(*store) if one["sessionId"] == session_id]
        assert [(one["prompt"], one["answer"]) for one in own] == [(PROMPT, ANSWER), (FOLLOW_UP, LATER_ANSWER)]


@pytest.mark.parametrize("name", ["codex", "opencode", "opencode2"])
def test_the_resume_command_works_on_the_screen_of_a_host_whose_runs_have_another_command(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    user.converse(HOSTS[name], PROMPT, [{"text": ANSWER}])
    command = user.th_memory("show", str(user.exchanges()[0]["id"]))["resume"]
    if name == "codex":
        trust = f"projects={{{json.dumps(str(user.project), ensure_ascii=False)}={{trust_level='trusted'}}}}"
        command += " " + shlex.join([*codex_flags("http://127.0.0.1:1"), "-c", trust])
    command += " --standalone" * (name == "opencode2")
    assert "Wombatize" in user.watch(HOSTS[name], command, until="Wombatize")


TEMPLATE = "Review this part of the code: "
COMMANDS = {
    "claude": (".claude/commands/audit.md", f"{TEMPLATE}$ARGUMENTS"),
    "gemini": (".gemini/commands/audit.toml", f'prompt = "{TEMPLATE}{{{{args}}}}"'),
    "qwen": (".qwen/commands/audit.md", f"{TEMPLATE}{{{{args}}}}"),
}


@pytest.mark.parametrize("prompt", ["/audit the totals", "/audit", "@notes.txt  sum up @./notes.txt please"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_prompt_that_the_host_expands_is_kept_once(name, prompt, tmp_path):
    user, (file, content) = User(tmp_path), COMMANDS[name]
    user.set_up(HOSTS[name])
    (user.project / file).parent.mkdir(parents=True)
    (user.project / file).write_text(content)
    (user.project / "notes.txt").write_text(TEMPLATE)
    assert TEMPLATE.strip() in sent(user.converse(HOSTS[name], prompt, [{"text": ANSWER}]))[0]
    fresh = ("--db", str(user.home / "fresh.db"))
    for store in ((), fresh):
        user.th_memory("backfill", "--apply", *store)
        assert [one["answer"] for one in user.exchanges(*store)] == [ANSWER]


FORKS = {
    "claude": ("--fork-session", "--resume"),
    "codex": ("fork",),
    "opencode": ("--fork", "--session"),
    "opencode2": ("--fork", "--session"),
    "qwen": ("--fork-session", "--resume"),
}


@pytest.mark.parametrize("name", FORKS)
def test_a_fork_does_not_repeat_the_conversation_that_it_came_from(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    user.converse(HOSTS[name], PROMPT, [{"text": ANSWER}])
    user.converse(HOSTS[name], FOLLOW_UP, [{"text": LATER_ANSWER}], (*FORKS[name], user.exchanges()[0]["sessionId"]))
    for store in ((), ("--db", str(user.home / "fresh.db"))):
        user.th_memory("backfill", "--apply", *store)
        kept = user.exchanges(*store)
        assert sorted(one["answer"] for one in kept) == [LATER_ANSWER, ANSWER]
        assert len({one["sessionId"] for one in kept}) == 2


@pytest.mark.parametrize("name", FORKS)
def test_a_fork_of_a_private_conversation_keeps_no_answer(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    user.converse(HOSTS[name], "Draft a letter about <private>wombats</private>", [{"text": ANSWER}])
    user.converse(HOSTS[name], FOLLOW_UP, [{"text": ANSWER}], (*FORKS[name], user.exchanges()[0]["sessionId"]))
    for store in ((), ("--db", str(user.home / "fresh.db"))):
        user.th_memory("backfill", "--apply", *store)
        assert [one["answer"] for one in user.exchanges(*store)] == [None, None]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "opencode2", "qwen"])
def test_a_compaction_leaves_neither_its_summary_nor_a_second_copy(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    fill, full = {"shell": "seq 1 4000"}, {"input_tokens": 970_000 if name == "qwen" else 990_000}
    user.converse(HOSTS[name], PROMPT, [fill, fill, {"text": ANSWER}])
    resume = shlex.split(user.th_memory("show", str(user.exchanges()[0]["id"]))["resume"])[-2:]
    requests = user.converse(HOSTS[name], FOLLOW_UP, [{**fill, **full}, {"text": LATER_ANSWER}], resume)
    assert "compaction" in [request["kind"] for request in requests]
    for store in ((), ("--db", str(user.home / "fresh.db"))):
        user.th_memory("backfill", "--apply", *store)
        assert [one["answer"] for one in user.exchanges(*store)] == [ANSWER, LATER_ANSWER]


def test_opencode_1s_summary_is_not_taken_for_the_answer_of_a_turn_that_has_none(tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS["opencode"])
    requests = user.converse(HOSTS["opencode"], PROMPT, [{"shell": "seq 1 4000", "input_tokens": 99_000}, {"text": ""}])
    assert "compaction" in [request["kind"] for request in requests]
    assert [one["answer"] for one in user.exchanges()] == [None]
