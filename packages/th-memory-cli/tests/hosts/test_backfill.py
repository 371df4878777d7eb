import json
import shutil
import subprocess
from pathlib import Path

import apsw
import pytest

RECORDED = Path(__file__).with_name("transcripts")
PLACES = {
    "claude": ".claude/projects/-home-user-project/a.jsonl",
    "qwen": ".qwen/projects/-home-user-project/chats/a.jsonl",
    "codex": ".codex/sessions/2026/12/25/rollout-a.jsonl",
    "copilot": ".copilot/session-state/a/events.jsonl",
    "gemini": ".gemini/tmp/project/chats/session-a.jsonl",
}
CLAUDE = PLACES["claude"]


def captured(user):
    """The prompts of every project, which no single view of the product shows."""
    store = apsw.Connection(str(user.home / "data/memory.db"))
    try:
        return list(store.execute("SELECT host, content, at, directory FROM interactions ORDER BY at"))
    finally:
        store.close()


def claude_line(content, minute, **fields):
    record = {"type": "user", "sessionId": "s", "timestamp": f"2026-03-01T06:{minute}:00.000Z", **fields}
    return json.dumps({**record, "message": {"role": "user", "content": content}}).encode() + b"\n"


def write_opencode(user, version, *changes):
    database = apsw.Connection(str(user.write(f".local/share/opencode/opencode-{version}.db", "")))
    for sql in ((RECORDED / f"opencode-{version}.sql").read_text(encoding="utf-8"), *changes):
        database.execute(sql)
    database.close()


def test_only_the_typed_prompt_is_taken_from_each_hosts_recorded_transcript(user):
    for host, place in PLACES.items():
        user.write(place, (RECORDED / f"{host}.jsonl").read_bytes())
    user.write(".gemini/tmp/project/.project_root", "/home/user/project")
    for version in (1, 2):
        write_opencode(user, version)
    before = user.files()

    dry_run = user.run("backfill")
    assert "7 new prompts" in dry_run
    assert "pnpm" in dry_run
    assert "--apply" in dry_run
    assert captured(user) == []

    user.run("backfill", "--apply")
    rows = captured(user)
    assert sorted(host for host, *_ in rows) == sorted([*PLACES, "opencode", "opencode"])
    assert {(text, at[:10], folder) for _, text, at, folder in rows} == {
        ("Remember that I prefer pnpm", "2026-12-25", "/home/user/project")
    }
    assert "pnpm" in user.run("recall", "pnpm")
    assert user.files() == before


def test_summaries_commands_and_subagents_are_not_the_user(user):
    user.write(
        CLAUDE, (RECORDED / "claude-compacted.jsonl").read_bytes() + claude_line("Always grep", 10, isSidechain=True)
    )
    user.write(
        PLACES["codex"],
        (RECORDED / "codex.jsonl").read_bytes().replace(b'"source":"exec"', b'"source":{"subagent":"review"}'),
    )
    user.write(PLACES["gemini"], (RECORDED / "gemini.jsonl").read_bytes().replace(b'"main"', b'"subagent"'))
    write_opencode(user, 1, "UPDATE session SET parent_id = 'parent'")
    write_opencode(user, 2, "UPDATE session_v2 SET parent_id = 'parent'")
    user.run("backfill", "--apply")
    assert [text for _, text, *_ in captured(user)] == ["What do I prefer?"]


def test_a_renamed_and_grown_transcript_adds_only_what_is_new(user):
    tool_result = claude_line([{"type": "tool_result", "content": "Remember that indent is tabs"}], 11)
    first = user.write(
        CLAUDE, claude_line("one", 10) + tool_result + claude_line([{"type": "text", "text": "two"}], 12)
    )
    user.run("backfill", "claude", "--apply")
    renamed = first.rename(first.with_name("b.jsonl"))
    renamed.write_bytes(renamed.read_bytes() + claude_line("three", 13) + claude_line("four", 14)[:-20])
    assert "1 unreadable line" in user.run("backfill", "claude", "--apply")
    assert [(text, at[14:16]) for _, text, at, _ in captured(user)] == [("one", "10"), ("two", "12"), ("three", "13")]


def test_a_prompt_that_a_hook_captured_is_not_added_again(user):
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "one"}).encode()
    subprocess.run([shutil.which("th-memory-hook", path=user.scripts), "claude"], input=payload, check=True)
    user.write(CLAUDE, claude_line("one", 10))
    user.run("backfill", "--apply")
    assert len(captured(user)) == 1


@pytest.mark.parametrize(
    "damage", [b"\xff\xfe\x00\n", b"[]\n", b"[" * 100_000 + b"\n", claude_line("undated", "xx")], ids=range(4)
)
def test_damage_is_counted_and_the_rest_is_read(user, damage):
    user.write(
        CLAUDE, b"\xef\xbb\xbf" + claude_line("one", 10) + damage + claude_line("two", 12).replace(b"\n", b"\r\n")
    )
    user.write(".local/share/opencode/opencode.db", "not a database, though long enough to be taken for one")
    output = user.run("backfill")
    assert "2 new prompts" in output
    assert "1 unreadable line" in output
    assert "opencode.db" in output


def test_a_damaged_directory_or_conversation_id_does_not_stop_it(user):
    damaged = [{name: value} for name in ("cwd", "sessionId") for value in ("/a\0b", "/cut \ud83d", "/" + "x" * 5000)]
    user.write(CLAUDE, b"".join(claude_line(f"step {n}", 10, **fields) for n, fields in enumerate(damaged)))
    user.run("backfill", "--apply")
    assert len(captured(user)) == len(damaged)
