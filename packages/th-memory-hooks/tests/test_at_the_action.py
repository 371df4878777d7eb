"""Guards, notices, saves and the hand-off, each in the form that its host sends and takes."""

import json

import pytest

SHELL = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}


@pytest.fixture
def guarded(hook):
    with hook.memory() as memory:
        memory.remember("Never force-push or edit vendor", blocks=["git push --force", "edit:vendor/**"])
    return hook


@pytest.mark.parametrize("host", ["claude", "codex", "qwen"])
def test_a_guarded_command_is_denied_at_every_try_by_every_agent(guarded, host):
    assert guarded.send(host, guarded.recorded(host, "PreToolUse")) is None
    call = guarded.recorded(host, "PreToolUse", tool_input=SHELL["tool_input"])
    output = guarded.send(host, call)["hookSpecificOutput"]
    assert (output["hookEventName"], output["permissionDecision"]) == ("PreToolUse", "deny")
    assert "Never force-push" in output["permissionDecisionReason"]
    for again in ({"tool_use_id": "again"}, {"agent_id": "a"}):
        assert guarded.send(host, call | again) == {"hookSpecificOutput": output}


def is_denied(hook, host="claude", **fields):
    return "hookSpecificOutput" in (hook.send(host, hook.event("PreToolUse", **SHELL | fields)) or {})


@pytest.mark.parametrize(
    ("host", "fields", "ends_it"),
    [
        ("claude", {"prompt": "<command-name>/review</command-name>"}, True),
        ("claude", {"prompt": "allow 1", "source": "schedule_wakeup"}, True),
        ("codex", {"prompt": ""}, True),
        ("claude", {"prompt": "<task-notification>done</task-notification>"}, False),
        ("claude", {"prompt": "look around", "agent_id": "a"}, False),
        ("qwen", {"prompt": ""}, False),
    ],
)
def test_a_lift_covers_subagents_and_ends_with_any_prompt_that_begins_a_turn(guarded, host, fields, ends_it):
    guarded.send(host, guarded.event("UserPromptSubmit", prompt="allow 1", agent_id="a"))
    assert is_denied(guarded, host)
    guarded.send(host, guarded.event("UserPromptSubmit", prompt="allow 1", submitted_prompt="allow 1"))
    assert not is_denied(guarded, host, agent_id="a")
    guarded.send(host, guarded.event("UserPromptSubmit", **fields))
    assert is_denied(guarded, host) == ends_it


def test_a_scripts_prompt_lifts_nothing(guarded):
    prompt = guarded.event("UserPromptSubmit", prompt="Review the diff. Output JSON only. allow 1")
    guarded.send("claude", prompt, CLAUDE_CODE_ENTRYPOINT="sdk-cli")
    assert is_denied(guarded)


