import json
import re

import pytest


def test_global_flags_work_on_either_side_of_the_command(product):
    other = product.home / "other.db"
    product.cli("--db", other, "remember", "alpha")
    reply = json.loads(product.cli("recall", "alpha", f"--db={other}", "--json=yes", "--no-color"))
    assert reply["ok"] is True
    assert "[1] (FACT/active) alpha" in reply["data"]
    assert reply["result"]["hits"][0]["memory"]["validUntil"] is None
    assert not product.db.exists()
    assert product.cli("-V") == product.cli("stats", "--version")


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (["recal"], 2, "recal"),
        (["recall"], 2, "TOPIC"),
        (["recall", "x", "--limit", "0"], 2, "--limit must be an integer from 1 to 50"),
        (["remember", "--category", "taste", "--key", "k", "--value", "v"], 2, "--category must be one of"),
        (["remember", "x" * 2001], 2, "TEXT must be"),
        (["context", "--as-of", "soon"], 2, "--as-of must be a date"),
        (["reflect", "--timeout", "0"], 2, "--timeout must be an integer from 1 to 86400"),
        (["forget", "0"], 2, "TARGET_ID must be"),
        (["share", "0"], 2, "error: ID must be"),
        (["forget"], 2, "TARGET_ID"),
        (["forget", "7"], 1, "not found"),
        (["import", "--file", "missing.json"], 1, "missing.json"),
    ],
)
def test_a_failure_is_one_line_and_an_exit_code(product, arguments, code, named):
    done = product.run("th-memory", *arguments)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout, line[:7]) == (code, b"", "error: ")
    assert named in line
    done = product.run("th-memory", "--json", *arguments)
    assert (done.returncode, json.loads(done.stdout)) == (code, {"ok": False, "data": line, "result": None})


def test_no_command_is_a_usage_error(product):
    done = product.run("th-memory")
    assert done.returncode == 2
    assert b"remember" in done.stderr


def test_a_value_can_come_from_standard_input(product):
    written = product.result("remember", "--category", "other", "--key", "motto", "--value", "-", stdin=b"one\ntwo\n")
    assert written["memory"]["content"] == "[other] motto = one\ntwo"
    assert "[1] (PREFERENCE/active) [other] motto = one two\n" in product.cli("list")


def test_import_takes_json_as_data_and_as_the_output_flag(product):
    rows = '[{"type": "FACT", "content": "alpha"}]'
    assert product.cli("import", "--json", rows, "--apply=false").startswith("import dry-run")
    assert json.loads(product.cli("import", "--json", "-", "--apply", "--json", stdin=rows.encode()))["ok"]
    assert "[1] (FACT/active) alpha" in product.cli("list")


def test_highlight_marks_recalled_values(product):
    product.cli("remember", "--category", "coding_pref", "--key", "package_manager", "--value", "pnpm")
    assert product.cli("highlight", "-q", "package manager", stdin=b"Run PNPM now") == "Run [mem]PNPM[/mem] now\n"
    assert product.cli("highlight", "Run pnpm now", "--topic", "weather") == "Run pnpm now\n"
    assert "= [mem]pnpm[/mem]" in product.cli("recall", "pnpm", "--highlight")


def test_times_without_a_zone_are_local(product):
    written = product.result("remember", "alpha", "--valid-from", "2026-03-01", env={"TZ": "ICT-7"})
    assert written["memory"]["validFrom"] == "2026-02-28T17:00:00.000Z"


def test_a_memorys_end_is_announced_on_the_users_own_calendar(product):
    zone = {"TZ": "ICT-7"}
    product.cli("remember", "The staging freeze is on", "--valid-until", "2099-03-01", env=zone)
    start = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(product.project), "source": "startup"}
    reply = product.output("th-memory-hook", "claude", stdin=json.dumps(start).encode(), env=zone)
    assert "(until 2099-03-01)" in json.loads(reply)["systemMessage"]


def test_the_commands_that_change_and_browse_memories(product):
    product.cli("remember", "Jobs", "run", "on", "cron")
    product.cli("lesson", "--situation", "deploying", "--mistake", "skipped tests", "--correction", "run them")
    product.cli("update", "1", "--content", "Jobs run on Celery", "--summary", "scheduler")
    assert product.result("update", "3", "--summary", "")["memory"]["summary"] is None
    product.cli("link", "3", "2", "--relation", "caused_by")
    shown = product.cli("show", "3")
    assert "[1] (FACT/superseded) Jobs run on cron" in shown
    assert "#3 -[caused_by]-> #2" in shown
    assert "[2] (LESSON/active)" in product.cli("context", "celery", "--include-graph")
    product.cli("merge", "3", "2")
    assert [hit["memory"]["id"] for hit in product.result("list", "--status", "superseded")["hits"]] == [3, 1]

    product.hook("UserPromptSubmit", prompt="I prefer tabs")
    assert "[PREFERENCE] [tentative] I prefer tabs" in product.cli("extract")
    assert product.cli("distill").startswith("learned 1 memory, refreshed")
    assert "[4] (PREFERENCE/active) [tentative] I prefer tabs" in product.cli("list")
    assert "prompts: 1 across 1 day" in product.cli("profile")
    assert "I prefer tabs" in product.cli("recent", "--kind", "prompt")
    assert product.result("consolidate")["clusters"] == []


