"""The debug log explains what happened, and neither it nor the log of problems holds any of the user's text."""

import json
import os
import stat
import subprocess
import sys

import pytest

CANARY = "zqcanary"


@pytest.fixture
def log(product):
    product.env["MEMORY_DEBUG"] = "on"
    return product.db.with_name("debug.log")


def lines(log):
    return [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]


def job(product, name):
    argv = [sys.executable, "-m", "th_memory_core", name, product.db]
    return subprocess.run(argv, env=product.env, capture_output=True).returncode


def test_it_says_what_each_event_came_to(product, log):
    product.hook("SessionStart", source="startup")
    product.cli("remember", "Invoices are rounded to the nearest satang")
    product.hook("UserPromptSubmit", prompt="how are invoices rounded to satang?")
    product.hook("UserPromptSubmit", prompt="Remember that we squash every merge")
    product.hook("UserPromptSubmit", "s2", prompt="add a footer", env={"MEMORY_CAPTURE": "off"})
    product.hook("PreToolUse", tool_name="Glob", tool_input={})
    job(product, "distill")
    start, saved, asked, taught, uncaptured, skipped, distilled = lines(log)
    assert start.items() >= {"program": "hook", "host": "claude", "event": "SessionStart", "briefing": True}.items()
    assert (saved["command"], saved["result"]["outcome"], saved["result"]["memory"]) == ("remember", "remembered", 1)
    assert (asked["matched"], asked["reply"]["context"]) == ([1], True)
    assert taught["learned"] == [2]
    assert taught["stored"] > asked["stored"]
    assert (uncaptured["captures"], "stored" in uncaptured) == (False, False)
    assert asked["conversation"] == taught["conversation"] != uncaptured["conversation"]
    assert "nothing to keep" in skipped["skipped"]
    assert (distilled["job"], type(distilled["ms"])) == ("distill", int)


def test_a_server_without_the_variable_joins_a_log_that_was_begun(product):
    log, server = product.db.with_name("debug.log"), product.server()
    saved = server.write("remember", content="Releases are on Tuesdays")
    product.hook("UserPromptSubmit", prompt="add a footer")
    product.cli("stats", env={"MEMORY_DEBUG": "off"})
    assert not log.exists()
    product.hook("SessionStart", env={"MEMORY_DEBUG": "on"})
    server.call("recall", topic="releases")
    server.refusal("forget", target_id=99)
    _, recalled, refused = lines(log)
    assert (recalled["tool"], recalled["arguments"], recalled["result"]["hits"]) == ("recall", ["topic"], [saved])
    assert refused["error"].startswith("NotFoundError in ")
    assert str(log) in product.cli("doctor")
    log.unlink()
    server.call("recall", topic="releases")
    assert not log.exists()


@pytest.mark.hook_problems
def test_no_text_reaches_either_log(product, log):
    product.project = product.repository(CANARY)
    text, server = f"Remember that {CANARY} is the staging cluster", product.server()
    shell = {"tool_name": "Bash", "tool_input": {"command": f"{CANARY} --now"}, "tool_use_id": CANARY}

    def use():
        for event, fields in (
            ("SessionStart", {"source": CANARY}),
            ("UserPromptSubmit", {"prompt": text}),
            ("UserPromptSubmit", {"prompt": [CANARY]}),
            ("SubagentStart", {"agent_id": CANARY, "agent_type": CANARY}),
            ("PreToolUse", shell),
            ("PostToolUse", {"tool_name": CANARY, "tool_input": {"query": CANARY}, "tool_response": CANARY}),
            ("PostToolUseFailure", {**shell, "error": f"Error: {CANARY} is broken"}),
            ("Stop", {"last_assistant_message": f"{CANARY} is done"}),
            (CANARY, {}),
        ):
            product.hook(event, CANARY, **fields)
        product.run("th-memory-hook", "claude", stdin=f'{{"prompt": "{CANARY}'.encode())
        for tool, arguments in (
            ("remember", {"content": f"Never run {CANARY}", "blocks": [CANARY], "cues": CANARY}),
            ("update_memory", {"id": 2, "metadata": {CANARY: CANARY}}),
            ("recall", {"topic": CANARY}),
            ("recall", {CANARY: CANARY}),
            ("search_history", {"query": CANARY}),
            *((tool, {}) for tool in ("get_recent_interactions", "get_profile", "memory_stats", CANARY)),
            ("export_memory", {"filename": f"{CANARY}.json"}),
            ("import_memory", {"file": f"no-{CANARY}"}),
        ):
            server.request("tools/call", name=tool, arguments=arguments, _meta={"ai.opencode/sessionID": CANARY})
        for arguments in (
            ("remember", "--category", "other", "--key", CANARY, "--value", CANARY),
            *((command, CANARY) for command in ("history", "restore", "show")),
            ("forget", "--project", f"no-{CANARY}"),
            ("handoff",),
            (CANARY,),
        ):
            product.run("th-memory", *arguments)
        job(product, "distill")

    use()
    server.stop()
    product.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    product.db.write_text(CANARY * 1000)
    server = product.server()
    use()
    problems = log.with_name("hook-errors.log").read_text(encoding="utf-8")
    assert {line["program"] for line in lines(log) if "error" in line} == {"hook", "server", "cli", "job"}
    assert "damaged" in problems
    assert CANARY not in log.read_text(encoding="utf-8") + problems


def test_an_unexpected_failure_is_logged_without_its_message_and_doctor_names_the_job(product, log):
    product.cli("remember", "Releases are on Tuesdays")
    product.sql(f"CREATE TRIGGER fault BEFORE INSERT ON options BEGIN SELECT RAISE(ABORT, '{CANARY}'); END")
    assert job(product, "distill") == 1
    assert lines(log)[-1]["error"].startswith("ConstraintError in ")
    product.sql("DROP TRIGGER fault")
    findings = product.cli("doctor")
    assert "distill, in the background: 1 failed run" in findings
    assert CANARY not in log.read_text(encoding="utf-8") + findings
    log.with_name("hook-errors.log").unlink()


def test_it_is_private_and_bounded_and_stops_nothing(product, log):
    product.cli("stats")
    assert os.name == "nt" or stat.S_IMODE(log.stat().st_mode) == 0o600
    for _ in range(2):
        log.write_text("x" * 600_000)
        product.cli("stats")
    assert ([line["command"] for line in lines(log)], len(list(log.parent.glob("debug.log*")))) == (["stats"], 2)
    log.unlink()
    log.mkdir()
    assert "<memory-guide>" in product.hook("SessionStart", source="startup")
