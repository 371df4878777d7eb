"""Exchanges from each host's transcripts: the agent's words and files, each turn once, with or without the hooks."""

import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from th_memory_hooks.transcripts import SOURCES, files, source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RECORDED = Path(__file__).with_name("transcripts")
AT, AT_MS = "2026-12-25T06:00:00.000Z", 1798178400000
CWD = "/home/user/project"
PROMPT = "Remember that I prefer pnpm"
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n+quokka\n*** End Patch"
PLACES = {
    "claude": ".claude/projects/p/a.jsonl",
    "codex": ".codex/sessions/2026/rollout-a.jsonl",
    "copilot": ".copilot/session-state/a/events.jsonl",
    "cursor": ".cursor/projects/nowhere-at-all/agent-transcripts/c/c.jsonl",
    "gemini": ".gemini/tmp/project/chats/session-a.jsonl",
    "qwen": ".qwen/projects/p/chats/a.jsonl",
}
SAMPLES = [*PLACES, "opencode-1", "opencode-2"]
# The events of a prompt and of an answer, the answer's field, and the prompt as the recorded host gave it to its hook.
HOOKS = {
    "cursor": ("beforeSubmitPrompt", "afterAgentResponse", "text", PROMPT),
    "gemini": ("BeforeAgent", "AfterAgent", "prompt_response", f"<hook_context>MARK</hook_context>\n\n{PROMPT}"),
    "opencode": ("UserPromptSubmit", "Stop", "last_assistant_message", f'"{PROMPT}"'),
}


