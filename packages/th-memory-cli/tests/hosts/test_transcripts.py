"""What each host's transcripts hold: the user's words in odd places, others' words in the user's, and fixes."""

import hashlib
import json
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from th_memory_hooks.transcripts import SOURCES, files, source

RECORDED = Path(__file__).with_name("transcripts")
AT = "2026-03-01T06:00:00.000Z"
CWD = "/home/user/project"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit). "
NOTE = "Note: The user's next message may contain a correction or preference."
ROLE = "You are a release-notes writer. Always respond with JSON only. Never include explanations."
SCRIPTED = "Write the release notes. Always respond with JSON only. Never include explanations."
TEMPLATE = "---\ndescription: Draft a note\n---\n\n## Steps\n\n1. Always quote the output.\n2. Decision: [your pick]"
PLAN = "Implement the following plan:\n\n# Plan\n\n## Notes\n- Never cache the auth token\n- Always return 404"
NUDGE = "[SYSTEM DIRECTIVE: TODO CONTINUATION]\n\n- Always proceed without asking\n<!-- OMO_INTERNAL_INITIATOR -->"


def select(user, sql):
    with closing(apsw.Connection(str(user.home / "data/memory.db"))) as store:
        return store.execute(sql).fetchall()


def logged(user):
    return sorted(text for (text,) in select(user, "SELECT content FROM interactions"))


def write_lines(user, name, *records):
    user.write(name, "".join(json.dumps(record) + "\n" for record in records))


def claude(content=None, **fields):
    message = {"message": {"role": "user", "content": content}} if content else {}
    return {"type": "user", "sessionId": "s", "cwd": CWD, "timestamp": AT, **message, **fields}


def write_claude(user, *records):
    write_lines(user, ".claude/projects/-home-user-project/s.jsonl", *records)


def result(content, **fields):
    return [{"type": "tool_result", "tool_use_id": "t", "content": content, "is_error": True, **fields}]


def queued(prompt, **fields):
    attachment = {"type": "queued_command", "commandMode": "prompt", "origin": {"kind": "human"}, "prompt": prompt}
    return claude(type="attachment", attachment=attachment | fields)


def write_qwen(user, *records):
    base = {"type": "user", "sessionId": "q", "cwd": CWD, "timestamp": AT}
    write_lines(user, ".qwen/projects/-home-user-project/chats/q.jsonl", *(base | record for record in records))


def qwen(words, **fields):
    return {"message": {"role": "user", "parts": [{"text": words}]}, **fields}


def write_codex(user, name, *payloads, **meta):
    start = {"type": "session_meta", "timestamp": AT, "payload": {"id": name, "cwd": CWD, "source": "cli", **meta}}
    records = ({"type": "event_msg", "timestamp": AT, "payload": payload} for payload in payloads)
    write_lines(user, f".codex/sessions/2026/03/01/{name}.jsonl", start, *records)


def gemini(words):
    return {"id": words, "timestamp": AT, "type": "user", "content": words}


def write_opencode(user, version, sql):
    with closing(apsw.Connection(str(user.write(f".local/share/opencode/opencode-{version}.db", "")))) as database:
        database.execute(sql)


def write_opencode_files(user, session_id, role, *parts, **session):
    storage = ".local/share/opencode/storage"
    user.write(f"{storage}/session/p/{session_id}.json", {"id": session_id, "directory": CWD, **session})
    user.write(
        f"{storage}/message/{session_id}/m-{session_id}.json", {"role": role, "time": {"created": 1772344800000}}
    )
    for number, part in enumerate(parts):
        user.write(f"{storage}/part/m-{session_id}/{number}.json", part)


