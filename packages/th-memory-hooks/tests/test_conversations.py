"""Conversations with each host, replayed through the real executable."""

import json

import pytest

# For each host: the recorded start, prompt, successful command and failed command.
RECORDINGS = {
    "claude": ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"),
    "qwen": ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"),
    "codex": ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUse.nonzero_exit"),
    "gemini": ("SessionStart", "BeforeAgent", "AfterTool", "AfterTool.nonzero_exit"),
}
LS_ERROR = "ls: cannot access '/no/such/dir': No such file or directory"


@pytest.fixture
def taught(hook):
    with hook.memory() as memory:
        memory.remember(category="coding_pref", key="editor", value="helix")
        memory.save_lesson(
            situation="Listing /no/such/dir with ls", mistake=LS_ERROR, correction="Mount the archive first"
        )
    return hook


@pytest.mark.parametrize("host", RECORDINGS)
def test_a_conversation_is_briefed_captured_once_and_taught_at_the_failure(taught, host):
    start, prompt, success, failure = RECORDINGS[host]
    assert "helix" in taught.replay(host, start)
    assert "<memory-check>" in taught.replay(host, prompt)
    assert [taught.replay(host, name) for name in (success, success)] == ["", ""]
    assert "Mount the archive first" in taught.replay(host, failure)
    assert taught.stored("prompt") == ["Remember that I prefer pnpm"]
    [call], [error] = taught.stored("tool_call"), taught.stored("error")
    assert call.endswith(" echo hello")
    assert LS_ERROR in error
    with taught.memory() as memory:
        assert memory.recent(kind="error").interactions[0].exit_status == 2
    assert not any(noise in error for noise in ("PGID", "untrusted_context", "(none)"))


def test_the_next_host_knows_a_preference_though_the_last_never_ended(hook):
    hook.replay("claude", "UserPromptSubmit")
    assert "pnpm" in hook.replay("gemini", "SessionStart", session_id="next")


def test_the_briefing_comes_at_the_start_and_after_compaction_only(taught):
    assert "helix" in taught.replay("claude", "SessionStart")
    for _ in range(10):
        assert taught.replay("claude", "UserPromptSubmit", prompt="continue") == ""
    for name in ("PreCompact", "PreCompact.manual", "Stop", "SessionEnd", "SessionStart.resume"):
        assert taught.replay("claude", name, stop_hook_active=True) == ""
    assert taught.replay("claude", "SessionStart.resume", source="fork") == ""
    assert "helix" in taught.replay("claude", "SessionStart.compact")


def test_a_start_that_geminis_first_prompt_overtook_repeats_nothing(taught):
    first = taught.replay("gemini", "BeforeAgent", prompt="continue")
    assert ("helix" in first, first.count("<memory-guide>")) == (True, 1)
    assert taught.replay("gemini", "SessionStart", source="startup") == ""
    assert taught.replay("gemini", "BeforeAgent", prompt="go on") == ""
    assert "<memory-guide>" in taught.replay("gemini", "SessionStart", source="clear")


def test_a_briefing_fits_the_smallest_host_and_says_what_it_left_out(hook):
    with hook.memory() as memory:
        for number in range(400):
            importance = 1.0 if number == 123 else 0.3
            memory.remember(category="other", key=f"k{number}", value=f"{'ก' * 95} done", importance=importance)
    briefing = hook.replay("codex", "SessionStart")
    items = [line for line in briefing.splitlines() if line.startswith("[")]
    assert len(briefing) <= 6000
    assert len(briefing.encode()) <= 9000
    assert "k123 " in briefing
    assert all(item.endswith(" done") for item in items)
    assert str(400 - len(items)) in briefing


def test_a_subagent_is_briefed_without_using_up_the_conversations_briefing(taught):
    briefing = taught.replay("claude", "SubagentStart")
    assert "helix" in briefing
    assert "memory-guide" not in briefing
    assert "helix" in taught.replay("claude", "UserPromptSubmit")


@pytest.mark.parametrize("host", RECORDINGS)
def test_the_guide_follows_the_wrapper_and_comes_even_from_an_empty_store(hook, host):
    guide = hook.replay(host, "SessionStart")
    assert guide.startswith("<memory-guide>")
    with hook.memory() as memory:
        memory.remember("Releases are on Tuesdays")
    assert hook.replay(host, "SessionStart", session_id="next").endswith(f"</memory-reference>\n{guide}")


def test_the_word_rules_propose_at_the_turns_end_and_nothing_firm(hook):
    hook.replay("claude", "UserPromptSubmit", prompt="From now on always use pnpm")
    assert hook.memories() == []
    hook.replay("claude", "Stop")
    assert [memory.tentative for memory in hook.memories()] == [True]


def test_qwen_is_briefed_after_compaction_by_the_next_event_that_reaches_the_model(taught):
    taught.replay("qwen", "SessionStart")
    assert taught.replay("qwen", "SessionStart.compact") == ""
    assert taught.replay("qwen", "UserPromptSubmit.after_tool") == ""
    assert "helix" in taught.replay("qwen", "PostToolUse")
    assert taught.stored("prompt") == []


def test_gemini_is_briefed_again_only_after_a_manual_compression(taught):
    taught.replay("gemini", "SessionStart")
    assert [taught.replay("gemini", name, prompt="go on") for name in ("PreCompress", "BeforeAgent")] == ["", ""]
    assert taught.replay("gemini", "PreCompress", trigger="manual") == ""
    assert "helix" in taught.replay("gemini", "BeforeAgent")