def jsonl(*records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def select(user, columns):
    with closing(apsw.Connection(str(user.home / "data/memory.db"))) as store:
        return store.execute(f"SELECT {columns} FROM exchanges ORDER BY at, id").fetchall()


def hook(user, host, name, session_id, **fields):
    payload = {"hook_event_name": name, "session_id": session_id, "cwd": str(user.home), **fields}
    program = shutil.which("th-memory-hook", path=user.scripts)
    env = {**os.environ, **({"COPILOT_HOOK_DIR": "hooks"} if host == "copilot" and name == "Stop" else {})}
    subprocess.run([program, host], input=json.dumps(payload).encode(), env=env, check=True, capture_output=True)


def cursor(role, *parts):
    content = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {"role": role, "message": {"content": content}}


def query(words, at="Friday, Dec 25, 2026, 1:05 PM (UTC+5:30)"):
    return cursor("user", f"{f'<timestamp>{at}</timestamp>' if at else ''}\n<user_query>\n{words}\n</user_query>")


def use(name, **arguments):
    return {"type": "tool_use", "id": name, "name": name, "input": arguments}


def place(user, sample, sql=""):
    if sample == "cursor":
        return user.write(PLACES[sample], jsonl(query(PROMPT), cursor("assistant", "Noted.\n\n[REDACTED]")))
    if sample in PLACES:
        user.write(".gemini/tmp/project/.project_root", CWD)
        return user.write(PLACES[sample], (RECORDED / f"{sample}.jsonl").read_bytes())
    path = user.write(".local/share/opencode/opencode.db", "")
    with closing(apsw.Connection(str(path))) as database:
        database.execute((RECORDED / f"{sample}.sql").read_text(encoding="utf-8") + sql)
    return path


def read(host, path):
    reader = next(iter(SOURCES[host].readers.values()))
    return list(source.past_events(host, path, reader, files.Skipped()))


def happened(user, host, *records):
    found = read(host, user.write(PLACES[host], jsonl(*records)))
    return [(event.kind, event.text or [Path(path).as_posix() for path in event.paths]) for event in found]


@pytest.fixture(autouse=True)
def long_history(user, monkeypatch):
    """The recordings will grow old."""
    monkeypatch.setenv("MEMORY_HISTORY_DAYS", "3650")


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_recorded_turn_is_one_exchange_however_often_it_is_read(user, sample):
    place(user, sample)
    assert "th-memory history" in user.run("backfill", "--apply")
    assert "--apply" not in user.run("backfill")
    assert user.result("backfill", "--apply")["exchanges"] == 0
    branch = {"claude": "main", "codex": "main", "copilot": "master", "qwen": "main"}.get(sample)
    is_known_headless = sample not in ("copilot", "cursor", "qwen")
    assert select(user, "prompt, answer, branch, headless") == [(PROMPT, "Noted.", branch, is_known_headless)]


@pytest.mark.parametrize("sample", SAMPLES)
def test_backfill_knows_the_turn_that_the_hooks_kept(user, sample):
    host, path = sample.partition("-")[0], place(user, sample)
    session_id = read(host, path)[0].session_id
    asked, answered, key, typed = HOOKS.get(host, ("UserPromptSubmit", "Stop", "last_assistant_message", PROMPT))
    hook(user, host, asked, session_id, prompt=typed)
    if host == "copilot":
        path.write_bytes(path.read_bytes() + jsonl(copilot("hook.start", hookType="agentStop", input={})).encode())
    hook(user, host, answered, session_id, transcript_path=str(path), **{} if host == "copilot" else {key: "Noted."})
    assert select(user, "prompt, answer") == [(PROMPT, "Noted.")]
    assert user.result("backfill", "--apply")["exchanges"] == 0
    assert select(user, "prompt, answer") == [(PROMPT, "Noted.")]


def test_a_dry_run_that_would_only_add_an_answer_says_to_apply(user):
    hook(user, "claude", "UserPromptSubmit", read("claude", place(user, "claude"))[0].session_id, prompt=PROMPT)
    user.run("distill")
    report = user.result("backfill")
    assert (report["prompts"], report["memories"], report["exchanges"]) == (0, [], 1)
    assert user.run("backfill").endswith("Run it again with --apply.\n")
    assert select(user, "answer") == [(None,)]


@pytest.mark.parametrize("sample", [sample for sample in SAMPLES if sample not in ("copilot", "cursor")])
def test_each_recorded_command_comes_with_its_error(user, sample):
    found = read(sample.partition("-")[0], place(user, sample))
    worked, failed = [event for event in found if event.kind == "command"]
    assert (worked.text, worked.error, failed.text) == ("echo hello", None, "ls /no/such/dir")
    assert "No such file" in failed.error


def claude(kind, content, **fields):
    return {"type": kind, "sessionId": "s", "cwd": CWD, "timestamp": AT, "message": {"content": content}, **fields}


def claude_call(call, **result):
    return claude("assistant", [call]), claude("user", [{"type": "tool_result", "tool_use_id": call["id"], **result}])


def says(words, **fields):
    return claude("assistant", [{"type": "text", "text": words}], **fields)


def test_claude_codes_prose_plans_and_edits_are_read_and_nothing_else(user):
    assert happened(
        user,
        "claude",
        claude("user", "go"),
        claude("assistant", [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "First."}]),
        says("API Error: 500", isApiErrorMessage=True),
        claude("assistant", None, message={"model": "<synthetic>", "content": [{"type": "text", "text": "None."}]}),
        says("A subagent's.", isSidechain=True),
        *claude_call(use("ExitPlanMode", plan="The plan"), is_error=True, content="The user doesn't want to"),
        *claude_call(use("Edit", file_path="failed.py"), is_error=True, content="not found"),
        *claude_call(use("NotebookEdit", notebook_path="n.ipynb")),
        *claude_call(use("Read", file_path="read.py"), content="output"),
        *claude_call(use("Bash", command="cd src && th-memory recall x")),
        *claude_call(use("Bash", command="cat th-memory.log")),
        *claude_call(use("Bash", command=f"cd src && apply_patch <<'E'\n{PATCH}\nE")),
    ) == [
        ("prompt", "go"),
        ("answer", "First."),
        ("answer", "The plan"),
        ("edit", ["n.ipynb"]),
        ("command", "cat th-memory.log"),
        ("edit", ["src/a.py", "src/b.py"]),
    ]


def test_an_answer_never_goes_to_the_prompt_before_its_own(user):
    assert happened(
        user,
        "claude",
        claude("user", "<command-name>/clear</command-name>"),
        claude("user", "<local-command-stdout></local-command-stdout>"),
        says("Zero."),
        claude("user", "<command-message>init</command-message>\n<command-name>/init</command-name>"),
        claude("user", "The command's template", isMeta=True),
        says("One."),
        claude("user", "undated", timestamp="damaged"),
        says("Two."),
    ) == [("answer", "Zero."), ("prompt", "/init"), ("answer", "One.")]