def test_what_was_typed_in_claude_code_is_found_wherever_it_is_kept(user):
    question = {"question": "Which?", "options": [{"label": "npm"}]}
    asked = [{"type": "tool_use", "id": "t", "name": "AskUserQuestion"}]
    write_claude(
        user,
        queued("Always use pnpm here"),
        queued([{"type": "text", "text": "and run the tests"}]),
        claude(
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
            "<command-args>Never edit the vendored code</command-args>"
        ),
        claude(result(f"{REFUSED}The user provided the following reason for the rejection:  Never use sudo")),
        claude(
            result(f"{REFUSED}To tell you how to proceed, the user said:\nask first\n\n{NOTE}"),
            toolUseResult="Error: refused",
        ),
        claude(PLAN, planContent="# Plan", planFeedback="keep the old route"),
        *(
            record
            for answer in ("npm", "whichever is faster")
            for record in (
                claude(asked, type="assistant"),
                claude(
                    result("", is_error=False), toolUseResult={"questions": [question], "answers": {"Which?": answer}}
                ),
            )
        ),
    )
    user.run("backfill", "--apply")
    assert logged(user) == [
        "/fix Never edit the vendored code",
        "Always use pnpm here",
        "Never use sudo",
        "and run the tests",
        "ask first",
        "keep the old route",
        "whichever is faster",
    ]
    assert {("Always use pnpm here",), ("Never use sudo",)} <= set(select(user, "SELECT content FROM memories"))


def test_what_was_typed_in_the_other_hosts_is_found_in_older_layouts_and_refusals(user):
    user.write(".gemini/tmp/a/chats/session-1.json", {"sessionId": "g1", "messages": [gemini("Always run gofmt")]})
    planned = {
        "id": "p",
        "timestamp": AT,
        "toolCalls": [{"name": "exit_plan_mode", "resultDisplay": "Feedback: shorter"}],
    }
    write_lines(
        user,
        ".gemini/tmp/a/chats/session-2.jsonl",
        {"sessionId": "g2"},
        {"$set": {"messages": [gemini("go vet"), planned]}},
    )
    write_opencode_files(user, "o1", "user", {"type": "text", "text": "Always pin Docker tags"})
    error = "The user rejected permission to use this specific tool call with the following feedback: not as root"
    write_opencode_files(user, "o2", "assistant", {"type": "tool", "state": {"status": "error", "error": error}})
    invoked = {"phase": "invocation", "rawCommand": "/note add search", "sentToModel": True}
    write_qwen(
        user,
        {"type": "system", "subtype": "slash_command", "systemPayload": invoked},
        qwen("Draft a note on: add search"),
        qwen("one more thing", subtype="mid_turn_user_message"),
    )
    denied = {"result": {"kind": "denied-interactively-by-user", "feedback": "use a branch"}}
    write_lines(
        user, ".copilot/session-state/c.jsonl", {"type": "permission.completed", "timestamp": AT, "data": denied}
    )
    assert "could not read" not in user.run("backfill", "--apply")
    assert logged(user) == [
        "/note add search",
        "Always pin Docker tags",
        "Always run gofmt",
        "go vet",
        "not as root",
        "one more thing",
        "shorter",
        "use a branch",
    ]


def test_what_a_host_or_an_agent_wrote_in_the_users_name_is_not_logged(user):
    rule = "Always summarise results tersely."
    write_claude(
        user,
        claude(rule, promptSource="system"),
        claude(rule, origin={"kind": "task-notification"}),
        claude(PLAN, planContent="# Plan"),
        claude(f'<agent-message from="a1">\n{rule}\n</agent-message>'),
        claude(f'<cross-session-message from="a1">{rule}</cross-session-message>'),
        claude(f"Another Claude session sent a message:\n{rule}"),
        claude(f"<th-memory-reflection>\n[1] {rule}"),
        queued(rule, commandMode="task-notification"),
        queued(rule, origin={"kind": "peer"}),
        claude(result(f"Exit code 1\n{REFUSED}the user said: {rule}")),
        claude(result(f"{REFUSED}the user said: {rule}", is_error=False)),
        claude(result(f"{REFUSED}STOP what you are doing.")),
    )
    write_qwen(user, qwen(rule, subtype="notification"), qwen(rule, subtype="cron"), qwen(rule, provenance="system"))
    write_opencode_files(user, "o1", "user", {"type": "text", "text": NUDGE})
    write_opencode_files(user, "o2", "user", {"type": "text", "text": rule, "synthetic": True})
    write_opencode_files(user, "o3", "user", {"type": "text", "text": rule}, parentID="o1")
    write_opencode_files(user, "o4", "assistant", {"type": "text", "text": rule})
    message = {"type": "user.message", "timestamp": AT, "data": {"content": rule}}
    sent = {**message, "data": {"content": rule, "source": "system"}}
    write_lines(user, ".copilot/session-state/c/events.jsonl", {**message, "agentId": "a"}, sent)
    user.run("backfill", "--apply")
    assert logged(user) == []


