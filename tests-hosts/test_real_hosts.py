"""What docs/hosts.md claims for each host, shown on the host itself after nothing but `th-memory setup`."""

import json
from functools import partial
from types import SimpleNamespace

import pytest
from rig.hosts import HOSTS
from rig.mock_model import offered_tools
from rig.user import User

PREFERENCE = "Remember that I prefer pnpm"
PROMPT = "ช่วยดูหน่อย why the invoice export is slow"
FAILING_COMMAND = "cat quokka/ledger.conf"
LESSON = (
    *("--situation", "Reading the quokka ledger.conf with cat"),
    *("--mistake", "Looked in quokka/ and got No such file or directory"),
    *("--correction", "It lives under /srv/wombat"),
)
REMEMBER_EDITOR = ("remember", "--category", "other", "--key", "editor", "--value", "helix")
# Some hosts send their first request before the server has started.
WAIT_FOR_SERVER = {"shell": "echo hello", "delay": 10}


def sent(requests):
    """The agent's requests, as text."""
    return [json.dumps(request["body"], ensure_ascii=False) for request in requests if request["kind"] == "agent"]


@pytest.fixture(scope="module", params=HOSTS)
def story(request, tmp_path_factory):
    """A preference is stated in one host. In the next, the agent runs a command, fails at one, and saves a fact."""
    names = list(HOSTS)
    host, other = HOSTS[request.param], HOSTS[names[names.index(request.param) - 1]]
    user = User(tmp_path_factory.mktemp(host.name))
    user.set_up(host, other)
    user.th_memory("lesson", *LESSON)
    user.converse(other, PREFERENCE)
    script = [
        WAIT_FOR_SERVER,
        {"shell": FAILING_COMMAND},
        {"tool": "remember", "args": {"content": "Tuesdays are for releases"}},
    ]
    return SimpleNamespace(host=host, other=other, user=user, requests=user.converse(host, PROMPT, script))


def test_each_prompt_is_captured_once_as_it_was_typed(story):
    assert story.user.captured("prompt") == [PROMPT, PREFERENCE]


def test_a_preference_from_another_host_reaches_the_first_request_and_is_not_repeated(story):
    first, *_, last = sent(story.requests)
    assert "prefer pnpm" in first
    assert "memory-reference" in first
    assert last.count("prefer pnpm") == first.count("prefer pnpm")


def test_tool_calls_are_captured_except_our_own(story):
    [call], [error] = story.user.captured("tool_call"), story.user.captured("error")
    assert "echo hello" in call
    assert FAILING_COMMAND in error
    assert "No such file" in error


def test_the_lesson_reaches_the_request_after_the_failure(story):
    _, before, after, _ = sent(story.requests)
    assert after.count("/srv/wombat") == before.count("/srv/wombat") + 1


def test_the_tools_are_listed_without_a_search_step(story):
    names = [tool["name"] for tool in offered_tools(story.requests[-1]["body"])]
    assert any(name.endswith("save_lesson") for name in names), names


def test_an_mcp_tool_call_writes_to_the_same_store(story):
    *_, before, after = sent(story.requests)
    assert after.count("id=") > before.count("id=")
    assert "Tuesdays are for releases" in json.dumps(story.user.th_memory("recall", "releases"))


def test_backfill_finds_the_typed_prompts_and_knows_those_that_hooks_captured(story):
    fresh = ("--db", str(story.user.home / "fresh.db"))
    story.user.th_memory("backfill", "--apply", *fresh)
    story.user.th_memory("backfill", "--apply")
    assert sorted(story.user.captured("prompt", *fresh)) == sorted(story.user.captured("prompt"))
    assert len(story.user.captured("prompt")) == 2


def test_doctor_finds_nothing_wrong(story):
    findings = story.user.th_memory("doctor")
    assert [finding for finding in findings if finding["level"] == "problem"] == []


# The reported usage at which each host compacts. Gemini CLI has no event for it.
FULL_CONTEXT = {"claude": 990_000, "codex": 260_000, "opencode": 99_000, "opencode2": 99_000, "qwen": 172_000}


@pytest.mark.parametrize("name", FULL_CONTEXT)
def test_a_fresh_briefing_follows_a_compaction(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    # Saved in mid-conversation and never mentioned by the model, so only a new briefing can bring it.
    fill = {"shell": "seq 1 4000"}
    save = partial(user.th_memory, *REMEMBER_EDITOR)
    script = [{**fill, "before": save}, fill, {**fill, "input_tokens": FULL_CONTEXT[name]}, {"shell": "echo hello"}]
    requests = user.converse(HOSTS[name], "count to four thousand", script)
    compaction = [request["kind"] for request in requests].index("compaction")
    assert "helix" not in sent(requests[:compaction])[-1]
    assert "helix" in sent(requests[compaction:])[-1]


DELEGATION = {"description": "look around", "prompt": "Remember that I prefer yarn"}
SUBAGENT_CALLS = {
    "claude": {"tool": "Agent", "args": {**DELEGATION, "subagent_type": "general-purpose", "run_in_background": False}},
    "opencode": {"tool": "task", "args": {**DELEGATION, "subagent_type": "general"}},
    "opencode2": {"tool": "subagent", "args": {**DELEGATION, "agent": "general"}},
}


@pytest.mark.parametrize("name", SUBAGENT_CALLS)
def test_a_subagent_is_briefed_and_its_prompt_is_not_taken_for_the_users(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    user.th_memory(*REMEMBER_EDITOR)
    requests = sent(user.converse(HOSTS[name], "delegate the survey", [SUBAGENT_CALLS[name]]))
    [subagents] = [request for request in requests if "prefer yarn" in request and "delegate the survey" not in request]
    assert "helix" in subagents
    user.th_memory("backfill", "--apply")
    assert user.captured("prompt") == ["delegate the survey"]


def test_codex_code_mode_lists_the_tools_and_gets_the_lesson(tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS["codex"])
    user.th_memory("lesson", *LESSON)
    commands = ("echo no error here", FAILING_COMMAND)
    script = [
        {"tool": "exec", "input": f"text(await tools.exec_command({{cmd: '{command}'}}))"} for command in commands
    ]
    script[0]["delay"] = WAIT_FOR_SERVER["delay"]
    *_, before, after = sent(user.converse(HOSTS["codex"], PROMPT, script, model="gpt-6.2-sol"))
    assert "get_recent_interactions" in after
    assert after.count("/srv/wombat") == before.count("/srv/wombat") + 1
    assert len(user.captured("error")) == 1
