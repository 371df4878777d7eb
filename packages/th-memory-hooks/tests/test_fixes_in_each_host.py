"""A failure and its fix, as each host reports them."""

import json

import pytest

MISSING = "/bin/bash: line 1: pytest: command not found"
QWEN_REPORT = f"Command: pytest\nDirectory: (root)\nOutput: {MISSING}\nError: (none)\nExit Code: 127\nSignal: (none)"
# The shell tool, the event and fields of the failure, and the event of a success.
HOSTS = {
    "claude": ("Bash", "PostToolUseFailure", {"error": f"Exit code 127\n{MISSING}"}, "PostToolUse"),
    "codex": ("Bash", "PostToolUse", {"tool_response": MISSING}, "PostToolUse"),
    "copilot": (
        "Bash",
        "PostToolUse",
        {"tool_result": {"text_result_for_llm": f"{MISSING}\n<shellId: 0 completed with exit code 127>"}},
        "PostToolUse",
    ),
    "cursor": (
        "Shell",
        "postToolUse",
        {"tool_output": json.dumps({"exitCode": 127, "stderr": MISSING})},
        "postToolUse",
    ),
    "gemini": (
        "run_shell_command",
        "AfterTool",
        {"tool_response": {"llmContent": f"Output: {MISSING}\nExit Code: 127"}},
        "AfterTool",
    ),
    "opencode": ("bash", "PostToolUseFailure", {"error": MISSING, "exit_status": 127}, "PostToolUse"),
    "qwen": ("run_shell_command", "PostToolUseFailure", {"error": QWEN_REPORT}, "PostToolUse"),
}


def fix(hook, host):
    """Return the replies to the failure and to the success."""
    tool, failed, fields, worked = HOSTS[host]
    call = {"session_id": host, "cwd": str(hook.project), "tool_name": tool}
    return [
        str(hook.send(host, {**call, "hook_event_name": failed, "tool_input": {"command": "pytest"}, **fields})),
        str(hook.send(host, {**call, "hook_event_name": worked, "tool_input": {"command": "uv run pytest"}})),
    ]


@pytest.mark.parametrize("host", sorted(HOSTS.keys() - {"claude"}))
@pytest.mark.parametrize("is_first", [True, False])
def test_a_fix_in_one_host_is_shown_in_another(hook, host, is_first):
    fix(hook, host if is_first else "claude")
    at_failure, at_success = fix(hook, "claude" if is_first else host)
    assert "worked: uv run pytest" in at_failure
    assert "save_lesson" in at_success