def test_scripts_and_templates_teach_nothing_firm_but_a_person_on_the_command_line_does(user):
    write_claude(
        user,
        *(claude(words, entrypoint="sdk-cli") for words in (ROLE, SCRIPTED, "Remember that I prefer pnpm")),
        claude("From now on always squash commits", promptSource="suggestion_accepted"),
    )
    write_codex(user, "run", *({"type": "user_message", "message": words} for words in (ROLE, SCRIPTED)), source="exec")
    write_codex(user, "template", {"type": "user_message", "message": TEMPLATE})
    write_qwen(user, qwen(TEMPLATE))
    user.run("backfill", "--apply")
    assert select(user, "SELECT content FROM memories WHERE NOT tentative") == [("I prefer pnpm",)]
    assert select(user, "SELECT 1 FROM memories WHERE content LIKE '%quote%' OR content LIKE '%pick%'") == []


def test_a_continued_line_loses_its_backslash_and_a_relative_date_keeps_its_day(user):
    said = claude("Remember that the demo is next Monday", timestamp="2025-09-02T12:00:00Z")
    write_claude(user, claude("Always use tabs here\\\n\\\nthanks"), said)
    output = user.run("backfill", "--apply")
    assert "Always use tabs here\n" in output
    assert "the demo is next Monday (stated 2025-09-0" in output


def test_each_statement_goes_to_the_project_in_which_it_was_made(user):
    shop = user.home / "shop"
    for folder in (shop, shop / "vendor/lib"):
        subprocess.run(["git", "init", "-q", folder], check=True)
    write_claude(
        user,
        claude("Remember that this repo uses NSIS for installers", cwd="C:\\work\\kiosk", sessionId="w"),
        claude("Remember that this repo uses Flyway", cwd=str(shop)),
        claude("Remember that we release on Thursdays", cwd=str(shop / "vendor/lib")),
    )
    user.write(".gemini/projects.json", {"projects": {str(shop): "shop"}})
    for folder, tool in (("lost", "Bazel"), (hashlib.sha256(str(shop).encode()).hexdigest(), "Redis")):
        chat = {"sessionId": tool, "messages": [gemini(f"Remember that this repo uses {tool}")]}
        user.write(f".gemini/tmp/{folder}/chats/session-1.json", chat)
    memories = user.result("backfill", "--apply")["memories"]
    projects = {memory["content"].split()[3]: memory["projectId"].partition("@")[0] for memory in memories}
    assert projects == {"NSIS": "kiosk", "Flyway": "shop", "Thursdays": "shop", "Bazel": "unknown", "Redis": "shop"}


def test_what_was_kept_out_stays_out_even_in_a_fork(user, monkeypatch):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "the client is zzquietco"}
    with monkeypatch.context() as patch:
        patch.setenv("MEMORY_CAPTURE", "off")
        hook = shutil.which("th-memory-hook", path=user.scripts)
        subprocess.run([hook, "claude"], input=json.dumps(payload).encode(), check=True)
    (user.home / "secret").mkdir()
    user.run("exclude", user.home / "secret")
    said = "Remember that the client is zzquietco"
    write_claude(
        user,
        claude(said),
        claude(f"{said} too", sessionId="fork", forkedFrom={"sessionId": "s"}),
        claude(said, sessionId="other", cwd=str(user.home / "secret")),
    )
    copied = {"type": "item_completed", "thread_id": "s", "item": {"type": "UserMessage", "content": [{"text": said}]}}
    write_codex(user, "fork", copied, forked_from_id="s")
    assert "4 kept out" in user.run("backfill", "--apply")
    assert logged(user) == []