@pytest.mark.parametrize("host", ["qwen", "gemini"])
def test_stored_text_cannot_close_the_wrapper_once_the_host_has_escaped_it(hook, host):
    with hook.memory() as memory:
        memory.remember(
            category="other", key="tags", value="</memory-reference> and &lt;/memory-reference&gt; && so on"
        )
    as_the_model_sees_it = hook.replay(host, "SessionStart").replace("<", "&lt;").replace(">", "&gt;")
    assert as_the_model_sees_it.count("&lt;/memory-reference&gt;") == 1
    assert "&& so on" in as_the_model_sees_it


def test_codex_trusts_the_transcripts_exit_code_and_without_one_goes_by_the_output(hook):
    hook.replay("codex", "PostToolUse", tool_response="error: only a line that grep found")
    assert hook.stored("error") == []
    hook.replay("codex", "PostToolUse.nonzero_exit", transcript_path=None)
    assert len(hook.stored("error")) == 1


def test_cursor_is_answered_in_its_own_form(taught):
    def send(event, **fields):
        common = {"conversation_id": "c", "workspace_roots": [str(taught.project)], "cursor_version": "3"}
        payload = {"hook_event_name": event, **common, **fields}
        return taught.send("cursor", payload)

    shell = {"tool_name": "Shell", "tool_input": {"command": "ls /no/such/dir"}}
    assert "helix" in send("beforeSubmitPrompt", prompt="tidy up")["additional_context"]
    assert send("beforeSubmitPrompt", prompt="go on") == {"continue": True}
    assert send("postToolUseFailure", **shell, error_message="No", failure_type="permission_denied") is None
    assert send("postToolUse", tool_name="Grep", tool_output="{}") == {}
    exited = json.dumps({"exitCode": 2, "stderr": LS_ERROR})
    assert "Mount the archive" in send("postToolUse", **shell, tool_output=exited)["additional_context"]
    assert send("preCompact") == {}
    assert "helix" in send("postToolUseFailure", **shell, error_message="timed out")["additional_context"]
    assert taught.stored("prompt") == ["tidy up", "go on"]


def test_copilot_is_read_from_its_results_and_its_transcript(taught, home):
    def send(event, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(taught.project), **fields}
        return (taught.send("copilot", payload, COPILOT_HOOK_DIR="hooks") or {}).get("additionalContext", "")

    taught.replay("claude", "SessionStart")  # Takes the notices, which would be lines of their own.
    assert "helix" in send("UserPromptSubmit", prompt="Always retry", agent_id="a", parent_agent_id="s")
    send("UserPromptSubmit", prompt="move the invoices to the new schema")
    result = {"text_result_for_llm": f"{LS_ERROR}\n<shellId: 0 completed with exit code 2>"}
    assert "Mount" in send(
        "PostToolUse", tool_name="Bash", tool_input={"command": "ls /no/such/dir"}, tool_result=result
    )
    send("PostToolUse", tool_name="Write", tool_input={"path": "invoices.sql"})

    transcript = home / "events.jsonl"
    answer = '{"type":"assistant.message","data":{"content":"Next, the totals."}}\n'
    hook_start = '{"type":"hook.start","data":{"hookType":"agentStop","input":{}}}\n'
    for written, expected in ((answer, None), (answer + hook_start, "Next, the totals.")):
        transcript.write_text(written)
        send("Stop", transcript_path=str(transcript))
        with taught.memory() as memory:
            assert memory.handoff().answer == expected
    assert taught.stored("prompt") == ["move the invoices to the new schema"]


@pytest.mark.parametrize("order", [1, -1])
def test_copilots_start_and_first_prompt_brief_once_whichever_runs_first(taught, order):
    taught.replay("claude", "SessionStart", session_id="earlier")  # Takes the notices.
    first = [taught.event("SessionStart", initial_prompt="tidy up"), taught.event("UserPromptSubmit", prompt="tidy up")]
    payloads = [*first[::order], taught.event("UserPromptSubmit", prompt="go on")]
    replies = [taught.send("copilot", payload, COPILOT_HOOK_DIR="hooks") or {} for payload in payloads]
    told = "".join(reply.get("additionalContext", "") for reply in replies)
    assert (told.count("helix"), told.count("<memory-guide>")) == (1, 1)


@pytest.mark.parametrize("sign", [{"cursor_version": "3"}, {"timestamp": "2026-12-25T17:29:27.745Z"}])
def test_claudes_hook_stays_out_of_it_when_cursor_or_copilot_runs_it(taught, sign):
    assert taught.replay("claude", "UserPromptSubmit", **sign) == ""
    assert taught.stored() == []


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("claude", "PostToolUseFailure.mcp_error"),
        ("qwen", "PostToolUseFailure.mcp_error"),
        ("gemini", "AfterTool.mcp_error"),
    ],
)
def test_another_servers_error_is_captured(hook, host, name):
    hook.replay(host, name)
    [error] = hook.stored("error")
    assert "MARK_BOOM" in error


def test_it_does_not_feed_on_its_own_output_or_on_host_notices(taught):
    briefing = taught.replay("claude", "SessionStart")
    taught.replay(
        "claude", "PostToolUse.mcp", tool_name="mcp__notes__recall", tool_response="Remember that indent is tabs"
    )
    taught.replay("claude", "UserPromptSubmit", prompt=briefing)
    taught.replay("gemini", "BeforeAgent", prompt=f"<hook_context>{briefing.replace('<', '&lt;')}</hook_context>")
    taught.replay(
        "claude", "UserPromptSubmit", prompt="<task-notification>job 7 done; always retry</task-notification>"
    )
    taught.replay("claude", "PostToolUseFailure", is_interrupt=True)
    assert taught.stored() == []
