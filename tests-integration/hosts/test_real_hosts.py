"""What docs/hosts.md claims for each host, shown on the host itself after nothing but `th-memory setup`."""

import json
import re
from functools import partial
from types import SimpleNamespace

import pytest
from rig.hosts import HOSTS
from rig.mock_model import QWEN_AGENT, SUBAGENT_CALLS, arrivals, offered_tools, sent
from rig.user import User, with_two_hosts

from th_memory_cli.wiring.tool_lists import HARMLESS_TOOLS
from th_memory_hooks.tools import OWN_TOOLS

PREFERENCE = "Remember that I prefer pnpm"
PROMPT = "ช่วยดูหน่อย why the invoice export is slow"
FAILING_COMMAND = "cat quokka/ledger.conf"
LESSON = (
    *("--situation", "Reading the quokka ledger.conf with cat"),
    *("--mistake", "Looked in quokka/ and got No such file or directory"),
    *("--correction", "It lives under /srv/wombat"),
)
REMEMBER_EDITOR = ("remember", "--category", "other", "--key", "editor", "--value", "helix")
PATH_RULE = ("remember", "Amounts are in satang", "--path", "billing/**")
SAVED = "The user prefers pnpm for installs"
ANSWER = "Next, index the totals table."
# The hosts that print a hook's line for the user even when they are headless.
PRINT_NOTICES = ("copilot", "gemini")
# Some hosts escape the tag's brackets.
GUIDE, ASKS_TO_SAVE = "/memory-guide", "Keep this memory true"
REQUEST = "Remember that we always use the staging bucket."
SCRIPTED = f"Review the diff below. {REQUEST} {'Check each changed line for faults. ' * 15}Output JSON only."


@pytest.fixture(scope="module", params=HOSTS)
def story(request, tmp_path_factory):
    """In one host, a preference is stated and saved, and a file is written. The work goes on in the next."""
    user, host, other = with_two_hosts(request.param, tmp_path_factory)
    for command in (("lesson", *LESSON), PATH_RULE):
        user.th_memory(*command)
    (user.project / "billing").mkdir()
    (user.project / "billing/rates.txt").write_text("7")
    first_script = [
        {"tool": "remember", "args": {"content": SAVED, "replaces": [3]}},
        {"write": str(user.project / "totals.sql")},
        {"text": ANSWER},
    ]
    earlier = SimpleNamespace(host=other, requests=user.converse(other, PREFERENCE, first_script), screen=user.screen)
    script = [
        {"shell": FAILING_COMMAND},
        {"read": str(user.project / "billing/rates.txt")},
    ]
    return SimpleNamespace(host=host, earlier=earlier, user=user, requests=user.converse(host, PROMPT, script))


def test_each_prompt_is_captured_once_as_it_was_typed(story):
    assert story.user.captured("prompt") == [PROMPT, PREFERENCE]


def test_the_tools_are_in_the_first_request_without_a_search_step(story):
    first = next(request for request in story.requests if request["kind"] == "agent")
    names = [tool["name"] for tool in offered_tools(first["body"])]
    ours = {re.split("th.memory[_-]+", name)[-1] for name in names if story.host.name == "codex" or "th-memory" in name}
    if story.host.name in ("claude", "qwen"):
        assert ours == {"remember", "recall", "search_history"}
    elif story.host.name == "gemini":  # Headless, it leaves out those for which it would have to ask.
        assert ours == set(HARMLESS_TOOLS)
    else:
        assert ours >= set(OWN_TOOLS)


def test_the_guide_is_in_the_first_request_and_asks_to_save_for_a_typed_prompt(story):
    assert arrivals(GUIDE, story.requests) == arrivals(ASKS_TO_SAVE, story.requests) == [0]
    assert sent(story.requests)[0].count(ASKS_TO_SAVE) == 1


def test_the_agents_save_belongs_to_its_conversation(story):
    [saved] = story.user.th_memory("recall", "pnpm")["hits"]
    prompts = story.user.th_memory("recent", "--kind", "prompt")["interactions"]
    assert saved["memory"]["origin"] == prompts[-1]["sessionId"] != prompts[0]["sessionId"]