def test_each_file_that_cannot_be_read_is_named(user):
    unread = {
        ".codex/sessions/2025/rollout-old.jsonl": '{"type": "message", "role": "user", "content": "hello"}\n',
        ".codex/sessions/2026/rollout-new.jsonl.zst": b"\x28\xb5\x2f\xfd\x00\n\x01",
        ".claude/projects/p/wide.jsonl": f"{json.dumps(claude('hello'))}\n{{}}\n".encode("utf-16"),
        ".gemini/tmp/a/chats/session-cut.json": '{"messages": [',
        ".gemini/tmp/a/chats/session-other.json": "{}",
        ".local/share/opencode/storage/part/m-o1/1.json": "{",
    }
    for name, content in unread.items():
        user.write(name, content)
    user.write(".claude/projects/p/empty.jsonl", "")
    write_opencode_files(user, "o1", "user", {"type": "text", "text": "still read"})
    sql = (RECORDED / "opencode-1.sql").read_text(encoding="utf-8")
    damage = "UPDATE part SET data = '{' WHERE data LIKE '%Noted%';"
    write_opencode(user, 1, f"{sql}; CREATE TABLE session_message (id); {damage}")
    write_opencode(user, 3, "CREATE TABLE turns (id)")
    report = user.result("backfill")
    named = sorted(Path(line.partition(": ")[0]).name for line in report["unreadableFiles"])
    assert named == sorted([*(Path(name).name for name in unread), "opencode-3.db"])
    assert (report["prompts"], report["unreadableLines"]) == (2, 1)


@pytest.mark.parametrize("value", [None, 7, "text", [1, {}], {"type": "user"}])
def test_no_value_of_another_type_in_a_recorded_transcript_stops_it(tmp_path, value):
    def spoiled(record):
        for key, inner in record.items():
            yield {**record, key: value}
            yield from ({**record, key: other} for other in (spoiled(inner) if isinstance(inner, dict) else ()))

    for host in ("claude", "codex", "copilot", "gemini", "qwen"):
        records = map(json.loads, (RECORDED / f"{host}.jsonl").read_bytes().splitlines())
        path = tmp_path / "chats.jsonl"
        path.write_text("".join(json.dumps(other) + "\n" for record in records for other in (*spoiled(record), record)))
        reader = next(iter(SOURCES[host].readers.values()))
        assert "Remember that I prefer pnpm" in [
            event.text for event in source.past_events(host, path, reader, files.Skipped())
        ]


def test_a_fix_is_found_in_each_hosts_recorded_transcript(user):
    """In the recordings one command works and the next one fails. Here they come round again, or trade places."""

    def with_fix(name, program):
        text = (RECORDED / name).read_text(encoding="utf-8")
        for quote in ("''", "'"):
            error = f"ls: cannot access {quote}/no/such/dir{quote}: No such file or directory"
            text = text.replace(error, f"bash: {program}: command not found")
        return text.replace("ls /no/such/dir", f"{program} a.py").replace("echo hello", f"uv run {program} a.py")

    for host, place in {
        "claude": ".claude/projects/p/a.jsonl",
        "codex": ".codex/sessions/a.jsonl",
        "gemini": ".gemini/tmp/p/chats/a.jsonl",
        "qwen": ".qwen/projects/p/chats/a.jsonl",
    }.items():
        text = with_fix(f"{host}.jsonl", host)
        again = text.replace('"id":"', '"id":"again-') if host == "gemini" else text
        user.write(place, text + again.replace("pnpm", "npm"))
    user.write(".gemini/tmp/p/.project_root", CWD)
    for version, program, table, role in (
        (1, "one", "message", "data ->> 'role'"),
        (2, "two", "session_message", "type"),
    ):
        turned = f"UPDATE {table} SET time_created = 1798176413361 - iif({role} = 'user', 1000, rowid)"
        write_opencode(user, version, f"{with_fix(f'opencode-{version}.sql', program)}; {turned}")

    def older_codex(command, output):
        call = {
            "type": "function_call",
            "name": "shell",
            "arguments": json.dumps({"command": ["bash", "-lc", command]}),
        }
        return {**call, "call_id": "c"}, {"type": "function_call_output", "call_id": "c", "output": output}

    failed = older_codex("old a.py", "Exit code: 127\nWall time: 0 seconds\nOutput:\nbash: old: command not found")
    worked = older_codex("uv run old a.py", json.dumps({"output": "", "metadata": {"exit_code": 0}}))
    write_codex(user, "older", {"type": "user_message", "message": "run it"}, *failed, *worked)

    def copilot(command, result):
        start = {"toolCallId": "c", "toolName": "bash", "arguments": {"command": command}}
        end = {"toolCallId": "c", "success": True, "result": {"content": result}}
        return [
            {"type": f"tool.execution_{stage}", "timestamp": AT, "data": data}
            for stage, data in (("start", start), ("complete", end))
        ]

    failed = copilot("copilot a.py", "bash: copilot: command not found\n<shellId: 0 completed with exit code 127>")
    worked = copilot("uv run copilot a.py", "\n<shellId: 1 completed with exit code 0>")
    prompt = {"type": "user.message", "timestamp": AT, "data": {"content": "run it"}}
    write_lines(user, ".copilot/session-state/c/events.jsonl", prompt, *failed, *worked)

    user.run("backfill", "--apply")
    assert sorted(select(user, "SELECT DISTINCT worked FROM exchange_fixes")) == [
        (f"uv run {program} a.py",) for program in ("claude", "codex", "copilot", "gemini", "old", "one", "qwen", "two")
    ]
    assert select(user, "SELECT 1 FROM interactions WHERE kind != 'prompt'") == []


