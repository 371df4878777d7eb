"""Each subagent is briefed once, at the first event that reaches it, and gets no guide."""

import pytest

READ = {"tool_name": "read_file", "tool_input": {"file_path": "a.py"}}


@pytest.fixture(autouse=True)
def _preference(hook):
    with hook.memory() as memory:
        memory.remember("The user prefers the helix editor", type="PREFERENCE")


def briefed(hook, host, name, **fields):
    reply = str(hook.send(host, hook.event(name, **fields)))
    assert "memory-guide" not in reply
    return "helix" in reply


def define(hook, host, name, text):
    (hook.project / f".{host}/agents").mkdir(parents=True, exist_ok=True)
    (hook.project / f".{host}/agents/{name}.md").write_text(text)


def test_a_fork_has_its_parents_briefing(hook):
    assert briefed(hook, "claude", "SubagentStart", agent_id="a", agent_type="Explore")
    assert not briefed(hook, "claude", "SubagentStart", agent_id="b", agent_type="fork")
    assert not briefed(hook, "qwen", "PostToolUse", agent_id="fork-1", **READ)


@pytest.mark.parametrize(("agent_type", "at_start"), [("scout", True), ("Explore", False)])
def test_qwens_agent_is_briefed_at_its_start_if_it_has_a_place_for_that(hook, agent_type, at_start):
    define(hook, "qwen", "scout", "Look around.\n${hook_context}\n")
    agent_id = f"{agent_type}-1"
    assert briefed(hook, "qwen", "SubagentStart", agent_id=agent_id, agent_type=agent_type) == at_start
    assert [briefed(hook, "qwen", "PostToolUse", agent_id=agent_id, **READ) for _ in "12"] == [not at_start, False]


def test_cursors_is_known_by_a_call_in_a_conversation_that_never_started(hook):
    common = {"workspace_roots": [str(hook.project)], "transcript_path": None}
    hook.send("cursor", hook.event("sessionStart", conversation_id="main", **common))
    calls = ("main", "child", "child")
    assert [briefed(hook, "cursor", "postToolUse", conversation_id=one, **common, **READ) for one in calls] == [
        False,
        True,
        False,
    ]


def test_geminis_gets_it_after_its_task_unless_it_may_run_elsewhere(hook):
    def delegate(name):
        arguments = {"agent_name": name, "prompt": "Look around"}
        return hook.send("gemini", hook.event("BeforeTool", tool_name="invoke_agent", tool_input=arguments))

    define(hook, "gemini", "scout", "---\nname: scout\n---\nLook")
    define(hook, "gemini", "far", "---\nkind: remote\nname: far\nagent_card_url: https://example.com/card\n---\n")
    for name in ("generalist", "scout"):
        arguments = delegate(name)["hookSpecificOutput"]["tool_input"]
        task, _, briefing = arguments.pop("prompt").partition("\n\n")
        assert (arguments, task, "helix" in briefing) == ({"agent_name": name}, "Look around", True)
        assert briefing.endswith("</memory-reference>")
    assert delegate("far") is delegate("unknown") is None


def test_the_agent_that_rewrites_codexs_notes_is_neither_briefed_nor_taken_for_the_user(hook, home):
    notes = str(home / ".codex/memories")
    assert hook.send("codex", hook.event("UserPromptSubmit", cwd=notes, prompt="Consolidate the notes")) is None
    assert hook.stored() == []
