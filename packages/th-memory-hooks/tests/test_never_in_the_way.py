"""Whatever it is given and whatever state the store is in, the hook exits 0, blocks nothing and stays light."""

import json
import subprocess
import sys

import apsw
import pytest

from th_memory_core.text import stemming

PROMPT = b'{"hook_event_name": "UserPromptSubmit", "prompt": "add a footer"}'


@pytest.mark.parametrize("stdin", [b"", b'{"prompt":', b"[]", b"\xff\xfe", PROMPT])
def test_a_store_that_cannot_be_opened_blocks_nothing(hook, home, stdin):
    (home / "file").write_text("")
    assert hook.run("claude", "--db", str(home / "file/memory.db"), stdin=stdin).stdout == b""


@pytest.mark.parametrize(
    "arguments", [[], ["--help"], ["vim"], ["../main"], ["claude", "--bd", "x"], ["claude", "--db"]]
)
@pytest.mark.hook_problems
def test_a_wrong_command_line_blocks_nothing_and_stores_nothing(hook, arguments):
    assert hook.run(*arguments, stdin=PROMPT, MEMORY_DB_PATH=str(hook.db)).stdout == b""
    assert hook.stored() == []


@pytest.mark.hook_problems
def test_a_foreign_file_is_left_alone_and_the_problem_is_logged_without_the_prompt(hook):
    hook.db.parent.mkdir()
    hook.db.write_text("shopping list")
    assert hook.replay("claude", "UserPromptSubmit") == ""
    assert hook.db.read_text() == "shopping list"
    log = (hook.db.parent / "hook-errors.log").read_text(encoding="utf-8")
    assert "memory.db" in log
    assert "pnpm" not in log


def test_a_prompt_sent_to_a_locked_store_is_saved_later(hook):
    hook.replay("claude", "SessionStart")
    holder = apsw.Connection(str(hook.db))
    holder.execute("BEGIN IMMEDIATE")
    hook.replay("claude", "UserPromptSubmit", prompt="rename the billing module")
    holder.close()
    hook.replay("claude", "PostToolUse")
    assert hook.stored("prompt") == ["rename the billing module"]


def test_a_50_mb_tool_result_is_capped(hook):
    hook.replay("claude", "PostToolUseFailure", error="first line\n" + "noise\n" * 8_000_000 + "last line")
    [error] = hook.stored("error")
    assert "first line" in error
    assert error.endswith("last line")
    assert len(error) <= 500


@pytest.mark.parametrize("code_page", ["cp1252", "cp874"])
def test_thai_survives_a_windows_code_page(hook, code_page):
    locale = {"PYTHONUTF8": "0", "PYTHONIOENCODING": code_page}
    prompt = "จำไว้ว่ากฎของทีม: แก้บั๊กก่อน ✅"
    hook.send("claude", hook.recorded("claude", "UserPromptSubmit", prompt=prompt), **locale)
    reply = hook.send("claude", hook.recorded("claude", "SessionStart", session_id="next"), **locale)
    assert hook.stored("prompt") == [prompt]
    assert "แก้บั๊กก่อน" in reply["hookSpecificOutput"]["additionalContext"]


def test_secrets_and_private_text_never_reach_the_disk(hook):
    hook.replay("claude", "PostToolUseFailure", tool_input={"command": "psql postgres://demo:madeup6693@db.invalid"})
    hook.replay(
        "claude", "UserPromptSubmit", prompt="export SHOP_API_KEY=madeup4471xq <private>madeup5582</private> ok"
    )
    assert len(hook.stored()) == 2
    assert not any(b"madeup" in path.read_bytes() for path in hook.db.parent.rglob("*") if path.is_file())


def test_a_whole_conversation_leaves_the_repository_as_it_was(hook, monkeypatch):
    monkeypatch.chdir(hook.project)
    before = set(hook.project.rglob("*"))
    for name in ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "SessionEnd"):
        hook.replay("claude", name)
    assert set(hook.project.rglob("*")) == before


# Every event starts a new interpreter, so each name here is paid for on every prompt and tool call.
ALLOWED_IMPORTS = {
    *("th_memory_core", "th_memory_hooks", "apsw", stemming.LIBRARY),
    *("__future__", "json", "gc", "re", "contextlib", "math", "unicodedata", "zlib"),
}


def imports(code, *arguments, stdin=b""):
    """Not through the installed script, to which each installer adds imports of its own."""
    argv = [sys.executable, "-X", "importtime", "-c", code, *arguments]
    done = subprocess.run(argv, input=stdin, capture_output=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}


@pytest.mark.parametrize(
    "name", ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"]
)
def test_imports_are_held_to_an_allow_list(hook, name):
    with hook.memory() as memory:
        memory.remember(category="coding_pref", key="package manager", value="ใช้ pnpm")
        memory.remember("Keep to branches", blocks=["git push origin release", "edit:vendor/**"])
    push = {"tool_input": {"command": "git push -u origin HEAD > out.txt"}} if name == "PreToolUse" else {}
    payload = json.dumps(hook.recorded("claude", name, prompt="ใช้ package manager ตัวไหน", **push)).encode()
    loaded = imports("from th_memory_hooks.main import main; main()", "claude", "--db", hook.db, stdin=payload)
    assert "apsw" in loaded
    assert name not in ("PreToolUse", "PostToolUse") or not {"re", "json"} & (loaded - imports("pass"))
    others = ", ".join(sorted(name for name in ALLOWED_IMPORTS if not name.startswith("th_")))
    allowed = imports(f"import {others}")
    assert {name for name in loaded - allowed if name.partition(".")[0] not in ALLOWED_IMPORTS} == set()
    assert {name for name in loaded if name.startswith("th_memory_hooks.hosts.")} == {"th_memory_hooks.hosts.claude"}
    assert not [name for name in loaded if name.startswith("th_memory_hooks.transcripts") or "reflection" in name]