def test_a_fork_keeps_its_own_turns_once_and_no_answer_after_private_text(user):
    first = [claude("user", "one"), says("One.")]
    secret = claude("user", "two <private>zzhush</private>")
    copies = [{**record, "sessionId": "f", "forkedFrom": {"sessionId": "s"}} for record in (*first, secret)]
    user.write(PLACES["claude"], jsonl(*first, secret))
    user.write(
        ".claude/projects/p/b.jsonl",
        jsonl(*copies, claude("user", "three", sessionId="f"), says("zzhush", sessionId="f")),
    )
    user.run("backfill", "--apply")
    assert select(user, "session_id, prompt, answer") == [
        ("s", "one", "One."),
        ("s", "two", None),
        ("f", "three", None),
    ]


@pytest.mark.parametrize("name", ["0.jsonl", "z.jsonl", "a.jsonl"])
def test_a_copy_that_does_not_name_its_origin_is_never_kept_as_the_forks(user, name):
    first = [claude("user", "one", uuid="1", promptId="p", turnPromptId="p"), says("One.")]
    own = [claude("user", "two", uuid="2", turnPromptId="q"), says("Two.")]
    user.write(PLACES["claude"], jsonl(*first))
    user.write(
        f".claude/projects/p/{name}", jsonl(*({**one, "sessionId": "f", "promptId": "q"} for one in first + own))
    )
    user.run("backfill", "--apply")
    origin = [] if name == "a.jsonl" else [("s", "one", "One.")]
    assert select(user, "session_id, prompt, answer") == [*origin, ("f", "two", "Two.")]


def test_a_damaged_byte_costs_a_prompt_one_letter(user):
    lines = jsonl(claude("user", "one"), says("One."), claude("user", "tw#o"), says("Two."))
    user.write(PLACES["claude"], lines.encode().replace(b"#", b"\xff"))
    user.run("backfill", "--apply")
    assert select(user, "prompt, answer") == [("one", "One."), ("tw\ufffdo", "Two.")]


def codex(kind, **payload):
    return {"type": "event_msg", "timestamp": AT, "payload": {"type": kind, **payload}}


def test_a_codex_fork_of_a_private_conversation_keeps_no_answer(user):
    for name, prompt, origin in (("a", "one <private>zzhush</private>", {}), ("b", "two", {"forked_from_id": "a"})):
        start = {**codex("", id=name, cwd=CWD, **origin), "type": "session_meta"}
        turn = codex("user_message", message=prompt), codex("agent_message", message="zzhush")
        user.write(f".codex/sessions/2026/rollout-{name}.jsonl", jsonl(start, *turn))
    user.run("backfill", "--apply")
    assert select(user, "prompt, answer") == [("one", None), ("two", None)]


def test_codexs_messages_plans_and_patches_are_read_in_both_layouts(user):
    def item(kind, **fields):
        return codex("item_completed", item={"type": kind, **fields})

    def older_patch(status):
        output = json.dumps({"output": "", "metadata": {"exit_code": status}})
        call = codex("custom_tool_call", name="apply_patch", call_id="c", input=PATCH)
        return call, codex("custom_tool_call_output", call_id="c", output=output)

    start = {**codex("", id="s", cwd=CWD, git={"branch": "fix"}), "type": "session_meta"}
    assert happened(
        user,
        "codex",
        start,
        item("Reasoning", summary_text=["hmm"]),
        item("Plan", text="The plan"),
        item("FileChange", status="completed", changes={"/c.py": {"type": "update", "move_path": "/d.py"}}),
        item("FileChange", status="declined", changes={"/e.py": {}}),
        codex("agent_reasoning", text="hmm"),
        codex("agent_message", message="Older."),
        *older_patch(1),
        *older_patch(0),
    ) == [("answer", "The plan"), ("edit", ["/c.py", "/d.py"]), ("answer", "Older."), ("edit", ["a.py", "b.py"])]
    assert {event.branch for event in read("codex", user.home / PLACES["codex"])} == {"fix"}


@pytest.mark.parametrize("has_plain_copy", [False, True])
def test_codexs_compressed_transcript_is_read(user, has_plain_copy):
    data = (RECORDED / "codex.jsonl").read_bytes()
    user.write(PLACES["codex"] + ".zst", zstd.compress(data[:999]) + zstd.compress(data[999:]))
    user.write(".codex/sessions/cut.jsonl.zst", zstd.compress(data)[:40])
    if has_plain_copy:
        place(user, "codex")
    [unread] = user.result("backfill", "--apply")["unreadableFiles"]
    assert unread.endswith("cut.jsonl.zst: its compressed data is damaged")
    assert select(user, "prompt, answer") == [(PROMPT, "Noted.")]


