"""Guards and path rules: what the hook does at the moment of action."""

import os
import time
from contextlib import closing

import apsw
import pytest

from th_memory_core import Memory, StoreError, hook
from th_memory_core.hook import Reply, ToolCall

PUSH = ToolCall(tool="Bash", command="git push --force")


@pytest.fixture
def shop(git, home):
    return git(home / "shop", "init", "-b", "main")


@pytest.fixture
def memory(db, shop):
    with Memory(db, directory=shop) as opened:
        yield opened


@pytest.fixture
def talk(db, memory, shop):
    return hook.Session(host="claude", session_id="s1", directory=str(shop), store_path=str(db))


@pytest.fixture
def guard(memory):
    return memory.remember(content="Never force-push", blocks=["git push --force"]).memory.id


def shell(command):
    return ToolCall(tool="Bash", command=command)


def edit(*paths):
    return ToolCall(tool="Edit", paths=tuple(map(str, paths)), edits=True)


def read(path):
    return ToolCall(tool="Read", paths=(str(path),))


def test_a_guard_stops_a_call_once_a_turn_and_tells_the_user_of_the_retry(talk, guard):
    assert hook.before_tool(talk, shell("git push")) == Reply()
    assert f"[{guard}] Never force-push" in hook.before_tool(talk, PUSH).refusal
    retry = hook.before_tool(talk, PUSH)
    assert (retry.refusal, f"#{guard} Never force-push" in retry.notice) == ("", True)
    assert hook.before_tool(talk, shell("git push --force origin main")).refusal
    assert hook.before_tool(talk.replace(session_id="s2"), PUSH).refusal
    hook.prompt(talk, "go on")
    assert hook.before_tool(talk, PUSH).refusal


@pytest.mark.parametrize(("scope", "said"), [(None, "replaces #1"), ("project", "overrides #1 here")])
def test_the_user_is_told_when_a_guard_ends_with_its_rule(memory, talk, scope, said):
    memory.remember(content="Never force-push", blocks=["git push --force"], scope="global")
    hook.start(talk)
    memory.remember(content="Push with a lease", replaces=[1], scope=scope, blocks=[])
    assert f"({said}; no longer blocks git push --force)" in hook.prompt(talk, "go on").notice
    assert not hook.before_tool(talk, PUSH).refusal


def test_a_retry_passes_with_capture_off(talk, guard, monkeypatch):
    monkeypatch.setenv("MEMORY_CAPTURE", "off")
    assert [bool(hook.before_tool(talk, PUSH).refusal) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "change",
    ["trusted = 0", "tentative = 1", "status = 'archived'", "owner = 'PROJECT:another'", "valid_until = valid_from"],
)
def test_only_a_firm_trusted_memory_that_holds_here_blocks(talk, guard, sql, change):
    sql(f"UPDATE memories SET {change}")
    assert hook.before_tool(talk, PUSH) == Reply()