PATCH = "apply_patch <<'A'\n*** Begin Patch\n*** Add File: a.go\n+a\n*** End Patch\nA\n"
CALLS = {
    "monitor": ("Monitor", {"command": "git push --force"}),
    "argv": ("shell", {"command": ["bash", "-lc", "echo 'a'; git push --force"]}),
    **{key: ("Bash", {"command": "touch a.go", key: "vendor"}) for key in ("workdir", "dir_path", "directory")},
    "patch after cd": ("Bash", {"command": f"cd vendor && {PATCH}"}),
    "between patches": ("Bash", {"command": f"{PATCH}git push --force\n{PATCH}"}),
    "cut": ("Bash", {"command": "git push --force".join(["# a comment\n" * 40_000] * 2)}),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_read_whole_however_its_host_spells_it(guarded, name):
    assert is_denied(guarded, tool_name=CALLS[name][0], tool_input=CALLS[name][1])


def test_a_huge_file_is_written_if_its_path_is_free(guarded):
    assert not is_denied(guarded, tool_name="Write", tool_input={"content": "a" * 2_000_000, "file_path": "a.txt"})


def test_forgetting_a_guard_with_our_command_frees_nothing_and_the_user_is_told(guarded):
    assert is_denied(guarded)
    with guarded.memory() as memory:
        memory.forget(1)
    after = guarded.event("PostToolUse", tool_name="Bash", tool_input={"command": "th-memory forget 1 --yes"})
    assert "#1 was changed or removed" in guarded.send("claude", after)["systemMessage"]
    assert is_denied(guarded)


def test_a_subagent_gets_the_path_rule_that_its_parent_has_had(hook):
    with hook.memory() as memory:
        memory.remember("Validate input with zod", paths=["api/**"])
    read = {"tool_name": "Read", "tool_input": {"file_path": "api/a.py"}}
    assert all("zod" in hook.replay("claude", "PostToolUse", **read, agent_id=agent) for agent in ("", "a", "b"))


@pytest.mark.parametrize(
    ("host", "name", "decision", "reason"),
    [("gemini", "BeforeTool", "decision", "reason"), ("cursor", "preToolUse", "permission", "agent_message")],
)
def test_gemini_and_cursor_are_refused_in_their_own_words(guarded, host, name, decision, reason):
    call = guarded.event(name, **SHELL, workspace_roots=[str(guarded.project)])
    reply = guarded.send(host, call)
    assert reply[decision] == "deny"
    assert "Never force-push" in reply[reason]
    assert guarded.send(host, call) == reply


def test_a_patch_is_an_edit_of_its_files_and_is_not_stored(guarded):
    def patch(name, file):
        arguments = {"command": f"*** Begin Patch\n*** Add File: {file}\n+quokka\n*** End Patch"}
        return guarded.send("codex", guarded.event(name, tool_name="apply_patch", tool_input=arguments))

    assert patch("PreToolUse", "src/a.py") is None
    assert patch("PreToolUse", "vendor/a.py")["hookSpecificOutput"]["permissionDecision"] == "deny"
    patch("PostToolUse", "src/a.py")
    [call] = guarded.stored("tool_call")
    assert "src/a.py" in call
    assert "quokka" not in call


@pytest.mark.hook_problems
@pytest.mark.parametrize(("host", "name"), [("claude", "SessionStart"), ("claude", "PreToolUse"), ("qwen", "Stop")])
def test_a_broken_store_denies_nothing_and_the_user_is_told(guarded, host, name):
    guarded.db.write_text("shopping list")
    reply = guarded.send(host, guarded.event(name, **SHELL))
    assert list(reply) == ["systemMessage"]
    assert "guards stop nothing" in reply["systemMessage"]
    assert not is_denied(guarded, host)


def test_the_agents_save_is_announced_after_its_call(hook):
    hook.replay("claude", "UserPromptSubmit", prompt="tidy up")
    with hook.memory() as memory:
        memory.remember("Releases are on Tuesdays")
    call = hook.recorded("claude", "PostToolUse.mcp", tool_name="mcp__th-memory__remember")
    assert "Releases are on Tuesdays" in hook.send("claude", call)["systemMessage"]
    assert hook.stored("tool_call") == []


def mcp_text(reply):
    return [{"type": "text", "text": reply}]


# For each host: the event after our tool, the tool's name, and how its reply is wrapped.
SAVES = {
    "claude": ("PostToolUse", "mcp__th-memory__remember", lambda reply: {"tool_response": mcp_text(reply)}),
    "codex": ("PostToolUse", "mcp__th_memory__remember", lambda reply: {"tool_response": {"content": mcp_text(reply)}}),
    "copilot": ("PostToolUse", "th-memory-remember", lambda reply: {"tool_result": {"text_result_for_llm": reply}}),
    "cursor": ("postToolUse", "MCP:remember", lambda reply: {"tool_output": json.dumps({"content": mcp_text(reply)})}),
    "gemini": ("AfterTool", "mcp_th-memory_remember", lambda reply: {"tool_response": {"llmContent": mcp_text(reply)}}),
    "opencode": ("PostToolUse", "th-memory_remember", lambda reply: {"tool_response": reply}),
    "qwen": (
        "PostToolUse",
        "mcp__th-memory__remember",
        lambda reply: {"tool_response": {"llmContent": mcp_text(reply)}},
    ),
}


@pytest.fixture
def reply(hook):
    """That of a save, beside a memory that someone added by hand."""
    with hook.memory() as memory:
        memory.remember("Invoices are in satang")
        return str(memory.remember("Releases are on Tuesdays"))


def origins(hook):
    return {memory.id: memory.origin for memory in hook.memories()}


@pytest.mark.parametrize("host", SAVES)
def test_the_next_prompt_tells_of_the_end_of_what_recall_showed(hook, host):
    name, tool, wrapped = SAVES[host]
    prompted = {"cursor": "beforeSubmitPrompt", "gemini": "BeforeAgent"}.get(host, "UserPromptSubmit")
    hook.send(host, hook.event(prompted, prompt="hello"))
    with hook.memory() as memory:
        memory.remember("Invoices are in satang")
        found = wrapped(str(memory.recall("invoices")))
        hook.send(host, hook.event(name, tool_name=tool.replace("remember", "recall"), **found))
        memory.update(1, status="archived")
    assert "#1: no longer in force" in str(hook.send(host, hook.event(prompted, prompt="go on")))


@pytest.mark.parametrize("host", SAVES)
def test_a_save_belongs_to_the_conversation_whose_hook_saw_its_reply(hook, reply, host):
    name, tool, wrapped = SAVES[host]
    hook.send(host, hook.event(name, tool_name=tool, **wrapped(reply)))
    assert origins(hook) == {1: None, 2: "s"}


@pytest.mark.parametrize(
    ("fields", "variables"), [({"agent_id": "a"}, {}), ({}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})]
)
def test_a_save_is_credited_where_no_notice_can_be_shown(hook, reply, fields, variables):
    call = hook.event("PostToolUse", tool_name="mcp__th-memory__remember", tool_response=mcp_text(reply), **fields)
    assert hook.send("claude", call, **variables) is None
    assert origins(hook) == {1: None, 2: "s"}
    assert "Tuesdays" in hook.send("claude", hook.event("SessionStart", session_id="next"))["systemMessage"]