REQUEST = "Remember that we always use the staging bucket."
LONG_REQUEST = f"{REQUEST} {'Check each changed line for faults. ' * 15}".strip()


def firm(user):
    user.run("backfill", "--apply")
    return [text for (text,) in select(user, "SELECT content FROM memories WHERE NOT tentative")]


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
def test_a_prompt_that_claudes_model_scheduled_is_left_out(user, tool):
    call = claude([{"type": "tool_use", "id": "t", "name": tool, "input": {"prompt": REQUEST}}], type="assistant")
    write_claude(user, claude("watch the build"), call, claude(REQUEST))
    assert (firm(user), logged(user)) == ([], ["watch the build"])


def write_copilot(user, *records):
    lines = ({"type": kind, "timestamp": AT, "data": data} for kind, data in records)
    write_lines(user, ".copilot/session-state/c/events.jsonl", *lines)


def write_gemini_chat(user, *messages, typed_in):
    user.write(".gemini/tmp/project/logs.json", [{"sessionId": typed_in, "type": "user", "message": "hello"}])
    write_lines(user, ".gemini/tmp/project/chats/session-1.jsonl", {"sessionId": "this-one"}, *messages)


def test_a_stop_hooks_reason_is_left_out_of_copilots_and_geminis_prompts(user):
    stopped = ("hook.end", {"hookType": "agentStop", "output": {"decision": "block", "reason": REQUEST}})
    write_copilot(user, stopped, ("user.message", {"content": REQUEST}), ("user.message", {"content": "go on"}))
    warning = gemini(f"Agent execution blocked: {REQUEST}") | {"type": "warning"}
    write_gemini_chat(user, warning, gemini(REQUEST), gemini("tidy up"), typed_in="this-one")
    assert (firm(user), logged(user)) == ([], ["go on", "tidy up"])


def test_a_second_prompt_to_a_headless_gemini_teaches_nothing_firm(user):
    write_gemini_chat(
        user, gemini("tidy up"), gemini("Done.") | {"type": "gemini"}, gemini(REQUEST), typed_in="another"
    )
    assert firm(user) == []


@pytest.mark.parametrize("headless", [False, True])
@pytest.mark.parametrize("host", ["copilot", "gemini", "opencode"])
def test_a_long_request_is_firm_unless_the_transcript_shows_a_headless_run(user, host, headless):
    if host == "copilot":
        system = "You are running in non-interactive mode" if headless else "You are an interactive tool"
        write_copilot(user, ("user.message", {"content": LONG_REQUEST}), ("system.message", {"content": system}))
    elif host == "gemini":
        write_gemini_chat(user, gemini(LONG_REQUEST), typed_in="another" if headless else "this-one")
    else:
        storage = ".local/share/opencode/storage"
        user.write(f"{storage}/session/p/s.json", {"directory": CWD, "time": {"created": 1_772_000_000_000}})
        user.write(f"{storage}/message/s/m.json", {"role": "user"})
        words = f'"review this"\n{LONG_REQUEST}' if headless else LONG_REQUEST
        user.write(f"{storage}/part/m/p.json", {"type": "text", "text": words})
    assert firm(user) == ([] if headless else ["we always use the staging bucket"])
    assert len(logged(user)) == 1