def copilot(kind, agent=None, **data):
    return {"type": kind, "data": data, "timestamp": AT, **({"agentId": agent} if agent else {})}


def test_copilots_prose_plans_and_edits_are_read_and_not_a_subagents(user):
    assert happened(
        user,
        "copilot",
        copilot("assistant.message", content="First.", reasoningText="hmm"),
        copilot("assistant.message", "helper", content="A subagent's."),
        copilot("session.error", message="rate limit"),
        copilot("tool.execution_start", toolName="exit_plan_mode", arguments={"summary": "The plan"}),
        copilot("tool.execution_start", toolCallId="c", toolName="apply_patch", arguments=PATCH),
        copilot("tool.execution_complete", toolCallId="c", success=True),
    ) == [("answer", "First."), ("answer", "The plan"), ("edit", ["a.py", "b.py"])]


@pytest.mark.parametrize("answer", ["Mine.", ""])
def test_copilots_hook_takes_neither_a_subagents_answer_nor_an_earlier_turns(user, answer):
    records = jsonl(
        copilot("assistant.message", content="Earlier."),
        copilot("user.message", content="go"),
        copilot("assistant.message", content=answer),
        copilot("assistant.message", "helper", content="A subagent's."),
        copilot("hook.start", hookType="agentStop", input={}),
    )
    hook(user, "copilot", "UserPromptSubmit", "s", prompt="go")
    hook(user, "copilot", "Stop", "s", transcript_path=str(user.write("events.jsonl", records)))
    assert select(user, "answer") == [(answer or None,)]


def gemini(number, kind, content, **fields):
    return {
        "id": str(number),
        "timestamp": f"2026-12-25T06:00:{number % 60:02}Z",
        "type": kind,
        "content": content,
        **fields,
    }


def test_geminis_prose_and_plans_are_read_and_not_what_it_writes_again_after_compressing(user):
    calls = [
        {"name": "write_file", "status": "success", "args": {"file_path": "/plans/p.md", "content": "The plan"}},
        {"name": "exit_plan_mode", "status": "success", "args": {"plan_filename": "p.md"}},
    ]
    assert happened(
        user,
        "gemini",
        gemini(1, "user", [{"text": "go"}]),
        gemini(2, "gemini", "First.", model="m", thoughts=[{"description": "hmm"}]),
        gemini(2, "gemini", "First.", model="m", toolCalls=calls),
        gemini(3, "error", "API Error"),
        gemini(4, "user", [{"text": "<state_snapshot>A summary</state_snapshot>"}]),
        gemini(5, "gemini", [{"text": "Got it. Thanks for the additional context!"}]),
        gemini(6, "user", [{"text": "go"}]),
        gemini(7, "gemini", [{"text": "First."}]),
        gemini(8, "user", [{"text": "go"}]),
        gemini(9, "gemini", [{"text": "hmm", "thought": True}, {"text": "Second."}], model="m"),
    ) == [
        *(("prompt", "go"), ("answer", "First."), ("edit", ["/plans/p.md"]), ("answer", "The plan")),
        *(("prompt", "go"), ("answer", "Second.")),
    ]


def test_geminis_stand_in_for_an_answer_is_not_kept(user):
    hook(user, "gemini", "BeforeAgent", "s", prompt="go")
    hook(user, "gemini", "AfterAgent", "s", prompt_response="[no response text]")
    assert select(user, "prompt, answer") == [("go", None)]


def test_qwen_codes_prose_plans_and_edits_are_read_and_not_its_thoughts(user):
    def qwen(kind, *parts):
        return {"type": kind, "timestamp": AT, "message": {"parts": parts}}

    assert happened(
        user,
        "qwen",
        qwen("assistant", {"text": "hmm", "thought": True}, {"text": "First."}),
        qwen("assistant", {"functionCall": {"id": "p", "name": "exit_plan_mode", "args": {"plan": "The plan"}}}),
        qwen("assistant", {"functionCall": {"id": "e", "name": "edit", "args": {"file_path": "a.py"}}}),
        qwen("tool_result", {"functionResponse": {"id": "e", "response": {"output": "done"}}}, {"text": "output"}),
    ) == [("answer", "First."), ("answer", "The plan"), ("edit", ["a.py"])]