def test_the_check_reaches_the_model_and_the_agents_save_leaves_one_memory(story):
    assert "/memory-check" in sent(story.earlier.requests)[0]
    assert [hit["memory"]["content"] for hit in story.user.th_memory("recall", "pnpm")["hits"]] == [SAVED]


def test_the_user_is_told_of_the_save_and_the_model_is_not(story):
    assert arrivals("th-memory remembered", story.earlier.requests) == []
    if story.earlier.host.name in PRINT_NOTICES:
        assert f"by a tool or command: {SAVED}" in story.earlier.screen


def test_a_preference_from_another_host_reaches_the_first_request_and_is_not_repeated(story):
    assert arrivals(SAVED, story.requests) == [0]
    assert "memory-reference" in sent(story.requests)[0]


def test_the_hand_off_from_another_host_reaches_the_first_request(story):
    assert arrivals(ANSWER, story.requests) == arrivals("totals.sql", story.requests) == [0]


def test_tool_calls_are_captured_except_our_own(story):
    [read, written], [error] = story.user.captured("tool_call"), story.user.captured("error")
    assert "rates.txt" in read
    assert "totals.sql" in written
    assert "quokka" not in written
    assert FAILING_COMMAND in error
    assert "No such file" in error


def test_the_lesson_reaches_the_request_after_the_failure(story):
    assert 1 in arrivals("/srv/wombat", story.requests)


def test_a_path_rule_reaches_the_request_after_the_file_was_read(story):
    assert arrivals(PATH_RULE[1], story.requests) == [2]


def test_backfill_finds_the_typed_prompts_and_knows_those_that_hooks_captured(story):
    fresh = ("--db", str(story.user.home / "fresh.db"))
    story.user.th_memory("backfill", "--apply", *fresh)
    story.user.th_memory("backfill", "--apply")
    assert set(story.user.captured("prompt", *fresh)) == {PROMPT, PREFERENCE}
    assert len(story.user.captured("prompt")) == 2