def test_a_stop_that_cannot_be_noted_is_not_made(talk, guard, db):
    with closing(apsw.Connection(str(db))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert hook.before_tool(talk, PUSH) == Reply()
    db.with_name("memory.db-damaged").touch()
    with pytest.raises(StoreError):
        hook.before_tool(talk, PUSH)


@pytest.mark.skipif(os.name == "nt", reason="a pattern with a drive is refused")
def test_a_whole_path_inside_the_repository_is_spelled_from_its_root(memory, talk, shop):
    saved = memory.remember("Validate input with zod", paths=[f"{shop}/api", "/web"], blocks=[f"edit:{shop}/gen/**"])
    assert (saved.memory.paths, saved.memory.blocks) == (("/api", "/web"), ("edit:/gen/**",))
    assert hook.before_tool(talk, edit(shop / "gen/a.py")).refusal
    assert "zod" in hook.after_tool(talk, read(shop / "api/users.py")).context
    assert memory.update(saved.memory.id, paths=[f"{shop}/db/"]).memory.paths == ("/db/",)


def test_an_edit_guard_stops_edits_by_any_tool_and_no_reading(memory, talk, shop):
    memory.remember(content="Never touch vendor/", blocks=["edit:vendor/**"])
    (shop / "vendor").mkdir()
    edits = [
        edit(shop / "vendor/a.go"),
        edit("main.go", "vendor/b.go"),
        *map(shell, ("sed -i 's/a/b/' vendor/a.go", "cd vendor && echo x >> a.go", "rm -rf vendor", "cp a vendor/a")),
        *map(shell, ("sed -i -e 1d vendor/a", "perl -pi -e 's/a/b/' vendor/a", "git rm vendor/a", "cp -t vendor a")),
    ]
    others = [
        read(shop / "vendor/a.go"),
        edit(shop / "main.go", shop.parent / "vendor/a.go"),
        *map(shell, ("sed -n 1p vendor/a.go > out", "cp vendor/a .", "echo 'x > vendor/a'", "go test ./vendor/ 2>&1")),
        *map(shell, ("(cd vendor && make); (ls > out)", "sh -c 'cd vendor' > out", "cd vendor; cd -; ls > out")),
        *map(shell, ("sed -i -e 1d -e vendor/d a", "cp -t . vendor/a", "touch -r vendor/a b", "[[ a > vendor/a ]]")),
        shell("git rm --cached vendor/a"),
    ]
    assert [call for call in edits + others if hook.before_tool(talk, call).refusal] == edits


@pytest.mark.parametrize(
    "call",
    [
        read("api/users.py"),
        edit("api/new.py"),
        shell("sed -n '1,80p' api/users.py"),
        shell("cd api; head -n 20 Dockerfile"),
        shell("bash -lc 'cd api && nl -ba users.py | head'"),
        ToolCall(tool="PowerShell", command="Get-Content -Path api\\users.py"),
    ],
)
def test_a_path_rule_comes_once_when_its_file_is_first_touched(memory, talk, call):
    memory.remember(content="Validate input with zod", paths=["api/**"])
    assert "zod" not in hook.start(talk).context
    for other in (read("web/api.py"), shell("grep -r api/users.py web"), shell("echo cat api/users.py")):
        assert hook.after_tool(talk, other).context == ""
    assert ["zod" in hook.after_tool(talk, call).context for _ in range(2)] == [True, False]
    assert "zod" in hook.after_tool(talk.replace(session_id="s2"), call).context


def test_the_hosts_folder_names_the_project_inside_a_nested_repository(memory, talk, shop, git):
    memory.remember(content="Never edit the generated folder", blocks=["edit:vendor/lib/gen/"], scope="project")
    nested = talk.replace(root=str(shop), directory=str(git(shop / "vendor/lib", "init")))
    hook.prompt(nested, "Remember that we release on Thursdays")
    assert "generated folder" in hook.start(nested).context
    assert "Thursdays" in str(memory.briefing())
    assert hook.before_tool(nested, edit("gen/a.c")).refusal


def test_patterns_start_at_a_worktree_inside_the_hosts_folder(memory, talk, shop, git):
    memory.remember(content="Never touch vendor/", blocks=["edit:vendor/**"], scope="project")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", "trees/fix")
    inside = talk.replace(root=str(shop), directory=str(shop / "trees/fix"))
    assert hook.before_tool(inside, edit(shop / "trees/fix/vendor/a.go")).refusal


def test_a_tool_event_keeps_its_command_status_and_files_masked(memory, talk, shop, files_holding):
    command = "cat db/a.sql | psql postgres://demo:madeup6693@db.invalid <private>madeup5582</private>"
    hook.after_tool(talk, shell(command), error="refused", exit_status=2)
    hook.after_tool(talk, edit(shop / "src/a.py"))
    edited, failed = memory.recent().interactions
    assert (edited.paths, edited.command) == (("src/a.py",), None)
    assert (failed.paths, failed.exit_status) == (("db/a.sql",), 2)
    assert failed.command.startswith("cat db/a.sql | psql postgres://demo:[REDACTED]")
    assert files_holding("madeup") == []


def test_ids_stay_whole_and_a_token_in_a_files_name_does_not(memory, talk, files_holding):
    token, call_id = "ghp_" + "madeup4471Xq" * 3, "toolu_01Xq7LmT9vKp2RbN4sWd8YcZ"
    hook.after_tool(talk, edit(f"keys/{token}.txt").replace(id=call_id))
    assert (memory.recent().interactions[0].event_id, files_holding("madeup")) == (call_id, [])


def test_stats_count_what_the_hooks_did(memory, talk, guard, db):
    memory.remember(content="Validate input with zod", paths=["api/**"])
    memory.save_lesson("Adding a package", "npm install failed with EUNSUPPORTEDPROTOCOL on workspace:*", "Use pnpm")
    replies = [
        hook.start(talk),
        hook.after_tool(talk, read("api/a.py")),
        hook.after_tool(talk, shell("npm install"), error="npm error code EUNSUPPORTEDPROTOCOL workspace:*"),
        *(hook.before_tool(talk, PUSH) for _ in range(2)),
        *(hook.prompt(talk.replace(session_id=name), "Remember that we release on Thursdays") for name in "ab"),
    ]
    week = memory.stats().last_week
    assert (week.reminders, week.calls_stopped, week.lessons, week.repeats) == (1, 1, 1, 1)
    assert week.tokens == pytest.approx(sum(len(reply.context) for reply in replies) / 3, abs=len(replies))
    assert "1 reminder, 1 call stopped, 1 lesson" in str(memory.stats())
    with Memory(db, clock=lambda: time.time() + 8 * 86_400) as later:
        assert (later.stats().last_week.tokens, later.stats().last_month) == (0, week)