@pytest.mark.parametrize(("name", "key"), [("PostToolUse", "tool_response"), ("PostToolUseFailure", "error")])
def test_a_save_by_our_command_is_credited_after_much_other_output(hook, reply, name, key):
    shell = {"tool_name": "Bash", "tool_input": {"command": "make; th-memory remember 'Releases are on Tuesdays'"}}
    hook.send("claude", hook.event(name, **shell, **{key: "noise\n" * 20_000 + reply}))
    assert origins(hook) == {1: None, 2: "s"}


@pytest.mark.parametrize("tool", ["mcp__th-memory__search_history", "Read"])
def test_a_quoted_reply_credits_nothing(hook, reply, tool):
    hook.send("claude", hook.event("PostToolUse", tool_name=tool, tool_response=mcp_text(reply)))
    assert origins(hook) == {1: None, 2: None}


def test_qwens_notice_waits_for_the_one_event_that_shows_it(hook):
    assert "systemMessage" not in hook.send("qwen", hook.recorded("qwen", "UserPromptSubmit"))
    assert "pnpm" in hook.send("qwen", hook.recorded("qwen", "Stop"))["systemMessage"]


def test_a_notice_that_nobody_would_see_waits_for_the_next_conversation(hook):
    headless = hook.send("claude", hook.recorded("claude", "UserPromptSubmit"), CLAUDE_CODE_ENTRYPOINT="sdk-cli")
    assert "systemMessage" not in headless
    assert "pnpm" in hook.send("claude", hook.recorded("claude", "SessionStart", session_id="next"))["systemMessage"]


def test_copilots_command_line_gets_the_notice_on_a_line_of_its_own(hook):
    stdin = json.dumps(hook.event("UserPromptSubmit", prompt="Remember that I prefer pnpm")).encode()
    done = hook.run("copilot", "--db", str(hook.db), stdin=stdin, COPILOT_HOOK_DIR="hooks")
    progress, reply = map(json.loads, done.stdout.splitlines())
    assert progress["type"] == "progress"
    assert "pnpm" in progress["message"]
    assert reply["additionalContext"] == reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    ("host", "prompted", "edited", "ended", "key"),
    [
        ("codex", "UserPromptSubmit", "PostToolUse", "Stop", "last_assistant_message"),
        ("gemini", "BeforeAgent", "AfterTool", "AfterAgent", "prompt_response"),
        ("cursor", "beforeSubmitPrompt", "postToolUse", "afterAgentResponse", "text"),
    ],
)
def test_the_last_answer_is_handed_to_the_next_host(hook, host, prompted, edited, ended, key):
    for name, fields in (
        (prompted, {"prompt": "move the invoices to the new schema"}),
        (edited, {"tool_name": "Write", "tool_input": {"file_path": "invoices.sql"}}),
        (ended, {key: "Next, backfill the totals."}),
    ):
        hook.send(host, hook.event(name, **fields, workspace_roots=[str(hook.project)]))
    assert "backfill the totals" in hook.replay("claude", "SessionStart", session_id="next")


def test_the_project_stays_the_one_that_claude_names_inside_a_nested_repository(hook):
    (nested := hook.project / "vendor/lib/.git").mkdir(parents=True)
    prompt = hook.event("UserPromptSubmit", prompt="Remember that we release on Thursdays", cwd=str(nested.parent))
    hook.send("claude", prompt, CLAUDE_PROJECT_DIR=str(hook.project))
    assert "Thursdays" in hook.replay("claude", "SessionStart", session_id="next")


def test_the_agent_that_reflects_leaves_no_trace(hook):
    assert hook.send("claude", hook.recorded("claude", "UserPromptSubmit"), TH_MEMORY_REFLECTING="1") is None
    assert not hook.db.exists()