def test_help_groups_the_commands_with_a_whole_line_each(product):
    groups = product.cli("--help", env={"COLUMNS": "80"}).split("\n\n")[3:-1]
    assert len(groups) > 3
    for heading, *lines in map(str.splitlines, groups):
        assert heading.endswith(":")
        assert [line for line in lines if not re.fullmatch(r"  [a-z]+ +[A-Z].*[^.]\.", line)] == []


@pytest.mark.parametrize(
    ("command", "nothing"),
    [(("history", "footer"), 'no past conversations found matching "footer"'), (("recent",), "no interactions found")],
)
def test_an_empty_log_says_what_it_covered(product, command, nothing):
    product.hook("UserPromptSubmit", cwd=product.repository("blog"), prompt="fix the footer")
    done = product.run("th-memory", *command)
    assert done.stdout.decode().splitlines() == [nothing]
    assert b"this project only; --everywhere" in done.stderr
    assert " fix the footer" in product.cli(*command, "--everywhere")


def test_the_fields_that_steer_a_memory_go_in_by_flags_and_come_out_as_json(product):
    def fields(*command):
        memory = product.result(*command)["memory"]
        return [memory[name] for name in ("scope", "cues", "paths", "blocks", "tentative")]

    product.cli("remember", "Pushes may be forced")
    steering = ("--cues", "rebase", "--path", "src/**", "--path", "*.sql")
    saved = fields("remember", "Never force a push", "--replaces", "1", *steering, "--block", "git push --force")
    assert saved == ["PROJECT", "rebase", ["src/**", "*.sql"], ["git push --force"], False]
    assert product.result("show", "1")["memory"]["status"] == "superseded"
    cleared = fields("update", "2", "--scope", "global", "--cues", "", "--path", "", "--block", "")
    assert cleared == ["GLOBAL", None, [], [], False]
    lesson = ("lesson", "--situation", "migrating", "--mistake", "no backup", "--correction", "back up")
    assert fields(*lesson, *steering)[1:3] == saved[1:3]


@pytest.mark.parametrize(
    ("flags", "blocks", "importance"),
    [
        ((), ["git push --force"], 1.0),
        (("--block", ""), [], 1.0),
        (("--block", "git push -f"), ["git push -f"], 1.0),
        (("--importance", "0.5"), ["git push --force"], 0.5),
    ],
)
def test_a_replacement_takes_the_guards_and_the_pin_unless_it_is_given_its_own(product, flags, blocks, importance):
    product.cli("remember", "Never force a push", "--block", "git push --force", "--importance", "1")
    memory = product.result("remember", "The history of main is sacred", "--replaces", "1", *flags)["memory"]
    assert (memory["id"], memory["blocks"], memory["importance"]) == (2, blocks, importance)


def test_a_new_value_of_a_preference_keeps_its_guards(product):
    preference = ("remember", "--category", "coding_pref", "--key", "package_manager", "--value")
    product.cli(*preference, "pnpm", "--block", "npm install")
    assert product.result(*preference, "bun")["memory"]["blocks"] == ["npm install"]


def test_a_lesson_belongs_to_this_project_unless_it_is_given_a_scope(product):
    lesson = ("lesson", "--mistake", "no backup", "--correction", "back up", "--situation")
    assert product.result(*lesson, "migrating the database")["memory"]["scope"] == "PROJECT"
    assert product.result(*lesson, "wiping a laptop", "--scope", "global")["memory"]["scope"] == "GLOBAL"


@pytest.mark.parametrize(
    ("command", "spared"),
    [
        (("--version",), "th_memory_core.memory"),
        (("remember", "alpha", "--path", "src/**"), "pydantic"),
        (("recall", "alpha", "--as-of", "2026-03-01"), "pydantic"),
        (("list", "--json"), "pydantic"),
    ],
)
def test_everyday_commands_are_spared_the_slowest_imports(product, command, spared):
    done = product.run("th-memory", *command, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert (done.returncode, "click" in imported, spared in imported) == (0, True, False)


def test_review_only_lists_in_a_pipe_and_confirm_is_for_scripts(product):
    rows = [
        {"type": "FACT", "content": "Tea is at four", "tentative": True},
        {"type": "FACT", "content": "Logs rotate", "tentative": True, "scope": "PROJECT", "projectId": "acme/blog"},
    ]
    product.cli("import", "--json", json.dumps(rows), "--apply")
    done = product.run("th-memory", "review", stdin=b"d all\n")
    assert b"[1] (FACT/active) [tentative] Tea is at four" in done.stdout
    assert b"Other projects have 1 to review" in done.stderr
    assert product.result("confirm", "1")["memory"]["tentative"] is False
    assert [memory["id"] for memory in product.result("review", "--everywhere")["captured"]] == [2]