@pytest.mark.parametrize("name", HOSTS)
def test_a_fix_is_kept_as_it_happens_and_again_from_the_transcript(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    (user.project / "bin").mkdir()
    (user.project / "bin/tally").write_text("#!/bin/sh\necho 7\n")
    (user.project / "bin/tally").chmod(0o755)
    user.converse(HOSTS[name], "count them", [{"shell": "tally --all"}, {"shell": "bin/tally --all"}])
    fresh = ("--db", str(user.home / "fresh.db"))
    for store in ((), fresh):
        user.th_memory("backfill", "--apply", *store)
        (hit,) = user.th_memory("history", "tally", *store)["hits"]
        (fix,) = hit["exchange"]["fixes"]
        assert ("not found" in fix["error"], fix["worked"]) == (True, "bin/tally --all")


def firm(user, *options):
    return [
        hit["memory"]["content"] for hit in user.th_memory("list", *options)["hits"] if not hit["memory"]["tentative"]
    ]


def firm_after_backfill(user):
    fresh = ("--db", str(user.home / "fresh.db"))
    user.th_memory("backfill", "--apply", *fresh)
    return firm(user, *fresh)


@pytest.mark.parametrize("name", HOSTS)
def test_a_scripts_run_gets_the_guide_without_the_request_to_save_and_teaches_nothing_firm(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    [request] = sent(user.converse(HOSTS[name], SCRIPTED))
    assert GUIDE in request
    assert ASKS_TO_SAVE not in request
    assert "/memory-check" not in request
    assert (user.captured("prompt"), firm(user)) == ([SCRIPTED], [])
    if name != "qwen":  # Its transcript does not say how it was started.
        assert firm_after_backfill(user) == []


@pytest.mark.parametrize("name", ["codex", "opencode2"])
def test_the_server_learns_from_the_call_which_conversation_saves(name, tmp_path):
    """The hooks are given another store, so that they cannot be what shows it."""
    user, other = User(tmp_path), ("--db", str(tmp_path / "other.db"))
    user.set_up(HOSTS[name])
    settings = user.home / (".codex/config.toml" if name == "codex" else ".config/opencode/opencode.json")
    settings.write_text(re.sub(r'"[^"]*memory\.db"', json.dumps(other[1]), settings.read_text()))
    user.converse(HOSTS[name], "tidy up", [{"tool": "remember", "args": {"content": SAVED}}])
    [saved], [prompt] = user.th_memory("list", *other)["hits"], user.th_memory("recent")["interactions"]
    assert saved["memory"]["origin"] == prompt["sessionId"]


STOP_HOOKS = {"copilot": (".copilot/hooks/th-memory.json", "Stop"), "gemini": (".gemini/settings.json", "AfterAgent")}


@pytest.mark.parametrize("name", STOP_HOOKS)
def test_another_stop_hooks_reason_is_not_taken_for_the_users(name, tmp_path):
    user, (file, event) = User(tmp_path), STOP_HOOKS[name]
    user.set_up(HOSTS[name])
    refusal = json.dumps({"decision": "block", "reason": REQUEST})
    once = {"type": "command", "command": f"mkdir {tmp_path}/refused 2>/dev/null && echo '{refusal}'; true"}
    settings = json.loads((user.home / file).read_text())
    settings["hooks"][event].append(once if name == "copilot" else {"hooks": [once]})
    (user.home / file).write_text(json.dumps(settings))
    assert arrivals(REQUEST, user.converse(HOSTS[name], "tidy up")) == [1]
    assert (user.captured("prompt"), firm(user), firm_after_backfill(user)) == (["tidy up"], [], [])


NUDGING_PLUGIN = """export const Nudge = async ({ client }) => ({
  "tool.execute.after": async ({ sessionID }) => {
    const body = { noReply: true, parts: [{ type: "text", text: TEXT }] }
    await client.session.prompt({ path: { id: sessionID }, body })
  },
})
"""


def test_another_plugins_prompt_is_not_taken_for_the_users_in_opencode_1(tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS["opencode"])
    (user.home / ".config/opencode/plugins/nudge.js").write_text(NUDGING_PLUGIN.replace("TEXT", json.dumps(REQUEST)))
    assert arrivals(REQUEST, user.converse(HOSTS["opencode"], "tidy up", [{"shell": "echo hello"}])) == [1]
    assert (user.captured("prompt"), firm(user)) == (["tidy up"], [])


def test_doctor_finds_nothing_wrong(story):
    findings = story.user.th_memory("doctor")
    assert [finding for finding in findings if finding["level"] == "problem"] == []


# The reported usage at which each host compacts. Gemini CLI has no event for it.
FULL_CONTEXT = {"claude": 990_000, "codex": 260_000, "opencode": 99_000, "opencode2": 99_000, "qwen": 970_000}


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
    assert ASKS_TO_SAVE in sent(requests[compaction:])[-1]


@pytest.mark.parametrize("name", SUBAGENT_CALLS)
def test_a_subagent_is_briefed_and_its_prompt_is_not_taken_for_the_users(name, tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS[name])
    user.th_memory(*REMEMBER_EDITOR)
    (user.project / ".qwen/agents").mkdir(parents=True)
    (user.project / ".qwen/agents/scout.md").write_text(QWEN_AGENT)
    requests = sent(user.converse(HOSTS[name], "delegate the survey", [SUBAGENT_CALLS[name]]))
    [subagents] = [request for request in requests if "prefer yarn" in request and "delegate the survey" not in request]
    assert "helix" in subagents
    assert GUIDE not in subagents
    user.th_memory("backfill", "--apply")
    assert user.captured("prompt") == ["delegate the survey"]


def test_codex_code_mode_lists_the_tools_and_gets_the_lesson(tmp_path):
    user = User(tmp_path)
    user.set_up(HOSTS["codex"])
    user.th_memory("lesson", *LESSON)
    calls = [f"exec_command({{cmd: '{command}'}})" for command in ("echo no error here", FAILING_COMMAND)]
    patch = "*** Begin Patch\n*** Add File: totals.sql\n+quokka\n*** End Patch"
    calls.append(f"apply_patch({json.dumps(patch)})")
    script = [{"tool": "exec", "input": f"text(await tools.{call})"} for call in calls]
    requests = user.converse(HOSTS["codex"], PROMPT, script, model="gpt-6.2-sol")
    assert "get_recent_interactions" in sent(requests)[0]
    assert 2 in arrivals("/srv/wombat", requests)
    assert len(user.captured("error")) == 1
    assert user.th_memory("handoff")["files"] == ["totals.sql"]
