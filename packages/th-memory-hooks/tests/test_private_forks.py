"""A fork has an id of its own, but its agent has read what was private in the conversation that it copies."""

import pytest


@pytest.mark.parametrize(
    ("host", "start", "transcript", "is_private"),
    [
        ("claude", {"source": "fork", "seconds_since_last_response": 1}, "", True),
        ("claude", {"source": "fork", "seconds_since_last_response": 7200}, "", False),
        ("claude", {"source": "resume"}, "", True),
        ("claude", {"source": "startup"}, "", False),
        ("qwen", {"source": "resume"}, '{"forkedFrom":{"sessionId":"s"}}', True),
        ("codex", {"source": "fork"}, '{"payload":{"forked_from_id":"s"}}', True),
        ("codex", {"source": "fork"}, '{"payload":{"forked_from_id":"another"}}', False),
        ("opencode", {"is_fork": True}, "", True),
    ],
)
def test_a_fork_is_private_if_its_parent_may_have_been(hook, home, host, start, transcript, is_private):
    (path := home / "fork.jsonl").write_text(transcript)
    hook.send(host, hook.event("UserPromptSubmit", prompt="Draft a letter about <private>zzhush</private>"))
    fork = {"session_id": "f", "transcript_path": str(path)}
    hook.send(host, hook.event("SessionStart", **start, **fork))
    hook.send(host, hook.event("UserPromptSubmit", prompt="Make it shorter", **fork))
    hook.send(host, hook.event("Stop", last_assistant_message="A line on zzhush.", **fork))
    assert any(b"zzhush" in file.read_bytes() for file in hook.db.parent.rglob("*") if file.is_file()) != is_private