def test_opencodes_conversations_that_ran_side_by_side_keep_their_own_answers(user):
    path = place(user, "opencode-1", "; DELETE FROM part; DELETE FROM message")
    patched = {"type": "tool", "tool": "apply_patch", "state": {"status": "completed", "input": {"patchText": PATCH}}}
    messages = [
        ("fork", {"role": "user"}, "copied"),
        ("a", {"role": "user"}, "first"),
        ("fork", {"role": "user"}, "second"),
        ("a", {"role": "assistant"}, "One."),
        ("fork", {"role": "assistant"}, {"type": "reasoning", "text": "hmm"}),
        ("fork", {"role": "assistant"}, "Two."),
        ("a", {"role": "assistant"}, patched),
        ("a", {"role": "assistant", "summary": True}, "A compaction's summary"),
    ]
    with closing(apsw.Connection(str(path))) as database:
        database.execute("CREATE TEMP TABLE one AS SELECT * FROM session")
        for name in ("a", "fork"):
            sql = "UPDATE one SET id = ?, time_created = ?; INSERT INTO session SELECT * FROM one"
            database.execute(sql, (name, AT_MS + 1))
        for number, (name, message, part) in enumerate(messages):
            data = json.dumps({"type": "text", "text": part} if isinstance(part, str) else part)
            row = (number, name, AT_MS + number, 0)
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (*row, json.dumps(message)))
            database.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", (number, *row, data))
    user.run("backfill", "--apply")
    assert select(user, "prompt, answer") == [("first", "One."), ("second", "Two.")]
    assert [event.paths for event in read("opencode", path) if event.paths] == [("a.py", "b.py")]


def test_cursors_prompts_prose_plans_and_edits_are_read(user):
    assert happened(
        user,
        "cursor",
        cursor("user", "[Image]\n<user_query>\nyes\n</user_query>"),
        cursor("assistant", "[REDACTED]", use("StrReplace", path="a.py"), use("Shell", command="make")),
        cursor("assistant", "First.\n\n[REDACTED]", use("CreatePlan", plan="The plan"), use("Read", path="b.py")),
        {"type": "turn_ended", "status": "error", "error": "User aborted request"},
        query("Briefly inform the user about the task result and perform any follow-up actions (if needed)."),
    ) == [("prompt", "yes"), ("edit", ["a.py"]), ("answer", "First."), ("answer", "The plan")]


def test_cursors_prompts_are_dated_by_their_note_or_else_by_the_file(user):
    answers = [cursor("assistant", words) for words in ("One.", "Two.")]
    user.write(PLACES["cursor"], jsonl(query("yes"), answers[0], query("yes"), answers[1]))
    user.write(PLACES["cursor"].replace("c/c.", "c/subagents/x."), jsonl(query("a subagent's"), answers[0]))
    undated = user.write(PLACES["cursor"].replace("c/c.", "d."), jsonl(query("older", at=None), answers[0]))
    for later_s in (0, 86_400):
        os.utime(undated, (1_767_225_600 + later_s,) * 2)
        user.run("backfill", "--apply")
        assert select(user, "substr(at, 1, 16), prompt, answer") == [
            ("2026-01-01T00:00", "older", "One."),
            ("2026-12-25T07:35", "yes", "One."),
            ("2026-12-25T07:35", "yes", "Two."),
        ]


@pytest.mark.parametrize("namesake", [None, "my.shop", "my-shop/ไทย/.git"])
def test_cursors_project_is_found_only_if_one_folder_has_its_name(user, namesake):
    shop = user.home / "งาน/my-shop"
    for folder in (shop, *([shop.parent / namesake] if namesake else [])):
        folder.mkdir(parents=True)
    name = "-".join("".join(one if one.isascii() and one.isalnum() else " " for one in str(shop)).split())
    user.write(f".cursor/projects/{name}/agent-transcripts/c.jsonl", jsonl(query("go")))
    user.run("backfill", "--apply")
    assert select(user, "directory") == [(None if namesake else str(shop),)]


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_tools_output_is_not_held_in_memory(user, host):
    output = "x" * 100_000
    turn = {
        "claude": lambda _: claude_call(use("Read"), content=output),
        "gemini": lambda number: [gemini(number, "gemini", "Reading.", toolCalls=[{"resultDisplay": output}])],
    }[host]
    path = user.write(PLACES[host], "".join(jsonl(*turn(number)) for number in range(200)))
    tracemalloc.start()
    try:
        read(host, path)
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 10
    finally:
        tracemalloc.stop()
